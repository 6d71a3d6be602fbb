"""Holds the lowering to WhyML to a compiled program's result: a contract that denies it must not be proved."""

from benchmarks.differential.comparison import ABSTAINED, AGREED, DIFFERED, Comparison
from benchmarks.differential.compiled import PANIC, module_of
from benchmarks.differential.programs import INPUTS, PACKAGE
from profiles.model.plan import identify
from profiles.moonbit.proof.attempts import also_asked, first_tries, prepare
from profiles.moonbit.proof.why3 import TOOLS
from profiles.moonbit.typed.program import Program

_SMALL_INPUTS = 3  # the first ones; on the last, most programs overflow


def compare(run, programs, results):
    """A comparison for each program, on one of the inputs."""
    cases = [
        (program, INPUTS[at % _SMALL_INPUTS], real[at % _SMALL_INPUTS])
        for at, (program, real) in enumerate(zip(programs, results, strict=True))
    ]
    # Every wrong result implies the denial. Where the program panics, any contract is false.
    false = [(each, _contract(given, "true" if real == PANIC else f"result != {real}")) for each, given, real in cases]
    true = [(each, _contract(given, f"result == {real}")) for each, given, real in cases if real != PANIC]
    wrongly, rightly = run(_proved(false)), run(_proved(true))
    return [
        Comparison(DIFFERED, f"{program.source(contract)}This is proved, and the program gives {real}.")
        if program in wrongly
        else Comparison(AGREED if program in rightly else ABSTAINED)
        for (program, contract), (_, _, real) in zip(false, cases, strict=True)
    ]


def _contract(given, claim):
    return f"where {{ proof_require: a == {given[0]} && b == {given[1]}, proof_ensure: result => {claim} }} "


def _proved(contracted):
    """A plan that gives the programs whose contracts prove at the first try, for the machine's integers."""
    yield from identify("tools", *TOOLS)
    typed = Program(module_of("".join(program.source(contract) for program, contract in contracted)))
    attempts = yield from first_tries(
        "first", [prepare(typed, f"{PACKAGE}.{program.name}") for program, _ in contracted]
    )
    questions = [
        {"no_overflow": each.lowered.no_overflow()}
        if each.answer == "unsat" and each.lowered.obligations.of("overflow")
        else {}
        for each in attempts
    ]
    attempts = yield from also_asked("more", attempts, questions)
    return {
        program
        for (program, _), attempt in zip(contracted, attempts, strict=True)
        if attempt.answer == "unsat" and attempt.said("no_overflow") in (None, "unsat")
    }
