"""The composition example on the real compiler, Why3 and Z3, and what its plan does with other answers."""

import json

import pytest

from profiles.model.blob import Blob
from profiles.model.facts.mutation import Verdict
from profiles.model.facts.proof import MutantProof
from profiles.model.facts.reviewed import ControlPassed, Regression
from profiles.model.facts.stop import Stopped
from profiles.model.facts.triage import Triage
from profiles.model.requests import Result
from profiles.model.source import File
from tests.support.running import PROJECT, proofmark
from tests.support.runs.reviewed import answering, example_run, having, played, saying

EQUIVALENT = ("utf8_scalar_width", "scalar <= 0x10FFFF", "true")
UNTESTED = ("utf8_scalar_width", "scalar <= 0x10FFFF", "false")
SUM = ("TextRange::length", "-", "+")
UNUSED = ("utf16_scalar_width", "scalar <= 0xFFFF", "true")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return example_run(tmp_path_factory.getbasetemp())


def outcomes(mutant):
    return mutant["outcome"], mutant["helper_outcome"], mutant["proof"], mutant["triage"]


def test_it_completes_and_audits(run):
    assert run.process.returncode == 0, run.process.stdout + run.process.stderr
    audit = proofmark("audit", run.folder, "--json")
    assert (audit.returncode, json.loads(audit.stdout)["summary"]) == (0, run.report["summary"])


def test_only_production_kills_make_the_score(run):
    summary = run.report["summary"]
    assert [summary[key] for key in ("mutants", "killed", "survived", "unviable")] == [16, 10, 4, 2]
    assert summary["runtime_score"] == pytest.approx(100 * 10 / 14)
    assert outcomes(run.mutant(*UNTESTED)) == ("SURVIVED", "KILLED", "COUNTEREXAMPLE", None)


def test_a_warning_makes_a_mutant_unviable(run):
    assert outcomes(run.mutant(*UNUSED)) == ("UNVIABLE", "KILLED", "COUNTEREXAMPLE", None)
    assert "unused" in run.mutant(*UNUSED)["reason"]


def test_a_mutant_that_is_proved_and_survives_both_oracles_is_equivalent(run):
    assert outcomes(run.mutant(*EQUIVALENT)) == ("SURVIVED", "SURVIVED", "PROVED", "EQUIVALENT_UNDER_DECLARED_CONTRACT")
    assert sum(mutant["triage"] is not None for mutant in run.report["mutants"]) == 1


def test_five_goals_prove_and_each_control_fails_its_own(run):
    review = run.report["review"]
    assert [proof["proof"] for proof in run.report["proofs"]] == ["PROVED"] * 5
    refuted = [[goal["name"] for goal in each["goals"] if goal["answer"] == "sat"] for each in review["controls"]]
    assert refuted == [[review["goals"][2]], ["utf8_scalar_width'vc"]]
    assert all(control["qualified"] and len(control["goals"]) == 5 for control in review["controls"])
    assert (review["lowering"], review["helper_oracle"]) == ("proofmark", "proofmark")
    assert "that callers establish the helpers' preconditions" in review["not_verified"]
    assert [(each["what"], each["count"]) for each in run.report["scope"]["left_out"]] == [("mutants", 3)]


def test_each_edit_is_mapped_byte_for_byte(run):
    extraction, proofs = (run.folder / "helpers/implementation.mbt").read_bytes(), run.root / "proofs/helpers.mbt"
    for mutant in run.report["mutants"]:
        original, mapping = mutant["original"].encode(), mutant["mapping"]
        assert (run.root / mutant["path"]).read_bytes()[mutant["offset"] : mutant["end"]] == original
        assert extraction.startswith(original, mapping["extraction_offset"])
        assert proofs.read_bytes().startswith(original, mapping["proof_offset"])
        assert mutant["proof"] == "PROVED" or mapping["goal"] in mutant["proof_reason"]


def test_the_shrunk_witness_becomes_a_replayed_test(run):
    mutant = run.mutant(*SUM)
    assert mutant["regression"]["status"] == "replayed"
    assert f"holds({mutant['regression']['witness']})" in (run.folder / mutant["test"]).read_text()
    assert run.mutant(*UNTESTED)["regression"]["status"] == "unsupported"
    replay = json.loads((run.folder / "replay.json").read_text())
    assert (replay["seeds"], replay["cases"]) == ([1, 1777, 4242, 65535], 1000)
    assert [each["regression_test"] for each in replay["mutants"] if each["witness"]] == [mutant["test"]]
    assert "[1UL, 1777UL, 4242UL, 65535UL]" in (run.folder / "helpers/proofmark_models_wbtest.mbt").read_text()


