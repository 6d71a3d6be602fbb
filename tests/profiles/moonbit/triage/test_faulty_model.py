"""Real runs alone withdraw a false equivalence. Here the provers call every mutant equivalent, and the rest is real."""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest

from profiles.model.facts.mutation import Verdict
from profiles.model.facts.triage import Triage
from profiles.model.options import Options
from profiles.model.results import Built
from profiles.model.settings.mutation import MutationProfile
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded.toolchain import identify_embedded
from profiles.moonbit.triage import labels
from profiles.moonbit.triage.plan import triage
from profiles.moonbit.triage.solving import unasked
from profiles.mutation.toolchain import Oracle
from tests.support.running import campaign, drive, write_module, write_tree

SOURCE = """
pub fn before(c : Char, fallback : Char) -> Int {
  let previous = Some((c.to_int() - 1).unsafe_to_char())
  if previous is Some(_) { 1 } else { fallback.to_int() }
}

pub fn has_a_sign(c : Char) -> Int {
  if c.to_int() == -1 { 1 } else { 0 }
}

pub fn halves(text : String) -> Int {
  if text.length() == 1 && text[0].to_int() / 1024 == 54 { 1 } else { 0 }
}

struct Box {
  mood : Mood
}

priv enum Mood {
  Level(Int)
}

pub fn boxed(n : Int) -> Box {
  { mood: Level(n + 1) }
}

pub fn larger(a : Int, b : Int) -> Int {
  if a > b { a } else { b }
}

pub fn rare(x : Int, y : Int) -> Int {
  if x * 7919 == 1234567891 { y * 1 } else { 0 }
}

pub fn never(xs : Array[Int]) -> Int {
  if xs.length() < 0 { xs[0] + 1 } else { 0 }
}

let fee : Ref[Int] = { val: 2 }

pub fn charge(n : Int) -> Int {
  fee.val += 1
  if n > 0 { n * 1 + fee.val } else { 0 }
}

extern "js" fn send(n : Int) -> Int = "(n) => { require('node:fs').appendFileSync('sent.txt', 'x'); return n; }"

pub fn pay(n : Int) -> Int {
  send(n * 1)
}

priv struct Cursor {
  buf : FixedArray[Int]
  at : Int
}

fn put(c : Cursor, v : Int) -> Unit {
  c.buf[c.at] = v
}

pub fn stamp(buf : FixedArray[Int], v : Int) -> Int where {
  proof_require: buf.length() > 0 && 0 <= v && v < 100,
  proof_ensure: result => result == 1,
} {
  let c = Cursor::{ buf, at: 0 }
  put(c, v + 1)
  1
}

pub fn share(total : Int, parts : Int) -> Int where {
  proof_require: total == 400 && total + parts == 1000,
  proof_ensure: result => result == parts,
} {
  if total < parts { parts } else { 7 }
}
"""
BY_SOLVER = {
    ("before", "true"),
    ("has_a_sign", "false"),
    ("halves", "false"),
    ("boxed", "-"),
    ("larger", ">="),
    ("rare", "/"),
    ("never", "-"),
    ("charge", "/"),
    ("pay", "/"),
}
BY_CONTRACT = {("stamp", "-"), ("share", "true")}


def labelled(root, edits, **options):
    """By function, the label of its one survivor."""

    def say_unsat(program, mutant):
        yield from ()
        return replace(unasked(program, mutant), is_equivalent=(mutant.function, mutant.replacement) in BY_SOLVER)

    def plan(source):
        campaign, _ = take_inventory(MutationProfile(), Options(platform="", **options), source)
        toolchain = yield from identify_embedded(Bench(campaign.module, False, False, 1024))
        chosen = {(each.function, each.replacement): each.id for each in campaign.mutants}
        verdicts = {chosen[edit]: Verdict(chosen[edit], "SURVIVED", "", ()) for edit in edits}
        proof = SimpleNamespace(equivalent_if_survived=True, steps=())
        yield from triage(
            campaign, Oracle(toolchain, Built((), {}), 60), verdicts, {chosen[edit]: proof for edit in BY_CONTRACT}
        )
        return {each.id: each.function for each in campaign.mutants}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(labels, "prove_equivalence", say_unsat)
        functions, bodies = drive(plan, write_module(root, {"lib.mbt": SOURCE}))
    return {functions[body.mutant]: body for body in bodies if isinstance(body, Triage)}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return labelled(tmp_path_factory.mktemp("faulty") / "module", BY_SOLVER | BY_CONTRACT)


