"""Which declarations may lead to which, by their names, for choosing what to try before any program links it.

No mutant's outcome rests on this, and a call to the host that it misses is stopped by `host.cut_off_from_the_host`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from typing import get_args

from profiles.moonbit.effects.host import names_the_host
from profiles.moonbit.effects.javascript import without_literals
from profiles.moonbit.module import STANDARD_LIBRARY, Module, Package
from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.cfg import is_active
from profiles.moonbit.testlist import code_of
from profiles.moonbit.typed.library import OPERATORS

# A name is `f` for a function or value, `.f` for any method, `T::f` for one type's, and `::f` for any type's.
OUTSIDE = "$outside"  # stands among the names that a declaration mentions if it leaves the program itself

_OUTSIDE_PACKAGES = frozenset(STANDARD_LIBRARY + name for name in ("env", "argparse", "bench", "random", "coverage"))
_PLAIN_TYPES = ("Bool", "Char", "Int", "UInt", "Double", "String")
_CALLED_BY_SYNTAX = re.compile(r"op_\w+|iter(ator)?2?|write\w*|length|to_string")
_Qualified = tree.Identifier | tree.Constructor | tree.NamedType | tree.ObjectType | tree.Using
_Unqualified = (
    tree.ImportedName | tree.MethodName | tree.MethodCall | tree.Operator | tree.TypeDeclaration | tree.FieldValue
)
_NAMING = frozenset(get_args(_Qualified | _Unqualified))


class CallGraph:
    """Who may use whom, in all the code that a package's tests are linked with."""

    def __init__(self, module: Module, package: Package) -> None:
        imports = {
            node: {**linked.whitebox_imports, **linked.blackbox_imports}
            for linked in module.linked_by_tests([package.name])
            for file in (code_of(module, linked) if linked is package else map(module.tree, linked.sources))
            for node in file.declarations
            if is_active(node, module.target, module.platform) and not isinstance(node, tree.Test)
        }
        self.declarations = list(imports)
        renamed = {"Self", *(name for node in imports for name in _other_names_for_types(node))}
        self._users: dict[str, list[tree.Declaration]] = defaultdict(list)
        for node in imports:
            for mention in dict.fromkeys(_mentions(node, imports[node], renamed)):
                self._users[mention].append(node)
        self._outside = self._following([OUTSIDE], _names)
        self._is_all_outside = any(map(_runs_unnamed, self._outside))

    def may_leave_the_program(self, declaration: tree.Declaration) -> bool:
        """Whether it could reach an `extern`, a file, the clock or the network."""
        return self._is_all_outside or declaration in self._outside

    def callers(self, declaration: tree.Declaration) -> dict[tree.Declaration, int]:
        """All that may call a declaration, itself included, nearest first and with the number of calls between."""
        found = self._following(_names(declaration), _names)
        found.pop(declaration, None)
        return {declaration: 0} | found

    def leading_to(self, names: Iterable[str]) -> Collection[tree.Declaration]:
        """All that may use one of the names. Whoever has a type's values may run its operators and traits."""
        return self._following(names, lambda declaration: (*_names(declaration), *_bearers(declaration)))

    def _following(
        self, names: Iterable[str], names_of: Callable[[tree.Declaration], Iterable[str]]
    ) -> dict[tree.Declaration, int]:
        found: dict[tree.Declaration, int] = {}
        distance = 0
        while fresh := dict.fromkeys(user for name in names for user in self._users.get(name, ()) if user not in found):
            distance += 1
            found |= dict.fromkeys(fresh, distance)
            names = dict.fromkeys(name for user in fresh for name in names_of(user))
        return found


@lru_cache(maxsize=16)
def call_graph(module: Module, package_name: str) -> CallGraph:
    return CallGraph(module, module.packages[package_name])


def _names(declaration: tree.Declaration) -> Iterator[str]:
    """What other code may call it."""
    match declaration:
        case tree.Function(owner=tree.NamedType(name=owner) | tree.ObjectType(name=owner), name=name):
            yield from (f".{name}", f"{owner}::{name}")
            if name in ("new", owner):
                yield owner
        case tree.Function(name=name) | tree.Impl(method=tree.Function(name=name)) if _is_method(declaration):
            yield from (name, f".{name}", f"::{name}")
        case tree.Function(name=name) | tree.Value(name=name):
            yield name
        case tree.Using(names=names):
            yield from (imported.alias or imported.name for imported in names)
    for attribute in _aliases(declaration):
        function = tree.function_of(declaration)
        for word in (*re.findall(r"\w+", attribute.payload), *([function.name] if function else ())):
            yield from (word, f".{word}", f"::{word}")


