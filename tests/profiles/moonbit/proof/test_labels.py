"""The conditions of each label."""

import pytest

from profiles.model.facts.proof import describe
from profiles.model.requests import Command
from tests.support.proving import proved

CODE = """
fn most(a : Int, b : Int) -> Int where { proof_ensure: r => r >= a && r >= b && (r == a || r == b) } {
  if a >= b { a } else { b }
}
fn loose(a : Int, b : Int) -> Int where { proof_ensure: r => r >= a } { if a >= b { a } else { b } }
fn half(a : Int) -> Int where { proof_require: 0 <= a, proof_ensure: r => 2 * r <= a && a <= 2 * r + 1 } { a / 2 }
fn wrong(a : Int) -> Int where { proof_ensure: r => r > a } { a - 1 }
fn vacuous(a : Int) -> Int where { proof_require: a < 0 && a > 0, proof_ensure: r => r == 1 } { a + 1 }
fn too_large(a : Int) -> Int where { proof_require: a - 1 >= 2147483647, proof_ensure: r => r == a } { a }
fn says_nothing(a : Int) -> Int where { proof_require: a > 0 } { a + 1 }
fn divides(a : Int) -> Int where { proof_ensure: r => r == r } { 1 / a }
fn aborts(a : Int) -> Int where { proof_ensure: r => r > 0 } { if a > 0 { a } else { panic() } }
fn breaks_callee(a : Int) -> Int where { proof_ensure: r => r == r } { half(a) }
fn plain(a : Int) -> Int { a + 1 }

#proof_pure
fn fee(a : Int) -> Int { a + 1 }
fn charge(a : Int) -> Int where { proof_ensure: r => r == fee(a) } { fee(a) }
#proof_pure
fn mirror(a : Int) -> Int where { proof_ensure: r => r == mirror(a) } { a + 1 }

fn grows(x : Int) -> Bool where { proof_ensure: r => r } { if x == x { x + 1 > x } else { true } }
fn bounded(a : Int) -> Int where { proof_require: 0 <= a && a < 100, proof_ensure: r => r == a + 1 } { a + 1 }
fn through_helper(a : Int) -> Int where { proof_ensure: r => r == a + 1 } { plain(a) }
fn through_callee(a : Int) -> Int where { proof_ensure: r => r == a + 1 } { charge(a) }
fn detour(a : Int) -> Int where { proof_ensure: r => r == a } { if false { a + 1 - 1 } else { a } }

fn hinted(a : Int) -> Int where { proof_require: 0 <= a && a < 9, proof_ensure: r => r == 2 * a } {
  let unused = a - 1
  proof_assert unused < a
  a + a
}
fn count(n : Int) -> Int where { proof_require: 0 <= n, proof_ensure: r => r == n } {
  for i = 0; i < n; { if true { continue i + 1 } else { continue i } } nobreak { i } where { proof_invariant: i <= n }
}
fn ping(n : Int) -> Int where { proof_ensure: r => r == 0 } { pong(n) }
fn pong(n : Int) -> Int where { proof_ensure: r => r == 0 } { ping(n) }
fn endless(n : Int) -> Int where { proof_ensure: r => r == 0 } { endless(n) }

fn trusted(a : Int) -> Int where { proof_axiomatized: true, proof_ensure: r => r == 1 } { a }
fn trusting(a : Int) -> Int where { proof_ensure: r => r == 1 } { if a >= 0 { trusted(a) } else { 1 } }
fn misled(a : Int) -> Int where { proof_ensure: r => r > a } { wrong(a) }

fn copy(to : FixedArray[Int], from : FixedArray[Int]) -> Unit where {
  proof_require: to.length() == 1 && from.length() == 1 && from[0] == 5, proof_ensure: _ => from[0] == 5
} { to[0] = 0 }
fn copy_to_itself(a : FixedArray[Int]) -> Unit where {
  proof_require: a.length() == 1 && a[0] == 5, proof_ensure: _ => a[0] == 5
} { copy(a, a) }
fn same(a : FixedArray[Int]) -> FixedArray[Int] where { proof_ensure: r => r.length() == 1 || a.length() != 1 } { a }
fn through_alias(a : FixedArray[Int]) -> Int where {
  proof_require: a.length() == 1 && a[0] == 5, proof_ensure: r => r == 5
} {
  same(a)[0] = 0
  a[0]
}
fn reset(a : FixedArray[Int], n : Int) -> Unit where { proof_require: a.length() == 1, proof_ensure: _ => a[0] == 0 } {
  a[0] = if n > 0 { 0 } else { 0 }
}
fn scribble(a : FixedArray[Int], n : Int) -> Int where { proof_require: a.length() == 1, proof_ensure: r => r == 0 } {
  a[0] = if n > 0 { 1 } else { 2 }
  0
}
fn either(a : FixedArray[Int], b : FixedArray[Int], n : Int) -> FixedArray[Int] where {
  proof_require: a.length() == 0 && b.length() == 0, proof_ensure: r => r.length() == 0
} { if n > 0 { a } else { b } }

fn positive_size(c : Chain) -> Int where { proof_ensure: r => r <= size(c) } { 0 }
fn spins(n : Int) -> Int where { proof_ensure: r => r == 1 && spin(n) == spin(n) } { 0 }
enum Chain { End; Link(Chain) }

fn stamp(a : FixedArray[Int], b : FixedArray[Int], n : Int) -> Unit where {
  proof_require: a.length() == 1 && b.length() == 1, proof_ensure: _ => true
} { a[0] = 1; if n > 0 { swapped(a, b, n - 1) } }
fn swapped(a : FixedArray[Int], b : FixedArray[Int], n : Int) -> Unit where {
  proof_require: a.length() == 1 && b.length() == 1, proof_ensure: _ => true
} { stamp(b, a, n) }
fn stamped() -> Int where { proof_ensure: r => r == 0 } {
  let b = FixedArray::make(1, 0)
  stamp(FixedArray::make(1, 0), b, 1)
  b[0]
}
fn[T] fill(to : FixedArray[T], item : T, from : FixedArray[Int]) -> Unit where {
  proof_require: to.length() == 1 && from.length() == 1 && from[0] == 5, proof_ensure: _ => from[0] == 5
} { to[0] = item }
let table : FixedArray[Int] = [0]
fn touch() -> Unit where { proof_ensure: _ => true } { table[0] = 1 }
fn untouched(a : FixedArray[Int]) -> Int where {
  proof_require: a.length() == 1 && a[0] == 0, proof_ensure: r => r == 0
} { touch(); a[0] }
struct Cell { mut n : Int }
fn guarded(c : Cell) -> Int where { proof_ensure: r => r == 1 } {
  c.n = 0
  match c { { n } if { c.n = 1; true } => n; _ => 1 }
}
"""
LOGIC = """
fn size(c : Chain) -> Int { match c { End => 0; Link(rest) => 1 + size(rest) } }
fn spin(n : Int) -> Int { spin(n) + 1 }
lemma untrue(c : Chain) where { proof_ensure: size(c) < 0 } {}
lemma size_is_natural(c : Chain) where { proof_decrease: c, proof_ensure: 0 <= size(c) } {
  match c { End => (); Link(rest) => size_is_natural(rest) }
}
lemma circular(n : Int) where { proof_ensure: false } { circular(n) }
lemma hen(n : Int) where { proof_ensure: false } { egg(n) }
lemma egg(n : Int) where { proof_ensure: false } { hen(n) }
"""
MUTATED = "most loose half wrong vacuous plain fee mirror grows detour hinted count trusting reset scribble either"


