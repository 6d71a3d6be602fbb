"""How a piece of code ended, and whether two versions of it ended alike."""

from collections.abc import Callable, Hashable, Iterable

from profiles.moonbit.triage.solve import values
from profiles.moonbit.triage.solve.execution import NEXT, RETURN, STOP, Execution, State
from profiles.moonbit.triage.solve.formulas import SmtTerm

Endings = dict[Hashable, State]  # by the way out; between them the guards cover every path that entered


def observe(execution: Execution, code: Callable[[], SmtTerm]) -> tuple[SmtTerm, Endings]:
    """Executes the code, and gives its value and the state at each way out."""
    since = len(execution.exits)
    value = code()
    ways: dict[Hashable, list[State]] = {NEXT: [execution.here(value)]}
    for way, state in execution.exits[since:]:
        ways.setdefault(way, []).append(state)
    return value, {way: execution.merged(states) for way, states in ways.items()}


def alike(
    execution: Execution, entry: State, first: Endings, second: Endings, variables: Iterable[int], lenient: bool = False
) -> SmtTerm:
    """The formula that both left the same way, with the same values, world and contents of `variables`."""
    smt, ways = execution.smt, []
    for way, one in first.items():
        other = second.get(way)
        if other is None or smt.false in (one.guard, other.guard):
            continue
        pairs = list(zip(one.values, other.values, strict=True))
        if way not in (RETURN, STOP):
            pairs += [
                (one.variables[key], other.variables[key])
                for key in variables
                if key in one.variables and key in other.variables
            ]
        same = [values.same(smt, left, right, lenient) for left, right in pairs]
        if not (way == STOP and execution.seeks_witness):  # a test sees nothing after a panic
            same.append(execution.heap.same(one.world, other.world, entry.world, lenient))
        ways.append(smt.all([one.guard, other.guard, *same]))
    return smt.any(ways)
