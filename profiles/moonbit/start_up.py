"""The linker drops a top-level value that a program does not use, and with it all that computing the value does.

So where a value acts on shared state, a program starts in a state that depends on which code is linked into it.
"""

from collections.abc import Iterable, Mapping, Sequence

from profiles.moonbit.module import Module, Package
from profiles.moonbit.shared_state import changeable_values, code_of, is_foreign
from profiles.moonbit.syntax import tree

_ACTS = tree.Call | tree.MethodCall | tree.Pipe | tree.Assign | tree.TemplateWrite
_NAMES = tree.Identifier | tree.MethodName | tree.MethodCall | tree.ImportedName

_Uses = Mapping[tree.Declaration, set[str]]


def acts(value: tree.Value) -> bool:
    return any(isinstance(node, _ACTS) for node in tree.walk(value))


def deciding_the_start(module: Module, packages: Sequence[Package]) -> set[tree.Declaration]:
    """The values that may act on shared state, and the declarations that lead to one. It goes by names alone."""
    declarations = [node for package in packages for file in code_of(module, package) for node in file.declarations]
    acting = [node for node in declarations if isinstance(node, tree.Value) and acts(node)]
    if not acting:
        return set()
    uses = {node: {part.name for part in tree.walk(node) if isinstance(part, _NAMES)} for node in declarations}
    foreign = (name for node in declarations if is_foreign(node) for name in _names_of(node))
    touching = _users(uses, {*changeable_values(module, packages), *foreign})
    values = [value for value in acting if value in touching]
    return {*values, *_users(uses, {value.name for value in values})}


def _users(uses: _Uses, names: set[str]) -> set[tree.Declaration]:
    """The declarations that use one of the names, directly or through others."""
    found: set[tree.Declaration] = set()
    while more := [node for node, used in uses.items() if node not in found and not used.isdisjoint(names)]:
        found.update(more)
        names = {name for node in more for name in _names_of(node)}
    return found


def _names_of(declaration: tree.Declaration) -> Iterable[str]:
    match declaration:
        case tree.Function(name=name) | tree.Value(name=name) | tree.Impl(method=tree.Function(name=name)):
            return [name]
        case tree.Using(names=names):
            return [imported.alias for imported in names if imported.alias]
    return []
