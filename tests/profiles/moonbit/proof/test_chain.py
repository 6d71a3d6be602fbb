"""Which questions are put about a function, and which lemmas may help with them."""

import pytest

from collectors.moonbit.provers import prover_locators
from profiles.model.facts.mutation import Mutant
from profiles.model.facts.proof import describe
from profiles.model.plan import identify
from profiles.moonbit.proof.chain import proofs_of
from profiles.moonbit.proof.why3 import TOOLS
from tests.support.proving import proved
from tests.support.running import drive
from tests.support.solving import PACKAGE, program_of

CODE = """
enum Chain { End; Link(Chain) }
fn plain(a : Int) -> Int where { proof_ensure: r => r == a } { if a > 0 { a } else { a } }
fn needy(a : Int) -> Int where { proof_require: a > 0, proof_ensure: r => r < a } { a - 1 }
fn wrong(a : Int) -> Int where { proof_ensure: r => r > a } { a - 1 }
fn hinted(a : Int) -> Int where { proof_ensure: r => r == a } { proof_assert a == a; if true { a } else { a } }
fn helped(c : Chain) -> Int where { proof_ensure: r => r <= size(c) } { 0 }
fn believing(n : Int) -> Int where { proof_ensure: r => r <= secret(n) } { 0 }
"""
LOGIC = """
fn size(c : Chain) -> Int { match c { End => 0; Link(rest) => 1 + size(rest) } }
fn secret(n : Int) -> Int { if n <= 0 { 0 } else { secret(n - 1) } }
lemma early(c : Chain) where { proof_ensure: -2 < size(c) } {}
lemma untrue(c : Chain) where { proof_ensure: false } {}
lemma leaning(c : Chain) where { proof_ensure: size(c) < 1 } { untrue(c) }
lemma natural(c : Chain) where { proof_ensure: 0 <= size(c) } { match c { End => (); Link(rest) => natural(rest) } }
lemma late(c : Chain) where { proof_ensure: -1 < size(c) } {}
lemma believed(n : Int) where { proof_axiomatized: true, proof_ensure: 0 <= secret(n) } {}
"""


@pytest.fixture(scope="module")
def proofs(tmp_path_factory):
    return proved(tmp_path_factory.mktemp("chain"), CODE, LOGIC, mutated=["needy", "hinted"])


def questions(proof):
    return [goal.question for goal in proof.goals]


@pytest.mark.parametrize(
    ("name", "asked"),
    [
        ("plain", ["correct", "one_result"]),
        ("needy", ["correct", "no_overflow", "one_result", "no_input"]),
        ("wrong", ["correct"]),
        ("natural", ["correct", "contradiction"]),
    ],
)
def test_only_what_is_open_is_asked(proofs, name, asked):
    assert questions(proofs.function(name)) == asked


@pytest.mark.parametrize("mutant", [("needy", "-", "+"), ("hinted", "true", "false")])
def test_the_contract_is_asked_apart_only_where_an_assertion_may_be_at_fault(proofs, mutant):
    assert questions(proofs.mutant(*mutant)) == ["correct"]


def test_a_lemma_leans_only_on_proved_ones_before_it(proofs):
    labels = {name: proofs.function(name).proof for name in ("early", "leaning", "late")}
    assert labels == {"early": "INCONCLUSIVE", "leaning": "INCONCLUSIVE", "late": "PROVED"}


def test_a_function_leans_on_every_proved_lemma_and_names_an_axiom(proofs):
    assert describe(proofs.function("helped")) == "proved"
    assert describe(proofs.function("believing")) == "proved, assuming that `believed` holds"


def test_a_lemma_is_marked_as_one(proofs):
    assert (proofs.function("late").is_lemma, proofs.function("plain").is_lemma) == (True, False)


def test_a_mutant_that_assigns_to_more_is_not_equivalent(tmp_path):
    code = """fn f(a : FixedArray[Int]) -> Int where { proof_require: a.length() == 1, proof_ensure: r => r == 0 } {
      let b = FixedArray::make(1, 0); b[0] = 1; 0 }"""

    def edit(context, replacement):
        offset = code.index(context)
        return Mutant(replacement, "a.mbt", offset, offset + 1, 1, 1, "", context[0], replacement, "f")

    def plan(_):
        yield from identify("tools", *TOOLS)
        return (yield from proofs_of(program_of(code), [PACKAGE], [edit("b[0]", "a"), edit("1; 0 }", "2")]))

    (_, found), _ = drive(plan, tmp_path, prover_locators())
    assert [(each.proof, each.equivalent_if_survived) for each in found] == [("PROVED", False), ("PROVED", True)]
