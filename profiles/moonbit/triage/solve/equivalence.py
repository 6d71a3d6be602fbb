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

from profiles.moonbit.triage.solve import calls, execute, loops
from profiles.moonbit.triage.solve.alignment import Pair, Shapes, changes_unknown_types
from profiles.moonbit.triage.solve.outcomes import Outcome, alike, observe
from profiles.moonbit.triage.solve.run import Run, State
from profiles.moonbit.triage.solve.terms import OBJECT, OutOfReach, Term
from profiles.moonbit.triage.solve.values import coerced
from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Expression, Function, Node
from profiles.moonbit.typed.program import Program

_TERMS_A_LEVEL = 4_000


class _Compared(Exception):
    """The region has been reached, and nothing after it matters."""

    def __init__(self, formulas: list[Term]) -> None:
        self.formulas = formulas


def differences(
    program: Program, shapes: Shapes, original: Function, path: list[Pair], sees_identity: bool
) -> list[Term]:
    """Formulas that every real difference satisfies. Each says more than the one before, and is larger."""
    if changes_unknown_types(shapes, original, path[-1]):
        raise OutOfReach("the edit may change a type that is not known")
    run = Run(program, shapes, original, execute.rule, seeks_witness=False, sees_identity=sees_identity)
    barriers = [index for index in range(len(path) - 1) if _repeats(path[index][0], path[index + 1][0])]
    for index in barriers:
        inner = path[index + 1 :] if index == barriers[-1] else None
        run.watchers[path[index][0]] = partial(_pass, run, path[index], inner)
    _bind_anything(run, original.parameters)
    old, new = path[0]
    assert isinstance(old, Expression) and isinstance(new, Expression)
    if not barriers:
        return _compare(run, (partial(calls.body_of, run, body, run.sort(old)) for body in (old, new)), [], path[1:])
    try:
        run.evaluate(old)
    except _Compared as compared:
        return compared.formulas
    raise OutOfReach("the edit was not reached")


def _repeats(node: Node, child: Node) -> bool:
    if isinstance(node, form.Loop):
        return child is not node.otherwise and child not in node.initial
    return isinstance(node, form.Lambda)


def _bind_anything(run: Run, variables: list[form.Variable]) -> None:
    for variable in variables:
        run.bind(variable, run.terms.symbol(("input", run.shapes.of(variable)), run.sort(variable)))


def _pass(run: Run, pair: Pair, inner: list[Pair] | None) -> Term:
    """Enters a loop or a closure around the edit, in any state that it can be entered in."""
    old, new = pair
    versions: list[Callable[[], Term]]
    if isinstance(old, form.Loop) and isinstance(new, form.Loop):
        loops.start(run, old)
        loops.skip(run, old, ("around the edit", run.shapes.of(old)))
        versions = [partial(_iteration, run, loop) for loop in (old, new)]
        compared = list(run.state.variables)
    else:
        assert isinstance(old, form.Lambda) and isinstance(new, form.Lambda)
        run.enter_world(run.terms.symbol(("world", run.shapes.of(old)), OBJECT))
        used = (node.variable for node in form.walk(old) if isinstance(node, form.Local))
        itself = [each for each in used if each.end <= old.start and run.shapes.of(each) not in run.state.variables]
        _bind_anything(run, [*old.parameters, *(each for each in itself if not each.captured)])
        versions = [partial(calls.body_of, run, closure.body, run.sort(old.body)) for closure in (old, new)]
        compared = []
    if inner is not None:
        raise _Compared(_compare(run, versions, compared, inner))
    versions[0]()
    raise OutOfReach("the edit was not reached")


def _iteration(run: Run, loop: form.Loop) -> Term:
    loops.iterate(run, loop)
    return run.terms.unit


def _compare(run: Run, versions: Iterable[Callable[[], Term]], variables: list[int], inner: list[Pair]) -> list[Term]:
    levels = [(old, new) for old, new in inner if isinstance(old, Expression) and isinstance(new, Expression)]
    seen: dict[Node, tuple[State, Outcome]] = {}

    def watch(node: Expression) -> Term:
        if node in seen:
            raise OutOfReach("the edit runs more than once")
        entry = run.state
        value, outcome = observe(run, partial(_as_typed, run, node))
        seen[node] = entry, outcome
        return value

    run.watchers = {node: partial(watch, node) for pair in levels for node in pair}
    entry, ends = run.state, []
    for version in versions:
        run.begin()
        run.state = entry
        ends.append(observe(run, version)[1])
    if any(node not in seen for pair in levels for node in pair):
        raise OutOfReach("the edit was not reached")
    terms = run.terms
    comparisons = [
        (*seen[old], seen[new][1], [*seen[old][0].variables, *run.mentioned(_binding(old))])
        for old, new in reversed(levels)
        if old.type == new.type
    ]
    formulas = [entry.guard]
    for before, first, second, kept in (*comparisons, (entry, ends[0], ends[1], variables)):
        terms.allow(_TERMS_A_LEVEL)
        try:
            formulas.append(
                terms.all([formulas[-1], before.guard, terms.negated(alike(run, before, first, second, kept))])
            )
        except OutOfReach:  # a formula that says less is still true of every real difference
            break
    return formulas


def _as_typed(run: Run, node: Expression) -> Term:
    value = execute.rule(run, node)
    return run.terms.unit if node.type.name == "Unit" else coerced(run.terms, value, run.sort(node))


def _binding(node: Node) -> list[Node]:
    """The patterns whose variables outlive this expression."""
    if isinstance(node, form.Logical):
        return _binding(node.left) + _binding(node.right)
    return [node.pattern] if isinstance(node, form.Let | form.Is) else []
