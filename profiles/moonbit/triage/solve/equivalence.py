"""The formulas that are unsatisfiable only if a mutant is equivalent.

The region is the innermost loop iteration, closure or function body around the edit. The original runs up to it,
forgetting on the way whatever a loop or the wait for a closure's call may change, and both versions of the region then
run from that one state. If they always end alike, then by induction so do the two programs; a call of the mutated
function from inside is abstracted like any other, which is that induction's hypothesis.

Inside the region each expression around the edit runs at most once, so the regions can end differently only if every
one of those expressions does. Saying so lets the solver stop at the smallest that it can prove alike.
"""

from collections.abc import Callable, Iterable
from functools import partial

from profiles.moonbit.triage.solve import backend, calls, loops, rules
from profiles.moonbit.triage.solve.alignment import Numbering, Pair, changes_unknown_types
from profiles.moonbit.triage.solve.endings import Endings, alike, observe
from profiles.moonbit.triage.solve.execution import Execution, State
from profiles.moonbit.triage.solve.formulas import OBJECT, CannotAsk, SmtTerm
from profiles.moonbit.triage.solve.values import coerced
from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Expression, Function, Node
from profiles.moonbit.typed.program import Program

_TERMS_A_LAYER = 4_000


class _Compared(Exception):
    """Ends the execution once the region has been compared, as nothing after it matters."""

    def __init__(self, formulas: list[SmtTerm]) -> None:
        self.formulas = formulas


def differences(
    program: Program, numbering: Numbering, original: Function, path: list[Pair], sees_identity: bool
) -> list[SmtTerm]:
    """Formulas that every real difference satisfies. Each says more than the one before, and is larger."""
    if changes_unknown_types(numbering, original, path[-1]):
        raise CannotAsk("the edit may change a type that is not known")
    execution = Execution(program, numbering, original, _rule, seeks_witness=False, sees_identity=sees_identity)
    barriers = [index for index in range(len(path) - 1) if _repeats(path[index][0], path[index + 1][0])]
    for index in barriers:
        inner = path[index + 1 :] if index == barriers[-1] else None
        execution.watchers[path[index][0]] = partial(_pass, execution, path[index], inner)
    _bind_anything(execution, original.parameters)
    old, new = path[0]
    assert isinstance(old, Expression) and isinstance(new, Expression)
    if not barriers:
        return _compare(
            execution,
            (partial(calls.body_of, execution, body, execution.sort(old)) for body in (old, new)),
            [],
            path[1:],
        )
    try:
        execution.evaluate(old)
    except _Compared as compared:
        return compared.formulas
    raise CannotAsk("the edit was not reached")


def _rule(execution: Execution, node: Expression) -> SmtTerm:
    backend.require_one_form(execution, node)
    return rules.rule(execution, node)


def _repeats(node: Node, child: Node) -> bool:
    if isinstance(node, form.Loop):
        return child is not node.otherwise and child not in node.initial
    return isinstance(node, form.Lambda)


def _bind_anything(execution: Execution, variables: list[form.Variable]) -> None:
    for variable in variables:
        execution.bind(
            variable, execution.smt.symbol(("input", execution.numbering.of(variable)), execution.sort(variable))
        )


def _pass(execution: Execution, pair: Pair, inner: list[Pair] | None) -> SmtTerm:
    """Enters a loop or a closure around the edit, in any state that it can be entered in."""
    old, new = pair
    versions: list[Callable[[], SmtTerm]]
    if isinstance(old, form.Loop) and isinstance(new, form.Loop):
        loops.start(execution, old)
        loops.skip(execution, old, ("around the edit", execution.numbering.of(old)))
        versions = [partial(_iteration, execution, loop) for loop in (old, new)]
        compared = list(execution.state.variables)
    else:
        assert isinstance(old, form.Lambda) and isinstance(new, form.Lambda)
        execution.enter_world(execution.smt.symbol(("world", execution.numbering.of(old)), OBJECT))
        used = (node.variable for node in form.walk(old) if isinstance(node, form.Local))
        itself = [
            each
            for each in used
            if each.end <= old.start and execution.numbering.of(each) not in execution.state.variables
        ]
        _bind_anything(execution, [*old.parameters, *(each for each in itself if not each.captured)])
        versions = [partial(calls.body_of, execution, closure.body, execution.sort(old.body)) for closure in (old, new)]
        compared = []
    if inner is not None:
        raise _Compared(_compare(execution, versions, compared, inner))
    versions[0]()
    raise CannotAsk("the edit was not reached")


def _iteration(execution: Execution, loop: form.Loop) -> SmtTerm:
    loops.iterate(execution, loop)
    return execution.smt.unit


def _compare(
    execution: Execution, versions: Iterable[Callable[[], SmtTerm]], variables: list[int], inner: list[Pair]
) -> list[SmtTerm]:
    layers = [(old, new) for old, new in inner if isinstance(old, Expression) and isinstance(new, Expression)]
    seen: dict[Node, tuple[State, Endings]] = {}

    def watch(node: Expression) -> SmtTerm:
        if node in seen:
            raise CannotAsk("the edit runs more than once")
        entry = execution.state
        value, endings = observe(execution, partial(_as_typed, execution, node))
        seen[node] = entry, endings
        return value

    execution.watchers = {node: partial(watch, node) for pair in layers for node in pair}
    entry, ends = execution.state, []
    for version in versions:
        execution.begin()
        execution.state = entry
        ends.append(observe(execution, version)[1])
    if any(node not in seen for pair in layers for node in pair):
        raise CannotAsk("the edit was not reached")
    smt = execution.smt
    comparisons = [
        (*seen[old], seen[new][1], [*seen[old][0].variables, *execution.mentioned(_binding(old))])
        for old, new in reversed(layers)
        if old.type == new.type
    ]
    formulas = [entry.guard]
    for before, first, second, kept in (*comparisons, (entry, ends[0], ends[1], variables)):
        smt.allow(_TERMS_A_LAYER)
        try:
            formulas.append(
                smt.all([formulas[-1], before.guard, smt.negated(alike(execution, before, first, second, kept))])
            )
        except CannotAsk:  # a formula that says less is still true of every real difference
            break
    return formulas


def _as_typed(execution: Execution, node: Expression) -> SmtTerm:
    value = _rule(execution, node)
    return execution.smt.unit if node.type.name == "Unit" else coerced(execution.smt, value, execution.sort(node))


def _binding(node: Node) -> list[Node]:
    """The patterns whose variables outlive this expression."""
    if isinstance(node, form.Logical):
        return _binding(node.left) + _binding(node.right)
    return [node.pattern] if isinstance(node, form.Let | form.Is) else []
