"""The composition pilot's command line and JSON profile, on the stand-ins."""

import json
import shutil
from functools import partial

import pytest
from msgspec.structs import replace

from collectors.source.snapshot import take_snapshot
from ledger.errors import ProofmarkError
from profiles.kinds import read_by
from profiles.model.facts.mutation import Baseline, Verdict
from profiles.model.facts.proof import MutantProof
from profiles.model.facts.reviewed import HelperVerdict, Regression, Review, TurtlesOutput
from profiles.model.facts.triage import Triage
from profiles.model.options import Options
from profiles.model.settings.profile import read_profile
from profiles.moonbit.reviewed import pilots
from profiles.moonbit.reviewed.procedure import procedure_of
from tests.support import pilot, stand_ins
from tests.support.running import proofmark
from tests.support.runs.reviewed import answering, as_pilot, having, in_turn, pilot_options, pilot_run, played, saying


@pytest.fixture
def run_and_home(tmp_path_factory, monkeypatch):
    run, home = pilot_run(tmp_path_factory.getbasetemp())
    monkeypatch.setitem(pilots.PILOTS, pilot.REVISION, pilot.reviewed_as(run.root))
    return run, home


@pytest.fixture
def run(run_and_home):
    return run_and_home[0]


def test_both_pilots_are_pinned():
    assert {
        name: (each.producer_sha256[:8], each.lock_sha256[:8], each.lock_path) for name, each in pilots.PILOTS.items()
    } == {
        "e58e2e2": ("78ba5543", "493e8357", "proofs/composition/proof-toolchain.lock.json"),
        "packaging-39b1275": ("41ca263e", "493e8357", "testing/composition_proof/proof-toolchain.lock.json"),
    }


def test_it_completes_and_audits(run):
    assert run.process.returncode == 0, run.process.stdout + run.process.stderr
    assert as_pilot(run.folder / "ledger.sqlite", "audit", run.folder).returncode == 0
    [mutant], review = run.report["mutants"], run.report["review"]
    assert (mutant["outcome"], mutant["helper_outcome"], mutant["proof"]) == ("SURVIVED", "KILLED", "COUNTEREXAMPLE")
    assert (mutant["regression"]["status"], run.report["summary"]["runtime_score"]) == ("replayed", 0)
    assert (review["lowering"], review["helper_oracle"], review["helper_target"]) == (
        "moonc prove",
        "turtles",
        "native",
    )
    assert review["hashed_not_run"] == [pilots.PRODUCER]
    assert "hashed, not run" in run.process.stdout


def test_the_official_tools_lower_and_export_the_edited_body(run):
    result = played(run.folder, {})
    goals = f"mutant/{run.report['mutants'][0]['id']}/goals"
    assert "self.end + self.start" in result.steps[f"{goals}/emit"].overlay["implementation.mbt"].text
    assert "{moon_why3_data}/drivers/z3_471.drv" in result.steps[f"{goals}/export"].argv
    assert "moonrun" in result.steps["tools/native"].names
    assert [(each.lowering, each.helper_oracle) for each in result.all(Review)] == [("moonc prove", "turtles")]
    assert [each.status for each in result.all(Regression)] == ["replayed"]
    assert [len(each.tests) for each in result.all(Baseline)] == [1]


def test_a_template_is_optional(run):
    def report_only(answer):
        return replace(answer, files={path: blob for path, blob in answer.files.items() if path.endswith(".json")})

    assert [len(each.templates) for each in played(run.folder, {}).all(TurtlesOutput)] == [1]
    assert [each.templates for each in played(run.folder, {"helpers/turtles": report_only}).all(TurtlesOutput)] == [{}]


def test_turtles_report_and_templates_are_kept(run):
    [row] = json.loads((run.folder / "turtles/report.json").read_text())["mutants"]
    [replay] = json.loads((run.folder / "replay.json").read_text())["mutants"]
    assert (replay["discovery_id"], replay["witness"]) == (row["id"], row["killed_by"][0]["counterexample"])
    assert (run.folder / replay["regression_templates"][0]).is_file()


