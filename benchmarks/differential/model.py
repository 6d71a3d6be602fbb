"""Holds the solver's model, as a proof of equivalence builds it, to a compiled program's results.

The arguments stay symbolic, so that paths part and meet. The terms are then worked out for each input, with no solver.
"""

from functools import cache

from benchmarks.differential.comparison import ABSTAINED, AGREED, DIFFERED, Comparison
from benchmarks.differential.compiled import PANIC, module_of
from benchmarks.differential.programs import INPUTS, PACKAGE
from profiles.model.facts.mutation import Mutant
from profiles.moonbit.triage.solve import calls, rules
from profiles.moonbit.triage.solve.alignment import Numbering
from profiles.moonbit.triage.solve.endings import observe
from profiles.moonbit.triage.solve.execution import NEXT, STOP, Execution
from profiles.moonbit.triage.solve.formulas import SYMBOL, CannotAsk
from profiles.moonbit.triage.solve.operators import meaning_of
from profiles.moonbit.typed.machine import INTEGERS
from profiles.moonbit.typed.program import Program

_NO_EDIT = Mutant("", "", 0, 0, 1, 1, "", "", "", "")
_ALLOCATED = ("new", "object", "array")


def compare(programs, results):
    typed = Program(module_of("".join(program.source() for program in programs)))
    return [_compared(typed, program, real) for program, real in zip(programs, results, strict=True)]


def executed(typed, function, argument, seeks_witness=False):
    """The builder, the arguments, and the state at each way out. `argument` makes a term from its place and sort."""
    execution = Execution(typed, Numbering(_NO_EDIT, function), function, rules.rule, seeks_witness=seeks_witness)
    arguments = [argument(execution.smt, *each) for each in enumerate(map(execution.sort, function.parameters))]
    for parameter, term in zip(function.parameters, arguments, strict=True):
        execution.bind(parameter, term)
    _, endings = observe(execution, lambda: calls.body_of(execution, function.body, execution.sort(function.body)))
    return execution.smt, arguments, endings


def _compared(typed, program, results):
    function = typed.function(f"{PACKAGE}.{program.name}")
    try:
        smt, arguments, endings = executed(typed, function, lambda smt, at, sort: smt.symbol(("input", at), sort))
    except CannotAsk:
        return Comparison(ABSTAINED)
    outcome = ABSTAINED
    for given, real in zip(INPUTS, results, strict=True):
        smt.allow(1_000_000)
        value_of = _evaluator(smt, dict(zip(arguments, given, strict=True)))
        end = endings.get(STOP if real == PANIC else NEXT)
        ends_so = value_of(end.guard) if end else smt.false
        if ends_so is smt.false:
            return Comparison(DIFFERED, f"{program.source()}On {given} it gives {real}, and the model ends otherwise.")
        value = None if real == PANIC else value_of(end.values[0])
        if value and value.is_constant and (modelled := INTEGERS["Int"].wrap(value.value)) != real:
            return Comparison(DIFFERED, f"{program.source()}On {given} it gives {real}, and the model {modelled}.")
        if ends_so is smt.true and (value is None or value.is_constant):
            outcome = AGREED
    return Comparison(outcome)


def _evaluator(smt, inputs):
    """A function that simplifies a term, given the inputs and that each allocation makes a new object."""

    @cache
    def value_of(term):
        if term in inputs:
            return smt.constant(inputs[term], term.sort)
        if not term.arguments:
            return term
        if term.kind == "ite" and (condition := value_of(term.arguments[0])).is_constant:
            return value_of(term.arguments[1 if condition.value else 2])
        parts = list(map(value_of, term.arguments))
        if term.kind == SYMBOL:
            return smt.symbol(term.value, term.sort, *parts)
        if term.kind == "=" and _are_apart(*parts):
            return smt.false
        logical = {"and": smt.both, "or": smt.either, "not": smt.negated, "=": smt.equal, "ite": smt.choice}
        if term.kind in logical:
            return logical[term.kind](*parts)
        if all(part.is_constant for part in parts):
            meaning = meaning_of(term.kind, parts[0].sort, term.sort)
            return smt.constant(meaning(*(part.value for part in parts)), term.sort)
        return smt.operation(term.kind, term.sort, *parts)

    return value_of


def _are_apart(left, right):
    """Whether the program has made both objects, at different times, or one of them and the other is top-level."""
    if left.role in _ALLOCATED and right.role in _ALLOCATED:
        return left is not right
    return {left.role in _ALLOCATED or left.role, right.role in _ALLOCATED or right.role} == {True, "global"}
