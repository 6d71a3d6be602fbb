"""Rules 5 to 12: the baseline, and each mutant's outcome."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from auditor.verdicts.case import Case, require
from auditor.verdicts.observations import Answered, ObservedDiagnostic, ObservedRun
from profiles.model.blob import Blob
from profiles.model.citations import Citation
from profiles.model.facts.mutation import Baseline, Mutant, Outcome, Verdict
from profiles.model.facts.stop import Stopped
from profiles.model.tests import Test

# Where a mutant is built alone, the step that has each role. The other roles have a step of their own name.
_STEP_OF_ROLE = {"run": "test", "refusal": "build"}
_BATCH = re.compile(r"switched/(trials|stateful|starts)/\d+")


@dataclass(frozen=True)
class Edited:
    """A mutant, with the files that a command must be given in order to have it or not to have it."""

    mutant: Mutant
    files: Mapping[str, Blob]  # the unmutated ones
    added: Mapping[str, Blob] = field(default_factory=dict)  # the overlay of a command with no mutant

    @cached_property
    def edited(self) -> dict[str, Blob]:
        mutant, text = self.mutant, self.files[self.mutant.path].data
        edited = text[: mutant.offset] + mutant.replacement.encode() + text[mutant.end :]
        return {**self.added, mutant.path: Blob.of(edited)}

    def is_in(self, run: ObservedRun) -> bool:
        return run.switched_on == self.mutant.id if run.switched_on else run.step.command.overlay == self.edited

    def is_control(self, control: ObservedRun, run: ObservedRun) -> bool:
        """Whether it has the same program as `run` with every switch off, or else the unmutated source."""
        unmutated = run.step.command.overlay if run.switched_on else self.added
        return control.switched_on is None and control.step.command.overlay == unmutated


def tests_of(runs: Iterable[ObservedRun]) -> set[Test]:
    return {test for run in runs for test in run.tests}


def check_baseline(case: Case, claim: Baseline) -> None:  # rule 5
    first, second = case.cited(claim.cites, "run"), case.cited(claim.cites, "repeat")
    require(set(first).isdisjoint(second), "it cites one run twice")
    require(tests_of(first) == tests_of(second) == set(claim.tests), "other tests than these ran")
    for run in first + second:
        require(run.passed and not run.step.command.overlay, "its tests did not pass on the unmutated source")
        require(not run.step.result.changes.keys() & case.source.contents.keys(), "its tests changed the source")
    if not claim.tests:  # so no run shows that the source compiles
        builds = [step for found, step in case.named("baseline/build.*") if f"{found[0]}/cold" not in case.steps]
        require(builds and all(step.compiled.is_built for step in builds), "the unmutated source did not compile")


def check_verdict(case: Case, claim: Verdict) -> None:
    mutant, baseline = case.mutant(claim.mutant), case.needed(Baseline)
    subject, runs = Edited(mutant, case.source.contents), case.cited(claim.cites, "run")
    cited = (*runs, *case.cited(claim.cites, "repeat"), *case.cited(claim.cites, "coverage"))
    killers = check_outcome(case, subject, claim.outcome, claim.cites, _reaching(case, claim, baseline, runs))
    if claim.outcome == "KILLED":  # rule 7
        is_named = claim.killed_by is not None and claim.killed_by >= 0 and baseline.tests[claim.killed_by] in killers
        require(is_named, "the test that it names did not kill it")
    else:
        require(claim.killed_by is None, "it names a test that killed it")
    if claim.outcome in ("INCONCLUSIVE", "UNEVALUATED"):
        return
    # rule 11
    require(all(run.step.command.limits.seconds == baseline.limit_seconds for run in cited), "it had another limit")
    if f"mutant/{mutant.id}" in case.built_alone:
        check_own_build(case, f"mutant/{mutant.id}", claim.outcome, claim.cites)
    elif claim.outcome == "UNVIABLE":
        require(mutant.id not in case.with_a_switch, "it compiled behind a switch")
    else:
        _check_own_trials(case, claim, {run.step.result.input_tree for run in cited})


def check_own_build(case: Case, prefix: str, outcome: Outcome, cites: Iterable[Citation]) -> None:  # rule 11
    is_own = all(each.step.startswith(f"{prefix}/{_STEP_OF_ROLE.get(each.role, each.role)}") for each in cites)
    require(is_own, "it cites a command that had another mutant or another role")
    runs = case.built_alone[prefix]  # `moon` may take several commands for one run, and each of them counts
    require(outcome != "UNVIABLE" or not runs, "it compiled, and was tested")  # rule 10
    must_pass = f"{prefix}/{'test' if outcome == 'SURVIVED' else 'control'}"
    require(all(run.passed for run in runs if run.stage.startswith(must_pass)), f"{must_pass} did not pass")


def _check_own_trials(case: Case, claim: Verdict, trees: set[str]) -> None:  # rule 11
    """Holds a switched mutant to its batch, which runs it once and, in a later stage, repeats it with a control."""
    runs, repeats, controls = (case.cited(claim.cites, role) for role in ("run", "repeat", "control"))
    trials = [run for run in case.switched_runs.get(claim.mutant, ()) if run.step.result.input_tree in trees]
    require(trials[-1:] == (repeats or runs), "it passes over the mutant's last run")
    require(len(runs) < 2 and bool(repeats) == (claim.outcome == "KILLED"), "it cites a run too many")
    for run in runs:
        is_own = _BATCH.fullmatch(run.stage) and all(x.stage.startswith(f"{run.stage}/") for x in repeats + controls)
        require(is_own, "it cites a run that had another batch or another role")
        for control in controls:
            if repeats:
                is_alike = (control.stage, control.tests) == (repeats[0].stage, repeats[0].tests)
            else:
                is_alike = control.tests in (run.tests, [run.halted_in])
            require(is_alike, "it cites another mutant's control")


def _reaching(case: Case, claim: Verdict, baseline: Baseline, runs: list[ObservedRun]) -> set[Test]:  # rule 6
    """The tests that can notice the mutant."""
    noticing = case.given.noticing.get(posixpath.dirname(case.mutants[claim.mutant].path), ())
    coverage, numbers = case.cited(claim.cites, "coverage"), claim.covered_by
    if not coverage:
        linked = {test for test in baseline.tests if test.package in noticing}
        require(not any(run.switched_on for run in runs), "it cites no coverage")
        require(numbers is None or not (numbers or linked), "nothing shows which tests reach it")
        return linked
    reach, tree = coverage[0].reach or {}, coverage[0].step.result.input_tree
    require(claim.mutant in reach and not coverage[0].switched_on, "its coverage is not that of a passing run")
    require(all(run.step.result.input_tree == tree for run in runs), "its coverage is that of another program")
    require(not any(package in noticing for package in case.left_out_of[coverage[0]]), "its coverage lacks a test")
    reaching = {test for test in reach[claim.mutant] if test.package in noticing}
    listed = {baseline.tests[number] for number in numbers or () if 0 <= number < len(baseline.tests)}
    require(numbers is not None and len(numbers) == len(listed) and listed == reaching, "other tests reach it")
    return reaching & (coverage[0].differing or {})[claim.mutant]


def check_outcome(
    case: Case, subject: Edited, outcome: Outcome, cites: Collection[Citation], reaching: set[Test]
) -> set[Test]:
    """Holds an outcome to the runs that it cites. Gives the tests that killed the mutant."""
    runs, repeats, controls = (case.cited(cites, role) for role in ("run", "repeat", "control"))
    require(all(map(subject.is_in, runs + repeats)), "it cites a run of something else")
    if outcome == "UNVIABLE":  # rule 10
        refusals = [case.step(each.step) for each in cites if each.role == "refusal"]
        require(not runs and _is_refused(case, subject, refusals), "no fatal diagnostic has a place in it")
    elif outcome == "SURVIVED":  # rule 8
        require(all(run.passed for run in runs), "its tests did not pass")
        require(reaching <= tests_of(runs), "a test that reaches it did not run")
        builds = [case.step(each.step) for each in cites if each.role == "build"]
        is_built = builds and all(b.compiled.is_built and b.command.overlay == subject.edited for b in builds)
        require(runs or is_built or any(each.role == "coverage" for each in cites), "it was not even built")
        require(not _is_refused(case, subject, builds), "a warning stops its build")
    elif outcome in ("KILLED", "TIMEOUT", "CRASHED"):
        require(runs and controls, "it lacks a run or a control")
        require(all(each.passed and subject.is_control(each, runs[0]) for each in controls), "its control did not pass")
        if outcome == "KILLED":  # rule 7
            killers = _failed(runs) & _failed(repeats) & tests_of(controls)
            require(killers and set(runs).isdisjoint(repeats), "no test failed twice, and passed without it")
            return killers
        last, halt = runs[-1], "limit" if outcome == "TIMEOUT" else "crash"  # rule 9
        require(last.halt == halt and not _failed(runs), "its tests did not end in that way")
        halted = {last.halted_in} if last.halted_in else set(last.tests)
        require(halted <= tests_of(controls), "its control has other tests")
    return set()


def _failed(runs: Iterable[ObservedRun]) -> set[Test]:
    return {test for run in runs for test in run.failures}


def _is_refused(case: Case, subject: Edited, steps: Iterable[Answered]) -> bool:
    """Whether a fatal diagnostic is the mutant's. A reviewed profile's helpers have no warning list of the source's."""
    return any(
        found.is_fatal("@a" if subject.added else case.given.warn_lists.get(posixpath.dirname(found.path), ""))
        for step in steps
        for found in step.compiled.diagnostics
        if found.line and found.path in subject.files and _is_about(subject, step, found)
    )


def _is_about(subject: Edited, step: Answered, found: ObservedDiagnostic) -> bool:
    copies = step.legend.copies
    if subject.mutant.id not in copies:
        return step.command.overlay == subject.edited
    copy = copies[subject.mutant.id]
    return copy is None or (found.path == subject.mutant.path and copy.first_line <= found.line <= copy.last_line)


def check_stop(case: Case, claim: Stopped) -> None:  # rule 12
    require(case.given.checks is None or not case.first_command, "checks that have begun do not stop")
    runs = [run for (step, _), run in case.runs.items() if step.startswith("baseline/test/")]
    if (failed := _failed(runs)) and not any(run.halt for run in runs):
        require(any(test.path in claim.reason for test in failed), "it is silent on the tests that failed")