def test_the_users_files_are_untouched(run):
    def contents(root):
        return {
            path.relative_to(root): path.read_bytes() for path in root.rglob("*.*") if ".proofmark" not in path.parts
        }

    assert contents(run.root) == contents(PROJECT / "examples/composition")


TIMED_OUT = having(exit_code=None, signal=9, limit="time", files={})
DIED = having(exit_code=None, signal=11, files={})
ERROR = '{"level":"error","error_code":4014,"path":"helpers.mbt","loc":"1:1-1:2","message":"Mismatch"}'
REFUSED = having(files={"{tmp}/results.jsonl": Blob.of(f'\n{{"ok":false,"diagnostics":[{ERROR}]}}'.encode())})
CONTROL = "control/short-ascii"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"fixture/goals/solve/1": answering("unsat", "sat")}, "The pristine fixture does not prove"),
        ({"fixture/goals/solve/1": answering("unsat", "unknown")}, "could not decide"),
        ({"fixture/goals/": saying("scalars_exist'vc", "other'vc")}, "lacking: scalars_exist'vc; extra: other'vc"),
        ({f"{CONTROL}/build": DIED}, "it does not compile"),
        ({f"{CONTROL}/build": REFUSED}, "it does not compile: helpers.mbt:"),
        ({f"{CONTROL}/test": TIMED_OUT}, "short-ascii does not qualify: It ran out of time"),
        ({f"{CONTROL}/test": DIED}, "short-ascii does not qualify"),
        ({f"{CONTROL}/test": "fixture/baseline/test/1"}, "it fails none"),
        ({f"{CONTROL}/test": "control/reversed-range/test"}, "it fails 'the widest and the narrowest range'"),
        ({f"{CONTROL}/test": saying("[2, 2,", "[3, 2,")}, "its test must say"),
        ({f"{CONTROL}/goals/solve": answering("sat", "unsat")}, "all 5 goals are UNSAT"),
        ({f"{CONTROL}/goals/solve": answering("sat", "unknown")}, "could not decide utf8_scalar_width'vc"),
        ({f"{CONTROL}/goals/solve": answering("unsat", "sat")}, "its code is unchanged"),
        ({f"{CONTROL}/goals/solve/0": TIMED_OUT}, "ran out of time on"),
        ({f"{CONTROL}/goals/export": having(files={})}, "did not export"),
        ({"production/baseline/test/2": TIMED_OUT}, "The production baseline failed"),
        ({"production/baseline/test/2": having(changes={"marker": File("", 0, 0)})}, "pollute the checkout (marker)"),
        ({"helpers/baseline/test/1": DIED}, "The helpers baseline failed"),
    ],
)
def test_no_mutant_runs_unless_the_first_steps_qualify(run, changes, words):
    result = played(run.folder, changes)
    result.assert_stopped("blocked", words)
    assert not result.all(Verdict)


@pytest.mark.parametrize(("which", "killer"), [(UNTESTED, "helper"), (SUM, "production")])
def test_a_mutant_that_is_proved_yet_killed_blocks_the_run_and_every_label(run, which, killer):
    mutant = run.mutant(*which)["id"]
    spared = {f"helpers/{mutant}/test": "helpers/baseline/test/1"} if killer == "production" else {}
    result = played(run.folder, {f"mutant/{mutant}/goals/solve": answering("sat", "unsat")} | spared)
    result.assert_stopped("blocked", f"every goal is UNSAT, yet a {killer} test kills it")
    assert result.about(MutantProof, mutant).proof == "INCONCLUSIVE"
    assert not result.all(Triage)


def test_a_survivor_on_which_the_two_proofs_disagree_blocks_the_run(run):
    mutant = run.mutant(*UNTESTED)["id"]
    spared = {f"helpers/{mutant}/test": "helpers/baseline/test/1"}
    result = played(run.folder, {f"mutant/{mutant}/goals/solve": answering("sat", "unsat")} | spared)
    result.assert_stopped("blocked", "the reviewed goals give PROVED, and Proofmark's own give COUNTEREXAMPLE")
    assert result.about(MutantProof, mutant).proof == "INCONCLUSIVE"


