"""Finds what a name refers to."""

from collections.abc import Sequence

from profiles.moonbit.syntax import tree
from profiles.moonbit.typed.form import Signature
from profiles.moonbit.typed.scope import TypingScope
from profiles.moonbit.typed.types import BUILTIN_DATA, UNKNOWN, DataType, Type


def variant_index(data: DataType, name: str) -> int:
    if data.kind == "struct":
        return -1
    return next((index for index, variant in enumerate(data.variants) if variant.name == name), -1)


def slots(declared: Sequence[str | None], given: Sequence[str | None]) -> list[int | None] | None:
    """For each declared label (None where it goes by position), which of those given fills it. None if one is left."""
    positional = (index for index, label in enumerate(given) if label is None)
    labelled = {label: index for index, label in enumerate(given) if label is not None}
    found = [next(positional, None) if label is None else labelled.pop(label, None) for label in declared]
    return None if labelled or next(positional, None) is not None else found


def top_level(scope: TypingScope, alias: str | None, name: str) -> Signature | None:
    package, name = scope.namespace.origin(alias, name)
    namespace = scope.namespace.declarations.package(package)
    return namespace.function(name) if namespace else None


def is_contested(scope: TypingScope, owner: Type, name: str) -> bool:
    """Whether `#alias`, or `extend` on another package's type, gives a method this name. We do not know which wins."""
    home = scope.namespace.declarations.home(owner.name)
    if any((owner.name, name) in namespace.method_aliases for namespace in (scope.namespace, home) if namespace):
        return True
    return home is not scope.namespace and scope.namespace.extension(owner.name, name) is not None


def redefines_indexing(scope: TypingScope, owner: Type) -> bool:
    """Whether this package gives square brackets a meaning of its own on this type, as it may even on an array."""
    spellings = ("_[_]", "_[_]=_", "_[_:_]", "op_get", "op_set", "op_as_view")
    return any(scope.namespace.method(owner.name, name) or is_contested(scope, owner, name) for name in spellings)


def is_wrapped_anywhere(scope: TypingScope, type: Type) -> bool:
    """Whether some `struct Name(Inner)` that this package can meet would take a value of this type."""
    declarations = scope.namespace.declarations
    namespaces = filter(None, map(declarations.package, declarations.module.closure([scope.namespace.name])))
    wrapped = (scope.wrapped(fresh_instance(scope, data)) for each in namespaces for data in each.data.values())
    return any(inner and (inner == type or not inner.is_known) for inner in wrapped)


def method(scope: TypingScope, owner: Type, name: str) -> Signature | None:
    """What `value.name(...)` calls, if this module defines it."""
    home = scope.namespace.declarations.home(owner.name)
    local = None if owner.is_parameter else scope.namespace.method(owner.name, name)
    if local or home is None:
        return local
    if regular := home.method(owner.name, name):
        return regular if regular.visibility.startswith("pub") else None
    trait = home.extension(owner.name, name)
    candidates = [found for each, found in home.implementations(owner.name, name) if trait in (None, each)]
    return candidates[0] if len(candidates) == 1 else None


def implementation(scope: TypingScope, owner: Type, trait: str, name: str) -> Signature | None:
    """The method that implements a trait for a type. Its `impl` may stand in the package of either."""
    if owner == UNKNOWN or owner.is_parameter:  # these names stand for many types, each with its own
        return None
    homes = filter(None, map(scope.namespace.declarations.home, (owner.name, trait)))
    return next(
        (found for home in homes for each, found in home.implementations(owner.name, name) if each == trait), None
    )


def traits_of(scope: TypingScope, owner: Type) -> list[str]:
    """The traits that a type has by a bound or by `derive`."""
    data = scope.data(owner)
    return sorted(data.derives) if data else list(scope.signature.type_parameters.get(owner.name, ()))


def constructed(scope: TypingScope, node: tree.Constructor, expected: Type) -> Type | None:
    """The type that has this constructor. Where an unknown type is expected, the constructor may be that type's."""
    if node.owner:
        candidates = [scope.instance(scope.written(node.owner))]
    elif (data := scope.data(expected)) and variant_index(data, node.name) >= 0:
        candidates = [expected]
    elif expected == UNKNOWN:
        candidates = []
    else:
        candidates = _declaring(scope, node)
    fitting = [type for type in candidates if (data := scope.data(type)) and variant_index(data, node.name) >= 0]
    return fitting[0] if len(fitting) == 1 else None


def _declaring(scope: TypingScope, node: tree.Constructor) -> list[Type]:
    namespace = scope.namespace.declarations.package(scope.namespace.origin(node.package, node.name)[0])
    found = [data for data in namespace.data.values() if variant_index(data, node.name) >= 0] if namespace else []
    return [fresh_instance(scope, data) for data in found or (() if node.package else BUILTIN_DATA.values())]


def struct_with(scope: TypingScope, fields: set[str]) -> Type | None:
    found = [
        data
        for data in scope.namespace.data.values()
        if data.kind == "struct" and {member.name for member in data.variants[0].members} == fields
    ]
    return fresh_instance(scope, found[0]) if len(found) == 1 else None


def fresh_instance(scope: TypingScope, data: DataType) -> Type:
    return Type(data.name, tuple(scope.types.fresh() for _ in data.parameters))
