"""Matches patterns symbolically."""

from collections.abc import Callable

from profiles.moonbit.triage.solve import primitives, values
from profiles.moonbit.triage.solve.heap import Place
from profiles.moonbit.triage.solve.run import Run
from profiles.moonbit.triage.solve.terms import BOOLEAN, OBJECT, Sort, Term
from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Case, Pattern, Variable
from profiles.moonbit.typed.types import BOOL, DataType

Bound = dict[Variable, Term]


def matches(run: Run, pattern: Pattern, subject: Term) -> Term:
    """Binds the pattern's variables, which mean something only where the result holds."""
    bound: Bound = {}
    condition = _match(run, pattern, subject, bound)
    for variable, value in bound.items():
        run.bind(variable, value)
    return condition


def choose(run: Run, cases: list[Case], subject: Term, unmatched: Callable[[], Term]) -> Term:
    ends = []
    for case in cases:
        if not run.is_live:
            break
        condition = matches(run, case.pattern, subject)
        if guard := case.guard:
            condition = run.branch(condition, lambda: run.test(guard), lambda: run.terms.false)
        before = run.state
        run.assume(condition)
        value = run.evaluate(case.body)
        ends.append(run.here(value))
        run.state = before
        run.assume(run.terms.negated(condition))
    unmatched()
    return (run.join(ends) or (run.terms.unit,))[0]


def member(run: Run, subject: Term, data: DataType, variant: int, index: int, sort: Sort) -> Term:
    if data.variants[variant].members[index].mutable:
        return run.read(Place((data.name, variant, index), subject), sort)
    return values.member(run.terms, subject, data, variant, index, sort)


def _match(run: Run, pattern: Pattern, subject: Term, bound: Bound) -> Term:
    terms = run.terms
    subject = values.coerced(terms, subject, run.sort(pattern))
    match pattern:
        case form.Bind(variable, inner):
            bound[variable] = values.coerced(terms, subject, run.sort(variable))
            return _match(run, inner, subject, bound) if inner else terms.true
        case form.Between(low, high, inclusive):
            ends = [("==", low)] if low is high else [(">=", low), ("<=" if inclusive else "<", high)]
            return terms.all(
                [
                    primitives.apply(run, test, pattern.type, [subject, run.evaluate(end)], BOOL)
                    for test, end in ends
                    if end
                ]
            )
        case form.Destructure(variant, members):
            data = run.data(pattern)
            tests = [
                _match(run, inner, member(run, subject, data, variant, index, run.sort(inner)), bound)
                for index, inner in enumerate(members)
                if not isinstance(inner, form.Wildcard)
            ]
            return terms.all([values.is_variant(terms, subject, data, variant), *tests])
        case form.Either(alternatives):
            return _either(run, alternatives, subject, bound)
        case form.Defaulted(inner, variables, defaults):
            condition = _match(run, inner, subject, bound)
            bound |= dict(zip(variables, map(run.evaluate, defaults), strict=True))
            return condition
        case form.OpaquePattern(parts=parts):
            return _opaque(run, pattern, parts, subject, bound)
    return terms.true


def _either(run: Run, alternatives: list[Pattern], subject: Term, bound: Bound) -> Term:
    result = run.terms.false
    for alternative in reversed(alternatives):
        own: Bound = {}
        condition = _match(run, alternative, subject, own)
        for variable, value in own.items():
            bound[variable] = run.terms.choice(condition, value, bound.get(variable, value))
        result = run.terms.either(condition, result)
    return result


def _opaque(run: Run, pattern: Pattern, parts: list[Pattern], subject: Term, bound: Bound) -> Term:
    name = "pattern", run.frame.context, run.shapes.of(pattern)
    is_immutable = pattern.type.name in ("String", "StringView")
    outcome = run.guess(name, OBJECT, subject, *([] if is_immutable else [run.state.world]))
    for index, part in enumerate(parts):
        _match(run, part, run.terms.symbol(("part", index), run.sort(part), outcome), bound)
    return run.terms.symbol(("matched",), BOOLEAN, outcome)
