"""Lies whose every record agrees with the others. The replay accepts them, and only a second run shows them up."""

import json
import re

import pytest
from msgspec.structs import replace

from profiles.model.blob import Blob
from profiles.model.facts.checks import CheckVerdict
from profiles.model.facts.mutation import Verdict
from profiles.model.facts.proof import FunctionProof, MutantProof
from profiles.model.facts.triage import Triage
from profiles.model.requests import Identified, Tool
from profiles.moonbit.toolchains.embedded.compiling import RESULTS
from tests.support.edits import swap_tool
from tests.support.forgery import Lie, assert_refused, audit, forge, with_rows
from tests.support.projects import run_checks, sh
from tests.support.running import campaign, proofmark, write_module, write_tree

FAILURE = {"type": "end", "trial": 0, "test": 0, "how": "raised", "message": "invented"}


def finished(ran):
    return {"type": "finished", "trial": 0, "ran": ran}


def forged(run, tell, scratch):
    path = forge(run.folder, tell, scratch / "forged.sqlite")
    assert audit(path).ok, audit(path).findings
    return path


def audit_with(path, *options, env=None):
    process = proofmark("audit", path, "--json", *options, env=env)
    assert process.stdout, process.stderr
    report = json.loads(process.stdout)
    assert (process.returncode == 2) != report["ok"]
    return report, [finding["code"] for finding in report["findings"]]


def keep_only(events, *outcomes):
    """Spares the compiler the other mutants."""
    only = tuple(events.verdict(outcome).mutant for outcome in outcomes)
    events.change(events[0], options=replace(events[0].options, only=only))
    return only


def kill(mutant):
    def invent(command, result):
        if command.step in (f"mutant/{mutant}/test", f"mutant/{mutant}/repeat"):
            return with_rows(result, FAILURE, finished(1))
        return with_rows(result, finished(1)) if command.step == f"mutant/{mutant}/control" else result

    return invent


def test_invented_test_and_compiler_output(exact, tmp_path):
    lied_about = []

    def tell(events):
        survivor, killed = keep_only(events, "SURVIVED", "KILLED")
        lied_about.extend((survivor, killed))
        refusal = {"level": "error", "error_code": 4018, "path": "./lib.mbt", "loc": "2:3-2:4", "message": "invented"}

        def invent(command, result):
            if command.step == f"mutant/{killed}/build":
                return with_rows(result, {"ok": False, "diagnostics": [refusal]})
            return kill(survivor)(command, result)

        events.retell(invent)
        assert sorted(body.outcome for body in events if isinstance(body, Verdict)) == ["KILLED", "UNVIABLE"]

    report, codes = audit_with(forged(exact, tell, tmp_path), "--reproduce", "all")
    assert (report["status"], report["summary"]["runtime_score"]) == ("rejected", None)
    assert codes == ["reproduction-mismatch"] * 2
    sample = {
        each["name"]: (each["recorded"], each["reproduced"]) for each in report["audit"]["reproduction"]["sample"]
    }
    assert [sample[name] for name in lied_about] == [("KILLED", "SURVIVED"), ("UNVIABLE", "KILLED")]


def test_a_mismatch_under_other_conditions_is_not_comparable_and_not_accepted(exact, tmp_path):
    def tell(events):
        [survivor] = keep_only(events, "SURVIVED")
        events.change(events[0], profile=replace(events[0].profile, pass_environment=("AUDITORS_SECRET",)))
        listing = json.loads(events[1].listing.data) | {"data.txt": ["f" * 64, 1, 0o644]}
        events.change(events[1], listing=Blob.of(json.dumps(listing).encode()))
        swap_tool(events, "node")
        events.retell(kill(survivor))

    report, codes = audit_with(forged(exact, tell, tmp_path), "--reproduce", "1", env={"AUDITORS_SECRET": "canary"})
    assert (report["status"], codes) == ("inconclusive", ["reproduction-not-comparable"])
    for cause in ("node has another hash", "did not get your AUDITORS_SECRET", "data.txt", "--source-root"):
        assert cause in report["reason"]


def test_an_invented_killable(tmp_path):
    """Both survivors are killable. The lie pins a value that the code never gives, in the test of the first."""
    code = "pub fn a(n : Int) -> Int { n + 4321 }\npub fn b(n : Int) -> Int { n + 1 }\ntest { }\n"
    run = campaign(write_module(tmp_path / "module", {"lib.mbt": code}))
    invented, honest = run.report["mutants"]

    def invent(command, result):
        if "/search/first" not in command.step:
            return result
        rows = result.files[RESULTS].data.partition(b"\n")[2].replace(b"4321", b"1234")
        return replace(result, files={RESULTS: Blob.of(f"{result.request}\n".encode() + rows)})

    report, codes = audit_with(forged(run, lambda events: events.retell(invent), tmp_path), "--reproduce", "all")
    assert (report["status"], codes) == ("rejected", ["reproduction-mismatch"])
    tests = {each["name"]: each["reproduced"] for each in report["audit"]["reproduction"]["tests"]}
    assert tests == {invented["id"]: "FAILS_UNMUTATED", honest["id"]: "KILLED"}


