"""The verdict checker on golden ledgers that are edited in memory, where a lie takes several edits at once."""

import dataclasses
import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from auditor import verdicts
from auditor.replay.listing import list_again
from auditor.verdicts.observations import RESULTS, ObservedDiagnostic, runs_of
from profiles.model.blob import Blob
from profiles.model.citations import Citation
from profiles.model.facts.mutation import Baseline, Verdict
from profiles.model.facts.proof import FunctionProof, MutantProof
from profiles.model.facts.reviewed import HelperVerdict, Review, TurtlesOutput
from profiles.model.facts.stop import Stopped


def claims_in(case, kind, **fields):
    of_kind = (claim for _, claim in case.claims.values() if isinstance(claim, kind))
    found = [claim for claim in of_kind if all(getattr(claim, name) == value for name, value in fields.items())]
    assert found
    return found


def claiming(case, claim):
    return dataclasses.replace(case, claims={**case.claims, (claim.kind, claim.subject): (case.end, claim)})


def objection(case, claim):
    found = verdicts.check(claiming(case, claim)).objections.get((claim.kind, claim.subject))
    return found.message if found else ""


def cited(claim, role):
    return next(each for each in claim.cites if each.role == role)


def citing(claim, **rows):
    """With these rows in these roles. None drops a role."""
    kept = [each for each in claim.cites if each.role not in rows]
    return replace(claim, cites=(*kept, *(replace(row, role=role) for role, row in rows.items() if row)))


def answering(case, name, **fields):
    step = dataclasses.replace(case.steps[name], result=replace(case.steps[name].result, **fields))
    return dataclasses.replace(case, steps={**case.steps, name: step})


def passing(case, row):
    """As if no test had failed in that trial."""
    echo, *lines = case.steps[row.step].result.files[RESULTS].data.splitlines(keepends=True)
    kept = [line for line in lines if (json.loads(line)["type"], json.loads(line)["trial"]) != ("end", row.trial)]
    return answering(case, row.step, files={RESULTS: Blob.of(b"".join([echo, *kept]))})


def test_the_checker_can_be_read_in_an_afternoon():
    files = Path(verdicts.__file__).parent.rglob("*.py")
    assert sum(path.read_bytes().count(b"\n") for path in files) <= 1500


@pytest.mark.parametrize("outcome", ["KILLED", "TIMEOUT", "CRASHED"])
def test_the_coverage_run_is_no_control(golden, outcome):
    _, case = golden("switches")
    claim = claims_in(case, Verdict, outcome=outcome)[0]
    assert "another batch or another role" in objection(case, citing(claim, control=cited(claim, "coverage")))


def test_a_repeat_that_passed_makes_no_survivor(golden):
    _, case = golden("switches")
    claim = next(each for each in claims_in(case, Verdict, outcome="KILLED") if len(each.covered_by or ()) == 1)
    flaky, repeat = passing(case, cited(claim, "repeat")), cited(claim, "repeat")
    survivor = replace(claim, outcome="SURVIVED", killed_by=None)
    assert not objection(flaky, replace(survivor, outcome="INCONCLUSIVE"))
    assert "another role" in objection(flaky, citing(survivor, run=repeat, repeat=None, control=None))


def test_nor_in_a_build_of_its_own(golden):
    _, case = golden("exact")
    (claim,) = claims_in(case, Verdict)
    flaky, repeat = passing(case, cited(claim, "repeat")), cited(claim, "repeat")
    survivor = citing(replace(claim, outcome="SURVIVED", killed_by=None), run=repeat, repeat=None, control=None)
    assert objection(flaky, survivor)
    assert "another role" in objection(case, citing(claim, run=repeat, repeat=cited(claim, "run")))


def test_each_command_of_a_control_counts(golden):
    _, case = golden("native")
    claim = claims_in(case, Verdict, outcome="KILLED")[0]
    name = f"mutant/{claim.mutant}/control/9"
    failed = next(run.step for run in case.cited(claim.cites, "run") if run.failures)
    failed = dataclasses.replace(failed, command=replace(failed.command, step=name, overlay={}))
    assert "control did not pass" in objection(dataclasses.replace(case, steps={**case.steps, name: failed}), claim)


def test_the_helpers_baseline_is_no_control(golden):
    _, case = golden("composition")
    claim = claims_in(case, HelperVerdict, outcome="KILLED")[0]
    baseline = Citation("control", "helpers/baseline/test/1", 0)
    assert "another role" in objection(case, citing(claim, control=baseline))


