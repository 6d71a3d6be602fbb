"""A reviewed profile's proofs get the same test."""

import pytest

from profiles.model.facts.mutation import Verdict
from profiles.model.facts.proof import MutantProof
from profiles.model.facts.triage import Triage
from tests.support.runs.reviewed import example_run, played, saying


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return example_run(tmp_path_factory.getbasetemp())


def failing(proof, subject):
    return {proof["tested"]["step"]: saying(f'"{subject}",', f'"{subject}", "failure": "panic",')}


def test_each_proof_was_tried(run):
    proofs = [
        *run.report["proofs"],
        *(each["proof_detail"] for each in run.report["mutants"] if each["proof"] == "PROVED"),
    ]
    assert len(proofs) > len(run.report["proofs"]) > 0
    assert all(proof["tested"]["inputs"] for proof in proofs if not proof.get("is_lemma"))


def test_a_failure_on_the_pristine_fixture_blocks_the_run(run):
    proof = run.report["proofs"][0]
    result = played(run.folder, failing(proof, proof["function"]))
    result.assert_stopped("blocked", "the proof is withdrawn")
    assert not result.all(Verdict)


def test_a_failure_on_an_edit_withdraws_its_proof_and_its_label(run):
    mutant = run.mutant("utf8_scalar_width", "scalar <= 0x10FFFF", "true")
    result = played(run.folder, failing(mutant["proof_detail"], mutant["id"]))
    result.assert_stopped("inconclusive", "the proof is withdrawn")
    assert result.about(MutantProof, mutant["id"]).proof == "INCONCLUSIVE"
    assert mutant["id"] not in [label.mutant for label in result.all(Triage)]
