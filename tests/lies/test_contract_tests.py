"""Lies about the tests of proofs on generated inputs. In the honest run, a false axiom makes a real call fail."""

import pytest
from msgspec.structs import replace

from profiles.model.blob import Blob
from profiles.model.facts.proof import ContractTest, FunctionProof, MutantProof
from tests.support.forgery import assert_refused, lie
from tests.support.running import campaign, proofmark, write_module

LIES = []
CODE = """
fn trusted() -> Int where { proof_axiomatized: true, proof_ensure: r => r == 1 } { 2 }
pub fn trusting(x : Int) -> Int where { proof_ensure: r => r == x + 1 } { x + trusted() }
pub fn caller() -> Int where { proof_ensure: r => r < 100 } { trusting(5) }
pub fn least(a : Int, b : Int) -> Int where {
  proof_ensure: r => r <= a && r <= b && (r == a || r == b),
} { if a < b { a } else { b } }
test { assert_eq(caller() + least(1, 2) + least(2, 1), 9) }
"""


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    return campaign(write_module(tmp_path_factory.mktemp("tested") / "module", {"code.mbt": CODE}), "--no-triage")


def test_the_run_goes_on_and_every_view_has_the_tests(honest):
    assert honest.process.returncode == 0, honest.process.stdout
    proofs = {proof["function"].rpartition(".")[2]: proof for proof in honest.report["proofs"]}
    assert [name for name in proofs if proofs[name]["proof"] == "PROVED"] == ["least"]
    assert proofs["trusting"]["tested"]["failure"] == "`trusting(0)` returns 2, which breaks the postcondition"
    assert f"least: proved; tried on {proofs['least']['tested']['inputs']} inputs" in honest.process.stdout
    equivalent = honest.mutant("least", "<", "<=")
    assert equivalent["triage"] == "EQUIVALENT_UNDER_DECLARED_CONTRACT"
    assert equivalent["proof_detail"]["tested"]["inputs"] >= 200
    assert honest.mutant("trusting", "+", "-")["proof"] == "INCONCLUSIVE"


def test_a_recheck_does_not_bring_a_withdrawn_proof_back(honest):
    audited = proofmark("audit", honest.folder, "--recheck")
    assert audited.returncode == 0, audited.stdout


def pristine(events, name):
    return events.find(FunctionProof, lambda proof: proof.function.endswith(name))


def restored(events, name, **changes):
    events.change(pristine(events, name), proof="PROVED", assumptions=("`trusted` keeps its contract",), **changes)


@lie(LIES, "pristine-proof-unsupported")
def a_proof_outlives_its_failure(events):
    restored(events, "trusting")


@lie(LIES, "pristine-proof-unsupported")
def a_failure_is_left_out(events):
    restored(events, "trusting", tested=replace(pristine(events, "trusting").tested, failure=""))


@lie(LIES, "pristine-proof-unsupported")
def a_failed_test_is_said_not_to_have_run(events):
    restored(events, "trusting", tested=ContractTest(why_none="no arguments could be made for it"))


@lie(LIES, "pristine-proof-unsupported")
def a_caller_outlives_the_proof_that_it_rests_on(events):
    restored(events, "caller")


@lie(LIES, "proof-unsupported")
def more_inputs_are_claimed(events):
    proof = events.find(MutantProof, lambda proof: proof.equivalent_if_survived)
    events.change(proof, tested=replace(proof.tested, inputs=proof.tested.inputs + 1))


@lie(LIES, "proof-unsupported")
def an_equivalence_outlives_a_difference(events):
    proof = events.find(MutantProof, lambda proof: proof.equivalent_if_survived)
    result, subject = events.result_of(proof.tested.step), f'"{proof.mutant}",'.encode()
    differing = subject + b'"difference": {"operation": 0},'
    events.change(
        result, files={name: Blob.of(blob.data.replace(subject, differing)) for name, blob in result.files.items()}
    )
    events.change(proof, tested=replace(proof.tested, difference="a call tells it from the original"))


@pytest.mark.parametrize("told", LIES, ids=str)
def test_the_lie_is_refused(honest, told, tmp_path):
    assert_refused(honest.folder, told, tmp_path)