@pytest.fixture(scope="module")
def proofs(tmp_path_factory):
    return proved(tmp_path_factory.mktemp("labels"), CODE, LOGIC, mutated=MUTATED.split())


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("wrong", "the postcondition at code.mbt:7:"),
        ("vacuous", "no input meets the precondition"),
        ("too_large", "no input meets the precondition"),
        ("says_nothing", "there is nothing to prove"),
        ("divides", "the divisor at"),
        ("aborts", "that nothing reaches the panic at"),
        ("breaks_callee", "the precondition of `half` at"),
        ("trusted", "its contract is axiomatized"),
        ("misled", "the proof rests on `wrong`, whose own goal is false"),
        ("copy_to_itself", "illegal alias"),
        ("through_alias", "a result that may share an object"),
        ("spins", "the postcondition at"),
        ("untrue", "the postcondition at"),
        ("circular", "the end of the recursion at"),
        ("stamped", "the postcondition at"),
        ("guarded", "a guard that may change"),
        ("hen", "lemmas that rest on each other"),
    ],
)
def test_what_is_never_proved(proofs, name, reason):
    assert proofs.function(name).proof == "INCONCLUSIVE"
    assert reason in proofs.function(name).reason


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("most", "proved"),
        ("bounded", "proved"),
        ("count", "proved"),
        ("positive_size", "proved"),
        ("grows", "proved for unbounded integers only"),
        ("through_helper", "proved for unbounded integers only"),
        ("through_callee", "proved for unbounded integers only"),
        ("trusting", "proved for unbounded integers only, assuming that `trusted` keeps its contract"),
        ("endless", "proved, assuming that `endless` terminates"),
        ("ping", "proved, assuming that `ping` terminates; and that `pong` terminates"),
        ("copy", "proved, assuming that the arguments of `copy` share no array or mutable struct"),
        ("fill", "proved, assuming that the arguments of `fill` share no array or mutable struct"),
        (
            "untouched",
            "proved for unbounded integers only, assuming that `touch` keeps its contract; and that `touch` reaches "
            "no array or mutable struct through a top-level value, a closure or a collection",
        ),
    ],
)
def test_a_proof_is_shown_with_its_limits(proofs, name, shown):
    assert describe(proofs.function(name)) == shown


