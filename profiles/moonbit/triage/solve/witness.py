"""The formulas whose models are inputs on which a function and its mutant may differ."""

from dataclasses import dataclass, replace
from functools import partial

from profiles.moonbit.triage.solve import calls, rules
from profiles.moonbit.triage.solve.alignment import Numbering
from profiles.moonbit.triage.solve.arithmetic import sort_of
from profiles.moonbit.triage.solve.endings import Endings, alike, observe
from profiles.moonbit.triage.solve.execution import CUT, MAX_TERMS, Execution
from profiles.moonbit.triage.solve.formulas import CannotAsk
from profiles.moonbit.triage.solve.guessing import Guesser
from profiles.moonbit.triage.solve.inputs import Inputs, Reader
from profiles.moonbit.triage.solve.script import SatCheck
from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Function
from profiles.moonbit.typed.library import admits_int
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import INT

_RLIMIT = 300_000


@dataclass(frozen=True)
class WitnessChecks:
    checks: list[SatCheck]  # best first
    readers: list[Reader]  # one for each parameter


def search(program: Program, numbering: Numbering, original: Function, mutated: Function) -> WitnessChecks:
    signature = original.signature
    if signature.kind != "fn" or signature.is_async:
        raise CannotAsk("it is not in a function that a test can call")
    if not admits_int(signature):
        raise CannotAsk("the solver knows no type that has the traits which the function asks for")
    execution = Execution(program, numbering, original, rules.rule, seeks_witness=True)
    execution.frame = replace(execution.frame, types=dict.fromkeys(signature.type_parameters, INT))
    smt, inputs = execution.smt, Inputs(execution)
    arguments = [inputs.build(execution.type(parameter)) for parameter in original.parameters]

    def start(version: Function) -> None:
        execution.begin()
        execution.subject = version
        for parameter, (term, _) in zip(version.parameters, arguments, strict=True):
            execution.bind(parameter, term)

    start(original)
    _require(execution, original.requires)
    entry, result = execution.state, sort_of(signature.result.substituted(execution.frame.types))
    ends: list[Endings] = []
    for version in (original, mutated):
        execution.state = entry
        start(version)
        ends.append(observe(execution, partial(calls.body_of, execution, version.body, result))[1])
    smt.allow(MAX_TERMS)
    finished = [smt.negated(end.pop(CUT).guard) for end in ends if CUT in end]
    admitted = smt.all([entry.guard, *inputs.valid, *finished])
    # A difference between values that the solver understands is surer than one between calls that it does not.
    sure, possible = (
        smt.both(admitted, smt.negated(alike(execution, entry, ends[0], ends[1], [], lenient)))
        for lenient in (True, False)
    )
    readers = [reader for _, reader in arguments]
    guessed = []
    for formula in dict.fromkeys((sure, possible)):
        guesser = Guesser(formula, inputs.leaves)
        if (row := guesser.find()) is not None:
            fixed = {
                leaf.term: smt.constant(value, leaf.term.sort) for leaf, value in zip(guesser.leaves, row, strict=True)
            }
            guessed.append(SatCheck(formula, _RLIMIT, fixed=fixed))
            if formula is sure and guesser.is_exact:
                return WitnessChecks(guessed, readers)
    small = smt.all(inputs.small)
    formulas = dict.fromkeys([smt.both(sure, small), sure, smt.both(possible, small)])
    checks = guessed + [SatCheck(formula, _RLIMIT) for formula in formulas if formula is not smt.false]
    if not checks:
        raise CannotAsk("no input within the solver's bounds tells the two apart")
    return WitnessChecks(checks, readers)


def _require(execution: Execution, requirements: list[form.Expression]) -> None:
    execution.is_logic, execution.guesses = True, 0
    for requirement in requirements:
        execution.assume(execution.test(requirement))
    if execution.guesses:
        raise CannotAsk("the solver cannot tell which inputs meet `proof_require`")
    execution.is_logic = False
