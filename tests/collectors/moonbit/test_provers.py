"""Missing and faulty provers, and the pieces that take any WhyML file."""

import shlex
import subprocess
import sys

import pytest

from collectors.moonbit.provers import prover_locators
from collectors.tools import Toolbox
from profiles.model.blob import Blob
from profiles.model.facts.mutation import Mutant
from profiles.model.plan import identify
from profiles.model.requests import Identify, Limits, Result
from profiles.moonbit.module import load_module
from profiles.moonbit.proof import solver, why3
from profiles.moonbit.proof.asking import SETTINGS
from profiles.moonbit.proof.whyml.modules import lower, lower_package
from profiles.moonbit.proof.whyml.theory import OutOfReach
from profiles.moonbit.toolchains.embedded.known import KNOWN_DIGESTS
from profiles.moonbit.typed.program import Program
from tests.support.proving import proved
from tests.support.running import PROJECT, drive, write_tree

CODE = "fn f(a : Int) -> Int where { proof_ensure: r => r == a } { a + 0 }"
RECEIPT = """sed -n 's/(echo "\\(.*\\)")/\\1/p' ask.smt2"""


def real(name):
    return shlex.quote(str(prover_locators()[name]().path))


def stand_in(folder, tool, script):
    """Tells its version as the real tool does, and otherwise runs `script`."""
    path = folder / tool
    path.write_text(f'#!/bin/sh\ncase "$1" in --*) exec {real(tool)} "$@";; esac\n{script}\n')
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    ("script", "answer"),
    [
        pytest.param(f"echo '(error \"push canceled\")'; echo unsat; {RECEIPT}", "error", id="error then unsat"),
        pytest.param(f"echo '(error \"push canceled\")'; echo sat; {RECEIPT}", "error", id="error then sat"),
        pytest.param(f"echo unsat; {RECEIPT}; exit 1", "error", id="bad status"),
        pytest.param(f"echo sat; echo unsat; {RECEIPT}", "error", id="two answers"),
        pytest.param(RECEIPT, "error", id="no answer"),
        pytest.param("echo unsat", "error", id="never read the file"),
        pytest.param(f"echo unknown; {RECEIPT}", "unknown", id="unknown"),
        pytest.param("exec sleep 30", "timeout", id="timeout"),
    ],
)
def test_a_doubtful_answer_is_no_proof(tmp_path, monkeypatch, script, answer):
    if answer == "timeout":
        monkeypatch.setattr(solver, "_LIMITS", Limits(seconds=0.2))
    proofs = proved(tmp_path / "module", CODE, mutated=["f"], solver=stand_in(tmp_path, "z3", script))
    assert proofs.function("f").proof == proofs.mutant("f", "+", "-").proof == "INCONCLUSIVE"
    assert [goal.answer for goal in proofs.function("f").goals] == [answer]


@pytest.mark.parametrize(
    "script",
    [
        pytest.param('{why3} "$@"; rm -f *.smt2', id="not exported"),
        pytest.param('{why3} "$@" | grep -v "  goal "; true', id="not listed"),
        pytest.param('{why3} "$@"; for f in *.smt2; do cp "$f" again.smt2; done; true', id="exported twice"),
        pytest.param('{why3} "$@"; sed -i "s/Goal f/Goal g/" *.smt2; true', id="another goal"),
        pytest.param('{why3} "$@"; exit 1', id="bad status"),
    ],
)
def test_a_missing_goal_is_no_proof(tmp_path, script):
    faulty = stand_in(tmp_path, "why3", script.format(why3=real("why3")))
    proof = proved(tmp_path / "module", CODE, why3=faulty).function("f")
    assert (proof.proof, [goal.answer for goal in proof.goals]) == ("INCONCLUSIVE", ["missing"])
    assert proof.reason.startswith("Why3 ")


@pytest.mark.parametrize(
    ("bound", "label", "answers"), [(88, "PROVED", ["unsat"] * 2), (-88, "INCONCLUSIVE", ["unsat", "sat"])]
)
def test_an_undecided_goal_is_proved_part_by_part(tmp_path, bound, label, answers):
    code = f"fn f() -> Int where {{ proof_ensure: r => r < 77, proof_ensure: r => r < {bound} }} {{ 1 }}"
    script = f'grep -qw 77 task.smt2 && grep -qw 88 task.smt2 || exec {real("z3")} "$@"; echo unknown; {RECEIPT}'
    proof = proved(tmp_path / "module", code, solver=stand_in(tmp_path, "z3", script)).function("f")
    assert (proof.proof, [goal.answer for goal in proof.goals if goal.part]) == (label, answers)


def test_a_proof_for_short_arrays_is_no_proof(tmp_path):
    code = "fn f(a : FixedArray[Int]) -> Int where { proof_ensure: r => r < 9 } { a.length() }"
    script = f'grep -q " 3)" task.smt2 && exec {real("z3")} "$@"; echo unknown; {RECEIPT}'
    proofs = proved(tmp_path / "module", code, solver=stand_in(tmp_path, "z3", script))
    assert any(isinstance(body, Result) and body.stdout.text.startswith("unsat") for body in proofs.bodies)
    assert proofs.function("f").proof == "INCONCLUSIVE"