def test_production_is_built_afresh_for_wasm_with_warnings_denied(run_and_home):
    calls = [call for call in stand_ins.calls(run_and_home[1]) if "./text" in call["words"]]
    assert calls
    assert all(
        {"wasm", "--deny-warn", "--frozen"} <= {*call["words"]} and "moon.mod" in call["rebuilt"] for call in calls
    )


def test_as_shipped_it_refuses_any_other_producer(run_and_home, tmp_path):
    run, home = run_and_home
    options = pilot_options(run.root.with_name("reviewed-profile.json"), run.root, tmp_path / "run", home)
    refused = proofmark("run", *options)
    assert (refused.returncode, f"{pilots.PRODUCER} is not the reviewed file" in refused.stderr) == (2, True)
    lacking = proofmark("run", *options[:4])
    assert "--moon-home, --turtles-bin, --why3, --solver" in lacking.stderr


def move_fixture(root):
    shutil.move(root / pilot.FOLDER, root / "composition")


def append_to(path, root):
    (root / path).write_text((root / path).read_text() + "\n")


def link_producer(root):
    (root / pilots.PRODUCER).rename(root / "producer.py")
    (root / pilots.PRODUCER).symlink_to(root / "producer.py")


@pytest.mark.parametrize(
    ("keys", "alter", "words"),
    [
        ({"pilot_revision": "0000000"}, None, "No pilot '0000000' has been reviewed"),
        ({"pilot_revision": "e58e2e2"}, None, "composition-proof.py is not the reviewed file"),
        ({"target": "native"}, None, 'only with target = "wasm"'),
        ({"runtime_packages": ["text"]}, None, "only with runtime_packages"),
        ({"command": ["true"]}, None, "command: unknown key"),
        ({"schema": 2}, None, "schema: expected 1"),
        ({"max_mutants": 65}, None, "at most 64"),
        ({"timeout_seconds": 301}, None, "at most 300"),
        ({"turtles_sha256": "REPLACE_ME"}, None, "turtles_sha256: expected a SHA-256"),
        ({}, partial(append_to, pilots.PRODUCER), "composition-proof.py is not the reviewed file"),
        ({}, partial(append_to, pilot.REAL.lock_path), "lock.json is not the reviewed file"),
        ({}, move_fixture, "which here is missing"),
        ({}, link_producer, "which here is a link"),
    ],
)
def test_what_was_not_reviewed_is_refused(run_and_home, tmp_path, keys, alter, words):
    run, home = run_and_home
    root = shutil.copytree(run.root, tmp_path / "checkout")
    if alter:
        alter(root)
    with pytest.raises(ProofmarkError) as refusal:
        profile = read_profile(json.dumps(pilot.written_profile(home) | keys).encode(), "profile.json")
        source = take_snapshot(root, read_by(profile), salt=b"").source
        procedure_of(profile, Options(platform="linux", toolchain="native"), source)
    assert words in str(refusal.value)