def test_tests_may_write_into_the_build_folders(run):
    built = having(changes=dict.fromkeys(("_build/a", ".mooncakes/a"), File("", 0, 0)))
    assert not played(run.folder, {"production/baseline/test/2": built}).all(Stopped)


def test_an_edit_that_compiles_nowhere_has_no_proof_and_is_no_doubt(run):
    mutant = run.mutant(*UNUSED)["id"]
    result = played(run.folder, {f"mutant/{mutant}/goals/check": REFUSED})
    assert not result.all(Stopped)
    assert mutant not in [proof.mutant for proof in result.all(MutantProof)]


def test_only_what_the_helpers_tests_killed_and_production_ran_gets_a_regression(run):
    made = {regression.mutant for regression in played(run.folder, {}).all(Regression)}
    wanted = {m["id"] for m in run.report["mutants"] if m["helper_outcome"] == "KILLED" and m["outcome"] != "UNVIABLE"}
    assert made == wanted


def test_no_witness_is_sought_for_a_mutant_that_the_helpers_tests_spare(run):
    mutant = run.mutant(*SUM)["id"]
    result = played(run.folder, {f"helpers/{mutant}/test": "helpers/baseline/test/1"})
    assert not [step for step in result.steps if "/witness/" in step]


def test_a_property_that_fails_in_another_way_gives_no_witness(run):
    mutant = run.mutant(*SUM)["id"]
    result = played(run.folder, {f"helpers/{mutant}/witness/test": saying("falsified", "gave up")})
    assert result.about(Regression, mutant).status == "unsupported"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"mutant/{}/goals/solve": answering("sat", "unknown")}, "its proof is INCONCLUSIVE: the solver could not"),
        ({"mutant/{}/goals/solve": answering("unsat", "sat")}, "its code is unchanged"),
        ({"mutant/{}/goals/solve": answering("sat", '(error "x")')}, "not one clean answer"),
        ({"mutant/{}/test": TIMED_OUT, "mutant/{}/control": "production/baseline/test/1"}, "outcome is TIMEOUT"),
        ({"mutant/{}/build": DIED}, "its production outcome is INCONCLUSIVE"),
        ({"helpers/{}/build": DIED}, "its helper outcome is INCONCLUSIVE"),
        ({"regression/{}/mutant/test": "regression/{}/pristine/test"}, "It passes on the mutant"),
        ({"regression/{}/pristine/test": "regression/{}/mutant/test"}, "It fails on pristine source"),
        ({"regression/{}/mutant/test": TIMED_OUT}, "did not replay. It ran out of time"),
        ({"regression/{}/pristine/build": DIED}, "did not replay. It does not compile"),
        ({"helpers/{}/witness/build": DIED}, "It compiled only once"),
    ],
)
def test_any_doubt_about_a_mutant_makes_the_run_inconclusive(run, changes, words):
    mutant = run.mutant(*SUM)["id"]
    placed = {step.format(mutant): how.format(mutant) if isinstance(how, str) else how for step, how in changes.items()}
    result = played(run.folder, placed)
    result.assert_stopped("inconclusive", words)
    assert (len(result.all(Verdict)), len(result.all(ControlPassed))) == (16, 2)
    assert all(made.test is None for made in result.all(Regression) if made.status != "replayed")


def test_no_label_is_given_to_a_mutant_that_did_not_survive(run):
    step = f"mutant/{run.mutant(*EQUIVALENT)['id']}"
    result = played(run.folder, {f"{step}/test": TIMED_OUT, f"{step}/control": "production/baseline/test/1"})
    result.assert_stopped("inconclusive", "for 1 of the mutants")
    assert not result.all(Triage)


def test_no_label_is_given_while_the_contract_allows_another_result(run):
    def undecided(answer):
        is_open = isinstance(answer, Result) and answer.step.endswith("one_result")
        return answering("unsat", "sat")(answer) if is_open else answer

    result = played(run.folder, {"proof/": undecided})
    assert result.about(MutantProof, run.mutant(*EQUIVALENT)["id"]).proof == "PROVED"
    assert not result.all(Triage)
