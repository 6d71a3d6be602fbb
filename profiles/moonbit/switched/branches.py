"""The branches of a function that the compiler would check the same with any edit in another.

Types are inferred across a whole body: one branch may be what tells the type of a `let items = []` above it. A branch
takes no part in that if it gives the function's result, whose type is declared, and uses only locals of settled types.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from profiles.moonbit.syntax import tree
from profiles.moonbit.syntax.words import words_in

_Scope = dict[str, bool]  # for each local name, whether the function's signature settles its type


@lru_cache(maxsize=64)
def self_contained_branches(source: bytes, declaration: tree.Declaration) -> set[tree.Node]:
    function = tree.function_of(declaration)
    if function is None or not isinstance(function.body, tree.Block):
        return set()
    found: set[tree.Node] = set()
    pending: list[tuple[tree.Node, _Scope]] = [(function.body, {each.name: True for each in function.parameters or ()})]
    while pending:
        outer, outer_scope = pending.pop()
        for node, scope in _results_of(outer, outer_scope):
            pending.append((node, scope))
            is_branch = isinstance(outer, tree.Match) or (isinstance(outer, tree.If) and isinstance(node, tree.Block))
            if is_branch and all(scope.get(word, True) for word in words_in(source[node.start : node.end])):
                found.add(node)
    return found


def _results_of(node: tree.Node, scope: _Scope) -> Iterator[tuple[tree.Node, _Scope]]:
    """The parts of `node` that may give its value, each with the names that it sees."""
    match node:
        case tree.Block([*earlier, last]):
            yield last, scope | _bound_in(earlier, is_settled=False)
        case tree.If(condition, then, otherwise):
            yield then, scope | _bound_in([condition], is_settled=False)
            if otherwise:
                yield otherwise, scope
        case tree.Match(subject, cases):
            is_settled = all(_keeps_types_settled(part, scope) for part in tree.walk(subject))
            for case in cases:
                # These take a type from an expression or a method, and not from the subject alone.
                computes = any(
                    isinstance(each, tree.DefaultsPattern | tree.MapPattern) for each in tree.walk(case.pattern)
                )
                in_pattern = _bound_in([case.pattern], is_settled=is_settled and not computes)
                yield case.body, scope | in_pattern | _bound_in(filter(None, [case.guard]), is_settled=False)


def _bound_in(nodes: Iterable[tree.Node], *, is_settled: bool) -> _Scope:
    return dict.fromkeys(tree.bound_names(*nodes), is_settled)


def _keeps_types_settled(node: tree.Node, scope: _Scope) -> bool:
    """A call does not: its result may be generic."""
    if isinstance(node, tree.Identifier):
        return node.package is None and scope.get(node.name, False)
    return isinstance(node, tree.Field | tree.Tuple | tree.Group)
