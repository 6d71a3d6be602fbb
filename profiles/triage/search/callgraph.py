"""Which declarations may lead to which, judged by their names alone, so that no call is missed for want of a type."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from profiles.moonbit.module import STANDARD_LIBRARY, Module, Package
from profiles.moonbit.shared_state import code_of
from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.cfg import is_active
from profiles.moonbit.typed.library import OPERATORS

_OUTSIDE = "$outside"  # stands among the names that a declaration mentions if it leaves the program itself
_HOST_PACKAGES = frozenset(STANDARD_LIBRARY + name for name in ("env", "argparse", "bench", "random", "coverage"))
_CALLED_BY_SYNTAX = re.compile(r"op_\w+|iter(ator)?2?|write\w*|length|to_string")
_Named = tree.Identifier | tree.Constructor | tree.MethodName | tree.MethodCall
_Qualified = tree.Identifier | tree.Constructor | tree.NamedType | tree.ObjectType | tree.Using


class CallGraph:
    """Of all the code that a package's tests are linked with."""

    def __init__(self, module: Module, package: Package) -> None:
        self._users: dict[str, list[tree.Declaration]] = defaultdict(list)
        for name in module.tested_with(package):
            linked = module.packages[name]
            imports = {**linked.whitebox_imports, **linked.blackbox_imports}
            files = code_of(module, linked) if linked is package else map(module.tree, linked.sources)
            for node in (node for file in files for node in file.declarations):
                if is_active(node, module.target, module.platform) and not isinstance(node, tree.Test):
                    for mention in dict.fromkeys(_mentions(node, imports)):
                        self._users[mention].append(node)
        self._outside = self.users_of([_OUTSIDE])
        self._is_all_outside = any(map(_runs_unnamed, self._outside))

    def may_leave_the_program(self, declaration: tree.Declaration) -> bool:
        """Whether it could reach an `extern`, a file, the clock or the network."""
        return self._is_all_outside or declaration in self._outside

    def callers(self, declaration: tree.Declaration) -> dict[tree.Declaration, int]:
        """With the number of calls between, nearest first. The declaration itself is among them."""
        found = self.users_of(_names(declaration))
        found.pop(declaration, None)
        return {declaration: 0} | found

    def users_of(self, names: Iterable[str]) -> dict[tree.Declaration, int]:
        found: dict[tree.Declaration, int] = {}
        distance = 0
        while fresh := dict.fromkeys(user for name in names for user in self._users.get(name, ()) if user not in found):
            distance += 1
            found |= dict.fromkeys(fresh, distance)
            names = dict.fromkeys(name for user in fresh for name in _names(user))
        return found


def _function(declaration: tree.Declaration) -> tree.Function | None:
    found = declaration.method if isinstance(declaration, tree.Impl) else declaration
    return found if isinstance(found, tree.Function) else None


def _names(declaration: tree.Declaration) -> Iterator[str]:
    """What other code may call it."""
    if function := _function(declaration):
        yield function.name
        if function.name == "new" and function.owner:
            yield function.owner.name
    elif isinstance(declaration, tree.Value):
        yield declaration.name
    elif isinstance(declaration, tree.Using):
        yield from (imported.alias or imported.name for imported in declaration.names)
    for attribute in _aliases(declaration):
        yield from re.findall(r"\w+", attribute.payload)


def _aliases(declaration: tree.Declaration) -> list[tree.Attribute]:
    return [attribute for attribute in declaration.attributes if attribute.name in ("alias", "as_free_fn")]


def _mentions(declaration: tree.Declaration, imports: dict[str, str]) -> Iterator[str]:
    function = _function(declaration)
    if function and not isinstance(function.body, tree.Block):
        is_built_in = isinstance(function.body, tree.Stub) and function.body.strings[0].startswith("%")
        yield from () if is_built_in and function.language is None else (_OUTSIDE,)
    for node in tree.walk(declaration):
        if isinstance(node, _Named | tree.ImportedName):
            yield node.name
        elif isinstance(node, tree.Operator) and node.text in OPERATORS:
            trait, method = OPERATORS[node.text]
            yield from ({"Eq": "equal", "Compare": "compare"}.get(trait, method), f"op_{method}")
        alias = node.package if isinstance(node, _Qualified) else None
        if alias and imports.get(alias, STANDARD_LIBRARY + alias.removeprefix(STANDARD_LIBRARY)) in _HOST_PACKAGES:
            yield _OUTSIDE


def _runs_unnamed(declaration: tree.Declaration) -> bool:
    """Whether it can run where nothing names it: at the start, through a trait, or for an operator."""
    if not isinstance(declaration, tree.Function):
        return isinstance(declaration, tree.Impl | tree.Value)
    is_method = declaration.owner is not None or any(each.name == "self" for each in declaration.parameters or ())
    by_syntax = _CALLED_BY_SYNTAX.fullmatch(declaration.name) or _aliases(declaration)
    return declaration.name == "init" or (is_method and bool(by_syntax))