def test_a_failed_check_with_an_invented_exit_status(tmp_path):
    root = write_tree(tmp_path / "project", {"answer": "41\n"})
    run = run_checks(root, {"check": [{"name": "answer", **sh("grep -q 42 answer")}]})

    def tell(events):
        events.retell(lambda command, result: replace(result, exit_code=0))
        assert events.find(CheckVerdict).outcome == "PASSED"

    options = ("--reproduce", "all", "--profile", tmp_path / "run.json", "--source-root", root)
    forgery = forged(run, tell, tmp_path)
    assert audit_with(forgery, *options)[1] == ["reproduction-not-comparable"]
    assert audit_with(forgery, *options, "--confinement", "key")[1] == ["reproduction-mismatch"]
    assert audit_with(run.folder, *options)[1] == []


def answering(answer_to):
    """Z3's output for the steps that `answer_to` has an answer for, with the receipt that the plan asks for."""

    def invent(command, result):
        answer = answer_to(command) if command.argv[0] == "{z3}" else None
        if answer is None:
            return result
        receipt = re.search(r'echo "(.*)"', command.overlay["ask.smt2"].text)[1]
        return replace(result, stdout=Blob.of(f"{answer}\n{receipt}\n".encode()))

    return invent


def prove_the_false_contract(events):
    def answer_to(command):
        return ("sat" if "no_input" in command.step else "unsat") if ".wrong/" in command.step else None

    events.retell(answering(answer_to))
    assert events.find(FunctionProof, lambda proof: proof.function.endswith(".wrong")).proof == "PROVED"


def test_an_invented_solver_answer(proved, tmp_path):
    report, codes = audit_with(forged(proved, prove_the_false_contract, tmp_path), "--recheck")
    assert (report["status"], codes) == ("rejected", ["recheck-mismatch"])
    assert "test/module.wrong as PROVED" in report["reason"]


def test_naming_another_solver_does_not_get_an_invented_answer_accepted(proved, tmp_path):
    def tell(events):
        swap_tool(events, "z3")
        prove_the_false_contract(events)

    report, codes = audit_with(forged(proved, tell, tmp_path), "--recheck")
    assert (report["status"], codes) == ("inconclusive", ["recheck-not-comparable"])
    assert report["audit"]["recheck"]["other_tools"] == ["z3"]


def test_an_invented_goal_which_never_reaches_the_auditors_solver(proved, tmp_path):
    trace = tmp_path / "written-by-z3"
    addition = f'(set-option :regular-output-channel "{trace}")\n(assert false)\n'.encode()
    answer = answering(lambda command: "unsat" if addition in command.overlay["task.smt2"].data else None)

    def invent(command, result):
        if command.step == "proof/mutants/0/export":
            return replace(result, files={path: Blob.of(addition + task.data) for path, task in result.files.items()})
        return answer(command, result)

    def tell(events):
        events.retell(invent)
        assert events.find(MutantProof).proof == "PROVED"

    report, codes = audit_with(forged(proved, tell, tmp_path), "--recheck")
    assert codes == ["recheck-mismatch"]
    assert "your own provers give COUNTEREXAMPLE" in report["reason"]
    assert not trace.exists()


def test_an_invented_equivalence(fast, proved, tmp_path):
    tools = {tool["name"]: Tool(tool["sha256"], tool["version"]) for tool in proved.report["tools"]}

    def tell(events):
        events.change(events[0], options=replace(events[0].options, triage=True))
        events.change(events[-1], digests=events[-1].digests | {name: tool.digest for name, tool in tools.items()})
        events.insert(2, Identified("", tools))
        events.retell(answering(lambda command: "unsat" if command.step.endswith("/equivalence") else None))
        assert events.find(Triage).triage == "EQUIVALENT"

    report, codes = audit_with(forged(fast, tell, tmp_path), "--recheck")
    assert codes == ["recheck-mismatch"]
    assert "as EQUIVALENT" in report["reason"]


@pytest.mark.parametrize(
    ("code", "tell"),
    [
        ("triage-unsupported", lambda events: events.change(events.find(Triage), triage="KILLABLE")),
        ("triage-missing", lambda events: events.remove(events.find(Triage))),
    ],
)
def test_a_label_that_is_not_even_consistent(proved, code, tell, tmp_path):
    assert_refused(proved.folder, Lie(code, code, tell), tmp_path)


def test_a_consistent_run_of_other_source_than_the_auditors(fast, tmp_path):
    def tell(events):
        listing = json.loads(events[1].listing.data) | {"more.mbt": ["f" * 64, 1, 0o777, True]}
        events.change(events[1], listing=Blob.of(json.dumps(listing).encode()))
        events.retell()

    path = forged(fast, tell, tmp_path)
    assert any("more.mbt" in line for line in audit(path).assurance.not_checked)
    assert audit_with(path, "--source-root", fast.root)[1] == ["checkout-differs"]
