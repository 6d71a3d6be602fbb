"""What each package declares, and the meaning of the types written in it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from profiles.moonbit.module import STANDARD_LIBRARY, Module
from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.cfg import is_active
from profiles.moonbit.typed import library
from profiles.moonbit.typed.form import Parameter, Signature
from profiles.moonbit.typed.types import (
    BOOL,
    BUILTIN_DATA,
    ERROR,
    FUNCTION,
    TUPLE,
    UNIT,
    UNKNOWN,
    DataMember,
    DataType,
    Type,
    Variant,
    option,
    tuple_type,
)

Typed = tree.Function | tree.Impl | tree.Value
Generics = Mapping[str, Type]  # by written name, `Self` included

MAX_ALIASES = 40  # followed for one written type; a few that each name the next twice would spell out millions
_ALIAS = re.compile(r"_\[[_:]+\](?:=_)?|\w+")


class Declarations:
    """The packages of a module, each indexed when it is first needed."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._packages: dict[str, Namespace] = {}
        self._aliases_followed = 0

    def aliased(self, home: Namespace, written: tree.Type | None, generics: Generics) -> Type:
        """What an alias stands for. It is unknown as a whole if that takes too many others."""
        is_outermost = self._aliases_followed == 0
        self._aliases_followed += 1
        try:
            found = home.type(written, generics) if self._aliases_followed <= MAX_ALIASES else UNKNOWN
            return found if self._aliases_followed <= MAX_ALIASES else UNKNOWN
        finally:
            if is_outermost:
                self._aliases_followed = 0

    def package(self, name: str) -> Namespace | None:
        if name not in self._packages and name in self.module.packages:
            self._packages[name] = Namespace(self, name)
        return self._packages.get(name)

    def home(self, name: str) -> Namespace | None:
        """The package that declares the type with this name."""
        return self.package(name.rpartition(".")[0])

    def data(self, type: Type) -> DataType | None:
        if type.name == TUPLE:
            return tuple_type(len(type.arguments))
        home = self.home(type.name)
        return home.data.get(type.name) if home else BUILTIN_DATA.get(type.name)


