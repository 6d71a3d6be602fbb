"""Code whose JS departs from the language. Each expected outcome is that of a plain build."""

import pytest

from profiles.moonbit.module import load_module
from profiles.moonbit.mutants.discovery import discover
from profiles.moonbit.switched.context import crowded
from profiles.moonbit.switched.sites import find_site
from tests.support.exact_mode import built_alone, exact_outcomes
from tests.support.running import campaign, write_tree

HELPERS = """pub(all) enum Two { Two(Int, Int) }
    pub fn next(c : Ref[Int]) -> Int { c.val += 1; c.val }
    #turtles.skip
    pub fn is_negative(x : Double) -> Bool { x.reinterpret_as_int64() < 0L }
    pub fn minus_zero() -> Double { (1L << 63).reinterpret_as_double() }"""

# Every test passes with all switches off, wherever they stand. Otherwise each mutant would get a build of its own.
CODE = """fn folded() -> Double { (2.0 + 3.0) * 0.0 }
    test { assert_false(is_negative(folded())) }

    fn dropped(x : Double, c : Bool) -> Double { x + (if c { 0.0 } else { x }) }
    test { assert_true(is_negative(dropped(minus_zero(), false))) }

    fn beside(n : Double) -> Bool { is_negative((1.0 - 2.0, 1).0 * 0.0) && n > 2.0 }
    test { assert_false(beside(1.0)) }

    fn chosen(c : Ref[Int], up : Bool) -> Two { Two(next(c), if up { next(c) } else { c.val = 7; 0 }) }
    test { assert_true(chosen({ val: 0 }, true) is Two(2, 1)) }

    fn split(c : Ref[Int]) -> Two { Two(next(c), { c.val = 0; 0 } + next(c)) }
    test { assert_true(split({ val: 0 }) is Two(_, 1 | 2 | -2)) }

    fn ratio(c : Ref[Int]) -> Int64 { ({ c.val = 1; 0 } + next(c)).to_int64() / next(c).to_int64() }
    test { assert_true(ratio({ val: 0 }) != -1L) }

    fn cancelled(c : Ref[Int]) -> Int { 5 + next(c) + next(c) }
    test { assert_true(cancelled({ val: 0 }) is (5 | 8)) }

    const SCALE : Double = 2.0 + 3.0
    fn scaled() -> Double { SCALE * 0.0 }
    test { assert_false(is_negative(scaled())) }

    const QUICK : Bool = false
    fn configured(c : Ref[Int]) -> Two { Two(next(c), if QUICK { next(c) } else { c.val = 7; 0 }) }
    test { assert_true(configured({ val: 0 }) is (Two(8, 0) | Two(1, 2))) }

    const SIZE : Int = 2 + 3
    fn padded(n : Int) -> Int { n + SIZE }
    test { assert_eq(padded(0), 5) }"""

FILES = {"moon.mod": 'name = "u/m"', "moon.pkg": "", "helpers.mbt": HELPERS, "a.mbt": CODE}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return campaign(write_tree(tmp_path_factory.mktemp("context") / "module", FILES), "--no-triage")


@pytest.mark.parametrize(
    ("function", "original", "replacement", "outcome"),
    [
        ("folded", "+", "-", "KILLED"),  # the folded product is -0.0, and keeps its sign
        ("dropped", "c", "true", "SURVIVED"),  # the edit makes it `x + 0.0`, which is dropped
        ("beside", ">", "<", "KILLED"),  # no switch is on in the product, which still must be folded
        ("chosen", "up", "true", "KILLED"),  # without the statement, the arguments run in order
        ("split", "+", "-", "SURVIVED"),  # the second `next` stays second
        ("ratio", "+", "-", "KILLED"),  # the dividend's `next` runs after the divisor's
        ("SCALE", "+", "-", "KILLED"),
        ("QUICK", "false", "true", "SURVIVED"),
    ],
)
def test_outcome(run, function, original, replacement, outcome):
    assert run.mutant(function, original, replacement)["outcome"] == outcome


def test_terms_that_an_edit_makes_cancel_are_dropped(run):
    assert [each["outcome"] for each in run.report["mutants"] if each["function"] == "cancelled"] == ["SURVIVED"] * 2


def test_only_the_constants_that_must_be_folded_are_built_alone(run):
    alone = {mutant["function"] for mutant in run.report["mutants"] if mutant["id"] in built_alone(run)}
    assert (run.report["status"], alone) == ("complete", {"SCALE", "QUICK"})


def test_exact_mode_agrees(run):
    mutants = [run.mutant("folded", "+", "-"), run.mutant("chosen", "up", "true")]
    expected = {mutant["id"]: mutant["outcome"] for mutant in mutants}
    assert exact_outcomes(run, expected) == expected


def sites_in(body):
    source = f"fn f() -> Unit {{ let mut m = 0; {body} }}".encode()
    module = load_module({"moon.mod": b'name = "u/m"', "moon.pkg": b"", "a.mbt": source}, "js", "")
    mutants = discover("a.mbt", source, module.tree("a.mbt"), ["arithmetic"], "js", "").mutants
    return source, [find_site(module, mutant) for mutant in mutants]


@pytest.mark.parametrize(
    "marked",
    [
        "g(«x + (1.0 - 1.0)», y)",
        "«m += 1.0 - 1.0»",
        "«Neg::neg(1.0 - 1.0)»",
        "«1.0 - 1.0 |> Add::add(x)»",
        "«x + { guard a - b > 0 else { 0.0 }; y }»",
        "x + («y - 1.0»)",
        "«Two(m, g() - 1)»",
        "«g() |> Two(g() - 1)»",
        "Some(«Two(g(), Two(g(), h(g() - 1)))»)",
        "«Two(g(), x |> (a => a - g()))»",
        "Two(x, «g() - 1»)",
        "Two(g(), h(a => «a - 1»))",
        "«(g() - 1) % n»",
        "«x - g() + g()»",
        "«x - g()» + h()",
        "(«g() - 1») % 2",
        "g() % («g() - 1»)",
    ],
)
def test_what_the_switch_of_the_subtraction_wraps(marked):
    source, sites = sites_in(marked.replace("«", "").replace("»", ""))
    (wrapped,) = (site.switched for site in sites if site.mutant.original == "-")
    assert source[wrapped.start : wrapped.end].decode() == marked.partition("«")[2].partition("»")[0]


@pytest.mark.parametrize(("mutants", "count"), [(500, 0), (501, 1)])
def test_a_switch_has_a_limit_on_its_branches(mutants, count):
    _, sites = sites_in(f"Two(g(), [{'a - b,' * mutants}])")
    assert len(crowded(site.switched for site in sites)) == count
