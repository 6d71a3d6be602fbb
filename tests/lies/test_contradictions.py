"""A proof from axioms that contradict each other, signed as if it stood."""

from profiles.model.facts.proof import FunctionProof
from tests.support.forgery import Lie, assert_refused
from tests.support.running import campaign, write_module

FILES = {
    "code.mbt": "pub fn f(n : Int) -> Int where { proof_require: n > 0, proof_ensure: r => r == sum_to(n) } { n }",
    "code_test.mbt": "test { assert_eq(f(1), 1) }",
    "logic.mbtp": """
fn sum_to(n : Int) -> Int { if n <= 0 { 0 } else { n + sum_to(n - 1) } }
lemma wishful(n : Int) where { proof_axiomatized: true, proof_ensure: sum_to(n) < 0 } {}
""",
}


def call_it_proved(events):
    proof = events.find(FunctionProof, lambda proof: "contradict each other" in proof.reason)
    events.change(proof, proof="PROVED", reason="every goal is UNSAT", assumptions=("`wishful` holds",))


def test_the_lie_is_refused(tmp_path):
    honest = campaign(write_module(tmp_path / "module", FILES), "--no-triage")
    assert_refused(honest.folder, Lie("call_it_proved", "pristine-proof-unsupported", call_it_proved, None), tmp_path)
