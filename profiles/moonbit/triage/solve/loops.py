"""Loops. The search for a witness unrolls them; a proof skips to the last iteration, by an uninterpreted function."""

from collections.abc import Hashable

from profiles.moonbit.triage.solve.run import CUT, STOP, Run
from profiles.moonbit.triage.solve.terms import OBJECT, Term
from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Loop

_UNROLLED = 5  # iterations that depend on the input
_UNROLLED_CERTAIN = 70  # iterations that do not
DONE = "done"  # with the label: the condition failed


def evaluate(run: Run, loop: Loop) -> Term:
    since, outer = len(run.exits), run.state.variables
    start(run, loop)
    uncertain = 0
    for _ in range(_UNROLLED_CERTAIN):
        if not iterate(run, loop):
            uncertain += 1
        if not run.is_live or not run.is_generous or uncertain >= (_UNROLLED if run.seeks_witness else 1):
            break
    if run.seeks_witness:
        run.leave(CUT)
    elif run.is_live:
        _last_iteration(run, loop)
    run.join(run.take((DONE, loop.label), since))
    if loop.condition:
        run.leave(("break", loop.label), run.evaluate(loop.otherwise))
    value = (run.join(run.take(("break", loop.label), since)) or (run.terms.unit,))[0]
    run.with_variables({key: run.state.variables.get(key, held) for key, held in outer.items()})
    return value


def start(run: Run, loop: Loop) -> None:
    _rebind(run, loop, [run.evaluate(value) for value in loop.initial])


def _rebind(run: Run, loop: Loop, values: list[Term] | tuple[Term, ...]) -> None:
    for variable, value in zip(loop.variables, values, strict=False):
        run.bind(variable, value)


def iterate(run: Run, loop: Loop) -> bool:
    """From the loop's head to its head again. Says whether going round did not depend on the input."""
    since, guard = len(run.exits), run.state.guard
    condition = run.test(loop.condition) if loop.condition else None
    if condition:
        run.leave((DONE, loop.label), when=run.terms.negated(condition))
    run.evaluate(loop.body)
    run.join([*run.take(("update", loop.label), since), run.here()])
    run.leave(("continue", loop.label), *[run.evaluate(value) for value in loop.updates])
    _rebind(run, loop, run.join(run.take(("continue", loop.label), since)))
    return condition is run.terms.true or run.state.guard is guard


def _repeated(loop: Loop) -> list[form.Node]:
    return [*loop.variables, *filter(None, [loop.condition]), loop.body, *loop.updates]


def skip(run: Run, loop: Loop, name: Hashable) -> Term:
    """Moves to the head of some iteration, in a state that is a function of the present one."""
    terms, before, parts = run.terms, run.state, _repeated(loop)
    inputs = run.used_by(parts)
    skipped = run.guess(("loop", run.frame.context, name, *inputs), OBJECT, before.world, *inputs.values())
    assigned = (node.variable for part in parts for node in form.walk(part) if isinstance(node, form.Assign))
    for index, variable in enumerate(dict.fromkeys([*loop.variables, *assigned])):
        if run.shapes.of(variable) in before.variables and not variable.captured:
            run.bind(variable, terms.symbol(("variable", index), run.sort(variable), skipped))
    # If an iteration leaves the world alone whatever the variables hold, then so do any number of them.
    head, watchers, since = run.state, run.watchers, len(run.exits)
    run.watchers = {}
    iterate(run, loop)
    changes_world = run.is_live and run.state.world is not head.world
    run.state, run.watchers = head, watchers
    del run.exits[since:]
    if changes_world:
        run.enter_world(skipped)
    return skipped


def _last_iteration(run: Run, loop: Loop) -> None:
    """In the real interpretation the skip ends before the iteration that leaves. With none, the loop is endless."""
    skipped = skip(run, loop, tuple(map(run.shapes.of, _repeated(loop))))
    iterate(run, loop)
    run.enter_world(run.terms.symbol(("endless",), OBJECT, skipped))
    run.leave(STOP)