def test_a_proof_names_its_goal_its_model_and_its_steps(proofs):
    proof = proofs.function("most")
    assert (proof.goals[0].name, proof.goals[0].answer, proof.integer_model) == ("most'vc", "unsat", "unbounded")
    commands = {body.step: body for body in proofs.bodies if isinstance(body, Command)}
    assert [commands[step].argv[0] for step in proof.steps[:3]] == ["{why3}", "{why3}", "{z3}"]


@pytest.mark.parametrize(
    ("mutant", "reason"),
    [
        (("most", ">=", "<"), "the contract is violated"),
        (("half", "/", "*"), "the contract is violated"),
        (("mirror", "+", "-"), "the contract is violated"),
        (("hinted", "+", "-"), "the contract is violated"),
        (("hinted", "-", "+"), "the proof broke: only an invariant or an assertion fails"),
        (("count", "<", "<="), "the proof broke: only an invariant or an assertion fails"),
        (("count", "<", ">"), "the contract fails in a state that the loop invariants allow"),
    ],
)
def test_a_counterexample_says_what_fails(proofs, mutant, reason):
    assert (proofs.mutant(*mutant).proof, proofs.mutant(*mutant).reason) == ("COUNTEREXAMPLE", reason)


@pytest.mark.parametrize("mutant", [("wrong", "-", "+"), ("vacuous", "+", "-")])
def test_a_mutant_of_an_unproved_function_is_inconclusive(proofs, mutant):
    assert proofs.mutant(*mutant).proof == "INCONCLUSIVE"
    assert proofs.mutant(*mutant).reason.startswith("the pristine function is not proved")


@pytest.mark.parametrize("function", ["plain", "fee"])
def test_a_mutant_without_a_contract_of_its_own_has_no_proof(proofs, function):
    assert proofs.mutant(function, "+", "-") is None


@pytest.mark.parametrize("mutant", [("most", ">=", ">"), ("reset", ">", "<"), ("detour", "+", "-")])
def test_an_exact_contract_earns_equivalence(proofs, mutant):
    assert proofs.mutant(*mutant).equivalent_if_survived


@pytest.mark.parametrize(
    "mutant",
    [
        pytest.param(("loose", ">=", ">"), id="many results"),
        pytest.param(("scribble", ">", "<"), id="many final states"),
        pytest.param(("either", ">", "<"), id="equal contents but another array"),
        pytest.param(("grows", "x == x", "false"), id="the pristine function overflows"),
        pytest.param(("detour", "false", "true"), id="the mutant overflows"),
        pytest.param(("count", "true", "false"), id="the mutant never ends"),
        pytest.param(("trusting", ">=", ">"), id="a callee is assumed"),
    ],
)
def test_what_is_proved_and_yet_not_equivalent(proofs, mutant):
    assert proofs.mutant(*mutant).proof == "PROVED"
    assert not proofs.mutant(*mutant).equivalent_if_survived


def test_an_unviable_mutant_is_not_proved(tmp_path):
    code = "fn f(a : Int) -> Int where { proof_ensure: r => r == a } { a + 0 }"
    assert proved(tmp_path, code, mutated=["f"], outcome="UNVIABLE").proofs == {}


@pytest.mark.parametrize(("packages", "assumptions"), [((), ()), (("test/module",), ("`one` keeps its contract",))])
def test_a_callee_in_another_package_is_proved_or_assumed(tmp_path, packages, assumptions):
    files = {
        "moon.pkg": 'import { "test/module/other" }',
        "other/moon.pkg": "",
        "other/other.mbt": "pub fn one() -> Int where { proof_ensure: r => r == 1 } { 1 }",
    }
    code = "fn f() -> Int where { proof_ensure: r => r == 1 } { @other.one() }"
    proof = proved(tmp_path, code, files=files, packages=packages).function("f")
    assert (proof.proof, proof.assumptions) == ("PROVED", assumptions)


def test_the_body_in_a_virtual_package_proves_nothing(tmp_path):
    files = {
        "moon.pkg": 'import { "test/module/other" }',
        "other/moon.pkg.json": '{"virtual": {"has-default": true}}',
        "other/other.mbt": "pub fn one() -> Int { 1 }",
    }
    code = "fn f() -> Int where { proof_ensure: r => r == 1 } { @other.one() }"
    assert "virtual package" in proved(tmp_path, code, files=files).function("f").reason


def test_a_bom_and_crlf_change_nothing(tmp_path):
    code = "\ufeff// é😀\r\nfn f(a : Int) -> Int where { proof_ensure: r => r == a } {\r\n  a * 1 + 0\r\n}"
    proofs = proved(tmp_path, code, mutated=["f"])
    assert (proofs.function("f").proof, proofs.function("f").line) == ("PROVED", 2)
    assert proofs.mutant("f", "+", "-").equivalent_if_survived