class Namespace:
    """The types, traits and functions that one package declares or takes in with `using`."""

    def __init__(self, declarations: Declarations, name: str) -> None:
        self.declarations = declarations
        self.name = name
        module = declarations.module
        package = module.packages[name]
        self.imports = package.imports
        self.types: dict[str, tree.TypeDeclaration] = {}
        self.traits: dict[str, tree.Trait] = {}
        self.borrowed: dict[str, tuple[str, str]] = {}  # by `using`: the package and the name there
        self._extends: list[tree.Extend] = []
        self._typed: list[tuple[str, Typed]] = []
        for path in (*package.sources, *package.proofs):
            for declaration in module.tree(path).declarations:
                if not is_active(declaration, module.target, module.platform):
                    continue
                match declaration:
                    case tree.TypeDeclaration(package=None):
                        self.types[declaration.name] = declaration
                    case tree.Trait():
                        self.traits[declaration.name] = declaration
                    case tree.Using():
                        source = self.imported(declaration.package)
                        self.borrowed |= {item.alias or item.name: (source, item.name) for item in declaration.names}
                    case tree.Extend():
                        self._extends.append(declaration)
                    case tree.Function() | tree.Value() | tree.Impl(method=tree.Function()):
                        self._typed.append((path, declaration))

    def imported(self, alias: str) -> str:
        """The package that an alias stands for. A package of the standard library need not be imported."""
        return self.imports.get(alias) or STANDARD_LIBRARY + alias.removeprefix(STANDARD_LIBRARY)

    def origin(self, alias: str | None, name: str) -> tuple[str, str]:
        """The package that a name comes from, and what it is called there."""
        package = self.name if alias is None else self.imported(alias)
        for _ in self.declarations.module.packages:  # a chain of `using` passes through each at most once
            namespace = self.declarations.package(package)
            if namespace is None or name not in namespace.borrowed:
                break
            package, name = namespace.borrowed[name]
        return package, name

    def type(self, written: tree.Type | None, generics: Generics) -> Type:
        match written:
            case tree.NamedType(None, name, arguments) if name in generics:
                given = tuple(self.type(argument, generics) for argument in arguments)  # `Self[T]`
                return Type(generics[name].name, given) if given else generics[name]
            case tree.NamedType(alias, name, arguments):
                return self.named(alias, name, tuple(self.type(argument, generics) for argument in arguments))
            case tree.ObjectType(alias, name):
                return Type("&" + self.trait_name(alias, name))
            case tree.OptionType(inner):
                return option(self.type(inner, generics))
            case tree.TupleType(items):
                return Type(TUPLE, tuple(self.type(item, generics) for item in items))
            case tree.FunctionType(_, parameters, result):
                return Type(FUNCTION, tuple(self.type(part, generics) for part in (*parameters, result)))
        return UNKNOWN

    def named(self, alias: str | None, name: str, arguments: tuple[Type, ...] = ()) -> Type:
        """The type that a name stands for.

        Arguments left out, as in `Array::make`, are unknown. So is a type declared elsewhere: it may be an alias.
        """
        package, name = self.origin(alias, name)
        namespace = self.declarations.package(package)
        if namespace and (declaration := namespace.types.get(name)):
            parameters = [parameter.name for parameter in declaration.type_parameters]
            arguments = arguments or (UNKNOWN,) * len(parameters)
            if declaration.kind == "alias":
                generics = dict(zip(parameters, arguments, strict=False))
                return self.declarations.aliased(namespace, declaration.aliased, generics)
            return Type(f"{package}.{name}", arguments)
        if name in library.TYPES and (package == self.name or package in library.HOMES):
            return Type(name, arguments or (UNKNOWN,) * library.TYPES[name])
        return UNKNOWN

    def trait_name(self, alias: str | None, name: str) -> str:
        """A trait's full name. The standard library's traits go by their bare name, like its types."""
        package, name = self.origin(alias, name)
        is_standard = package in library.HOMES or (package == self.name and name not in self.traits)
        return name if is_standard else f"{package}.{name}"

    def trait_method(self, trait: str, name: str) -> tuple[Namespace | None, tree.Function] | None:
        """A method's declaration, and the package in which to read its types (None for the standard library)."""
        home = self.declarations.home(trait)
        if home is None:
            known = library.entry(trait, name)
            return (None, known[1]) if known else None
        declaration = home.traits.get(trait.rpartition(".")[2])
        methods = declaration.methods if declaration else []
        return next(((home, method) for method in methods if method.name == name), None)

    @cached_property
    def data(self) -> dict[str, DataType]:
        kinds = ("struct", "tuple_struct", "enum", "suberror")
        found = (self._data(declaration) for declaration in self.types.values() if declaration.kind in kinds)
        return {data.name: data for data in found}

    def _data(self, declaration: tree.TypeDeclaration) -> DataType:
        generics = generics_of(declaration.type_parameters)

        def variant(name: str, fields: list[tree.FieldDeclaration]) -> Variant:
            members = (
                DataMember(f.name, self.type(f.type, generics), f.mutable, f.visibility == "priv") for f in fields
            )
            return Variant(name, tuple(members))

        variants = [variant(each.name, each.fields) for each in declaration.variants]
        return DataType(
            f"{self.name}.{declaration.name}",
            declaration.kind,
            tuple(parameter.name for parameter in generics.values()),
            tuple(variants or [variant(declaration.name, declaration.fields)]),
            declaration.visibility,
            frozenset(derive.trait.name for derive in declaration.derives),
            self.name,
        )

    @cached_property
    def functions(self) -> dict[str, tuple[Signature, Typed]]:
        found: dict[str, tuple[Signature, Typed]] = {}
        for path, declaration in self._typed:
            key = self._key(path, declaration)
            if key in found:  # `fn init` may repeat
                key += f"#{len(found)}"
            found[key] = self.signature(key, path, declaration), declaration
        return found

    @cached_property
    def _methods(self) -> dict[tuple[str, str], list[Signature]]:
        methods: defaultdict[tuple[str, str], list[Signature]] = defaultdict(list)
        for signature, _ in self.functions.values():
            if signature.owner is not None:
                methods[signature.owner.name, signature.short_name].append(signature)
        return methods

    @cached_property
    def aliases(self) -> set[str]:
        """Names that an attribute may have given to a function, which we do not follow."""
        found: set[str] = set()
        for signature, declaration in self.functions.values():
            for attribute in declaration.attributes:
                if attribute.name in ("alias", "as_free_fn"):
                    found |= {signature.short_name, *_ALIAS.findall(attribute.payload)}
        return found

    @cached_property
    def method_aliases(self) -> set[tuple[str, str]]:
        """Names that `#alias` has given to methods, each with its type. `_[_]` and its like are names too."""
        return {
            (signature.owner.name, name)
            for signature, declaration in self.functions.values()
            for attribute in declaration.attributes
            if signature.owner and attribute.name == "alias"
            for name in _ALIAS.findall(attribute.payload)
        }

    def function(self, name: str) -> Signature | None:
        found = self.functions.get(f"{self.name}.{name}")
        return found[0] if found else None

    def method(self, owner: str, name: str) -> Signature | None:
        """A method that is not a trait's."""
        return next((found for found in self._methods.get((owner, name), ()) if found.trait is None), None)

    def implementations(self, owner: str, name: str) -> Iterator[tuple[str, Signature]]:
        """The methods with this name that implement a trait for `owner`, each with its trait."""
        for signature in self._methods.get((owner, name), ()):
            declaration = self.functions[signature.name][1]
            if isinstance(declaration, tree.Impl):
                yield self.trait_name(declaration.trait.package, declaration.trait.name), signature

    def extension(self, owner: str, name: str) -> str | None:
        """The trait whose method `extend` has made `owner`'s own."""
        for extend in self._extends:
            if any(item.name == name for item in extend.names) and self.type(extend.type, {}).name == owner:
                return self.trait_name(extend.trait.package, extend.trait.name)
        return None

    def _key(self, path: str, declaration: Typed) -> str:
        match declaration:
            case tree.Impl(_, _, _, trait, type, tree.Function(name=name)):
                owner = self.declarations.module.files[path][type.start : type.end].decode() if type else "_"
                return f"{self.name}.{owner.partition('[')[0]}::{trait.name}::{name}"
            case tree.Function(owner=tree.NamedType(name=owner) | tree.ObjectType(name=owner), name=name):
                return f"{self.name}.{owner}::{name}"
        assert not isinstance(declaration, tree.Impl)
        return f"{self.name}.{declaration.name}"

    def generics(self, declaration: Typed) -> dict[str, Type]:
        if isinstance(declaration, tree.Value):
            return {}
        generics = generics_of(_type_parameters(declaration))
        if isinstance(declaration, tree.Impl):
            generics["Self"] = self.type(declaration.type, generics) if declaration.type else Type("'Self")
        elif declaration.owner:
            generics["Self"] = self.type(declaration.owner, generics)
        return generics

    def signature(self, key: str, path: str, declaration: Typed) -> Signature:
        generics = self.generics(declaration)
        function = declaration.method if isinstance(declaration, tree.Impl) else declaration
        assert function is not None
        owner, trait, raises = generics.get("Self"), None, None
        parameters: list[Parameter] = []
        if isinstance(function, tree.Value):
            result = self.type(function.type, {})
        else:
            parameters = [self._parameter(parameter, generics) for parameter in function.parameters or ()]
            unwritten = BOOL if function.kind == "predicate" else UNIT
            result = self.type(function.result, generics) if function.result else unwritten
            raises = self._raises(function, generics)
            if owner is None and parameters and parameters[0].name == "self":
                owner = parameters[0].type
            if isinstance(declaration, tree.Impl):
                alias, name = declaration.trait.package, declaration.trait.name
                trait = f"@{alias}.{name}" if alias else name
                parameters, result, raises = self._as_declared(self.trait_name(alias, name), function, generics)
        body = function.value if isinstance(function, tree.Value) else function.body
        return Signature(
            name=key,
            package=self.name,
            path=path,
            start=declaration.start,
            end=declaration.end,
            kind="value" if isinstance(function, tree.Value) else function.kind,
            short_name=function.name,
            owner=owner,
            trait=trait,
            visibility=declaration.visibility,
            type_parameters=self._bounds(declaration),
            parameters=tuple(parameters),
            result=result,
            raises=raises,
            is_async=isinstance(function, tree.Function) and function.is_async,
            stub=tuple(body.strings) if isinstance(body, tree.Stub) else (),
            attributes={attribute.name: attribute.payload for attribute in declaration.attributes},
        )

    def _bounds(self, declaration: Typed) -> dict[str, tuple[str, ...]]:
        bounds = {
            f"'{parameter.name}": tuple(self.trait_name(bound.package, bound.name) for bound in parameter.bounds)
            for parameter in _type_parameters(declaration)
        }
        if isinstance(declaration, tree.Impl) and declaration.type is None:
            bounds["'Self"] = (self.trait_name(declaration.trait.package, declaration.trait.name),)
        return bounds

    def _parameter(self, parameter: tree.Parameter, generics: Generics) -> Parameter:
        type = self.type(parameter.type, generics)
        if parameter.type is None and parameter.name == "self":
            type = generics.get("Self", UNKNOWN)
        if parameter.passing == "optional" and parameter.default is None:
            type = option(type)
        return Parameter(parameter.name, type, parameter.passing, parameter.default is not None)

    def _raises(self, function: tree.Function, generics: Generics) -> Type | None:
        if function.raises is None:
            return ERROR if function.is_async else None
        if function.raises.kind == "noraise":
            return None
        return self.type(function.raises.type, generics) if function.raises.type else ERROR

    def _as_declared(
        self, trait: str, method: tree.Function, generics: Generics
    ) -> tuple[list[Parameter], Type, Type | None]:
        """A method's parameters, result and error, with what its `impl` leaves out taken from the trait.

        Where the trait is unknown, the method may raise.
        """
        parameters = [self._parameter(parameter, generics) for parameter in method.parameters or ()]
        result = self.type(method.result, generics)
        found = self.trait_method(trait, method.name)
        if found is None:
            return parameters, result, ERROR
        home, declared = found
        in_trait = {"Self": generics["Self"]} | {each.name: UNKNOWN for each in declared.type_parameters}
        for index, (parameter, stated) in enumerate(zip(parameters, declared.parameters or (), strict=False)):
            if parameter.type == UNKNOWN and parameter.passing == stated.passing == "positional":
                parameters[index] = Parameter(parameter.name, type_in(home, stated.type, in_trait))
        if method.result is None:
            result = type_in(home, declared.result, in_trait)
        return parameters, result, home._raises(declared, in_trait) if home else None


def generics_of(parameters: list[tree.TypeParameter]) -> dict[str, Type]:
    return {parameter.name: Type(f"'{parameter.name}") for parameter in parameters}


def _type_parameters(declaration: Typed) -> list[tree.TypeParameter]:
    if isinstance(declaration, tree.Impl) and declaration.method:
        return declaration.type_parameters + declaration.method.type_parameters
    return [] if isinstance(declaration, tree.Value) else declaration.type_parameters


def type_in(home: Namespace | None, written: tree.Type | None, generics: Generics) -> Type:
    """A type as written in `home`, or in the standard library, whose names a package may have shadowed."""
    return home.type(written, generics) if home else standard_type(written, generics)


def standard_type(written: tree.Type | None, generics: Generics) -> Type:
    """A type in one of `library`'s signatures."""
    match written:
        case tree.NamedType(_, name, arguments):
            return generics.get(name) or Type(name, tuple(standard_type(each, generics) for each in arguments))
        case tree.OptionType(inner):
            return option(standard_type(inner, generics))
        case tree.FunctionType(_, parameters, result):
            return Type(FUNCTION, tuple(standard_type(part, generics) for part in (*parameters, result)))
    assert isinstance(written, tree.ObjectType)
    return Type("&" + written.name)