@pytest.mark.parametrize(
    ("function", "call"),
    [("has_a_sign", "has_a_sign(Int::unsafe_to_char(-1))"), ("stamp", "stamp(")],
)
def test_a_false_equivalence_gives_way_to_a_test(found, function, call):
    label = found[function]
    assert (label.triage, label.withdrawn, label.inputs) == ("KILLABLE", True, None), label.reason
    assert call in label.test.text
    assert "a fault of Proofmark's model" in label.reason


def test_the_solver_is_not_asked_about_what_an_ordinary_input_tells_apart(found):
    label = found["before"]
    assert (label.triage, label.withdrawn) == ("KILLABLE", False), label.reason
    assert "before('\\u{0}', " in label.test.text


@pytest.mark.parametrize("function", ["halves", "boxed"])
def test_a_difference_that_no_test_can_show_withdraws_it_too(found, function):
    assert (found[function].triage, found[function].withdrawn) == ("UNKNOWN", True), found[function].reason


def test_a_true_equivalence_says_on_how_many_inputs_it_held(found):
    label = found["larger"]
    assert (label.triage, label.withdrawn) == ("EQUIVALENT", False)
    assert label.inputs > 200
    assert f"alike on {label.inputs} inputs" in label.reason


def test_what_earlier_calls_left_behind_is_no_difference(found):
    assert (found["charge"].triage, found["charge"].withdrawn) == ("EQUIVALENT", False), found["charge"].reason


def test_the_solver_finds_the_way_to_the_edit(found):
    assert (found["rare"].triage, found["rare"].inputs > 0) == ("EQUIVALENT", True), found["rare"].reason


def test_only_an_input_that_meets_the_precondition_is_tried(found):
    assert (found["share"].triage, found["share"].inputs) == ("EQUIVALENT_UNDER_DECLARED_CONTRACT", 1)


@pytest.mark.parametrize(("function", "why"), [("never", "no generated input reached it"), ("pay", "reach an extern")])
def test_an_equivalence_that_was_not_tried_says_why(found, function, why):
    assert (found[function].triage, found[function].inputs) == ("EQUIVALENT", 0)
    assert why in found[function].reason


def test_a_contract_is_put_to_the_test_with_triage_off(tmp_path):
    off = labelled(tmp_path / "module", {("larger", ">="), ("stamp", "-")}, triage=False)
    assert {name: (each.triage, each.withdrawn) for name, each in off.items()} == {"stamp": ("KILLABLE", True)}


def test_the_run_goes_on_and_names_the_fault(tmp_path):
    solver = f"#!/bin/sh\n'{shutil.which('z3')}' \"$@\" | sed 's/^sat$/unsat/'\n"
    (write_tree(tmp_path, {"z3": solver}) / "z3").chmod(0o755)
    files = {
        "lib.mbt": SOURCE[SOURCE.index("pub fn has_a_sign") : SOURCE.index("pub fn halves")],
        "lib_test.mbt": "test { assert_eq(@module.has_a_sign('b'), 0) }",
    }
    run = campaign(write_module(tmp_path / "module", files), "--solver", tmp_path / "z3")
    found = run.mutant("has_a_sign", "c.to_int() == -1", "false")
    assert (run.process.returncode, found["triage"], found["triage_withdrawn"]) == (0, "KILLABLE", True)
    assert "A real run refuted a proof of equivalence at lib.mbt:" in run.process.stdout
