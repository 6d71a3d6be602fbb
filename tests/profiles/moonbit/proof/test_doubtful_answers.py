"""Answers that the real solver does not give on demand: the plan runs on the real tools, with those replaced."""

import pytest
from msgspec.structs import replace

from collectors.executor import Executor
from profiles.model.blob import Blob
from profiles.model.requests import Result
from profiles.moonbit.proof.solver import run_script
from tests.support.proving import proved

CODE = """
fn needs(a : Int) -> Int where { proof_require: a > 0, proof_ensure: r => r == a } { a }
fn hinted(a : Int) -> Int where { proof_ensure: r => r == a } { proof_assert a == a; a + 1 - 1 }
fn open(a : Int) -> Int where { proof_ensure: r => r == a } { a * 1 }
"""
LOGIC = "lemma unmet(n : Int) where { proof_require: n > 0, proof_ensure: n >= 0 } {}"


@pytest.mark.parametrize(
    ("printed", "fields", "text"),
    [
        ("sat\n((x 1))\n{receipt}\n", {}, "sat\n((x 1))"),
        ('(error "no")\nsat\n{receipt}\n', {}, ""),
        ("unsupported\nsat\n{receipt}\n", {}, ""),
        ("sat\nanother goal's receipt\n", {}, ""),
        ("sat\n{receipt}\n", {"dropped_bytes": 1}, ""),
    ],
)
def test_a_script_gives_its_text_only_after_a_clean_run(printed, fields, text):
    plan = run_script("step", Blob.of(b""))
    receipt = next(plan).overlay["ask.smt2"].text.split('"')[-2]
    streams = {"stdout": Blob.of(printed.format(receipt=receipt).encode()), "stderr": Blob.of(b"")}
    with pytest.raises(StopIteration) as ended:
        plan.send(
            Result(step="", request="", executable=None, input_tree="", exit_code=0, seconds=0, **streams, **fields)
        )
    assert (ended.value.value.text, ended.value.value.fault) == (text, None if text else "error")


@pytest.mark.parametrize(
    ("undecided", "label"), [(["no_input"], "PROVED"), (["no_input", "has_input"], "INCONCLUSIVE")]
)
def test_what_the_solver_leaves_open_earns_nothing(tmp_path, monkeypatch, undecided, label):
    run = Executor.run

    def doubting(site, command):
        result = run(site, command)
        is_mutant = command.step.startswith("proof/m-")
        if command.argv[0] == "{z3}" and (
            command.step.endswith((*undecided, "/contract"))
            or (is_mutant and b"open" in command.overlay["task.smt2"].data)
        ):
            return replace(result, stdout=Blob.of(b"unknown\n" + result.stdout.data.partition(b"\n")[2]))
        return result

    monkeypatch.setattr(Executor, "run", doubting)
    proofs = proved(tmp_path, CODE, LOGIC, mutated=["hinted", "open"])
    assert (proofs.function("needs").proof, proofs.function("unmet").proof) == (label, "PROVED")
    assert "could not tell whether the contract itself fails" in proofs.mutant("hinted", "+", "-").reason
    assert proofs.mutant("open", "*", "/").proof == "INCONCLUSIVE"
    assert proofs.mutant("open", "*", "/").reason.startswith("the solver could not decide")


def test_a_proof_says_what_it_assumes_and_a_false_one_that_it_fails(tmp_path):
    code = """
fn[T : Compare] most(a : T, b : T) -> T where { proof_ensure: r => r >= a } { if a >= b { a } else { b } }
fn wrong(a : Int) -> Int where { proof_ensure: r => r > a } { a }
"""
    proofs = proved(tmp_path, code)
    assert any("total order" in assumption for assumption in proofs.function("most").assumptions)
    assert proofs.function("wrong").reason.endswith("does not prove on pristine source")
