"""Finds where the typed forms of a function and its mutant part ways.

The edit's own span is not trusted for that: a new operator may regroup its neighbours, and a condition that is gone
may leave a name to an outer variable, or a type to be inferred otherwise.
"""

from collections import Counter
from collections.abc import Hashable

from msgspec.structs import astuple

from profiles.model.facts.mutation import Mutant
from profiles.moonbit.triage.solve.formulas import CannotAsk
from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Function, Node

Pair = tuple[Node, Node]


class Numbering:
    """Numbers nodes so that two have one number only if they are the same code, at the same place of the original."""

    def __init__(self, mutant: Mutant, mutated: Function) -> None:
        self._edit = mutant.offset, mutant.offset + len(mutant.replacement.encode()), mutant.end
        self._mutated = {node for part in (*mutated.parameters, *_parts(mutated)) if part for node in form.walk(part)}
        self._numbers: dict[Hashable, int] = {}
        self._known: dict[Node, int] = {}

    def span(self, node: Node) -> tuple[int, int]:
        if node not in self._mutated:
            return node.start, node.end
        start, new_end, old_end = self._edit

        def moved(offset: int) -> int:
            return offset if offset <= start else offset - new_end + old_end if offset >= new_end else -offset

        return moved(node.start), moved(node.end)

    def of(self, node: Node) -> int:
        number = self._known.get(node)
        if number is None:
            key = self.head(node), *map(self.of, form.children(node))
            number = self._known[node] = self._numbers.setdefault(key, len(self._numbers))
        return number

    def head(self, node: Node) -> Hashable:
        """All that a node says apart from its children."""
        fields = [_plain(value) for value in astuple(node)[:-3]]  # the last three are the span and the type
        return type(node), self.span(node), node.type, *fields


def _plain(value: object) -> Hashable:
    if isinstance(value, list):
        return tuple(map(_plain, value))
    if isinstance(value, float | bool):
        return (repr(value),)  # 0.0 and -0.0, or 1 and True, compare equal
    return Node if isinstance(value, Node) else value


def _parts(function: Function) -> list[form.Expression | None]:
    return [*function.defaults, function.body]


def descent(numbering: Numbering, original: Function, mutated: Function) -> list[Pair]:
    """From a body or a default down to the smallest node that holds every difference."""
    before, after = original.signature, mutated.signature
    if (before.parameters, before.result, before.raises) != (after.parameters, after.result, after.raises):
        raise CannotAsk("the mutant changes a type that other declarations see")
    parts = zip(_parts(original), _parts(mutated), strict=True)
    differing: list[Pair] = [(old, new) for old, new in parts if old and new and numbering.of(old) != numbering.of(new)]
    if len(differing) != 1:
        raise CannotAsk("the edit has no single place in the typed form")
    for part in differing[0]:
        if isinstance(part, form.Opaque):
            raise CannotAsk(f"the function has {part.construct}")
    path = []
    while len(differing) == 1:
        path.append(differing[0])
        old, new = differing[0]
        pairs = (
            zip(form.children(old), form.children(new), strict=True)
            if numbering.head(old) == numbering.head(new)
            else ()
        )
        differing = [(first, second) for first, second in pairs if numbering.of(first) != numbering.of(second)]
    return path


def changes_unknown_types(numbering: Numbering, original: Function, pair: Pair) -> bool:
    """Whether the edit drops a use of a variable whose type we do not know, and so perhaps what decided that type."""
    declared = {numbering.of(parameter) for parameter in original.parameters}

    def uses(root: Node) -> Counter[int]:
        variables = (node.variable for node in form.walk(root) if isinstance(node, form.Local))
        return Counter(numbering.of(variable) for variable in variables if not variable.type.is_known)

    return any(variable not in declared for variable in uses(pair[0]) - uses(pair[1]))
