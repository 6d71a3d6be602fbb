"""Loops. The search for a witness unrolls them; a proof skips to the last iteration, by an uninterpreted function."""

from collections.abc import Hashable

from profiles.moonbit.triage.solve.execution import CUT, STOP, Execution
from profiles.moonbit.triage.solve.formulas import OBJECT, SmtTerm
from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Loop

_UNROLLED = 5  # iterations that depend on the input
_UNROLLED_CERTAIN = 70  # iterations that do not
DONE = "done"  # with the label: the condition failed


def evaluate(execution: Execution, loop: Loop) -> SmtTerm:
    since, outer = len(execution.exits), execution.state.variables
    start(execution, loop)
    uncertain = 0
    for _ in range(_UNROLLED_CERTAIN):
        if not iterate(execution, loop):
            uncertain += 1
        if (
            not execution.is_live
            or not execution.may_inline
            or uncertain >= (_UNROLLED if execution.seeks_witness else 1)
        ):
            break
    if execution.seeks_witness:
        execution.leave(CUT)
    elif execution.is_live:
        _last_iteration(execution, loop)
    execution.join(execution.take((DONE, loop.label), since))
    if loop.condition:
        execution.leave(("break", loop.label), execution.evaluate(loop.otherwise))
    value = (execution.join(execution.take(("break", loop.label), since)) or (execution.smt.unit,))[0]
    execution.with_variables({key: execution.state.variables.get(key, held) for key, held in outer.items()})
    return value


def start(execution: Execution, loop: Loop) -> None:
    _rebind(execution, loop, [execution.evaluate(value) for value in loop.initial])


def _rebind(execution: Execution, loop: Loop, values: list[SmtTerm] | tuple[SmtTerm, ...]) -> None:
    for variable, value in zip(loop.variables, values, strict=False):
        execution.bind(variable, value)


def iterate(execution: Execution, loop: Loop) -> bool:
    """Executes one iteration. Says whether going round did not depend on the input."""
    since, guard = len(execution.exits), execution.state.guard
    condition = execution.test(loop.condition) if loop.condition else None
    if condition:
        execution.leave((DONE, loop.label), when=execution.smt.negated(condition))
    execution.evaluate(loop.body)
    execution.join([*execution.take(("update", loop.label), since), execution.here()])
    execution.leave(("continue", loop.label), *[execution.evaluate(value) for value in loop.updates])
    _rebind(execution, loop, execution.join(execution.take(("continue", loop.label), since)))
    return condition is execution.smt.true or execution.state.guard is guard


def _repeated(loop: Loop) -> list[form.Node]:
    return [*loop.variables, *filter(None, [loop.condition]), loop.body, *loop.updates]


def skip(execution: Execution, loop: Loop, name: Hashable) -> SmtTerm:
    """Moves to the head of some iteration, in a state that is a function of the present one."""
    smt, before, parts = execution.smt, execution.state, _repeated(loop)
    inputs = execution.used_by(parts)
    skipped = execution.guess(("loop", execution.frame.context, name, *inputs), OBJECT, before.world, *inputs.values())
    assigned = (node.variable for part in parts for node in form.walk(part) if isinstance(node, form.Assign))
    for index, variable in enumerate(dict.fromkeys([*loop.variables, *assigned])):
        if execution.numbering.of(variable) in before.variables and not variable.captured:
            execution.bind(variable, smt.symbol(("variable", index), execution.sort(variable), skipped))
    # If an iteration leaves the world alone whatever the variables hold, then so do any number of them.
    head, watchers, since = execution.state, execution.watchers, len(execution.exits)
    execution.watchers = {}
    iterate(execution, loop)
    changes_world = execution.is_live and execution.state.world is not head.world
    execution.state, execution.watchers = head, watchers
    del execution.exits[since:]
    if changes_world:
        execution.enter_world(skipped)
    return skipped


def _last_iteration(execution: Execution, loop: Loop) -> None:
    """Skips to the iteration that leaves the loop, and executes it. Where there is none, the loop is endless."""
    skipped = skip(execution, loop, tuple(map(execution.numbering.of, _repeated(loop))))
    iterate(execution, loop)
    execution.enter_world(execution.smt.symbol(("endless",), OBJECT, skipped))
    execution.leave(STOP)
