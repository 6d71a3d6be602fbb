"""How a piece of code ended, and whether two versions of it ended alike."""

from collections.abc import Callable, Hashable, Iterable

from profiles.moonbit.triage.solve import values
from profiles.moonbit.triage.solve.run import NEXT, RETURN, STOP, Run, State
from profiles.moonbit.triage.solve.terms import Term

Outcome = dict[Hashable, State]  # by the way out; between them the guards cover every path that entered


def observe(run: Run, code: Callable[[], Term]) -> tuple[Term, Outcome]:
    since = len(run.exits)
    value = code()
    ways: dict[Hashable, list[State]] = {NEXT: [run.here(value)]}
    for way, state in run.exits[since:]:
        ways.setdefault(way, []).append(state)
    return value, {way: run.merged(states) for way, states in ways.items()}


def alike(
    run: Run, entry: State, first: Outcome, second: Outcome, variables: Iterable[int], lenient: bool = False
) -> Term:
    """Both left the same way, with the same values, the same world and the same contents of `variables`."""
    terms, ways = run.terms, []
    for way, one in first.items():
        other = second.get(way)
        if other is None or terms.false in (one.guard, other.guard):
            continue
        pairs = list(zip(one.values, other.values, strict=True))
        if way not in (RETURN, STOP):
            pairs += [
                (one.variables[key], other.variables[key])
                for key in variables
                if key in one.variables and key in other.variables
            ]
        same = [values.same(terms, left, right, lenient) for left, right in pairs]
        if not (way == STOP and run.seeks_witness):  # a test sees nothing after a panic
            same.append(run.heap.same(one.world, other.world, entry.world, lenient))
        ways.append(terms.all([one.guard, other.guard, *same]))
    return terms.any(ways)
