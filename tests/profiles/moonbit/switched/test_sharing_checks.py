"""Which mutants share a check, and what an objection to several proves, against a scripted compiler."""

import json

import pytest

from profiles.model.blob import Blob
from profiles.model.plan import Walk
from profiles.model.requests import Result
from profiles.model.results import Broken, Refused
from profiles.moonbit.module import load_module
from profiles.moonbit.mutants.discovery import discover
from profiles.moonbit.switched.sites import find_site
from profiles.moonbit.switched.viability import check_viability
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded.compiling import RESULTS

TWO = "fn f(a : Bool) -> Int { if a { 1 } else { 2 } }\nfn g(b : Bool) -> Int { if b { 1 } else { 2 } }\n"


def error(loc, code=1, path="a.mbt", message="no"):
    return {"level": "error", "error_code": code, "path": path, "loc": f"{loc}-{loc}", "message": message}


def checked(source, object_to=lambda text: [], groups=("condition",), files=None, deny_warnings=True):
    """`object_to(text)` gives the diagnostics, or None to crash. Gives the objections by function, and each text."""
    files = {"moon.mod": 'name = "u/m"', "moon.pkg": "", "a.mbt": source} | (files or {})
    module = load_module({path: text.encode() for path, text in files.items()}, "js", "")
    mutants = discover("a.mbt", module.files["a.mbt"], module.tree("a.mbt"), groups, "js", "").mutants
    objections, texts = {}, []

    def plan():
        bench, sites = Bench(module, True, deny_warnings, 1024), [find_site(module, each) for each in mutants]
        objections.update((yield from check_viability(bench, module.packages["u/m"], sites)))

    walk = Walk(plan())
    while step := walk.next():
        branch, command = step
        texts.append(command.overlay["a.mbt"].text)
        said = object_to(texts[-1])
        row = json.dumps({"ok": not said, "diagnostics": said})
        files = {} if said is None else {RESULTS: Blob.of(f"hash\n{row}\n".encode())}
        nothing = {"executable": None, "input_tree": "", "seconds": 1, "stdout": Blob.of(b""), "stderr": Blob.of(b"")}
        walk.resume(branch, Result(step=command.step, request="hash", exit_code=0, files=files, **nothing))
    return {each.function: type(objections[each.id]) for each in mutants if each.id in objections}, texts


@pytest.mark.parametrize(
    ("source", "warnings", "deny_warnings", "checks"),
    [
        (TWO, "", True, 1),
        (TWO, "@2", False, 2),
        (TWO, "-7", True, 2),
        (TWO + '#warnings("-2")\nfn h() -> Unit { }', "", True, 2),
    ],
)
def test_deletions_share_a_check_only_where_every_warning_is_fatal(source, warnings, deny_warnings, checks):
    objections, texts = checked(source, files={"moon.pkg": f'warnings = "{warnings}"'}, deny_warnings=deny_warnings)
    assert (objections, len(texts)) == ({}, checks)


def test_each_body_is_checked_for_itself():
    _, texts = checked("fn f(a : Int) -> Bool { a is 1 }", groups=("body",))
    assert sorted(texts) == ["fn f(a : Int) -> Bool { false }", "fn f(a : Int) -> Bool { true }"]


@pytest.mark.parametrize(
    ("diagnostic", "refused", "checks"),
    [
        (error("1:28"), "f", 2),  # in the body
        (error("1:6", code=2), "f", 2),  # an unused parameter
        (error("1:6", code=31), "g", 3),  # the callers of `f` decide this one
        (error("1:4", code=2), "g", 3),  # `f` itself is unused
        (error("3:1"), "g", 3),
        (error("1:1", path="b.mbt"), "g", 3),
        (error("1:1", path="b.mbt", message="Unused function 'b'"), "g", 3),
    ],
)
def test_an_objection_is_laid_on_a_deletion_only_if_it_can_have_no_other_cause(diagnostic, refused, checks):
    condition = {"f": "if a", "g": "if b"}[refused]
    source = TWO + "struct S { }\n"
    objections, texts = checked(source, lambda text: [diagnostic] * (condition not in text), files={"b.mbt": "\n"})
    assert (objections, len(texts)) == ({refused: Refused}, checks)


def test_a_compiler_that_dies_refuses_no_deletion():
    assert checked(TWO, lambda text: [] if "if b" in text else None)[0] == {"g": Broken}


@pytest.mark.parametrize("said", [None, [error("1:1")], [error("1:1", path="b.mbt")]])
def test_copies_that_fail_for_no_fault_of_their_own_are_left_to_builds(said):
    objections, _ = checked(TWO, lambda text: said, files={"b.mbt": "\n"}, deny_warnings=False)
    assert objections == {"f": Broken, "g": Broken}


@pytest.mark.parametrize(("count", "padding"), [(501, 0), (3, 600)])
def test_a_check_holds_a_bounded_number_of_copies_and_bytes(count, padding):
    blank = (" " * 1000 + "\n") * padding
    source = "".join(f"fn f{n}(a : Bool) -> Int {{{blank} if a {{ 1 }} else {{ 2 }} }}\n" for n in range(count))
    _, texts = checked(source, deny_warnings=False)
    assert sorted(text.count("if true") for text in texts) == [1, count - 1]


@pytest.mark.parametrize(
    ("source", "deny_warnings", "in_place"),
    [
        ("fn f(a : Int) -> Int { a + 1 }\nimpl Show for S with output(s, to) { }", True, False),
        ("fn f(a : Int) -> Int { a + 1 }\nimpl Add for S with add(s, t) { s }", True, True),
        ("fn[T : Add] f(a : T) -> T { a + a }", True, True),
        ("fn[T : Add] f(a : T) -> T { a + a }", False, False),
        ("let a = 1 + 2", False, True),
    ],
)
def test_a_swap_is_checked_in_place_if_the_original_could_hide_an_error(source, deny_warnings, in_place):
    _, [text] = checked(source, groups=("arithmetic",), deny_warnings=deny_warnings)
    assert ("proofmark_on" not in text) == in_place


@pytest.mark.parametrize(("deny_warnings", "copies"), [(False, 2), (True, 3)])
def test_binary_swaps_share_a_copy_unless_a_warning_could_refuse_one(deny_warnings, copies):
    _, [text] = checked("fn f(a : Int) -> Int { -a + a * a }", groups=("arithmetic",), deny_warnings=deny_warnings)
    assert text.count("if proofmark_on") == copies


@pytest.mark.parametrize("source", ["let a = true", "const A : Bool = true"])
def test_a_value_with_no_type_to_keep_gets_no_copy(source):
    assert checked(source, groups=("literal",)) == ({}, [])