def test_a_kill_by_turtles_names_a_test_of_the_helpers(golden):
    _, case = golden("composition")
    claim, review = replace(claims_in(case, HelperVerdict, outcome="KILLED")[0], witnesses={}), case.claim(Review)
    test = case.cited(claim.cites, "run")[0].tests[0]
    case = dataclasses.replace(case, given=dataclasses.replace(case.given, helper_tests=[test]))
    case = claiming(case, replace(review, helper_oracle="turtles"))
    row = {"id": next(each.discovery_id for each in review.mappings if each.mutant == claim.mutant)}
    kill = {"package": test.package, "filename": test.path, "index": test.index}

    def killed_by(name):
        report = {"mutants": [row | {"outcome": "KILLED", "killed_by": [kill | {"test_name": name}]}]}
        return claiming(case, TurtlesOutput(Blob.of(json.dumps(report).encode()), {}))

    assert not objection(killed_by(test.name), claim)
    assert "no known test" in objection(killed_by("another"), claim)


@pytest.mark.parametrize(
    ("level", "warning", "warn_list", "is_fatal"),
    [
        ("warning", "unused_value", "", False),
        ("warning", "unused_value", "@a", True),
        ("warning", "unused_value", "@3", False),
        ("warning", "unused_value", "-2@a", False),
        ("warning", "unused_value", "@a-1..3", False),
        ("warning", "unused_value", "-a+unused_value@a", True),
        ("warning", "alert_unsafe", "@alert", True),
        ("error", "unused_value", "", True),
        ("error", "unused_value", "-a", False),
        ("error", None, "-a", True),
    ],
)
def test_which_diagnostics_stop_a_build(level, warning, warn_list, is_fatal):
    message = f"Warning ({warning}): x" if warning else "Type mismatch: Warning (a)"
    assert ObservedDiagnostic(level, "a.mbt", "1:1-1:2", message, 2).is_fatal(warn_list) is is_fatal


def test_a_warning_that_is_turned_off_refuses_no_mutant(golden):
    _, case = golden("strict")
    given = dataclasses.replace(case.given, warn_lists=dict.fromkeys(case.given.warn_lists, "-a@a"))
    objections = verdicts.check(dataclasses.replace(case, given=given)).objections.values()
    assert objections
    assert all("no fatal diagnostic" in each.message for each in objections)


def test_a_baseline_with_no_tests_needs_a_build(golden):
    _, case = golden("exact")
    assert not objection(case, Baseline((), 10))
    assert "did not compile" in objection(answering(case, "baseline/build", exit_code=1), Baseline((), 10))


def test_moon_has_run_out_of_time_even_if_its_results_were_not_collected(golden):
    _, case = golden("native")
    name = cited(claims_in(case, Verdict, outcome="KILLED")[0], "run").step
    for limit, halt in (("time", "limit"), (None, "unclear")):
        step = answering(case, name, limit=limit, error="A file vanished.").steps[name]
        assert [run.halt for run in runs_of([step], case.source, must_stay_clean=False)] == [halt]


def test_a_stop_hides_no_failed_check(golden):
    _, case = golden("checks")
    assert "do not stop" in objection(case, Stopped("blocked", "A tool is missing."))


def test_a_counterexample_does_not_stand_against_a_proof(golden):
    _, case = golden("composition")
    claim = claims_in(case, MutantProof, proof="COUNTEREXAMPLE")[0]
    name = f"proof/{claim.mutant}/correct"
    proved = answering(case, name, stdout=Blob.of(b"un" + case.steps[name].result.stdout.data))
    assert "another label" in objection(proved, claim)


def doubts_of_the_source(evidence, case):
    listing = list_again(evidence, case)
    return " ".join([*(each.message for each in listing.findings), *(each.fault for each in listing.marks)])


def test_a_proof_hides_no_assumption_by_listing_fewer_goals_or_functions(golden):
    evidence, case = golden("proofs")
    assert not doubts_of_the_source(evidence, case)
    claim = replace(case.claim(FunctionProof, "golden/proofs.trusting"), assumptions=())
    fewer_goals = claiming(case, replace(claim, goals=claim.goals[1:]))
    assert "`trusted` keeps its contract" in doubts_of_the_source(evidence, fewer_goals)
    others = {key: each for key, each in case.claims.items() if key[1] != "golden/proofs.trusted"}
    unsealed = dataclasses.replace(evidence, source_after=None)
    fewer_functions = claiming(dataclasses.replace(case, claims=others), claim)
    assert "`trusted` keeps its contract" in doubts_of_the_source(unsealed, fewer_functions)


def test_a_precondition_that_was_never_asked_about_is_not_met(golden):
    evidence, case = golden("proofs")
    steps = {name: step for name, step in case.steps.items() if name != "proof/golden/proofs.next/no_input"}
    assert "found no input" in doubts_of_the_source(evidence, dataclasses.replace(case, steps=steps))
