"""The operations that follow from a type's shape alone."""

from collections.abc import Iterator, Mapping

from profiles.moonbit.module import Package
from profiles.moonbit.syntax import tree
from profiles.moonbit.triage.search.operations import Operation
from profiles.moonbit.triage.search.spelling import LITERALS, type_name
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import ARRAYS, BOOL, BYTES, DOUBLE, INT, STRING, TUPLE, DataType, Type

JSON = Type("Json")

_MOST_NESTING = 4
_SHOWN = (LITERALS - {"Bytes"}) | {"StringView"}
_DEBUGGED = ARRAYS | LITERALS | {TUPLE, "Option", "Result", "Map", "Ref", "Json", "Unit", "StringView", "BytesView"}
_CONTAINERS = frozenset({"Array", "FixedArray", "MutArrayView", "Map", "StringBuilder"})
_JSON = (
    ("Null", "Json::null()", ()),
    ("Bool", "Json::boolean({0})", (BOOL,)),
    ("Number", "Json::number({0})", (DOUBLE,)),
    ("String", "Json::string({0})", (STRING,)),
    ("Array", "Json::array({0})", (Type("Array", (JSON,)),)),
    ("Object", "Json::object(Map::from_array({0}))", (Type("Array", (Type(TUPLE, (STRING, JSON)),)),)),
)


def operations_on(program: Program, package: Package, prefixes: Mapping[str, str], type: Type) -> Iterator[Operation]:
    if _nesting(type) > _MOST_NESTING or not type_name(type, prefixes):
        return
    yield from _texts(program, type)
    yield from _conversions(type)
    if type.name in ARRAYS:
        yield Operation("part", "{0}.length()", (type,), INT)
        yield Operation("part", "{0}[{1}]", (type, INT), type.arguments[0])
    if (data := program.data(type)) and data.kind != "suberror" and data.variants:
        written = type_name(Type(type.name), prefixes) if data.package or data.kind == "struct" else ""
        for operation in (*_constructors(data, type, written or ""), *_parts(data, type)):
            if operation.is_public or data.package == package.name:
                yield operation


def can_be_assigned_to(program: Program, type: Type) -> bool:
    data = program.data(type)
    return type.name in _CONTAINERS or (data is not None and data.is_mutable)


def may_change(program: Program, type: Type, around: tuple[str, ...] = ()) -> bool:
    """Whether a call can leave an argument of this type different from how it was."""
    if type.name in around:
        return False
    data = program.data(type)
    members = [member.type for variant in data.variants for member in variant.members] if data and data.package else []
    return can_be_assigned_to(program, type) or any(
        not inner.is_known or may_change(program, inner, (*around, type.name) if members else around)
        for inner in (*type.arguments, *members)
    )


def _nesting(type: Type) -> int:
    return 1 + max(map(_nesting, type.arguments), default=0)


def _texts(program: Program, type: Type) -> Iterator[Operation]:
    if type.name in _SHOWN:
        yield Operation("show", "Show::to_string({0})", (type,), STRING)
        return
    shown = _implementation(program, type, "Show")
    if shown and all(argument.name in _SHOWN for argument in type.arguments):
        is_public = shown.visibility.startswith("pub")
        yield Operation("show", "Show::to_string({0})", (type,), STRING, is_public, declaration=shown)
    if type.name != "Unit" and _has_debug(program, type):
        written = _implementation(program, type, "Debug")
        is_public = written is None or written.visibility.startswith("pub")
        yield Operation("debug", "repr({0})", (type,), STRING, is_public, declaration=written)


def _implementation(program: Program, type: Type, trait: str) -> tree.Declaration | None:
    """A type's implementation of a trait, if it is written by hand and not deprecated."""
    home = program.declarations.home(type.name)
    for signature, declaration in home.functions.values() if home else ():
        if signature.owner and signature.owner.name == type.name and (signature.trait or "").split(".")[-1] == trait:
            return None if "deprecated" in signature.attributes else declaration
    return None


def _has_debug(program: Program, type: Type) -> bool:
    data = program.data(type)
    has_own = type.name in _DEBUGGED or (data and "Debug" in data.derives) or _implementation(program, type, "Debug")
    return bool(has_own) and all(_has_debug(program, argument) for argument in type.arguments)


def _conversions(type: Type) -> Iterator[Operation]:
    array = Type("Array", type.arguments)
    match type.name:
        case "Unit":
            yield Operation("make", "()", (), type)
        case "StringView" | "BytesView" | "ArrayView":
            source = {"StringView": STRING, "BytesView": BYTES}.get(type.name, array)
            yield Operation("convert", "{0}[:]", (source,), type, is_implicit=True)
        case "FixedArray" | "ReadOnlyArray":
            yield Operation("convert", f"{type.name}::from_array({{0}})", (array,), type, is_implicit=True)
        case "MutArrayView":
            yield Operation("convert", "{0}.mut_view()", (array,), type)
        case "Iter":
            yield Operation("convert", "{0}.iter()", (array,), type)
        case "Map" if type.arguments[0].name in LITERALS:
            yield Operation("convert", "Map::from_array({0})", (Type("Array", (Type(TUPLE, type.arguments),)),), type)
        case "Json":
            for name, code, parameters in _JSON:
                yield Operation("make", code, parameters, type, variant_name=name)
        case "StringBuilder":
            yield Operation("make", "StringBuilder()", (), type)
            yield Operation("part", "{0}.to_string()", (type,), STRING)


def _constructors(data: DataType, type: Type, written: str) -> Iterator[Operation]:
    for number, variant in enumerate(data.variants):
        separator = ": " if data.kind == "struct" else "="
        members = ", ".join(
            (f"{member.name}{separator}" if member.name else "") + f"{{{position}}}"
            for position, member in enumerate(variant.members)
        )
        if data.kind == "struct":
            code = f"{written}::{{{{ {members} }}}}"
        elif data.kind == "enum":
            code = (f"{written}::" if written else "") + variant.name + (f"({members})" if members else "")
        else:
            code = f"{written}({members})"
        is_public = data.visibility == "pub(all)" and not any(member.private for member in variant.members)
        is_raw = not is_public and data.kind != "enum"
        parameters = tuple(data.member_types(type, number))
        name = variant.name if data.kind == "enum" else ""
        yield Operation("make", code, parameters, type, is_public, is_raw=is_raw, variant=number, variant_name=name)


def _parts(data: DataType, type: Type) -> Iterator[Operation]:
    is_public = data.visibility.startswith("pub")
    if data.kind != "enum":
        members = zip(data.variants[0].members, data.member_types(type), strict=True)
        for position, (member, inner) in enumerate(members):
            code = f"{{0}}.{member.name or position}"
            yield Operation("part", code, (type,), inner, is_public and not member.private, member=position)
        return
    if type.name in ("Option", "Result"):
        yield Operation("part", "{0}.unwrap()", (type,), type.arguments[0])
    for number, variant in enumerate(data.variants) if data.package else ():
        match data.member_types(type, number):
            case [inner] if "." in inner.name and inner != type and not variant.members[0].name:
                code = f"match {{0}} {{{{ {variant.name}(it) => it; _ => panic() }}}}"
                yield Operation("part", code, (type,), inner, is_public, variant_name=variant.name, member=0)
    for variant in data.variants if len(data.variants) > 1 else ():
        rest = ["_" for member in variant.members if not member.name]
        if any(member.name for member in variant.members):
            rest.append("..")
        yield Operation(
            "part", f"{{0}} is {variant.name}" + (f"({', '.join(rest)})" if rest else ""), (type,), BOOL, is_public
        )