def other_tool(name, field="digest"):
    return lambda answer: replace(answer, tools=answer.tools | {name: replace(answer.tools[name], **{field: "0" * 64})})


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        *(
            ({"tools/pinned": other_tool(name)}, f"pins {name} to")
            for name in ("turtles", "moon", "moonc", "moon_prelude_theory", "why3", "why3_prove", "z3")
        ),
        ({"proof/tools": other_tool("moon_why3_data", "version")}, "drivers and library"),
        ({"production/plan": saying("range.mbt", "other.mbt")}, "does not compile text/range.mbt"),
        ({"fixture/goals/emit": having(exit_code=2)}, "`moonc prove` did not lower it"),
        ({"fixture/goals/emit": having(files={})}, "wrote no WhyML"),
        ({"fixture/goals/emit": having(changes={"moon.pkg": None})}, "the source changed while"),
        ({"helpers/list": saying("Found 1", "Found 2")}, "inventory of the extraction differs"),
        ({"helpers/list": saying("-> +", "-> *")}, "inventory of the extraction differs"),
        ({"helpers/list": having(exit_code=2)}, "turtles failed"),
        ({"helpers/turtles": saying('"schema": 3', '"schema": 2')}, "reports of schema 2"),
        (
            {"helpers/turtles": saying('"replacement": "+"', '"replacement": "*"')},
            "inventory of the extraction differs",
        ),
        ({"helpers/turtles": saying('"reused": false', '"reused": true')}, "reused a verdict"),
        ({"helpers/turtles": saying('"target": "native"', '"target": null')}, "another module, target"),
        ({"helpers/turtles": saying('"moon.pkg": "', '"moon.pkg": "0')}, "other files"),
        ({"helpers/turtles": saying('"killed": 1', '"killed": 0')}, "summary does not match"),
        ({"helpers/turtles": saying('"KILLED"', '"MAYBE"')}, "malformed"),
        ({"helpers/list": saying("]\n", "]\ntarget-inactive: a.mbt\n")}, "inventory of the extraction differs"),
        ({"helpers/turtles": having(changes={"implementation.mbt": None})}, "turtles changed the extraction's"),
        ({"helpers/turtles": saying('"skipped_files": []', '"skipped_files": [1]')}, "skipped a file"),
        ({"helpers/turtles": saying('"inactive_mutants": 0', '"inactive_mutants": 1')}, "set a mutant aside"),
        ({"helpers/turtles": having(files={})}, "wrote no report"),
    ],
)
def test_an_unreviewed_tool_or_an_untrusted_report_blocks_it(run, changes, words):
    result = played(run.folder, changes)
    result.assert_stopped("blocked", words)
    assert not result.all(Verdict)


@pytest.mark.parametrize("change", [saying('"killed_by"', '"unknown"'), saying('"test_name": "', '"test_name": "a')])
def test_a_kill_that_names_no_known_test_is_no_kill(run, change):
    result = played(run.folder, {"helpers/turtles": change})
    result.assert_stopped("inconclusive", "turtles names no known test")
    assert [helper.outcome for helper in result.all(HelperVerdict)] == ["INCONCLUSIVE"]


SURVIVOR = in_turn(
    saying('"KILLED"', '"SURVIVED"'), saying('"killed": 1', '"killed": 0'), saying('"survived": 0', '"survived": 1')
)


def test_a_survivor_that_failed_a_test_is_no_survivor(run):
    played(run.folder, {"helpers/turtles": SURVIVOR}).assert_stopped("inconclusive", "names a test")


def test_a_mutants_proof_assumes_what_the_pristine_one_does(run):
    undecided = {
        "proof/f4ah6o/composition_proof.TextRange::length/correct": having(exit_code=None, signal=9, limit="time")
    }
    survives = {
        "helpers/turtles": in_turn(SURVIVOR, saying('"killed_by"', '"unknown"')),
        f"mutant/{run.report['mutants'][0]['id']}/goals/solve": answering("sat", "unsat"),
    }
    result = played(run.folder, undecided | survives)
    [proof], [helper] = result.all(MutantProof), result.all(HelperVerdict)
    assert (proof.proof, proof.assumptions) == ("PROVED", ("its precondition can be met",))
    assert (helper.outcome, result.all(Triage)) == ("SURVIVED", [])
    [proof] = played(run.folder, undecided).all(MutantProof)
    assert (proof.proof, proof.assumptions) == ("COUNTEREXAMPLE", ())


@pytest.mark.parametrize(
    "change",
    [
        saying('"counterexample": "(', '"counterexample": "Pair('),
        saying('"counterexample"', '"unknown"'),
        saying('"Property"', '"Assertion"'),
    ],
)
def test_no_regression_is_made_without_a_propertys_witness_in_a_known_format(run, change):
    result = played(run.folder, {"helpers/turtles": change})
    assert [(made.status, made.test) for made in result.all(Regression)] == [("unsupported", None)]
    assert not [step for step in result.steps if step.startswith("regression/")]
