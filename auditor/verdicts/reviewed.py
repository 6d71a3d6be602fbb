"""Rules 19 to 22: what a reviewed profile adds."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from auditor.verdicts.case import Case, require
from auditor.verdicts.mutants import Edited, check_outcome, check_own_build, tests_of
from auditor.verdicts.proofs import check_reviewed_goals, reviewed_goals
from auditor.verdicts.survivors import stored_test
from profiles.model.body import Fact
from profiles.model.facts.mutation import Verdict
from profiles.model.facts.proof import MutantProof
from profiles.model.facts.reviewed import ControlPassed, HelperVerdict, Regression, Review, TurtlesOutput
from profiles.model.facts.stop import Stopped

_EXTRACTION = "implementation.mbt"
_TURTLES, _REPORT = "helpers/turtles", "{tmp}/report.json"
_DECIDED = ("KILLED", "SURVIVED", "UNVIABLE")


class _Kill(Struct):
    package: str
    filename: str
    index: int
    test_name: str
    counterexample: str | None = None


class _Outcome(Struct):
    id: str
    outcome: str
    killed_by: list[_Kill] | None = None


class _Report(Struct):
    mutants: list[_Outcome]


def check_helper(case: Case, claim: HelperVerdict) -> None:  # rule 19
    mutant, review = case.mutant(claim.mutant), case.needed(Review)
    mapping = next(each for each in review.mappings if each.mutant == mutant.id)
    if review.helper_oracle == "turtles":
        report = msgspec.json.decode(case.needed(TurtlesOutput).report.data, type=_Report)
        row = next(row for row in report.mutants if row.id == mapping.discovery_id)
        is_same = claim.outcome == row.outcome and bool(row.killed_by) == (row.outcome == "KILLED")
        require(is_same or claim.outcome == "INCONCLUSIVE", "turtles reports another outcome")
        # turtles counts any failure of `moon test` as a kill.
        known = {(test.package, test.path, test.index, test.name) for test in case.given.helper_tests}
        named = {(kill.package, kill.filename, kill.index, kill.test_name) for kill in row.killed_by or ()}
        require(claim.outcome != "KILLED" or named <= known, "turtles names no known test for its kill")
        printed = [f"counterexample: {kill.counterexample}\n" for kill in row.killed_by or ()]
    else:
        offset = mapping.extraction_offset
        extracted = replace(mutant, path=_EXTRACTION, offset=offset, end=offset + mutant.end - mutant.offset)
        subject = Edited(extracted, review.helper_files, review.helper_files)
        baseline = [run for (step, _), run in case.runs.items() if step.startswith("helpers/baseline/")]
        require(baseline and all(run.passed for run in baseline), "the helpers' own tests did not pass")
        check_outcome(case, subject, claim.outcome, claim.cites, tests_of(baseline))
        if claim.outcome not in ("INCONCLUSIVE", "UNEVALUATED"):
            check_own_build(case, f"helpers/{mutant.id}", claim.outcome, claim.cites)
        runs = filter(subject.is_in, case.cited(claim.cites, "witness"))
        printed = [message for run in runs for message in run.failures.values()]
    for witness in claim.witnesses.values():
        require(any(f"counterexample: {witness}\n" in text for text in printed), "no test printed its witness")


def check_turtles_output(case: Case, claim: TurtlesOutput) -> None:  # rule 19
    result = case.step(_TURTLES).result
    is_same = claim.report == result.files.get(_REPORT) and set(claim.templates.values()) <= set(result.files.values())
    require(result.succeeded and is_same, "turtles wrote other files")


def check_control(case: Case, claim: ControlPassed) -> None:  # rule 20
    require(claim.name in case.given.controls, "the profile has no such control", "claim-extra")
    control, prefix = case.given.controls[claim.name], f"control/{claim.name}"
    runs = case.cited(claim.cites, "run")
    require(all(run.step.command.step.startswith(f"{prefix}/") and not run.halt for run in runs), "it was not run")
    failures = [failure for run in runs for failure in run.failures.items()]
    require(len(failures) == 1, "it did not fail one test alone")
    test, message = failures[0]
    require(claim.failed_test.startswith(f"{test.path}:") and control.message in message, "it failed another test")
    check_reviewed_goals(case, claim.goals, f"{prefix}/goals")
    its_goal = {each.goal for each in case.needed(Review).declarations if each.name == control.helper}
    require(reviewed_goals(case, f"{prefix}/goals") == its_goal, "its own goal is not the only one that is sat")


def check_regression(case: Case, claim: Regression) -> None:  # rule 21
    mutant, witnesses = case.mutant(claim.mutant), case.needed(HelperVerdict, claim.mutant).witnesses
    require(claim.witness is None or claim.witness in witnesses.values(), "no test printed its witness")
    if claim.status != "replayed":
        was_run = any(step.startswith(f"regression/{mutant.id}/") for step in case.steps)
        require(not (claim.test or claim.test_name) and was_run == (claim.status == "failed"), "it has another status")
        return
    path, text = stored_test(mutant, claim)
    subject = Edited(mutant, case.source.contents, {path: text})
    pristine, runs = case.cited(claim.cites, "pristine"), case.cited(claim.cites, "run")
    require(runs and all(subject.is_in(run) and not run.halt for run in runs), "it was not run on the mutant")
    require(all(run.passed and subject.is_control(run, runs[0]) for run in pristine), "it fails with no mutant too")
    failed = {test for run in runs for test in run.failures if test.path == path}
    require(failed & tests_of(pristine), "it did not pass on the source and fail on the mutant")


def required(case: Case) -> Iterator[tuple[type[Fact], str]]:  # rule 22
    """The claims that a reviewed run must hold if it did not stop. Where a result is undecided, that is the stop."""
    if not case.is_reviewed:
        return
    yield Review, ""
    yield from ((ControlPassed, name) for name in case.given.controls)
    for mutant in case.mutants:
        yield HelperVerdict, mutant
        verdict, helper = case.claim(Verdict, mutant), case.claim(HelperVerdict, mutant)
        proof, regression = case.claim(MutantProof, mutant), case.claim(Regression, mutant)
        if verdict and helper and verdict.outcome != "UNVIABLE":
            yield MutantProof, mutant
            if helper.outcome == "KILLED":
                yield Regression, mutant
        is_undecided = any(each and each.outcome not in _DECIDED for each in (verdict, helper))
        if is_undecided or (proof and proof.proof == "INCONCLUSIVE") or (regression and regression.status == "failed"):
            yield Stopped, ""