def _bearers(declaration: tree.Declaration) -> Iterator[str]:
    """How code comes by the values that it may run for."""
    match declaration:
        case tree.TypeDeclaration(name=name, variants=variants, fields=fields):
            yield from (name, f"type {name}", *(each.name for each in variants))
            yield from (f"field {each.name}" for each in fields)
        case tree.Impl(type=tree.NamedType(name=name)) | tree.Function(owner=tree.NamedType(name=name)):
            if _runs_unnamed(declaration):
                yield f"type {name}"
        case tree.Function(parameters=[tree.Parameter(name="self", type=tree.NamedType(name=name)), *_]):
            if _runs_unnamed(declaration):
                yield f"type {name}"


def _aliases(declaration: tree.Declaration) -> list[tree.Attribute]:
    return [attribute for attribute in declaration.attributes if attribute.name in ("alias", "as_free_fn")]


def _other_names_for_types(declaration: tree.Declaration) -> Iterator[str]:
    if isinstance(declaration, tree.Using):
        yield from (imported.alias for imported in declaration.names if imported.alias)
    elif isinstance(declaration, tree.TypeDeclaration):
        if declaration.kind == "alias":
            yield declaration.name
        yield from (word for attribute in _aliases(declaration) for word in re.findall(r"\w+", attribute.payload))


def _mentions(declaration: tree.Declaration, imports: dict[str, str], renamed: Collection[str]) -> Iterator[str]:
    function = tree.function_of(declaration)
    if function and _is_foreign(function):
        yield OUTSIDE
    for node in tree.walk(declaration):
        if type(node) not in _NAMING:  # most nodes, and each case below costs as much as this test
            continue
        match node:
            case tree.Identifier(_, name) | tree.Constructor(_, _, name) | tree.ImportedName(_, name):
                yield name
            case tree.MethodName(owner, name) if owner.name not in renamed:
                yield from (f"{owner.name}::{name}", f"::{name}")
            case tree.MethodName(_, name) | tree.MethodCall(_, name):
                yield f".{name}"
            case tree.Operator(text) if text in OPERATORS:
                trait, method = OPERATORS[text]
                yield from ("." + {"Eq": "equal", "Compare": "compare"}.get(trait, method), f".op_{method}")
            case tree.NamedType(name=name) | tree.TypeDeclaration(name=name):
                yield f"type {name}"
            case tree.FieldValue(name):
                yield f"field {name}"
        alias = node.package if isinstance(node, _Qualified) else None
        if alias and imports.get(alias, STANDARD_LIBRARY + alias.removeprefix(STANDARD_LIBRARY)) in _OUTSIDE_PACKAGES:
            yield OUTSIDE


def _is_foreign(function: tree.Function) -> bool:
    """Whether its body is not MoonBit, other than JavaScript that only computes with plain values."""
    if not isinstance(function.body, tree.Stub):
        return function.body is None
    code = "\n".join(function.body.strings)
    if function.language != "js":
        return not code.startswith("%")
    types = [function.result, *(parameter.type for parameter in function.parameters or ())]
    is_plain = all(isinstance(each, tree.NamedType) and each.name in _PLAIN_TYPES for each in types)
    return not is_plain or names_the_host(without_literals(code))


def _is_method(declaration: tree.Declaration) -> bool:
    if not isinstance(declaration, tree.Function):
        return isinstance(declaration, tree.Impl)
    return declaration.owner is not None or any(each.name == "self" for each in declaration.parameters or ())


def _runs_unnamed(declaration: tree.Declaration) -> bool:
    """Whether it can run where nothing names it: at the start, through a trait, or for an operator."""
    if not isinstance(declaration, tree.Function):
        return isinstance(declaration, tree.Impl | tree.Value)
    by_syntax = _CALLED_BY_SYNTAX.fullmatch(declaration.name) or _aliases(declaration)
    return declaration.name == "init" or (_is_method(declaration) and bool(by_syntax))
