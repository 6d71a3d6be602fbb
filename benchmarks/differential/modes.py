"""Holds a campaign's verdicts in the default mode to plain builds and to `--exact`, and the solver to its kills.

`--exact` takes seconds for each mutant. But generated programs share no state and each has its own tests, so one plain
build can judge a mutant in every one of them.
"""

import json
from collections import defaultdict
from itertools import zip_longest
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import msgspec

from benchmarks.differential.comparison import ABSTAINED, AGREED, DIFFERED, Comparison
from benchmarks.differential.compiled import PANIC, failures_of, module_of
from benchmarks.differential.programs import INPUTS, PROGRAMS, module_files
from benchmarks.subjects import MeasuredCode, exact_report, timed_command
from benchmarks.triage_soundness import is_proved
from profiles.model.facts.mutation import Mutant
from profiles.moonbit.triage.solve import ask
from profiles.moonbit.typed.program import Program


def compare(run, programs, results, builds, exact):
    """Three lists of comparisons: for `builds` mutants of each program, for `exact` mutants, and for the solver."""
    code = "".join(program.source() for program in programs)
    code += "".join(_tests(program, real) for program, real in zip(programs, results, strict=True))
    with TemporaryDirectory() as name:
        scratch = Path(name)
        subject = MeasuredCode("generated programs", scratch / "module", ())
        subject.root.mkdir()
        for path, text in module_files(code).items():
            (subject.root / path).write_text(text, encoding="utf-8")
        timed_command(subject, scratch / "default", "--no-triage")
        rows = json.loads((scratch / "default" / "verification-report.json").read_bytes())["mutants"]
        Random(0).shuffle(rows)
        outcomes = {msgspec.convert(_fields(row), Mutant): row["outcome"] for row in rows}
        plainly = _in_plain_builds(run, code, programs, outcomes, builds)
        # First those that a plain build judges otherwise, then those that it did not judge.
        ranked = sorted(outcomes, key=lambda each: (plainly.get(each, "") in ("", outcomes[each]), each in plainly))
        chosen = {mutant.id: mutant for mutant in ranked[:exact]}
        exactly = {chosen[each.id]: each.outcome for each in exact_report(subject, chosen, scratch / "exact").mutants}

    def compared(mutant, other):
        if other == outcomes[mutant]:
            return Comparison(AGREED)
        is_runaway = outcomes[mutant] == "TIMEOUT" and other in ("KILLED", "SURVIVED")  # the clock lets it wrap around
        said = f"is {outcomes[mutant]} by default, and {other} in a build of its own"
        return Comparison(ABSTAINED) if is_runaway else _difference(programs, mutant, said)

    typed = Program(module_of(code))
    return (
        [compared(*each) for each in plainly.items()],
        [compared(*each) for each in exactly.items()],
        [_unproved(typed, programs, mutant) for mutant, outcome in plainly.items() if outcome == "KILLED"],
    )


def _fields(row):
    return {name: row[name] for name in Mutant.__struct_fields__}


def _tests(program, results):
    """A test for each input, so that the program's top-level values carry over from one test to the next."""
    return "".join(
        f'test "panic {at} {program.name}" {{ ignore({program.name}{given}) }}\n'
        if real == PANIC
        else f'test "{at} {program.name}" {{ assert_true({program.name}{given} == {real}) }}\n'
        for at, (given, real) in enumerate(zip(INPUTS, results, strict=True))
    )


def _in_plain_builds(run, code, programs, outcomes, builds):
    """The outcomes of some mutants that compile and end. Each build has one of them in each program."""
    by_program = defaultdict(list)
    for mutant, outcome in outcomes.items():
        if outcome in ("KILLED", "SURVIVED") and (program := _program_of(programs, mutant)):
            by_program[program.name].append((program.name, mutant))
    found = {}
    for edits in list(zip_longest(*by_program.values()))[:builds]:
        edited, edits = code.encode(), sorted(filter(None, edits), key=lambda edit: -edit[1].offset)
        for _, mutant in edits:
            edited = mutant.applied_to(edited)
        failed = {failure.test.name.split()[-1] for failure in run(failures_of(edited.decode()))}
        found |= {mutant: "KILLED" if name in failed else "SURVIVED" for name, mutant in edits}
    return found


def _program_of(programs, mutant):
    """The program in whose function or top-level values the mutant is. Their names all end in its number."""
    name = f"program_{mutant.function.rpartition('_')[2]}"
    return next((program for program in programs if program.name == name and mutant.path == PROGRAMS), None)


def _unproved(typed, programs, killed):
    questions = ask(typed, killed)
    if is_proved(questions):
        return _difference(programs, killed, "is proved equivalent, and a test kills it")
    return Comparison(AGREED if questions.equivalence else ABSTAINED)


def _difference(programs, mutant, said):
    program = _program_of(programs, mutant)
    edit = f"`{mutant.original}` to `{mutant.replacement}` in {mutant.function}, column {mutant.column},"
    return Comparison(DIFFERED, f"{program.source() if program else ''}{edit} {said}.")
