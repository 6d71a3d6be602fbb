"""The formulas whose models are inputs on which a function and its mutant may differ."""

from dataclasses import dataclass, replace
from functools import partial

from profiles.moonbit.triage.solve import calls, execute
from profiles.moonbit.triage.solve.alignment import Shapes
from profiles.moonbit.triage.solve.arithmetic import sort_of
from profiles.moonbit.triage.solve.guessing import Guesser
from profiles.moonbit.triage.solve.inputs import Inputs, Reader
from profiles.moonbit.triage.solve.outcomes import Outcome, alike, observe
from profiles.moonbit.triage.solve.run import CUT, MAX_TERMS, Run
from profiles.moonbit.triage.solve.script import Attempt
from profiles.moonbit.triage.solve.terms import OutOfReach
from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Function
from profiles.moonbit.typed.library import admits_int
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import INT

_STEPS = 300_000


@dataclass(frozen=True)
class Search:
    attempts: list[Attempt]  # best first
    readers: list[Reader]  # one for each parameter


def search(program: Program, shapes: Shapes, original: Function, mutated: Function) -> Search:
    signature = original.signature
    if signature.kind != "fn" or signature.is_async:
        raise OutOfReach("it is not in a function that a test can call")
    if not admits_int(signature):
        raise OutOfReach("the solver knows no type that has the traits which the function asks for")
    run = Run(program, shapes, original, execute.rule, seeks_witness=True)
    run.frame = replace(run.frame, types=dict.fromkeys(signature.type_parameters, INT))
    terms, inputs = run.terms, Inputs(run)
    arguments = [inputs.build(run.type(parameter)) for parameter in original.parameters]

    def start(version: Function) -> None:
        run.begin()
        run.subject = version
        for parameter, (term, _) in zip(version.parameters, arguments, strict=True):
            run.bind(parameter, term)

    start(original)
    _require(run, original.requires)
    entry, result = run.state, sort_of(signature.result.substituted(run.frame.types))
    ends: list[Outcome] = []
    for version in (original, mutated):
        run.state = entry
        start(version)
        ends.append(observe(run, partial(calls.body_of, run, version.body, result))[1])
    terms.allow(MAX_TERMS)
    finished = [terms.negated(end.pop(CUT).guard) for end in ends if CUT in end]
    admitted = terms.all([entry.guard, *inputs.valid, *finished])
    # A difference between values that the solver understands is surer than one between calls that it does not.
    sure, possible = (
        terms.both(admitted, terms.negated(alike(run, entry, ends[0], ends[1], [], lenient)))
        for lenient in (True, False)
    )
    readers = [reader for _, reader in arguments]
    guessed = []
    for formula in dict.fromkeys((sure, possible)):
        guesser = Guesser(formula, inputs.leaves)
        if (row := guesser.find()) is not None:
            fixed = {
                leaf.term: terms.constant(value, leaf.term.sort)
                for leaf, value in zip(guesser.leaves, row, strict=True)
            }
            guessed.append(Attempt(formula, _STEPS, fixed=fixed))
            if formula is sure and guesser.is_exact:
                return Search(guessed, readers)
    small = terms.all(inputs.small)
    formulas = dict.fromkeys([terms.both(sure, small), sure, terms.both(possible, small)])
    attempts = guessed + [Attempt(formula, _STEPS) for formula in formulas if formula is not terms.false]
    if not attempts:
        raise OutOfReach("no input within the solver's bounds tells the two apart")
    return Search(attempts, readers)


def _require(run: Run, requirements: list[form.Expression]) -> None:
    run.is_logic, run.guesses = True, 0
    for requirement in requirements:
        run.assume(run.test(requirement))
    if run.guesses:
        raise OutOfReach("the solver cannot tell which inputs meet `proof_require`")
    run.is_logic = False
