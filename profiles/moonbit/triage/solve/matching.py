"""Matches patterns symbolically."""

from collections.abc import Callable

from profiles.moonbit.triage.solve import primitives, values
from profiles.moonbit.triage.solve.execution import Execution
from profiles.moonbit.triage.solve.formulas import BOOLEAN, OBJECT, SmtTerm, Sort
from profiles.moonbit.triage.solve.heap import Place
from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Case, Pattern, Variable
from profiles.moonbit.typed.types import BOOL, DataType

Bound = dict[Variable, SmtTerm]


def matches(execution: Execution, pattern: Pattern, subject: SmtTerm) -> SmtTerm:
    """Binds the pattern's variables, which mean something only where the result holds."""
    bound: Bound = {}
    condition = _match(execution, pattern, subject, bound)
    for variable, value in bound.items():
        execution.bind(variable, value)
    return condition


def choose(execution: Execution, cases: list[Case], subject: SmtTerm, unmatched: Callable[[], SmtTerm]) -> SmtTerm:
    ends = []
    for case in cases:
        if not execution.is_live:
            break
        condition = matches(execution, case.pattern, subject)
        if guard := case.guard:
            condition = execution.branch(condition, lambda: execution.test(guard), lambda: execution.smt.false)
        before = execution.state
        execution.assume(condition)
        value = execution.evaluate(case.body)
        ends.append(execution.here(value))
        execution.state = before
        execution.assume(execution.smt.negated(condition))
    unmatched()
    return (execution.join(ends) or (execution.smt.unit,))[0]


def member(execution: Execution, subject: SmtTerm, data: DataType, variant: int, index: int, sort: Sort) -> SmtTerm:
    if data.variants[variant].members[index].mutable:
        return execution.read(Place((data.name, variant, index), subject), sort)
    return values.member(execution.smt, subject, data, variant, index, sort)


def _match(execution: Execution, pattern: Pattern, subject: SmtTerm, bound: Bound) -> SmtTerm:
    smt = execution.smt
    subject = values.coerced(smt, subject, execution.sort(pattern))
    match pattern:
        case form.Bind(variable, inner):
            bound[variable] = values.coerced(smt, subject, execution.sort(variable))
            return _match(execution, inner, subject, bound) if inner else smt.true
        case form.Between(low, high, inclusive):
            ends = [("==", low)] if low is high else [(">=", low), ("<=" if inclusive else "<", high)]
            return smt.all(
                [
                    primitives.apply(execution, test, pattern.type, [subject, execution.evaluate(end)], BOOL)
                    for test, end in ends
                    if end
                ]
            )
        case form.Destructure(variant, members):
            data = execution.data(pattern)
            tests = [
                _match(execution, inner, member(execution, subject, data, variant, index, execution.sort(inner)), bound)
                for index, inner in enumerate(members)
                if not isinstance(inner, form.Wildcard)
            ]
            return smt.all([values.is_variant(smt, subject, data, variant), *tests])
        case form.Either(alternatives):
            return _either(execution, alternatives, subject, bound)
        case form.Defaulted(inner, variables, defaults):
            condition = _match(execution, inner, subject, bound)
            bound |= dict(zip(variables, map(execution.evaluate, defaults), strict=True))
            return condition
        case form.OpaquePattern(parts=parts):
            return _opaque(execution, pattern, parts, subject, bound)
    return smt.true


def _either(execution: Execution, alternatives: list[Pattern], subject: SmtTerm, bound: Bound) -> SmtTerm:
    result = execution.smt.false
    for alternative in reversed(alternatives):
        bound_here: Bound = {}
        condition = _match(execution, alternative, subject, bound_here)
        for variable, value in bound_here.items():
            bound[variable] = execution.smt.choice(condition, value, bound.get(variable, value))
        result = execution.smt.either(condition, result)
    return result


def _opaque(execution: Execution, pattern: Pattern, parts: list[Pattern], subject: SmtTerm, bound: Bound) -> SmtTerm:
    name = "pattern", execution.frame.context, execution.numbering.of(pattern)
    is_immutable = pattern.type.name in ("String", "StringView")
    matched = execution.guess(name, OBJECT, subject, *([] if is_immutable else [execution.state.world]))
    for index, part in enumerate(parts):
        _match(execution, part, execution.smt.symbol(("part", index), execution.sort(part), matched), bound)
    return execution.smt.symbol(("matched",), BOOLEAN, matched)