def test_a_quoted_goal_name_is_read(tmp_path):
    script = f'{real("why3")} "$@"; sed -i \'s/^;; Goal \\(.*\\)/;; Goal "\\1"/\' *.smt2; true'
    assert proved(tmp_path / "module", CODE, why3=stand_in(tmp_path, "why3", script)).function("f").proof == "PROVED"


def test_without_why3_the_run_stops_with_the_command_that_installs_it(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: None)
    assert "sudo apt-get install why3" in proved(tmp_path, CODE).stop.reason


def test_a_wrong_path_names_its_option(tmp_path):
    assert "--solver names z4, which is not a file" in proved(tmp_path, CODE, solver=tmp_path / "z4").stop.reason


def test_without_a_contract_nothing_is_asked_for(tmp_path):
    proofs = proved(tmp_path, "// proof_ensure\nfn proof_of(a : Int) -> Int { a + 1 }", mutated=["proof_of"])
    assert (proofs.proofs, proofs.bodies) == ({}, [])


def test_the_plan_loads_the_lowering_only_when_needed():
    code = "import sys, profiles.moonbit.plan; print([name for name in sys.modules if 'whyml' in name])"
    assert subprocess.run([sys.executable, "-c", code], cwd=PROJECT, capture_output=True, text=True).stdout == "[]\n"


def test_the_auditor_knows_the_files_that_ship():
    names = ("why3_config", "why3_driver", "why3_prelude")
    tools = Toolbox(prover_locators()).identify(Identify("tools", names)).tools
    assert {name: tools[name].digest for name in names} == {name: KNOWN_DIGESTS[name][-1] for name in names}


PACKAGE = b"""
struct Span { from : Int; to : Int }
fn Span::width(self : Span) -> Int where { proof_ensure: r => self.from + r == self.to } { self.to - self.from }
fn half(a : Int) -> Int where { proof_require: 0 <= a, proof_ensure: r => 2 * r <= a + 0 } { a / 2 }
fn plain(a : Int) -> Int { a * 2 }
"""
WIDTH = "mbtp___40some_2fspans_2eSpan_3a_3awidth'vc"


@pytest.fixture
def program():
    files = {"moon.mod": b'name = "some/spans"', "moon.pkg": b"", "a.mbt": PACKAGE}
    files["a.mbtp"] = b"lemma easy() where { proof_ensure: 1 < 2 } {}"
    return Program(load_module(files, "js", ""))


def edit(context, replacement):
    """Replaces the first letter of `context`."""
    offset = PACKAGE.index(context)
    return Mutant("m", "a.mbt", offset, offset + 1, 1, 1, "arithmetic", context[:1].decode(), replacement, "")


def answers(folder, whyml, how=why3.BUILTIN):
    def plan(source):
        yield from identify("tools", *why3.TOOLS)
        return (yield from why3.solve_file("file", Blob.of(whyml.encode()), how, *SETTINGS))

    (_, goals), _ = drive(plan, folder, prover_locators())
    return {goal.name: goal.answer for goal in goals}


@pytest.mark.parametrize(
    ("change", "false"), [(None, None), (edit(b"- self", "+"), WIDTH), (edit(b"/ 2", "*"), "half'vc")]
)
def test_a_package_has_the_official_goals_and_only_the_edited_one_fails(tmp_path, program, change, false):
    whyml, goals = lower_package(program, "some/spans", change)
    assert goals == [WIDTH, "half'vc", "easy'vc"]
    assert answers(tmp_path, whyml) == {goal: "sat" if goal == false else "unsat" for goal in goals}


def test_an_edit_that_no_goal_would_see_is_refused(program):
    with pytest.raises(OutOfReach, match="not in a function whose contract is proved"):
        lower_package(program, "some/spans", edit(b"* 2 }", "/"))
    with pytest.raises(OutOfReach, match="changes the specification"):
        lower(program, "some/spans.half", edit(b"+ 0", "-"))


def test_any_file_goes_through_why3s_own_driver(tmp_path):
    stock = why3.Why3(why3.BUILTIN.prove, ("-a", "inline_all", "-D", "z3_471"))
    whyml = "module M use int.Int goal yes : forall x. x + 1 > x goal no : forall x. x > 0 end"
    assert answers(tmp_path, whyml, stock) == {"yes": "unsat", "no": "sat"}


def test_the_wheels_solver_is_found_wherever_pip_put_it(tmp_path, monkeypatch):
    """On Windows that is `bin`, beside the `Scripts` that holds every other program."""
    listing = {"METADATA": "Name: z3-solver\n", "RECORD": "../../bin/z3.exe,,\n"}
    write_tree(tmp_path / "Lib/site-packages/z3_solver-4.dist-info", listing)
    (tmp_path / "bin").mkdir()
    program = stand_in(tmp_path / "bin", "z3", "").rename(tmp_path / "bin/z3.exe")
    monkeypatch.syspath_prepend(tmp_path / "Lib/site-packages")
    assert prover_locators()["z3"]().path == program
