"""Rules 17 and 18: the labels of survivors."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache

import msgspec

from auditor.verdicts.case import Case, require
from auditor.verdicts.mutants import Edited, check_outcome
from auditor.verdicts.observations import ObservedRun, solver_said
from profiles.model.blob import Blob
from profiles.model.body import Fact
from profiles.model.facts.mutation import Baseline, Mutant, Verdict
from profiles.model.facts.proof import MutantProof
from profiles.model.facts.reviewed import HelperVerdict, Regression
from profiles.model.facts.triage import Triage
from profiles.model.tests import Test


class _SearchRow(msgspec.Struct):
    mutant: str = ""
    alike: int = 0
    differs: bool = False


def to_label(case: Case) -> Iterator[tuple[type[Fact], str]]:  # rule 3
    for mutant in case.mutants:
        verdicts = case.claim(Verdict, mutant), case.claim(HelperVerdict, mutant)
        proof = case.claim(MutantProof, mutant)
        has_label = case.given.triages or (proof and proof.equivalent_if_survived)
        if has_label and {each.outcome for each in verdicts if each} == {"SURVIVED"}:
            yield Triage, mutant


def check_label(case: Case, claim: Triage) -> None:
    mutant = case.mutant(claim.mutant)
    require(case.needed(Verdict, mutant.id).outcome == "SURVIVED", "it is no survivor", "claim-extra")
    rows, is_proved = [row for row in _searched(case) if row.mutant == mutant.id], claim.triage.startswith("EQUIVALENT")
    require(claim.withdrawn or not any(row.differs for row in rows), "a real run told it from the original")  # rule 18
    require(not claim.withdrawn or (rows and not is_proved), "no equivalence was withdrawn")
    require((claim.inputs or 0) == sum(row.alike for row in rows if is_proved), "it was tried on other inputs")
    if claim.triage == "KILLABLE":
        _check_test(case, mutant, claim, with_suite=bool(rows))  # 0.1.0 ran none, and its rows name no mutant
        return
    require(not (claim.test or claim.test_name), "it has a test that kills it")
    require(not _is_killed_by_a_generated_test(case, mutant), "a generated test killed it")  # rule 18
    if claim.triage == "EQUIVALENT":
        name = f"triage/{mutant.id}/equivalence"
        require(name in claim.steps, "it cites no answer of the solver")
        answers = solver_said(case.step(name)) or []
        is_clean = "unsat" in answers and set(answers) <= {"sat", "unsat", "unknown"}
        asked = case.step(name).command.overlay["task.smt2"].data.count(b"(check-sat)") if is_clean else None
        require(len(answers) == asked, "the solver did not rule out a difference")
    elif claim.triage == "EQUIVALENT_UNDER_DECLARED_CONTRACT":
        require(case.needed(MutantProof, mutant.id).equivalent_if_survived, "its proof does not make it equivalent")
        if case.is_reviewed:
            require(case.needed(HelperVerdict, mutant.id).outcome == "SURVIVED", "it did not survive in the helpers")


def stored_test(mutant: Mutant, claim: Triage | Regression) -> tuple[str, Blob]:
    """A claim's test, and where it stands in the module."""
    require(claim.test and claim.test_name and "/" not in claim.test_name, "it has no test file")
    assert claim.test and claim.test_name
    return posixpath.join(posixpath.dirname(mutant.path), claim.test_name), claim.test


def _check_test(case: Case, mutant: Mutant, claim: Triage, *, with_suite: bool) -> None:  # rule 17
    path, text = stored_test(mutant, claim)
    pristine = case.cited(claim.cites, "pristine")
    for run in (*pristine, *case.cited(claim.cites, "run"), *case.cited(claim.cites, "repeat")):
        require(run.step.command.overlay.get(path) == text, "another test than the stored one was run")
    killers = check_outcome(case, Edited(mutant, case.source.contents), "KILLED", claim.cites, set())
    passed = [test for test in killers if test.path == path and any(_passes(case, run, test) for run in pristine)]
    require(passed, "its test did not both kill it and pass on the unmutated source")
    suite = {test for test in case.needed(Baseline).tests if test.package == passed[0].package}
    whole = [run for run in pristine if run.passed and _passes(case, run, passed[0]) and suite <= set(run.tests)]
    require(whole or not with_suite, "the package's tests did not all pass with its test among them")


@lru_cache(maxsize=1)
def _searched(case: Case) -> list[_SearchRow]:
    steps = (step for _, step in case.named("triage/.*") if "{searcher}" in step.command.argv)  # cited or not
    return [msgspec.json.decode(row, type=_SearchRow) for step in steps for row in step.rows]


def _passes(case: Case, run: ObservedRun, test: Test) -> bool:
    """Whether a test passed on the unmutated source, with only generated tests added. Others of those may fail."""
    is_unmutated = run.switched_on is None and run.step.command.overlay.keys().isdisjoint(case.source.contents)
    return is_unmutated and run.halt is None and test in run.tests and test not in run.failures


def _is_killed_by_a_generated_test(case: Case, mutant: Mutant) -> bool:
    failures = (test for run in case.switched_runs.get(mutant.id, ()) for test in run.failures)
    failed = [test for test in failures if test.path not in case.source.contents]
    if len(failed) < 2:
        return False
    test, runs = failed[0], case.runs.values()
    is_steady = all(run.passed for run in runs if run.tests[-1:] == [test] and not run.switched_on)
    return is_steady and any(run.passed and "/pristine/test" in run.stage and _passes(case, run, test) for run in runs)
