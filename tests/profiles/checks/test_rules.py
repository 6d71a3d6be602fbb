"""One run of the real command, with a check for each way to pass and each way not to."""

import hashlib
from pathlib import Path

import psutil
import pytest

from ledger.verify import open_ledger
from tests.support.projects import checks_of, commit, run_checks, sh

JUNIT = '<testsuite><testcase name="a"/><testcase name="b"><skipped/></testcase></testsuite>'
SOURCE = {
    "old.xml": JUNIT,
    "input.txt": "x" * 100,
    "sub/note.txt": "note\n",
    "api/one.mbti": "one\n",
    "kept.txt": "kept\n",
    "tool.sh": "#!/bin/sh\n",
}
FIGURES = '{"baseline": 2, "ok": true, "before": 1.0, "after": 0.7, "none": null}'
SUMMARY = "a.mbt: 2/3\nnative/b.mbt: 0/7\n"
MAKE_TOOL = "printf '#!/bin/sh\\necho built\\n' > {tmp}/tool; chmod +x {tmp}/tool"
TOOL_HASH = hashlib.sha256(b"#!/bin/sh\necho built\n").hexdigest()
NOT_NATIVE = [{"files": ["native"], "reason": "Not built here."}]
MOON = {"format": "moon"}


def prints(text, **keys):
    return {"argv": ["printf", "%s", text], **keys}


def moon_says(passed, failed=0, **rule):
    return prints(f"Total tests: {passed + failed}, passed: {passed}, failed: {failed}.\n", tests=MOON | rule)


def points(**budget):
    return prints(SUMMARY, coverage={"format": "moon-summary", "unit": "points", **budget})


def field(at, **bounds):
    return prints(FIGURES, field=[{"at": at, **bounds}])


def reduced_to(size, **bounds):
    bounds = bounds or {"smaller_than": "input.txt", "by_percent": 30}
    return sh(f"head -c {size} input.txt > {{tmp}}/small", size=[{"path": "{tmp}/small", **bounds}])


def junit(path, **rule):
    return {"format": "junit", "path": path, **rule}


# In the order in which they run: name -> the check, its outcome, and a part of its reason.
CASES = {
    "success": (sh("true"), "PASSED", ""),
    "failure": (sh("exit 3"), "FAILED", "status 3, not 0"),
    "needs a failure": (sh("true", needs=["failure"]), "UNEVALUATED", 'needs "failure"'),
    "needs the unevaluated": (sh("true", needs=["needs a failure"]), "UNEVALUATED", 'needs "needs a failure"'),
    "needs a success": (sh("true", needs=["success"]), "PASSED", ""),
    "expected failure": (sh("exit 3", exit_code=3), "PASSED", ""),
    "unexpected success": (sh("true", exit_code=3), "FAILED", "status 0, not 3"),
    "signal": (sh("kill -TERM $$", exit_code=143), "FAILED", "signal 15"),
    "slow": (sh("trap 'exit 0' TERM; sleep 60 & wait", timeout_seconds=0.2), "TIMEOUT", "0.2 seconds"),
    "greedy": (sh("tail /dev/zero", memory_mib=32, timeout_seconds=5), "TIMEOUT", "32 MiB"),
    "no program": ({"argv": ["no-such-program"], "exit_code": 127}, "UNEVALUATED", "not on PATH"),
    "no directory": (sh("true", directory="absent"), "UNEVALUATED", "does not exist"),
    "pinned path": ({"argv": ["./tool.sh"]}, "UNEVALUATED", "not the pinned"),
    "directory": (sh("cp note.txt copy", directory="sub", file=[{"path": "copy", "contains": ["note"]}]), "PASSED", ""),
    "repository": ({"argv": ["git", "log", "--format=%s"], "output_contains": ["Start"]}, "PASSED", ""),
    "variables": (
        sh(
            'test "$AT" = "$PWD/js" -a "${#GIVEN}" = 11 -a -z "$OTHER"; echo $? $GIVEN',
            output_contains=["0 {env:GIVEN}"],
        )
        | {"environment": {"AT": "{root}/js"}, "pass_environment": ["GIVEN"]},
        "PASSED",
        "",
    ),
    "braces": (
        prints("{{root}} {x} {{x}} {sh} {a:{tmp}}", output_contains=["{root} {x} {{x}} {sh} {a:{tmp}}"]),
        "PASSED",
        "",
    ),
    "text on stderr": (sh("echo done >&2", output_contains=["done"], output_lacks=["Warning"]), "PASSED", ""),
    "text missing": (sh("echo no", output_contains=["done"]), "FAILED", 'lacks "done"'),
    "warning in colour": (prints("\x1b[33mWarning\x1b[0m: x", output_lacks=["Warning:"]), "FAILED", "contains"),
    "output cut": (sh("head -c 3000000 /dev/zero", output_mib=1, output_lacks=["W"]), "UNEVALUATED", "output_mib"),
    "output cut, not read": (sh("head -c 3000000 /dev/zero", output_mib=1), "PASSED", ""),
    "stdout file": (
        sh("echo Fast", stdout="{tmp}/o/t", file=[{"path": "{tmp}/o/t", "contains": ["Fast"]}]),
        "PASSED",
        "",
    ),
    "stdout file is output": (sh("echo Warning", stdout="log", output_lacks=["Warning"]), "FAILED", "contains"),
    "file of an earlier check": (sh("true", file=[{"path": "{tmp}/o/t"}]), "FAILED", "did not produce {tmp}/o/t"),
    "empty file": (sh(": > e", file=[{"path": "e"}]), "FAILED", "e is empty"),
    "file may be empty": (sh(": > e", file=[{"path": "e", "may_be_empty": True}]), "PASSED", ""),
    "file with odd name": (sh("echo a > 'é [1]'", file=[{"path": "é [1]", "contains": ["a"]}]), "PASSED", ""),
    "file has bad text": (sh("echo NaN > f", file=[{"path": "f", "lacks": ["NaN"]}]), "FAILED", 'f contains "NaN"'),
    "folder for a file": (sh("mkdir d", file=[{"path": "d"}]), "FAILED", "did not produce d"),
    "counted": (moon_says(149, exactly=149), "PASSED", ""),
    "one too many": (moon_says(150, exactly=149), "FAILED", "150 tests passed, not exactly 149"),
    "too few": (moon_says(1, at_least=2), "FAILED", "1 test passed, not at least 2"),
    "zero tests": (moon_says(0), "FAILED", "No test ran"),
    "failed with status 0": (moon_says(5, 1), "FAILED", "1 test failed"),
    "no summary": (sh("true", tests=MOON), "FAILED", "Standard output has no line"),
    "junit": (sh("cp old.xml new.xml", tests=junit("new.xml", exactly=1)), "PASSED", ""),
    "junit again": (sh("cp old.xml new.xml", tests=junit("new.xml")), "PASSED", ""),
    "junit cut short": (sh("head -c 40 old.xml > new.xml", tests=junit("new.xml")), "FAILED", "not well-formed"),
    "coverage": (points(max_uncovered=1, min_percent=66.66, exclude=NOT_NATIVE), "PASSED", ""),
    "over budget": (points(max_uncovered=7), "FAILED", "Uncovered points: 8, over the budget of 7"),
    "under percent": (points(min_percent=66.67, exclude=NOT_NATIVE), "FAILED", "66.66% of the points"),
    "all excluded": (points(max_uncovered=0, exclude=[{"files": ["**"], "reason": "r"}]), "FAILED", "no points"),
    "field": (field("/baseline", equals=2, at_least=2, at_most=2), "PASSED", ""),
    "field differs": (field("/baseline", equals=3), "FAILED", "it gave 2, not 3"),
    "field too low": (field("/baseline", at_least=2.5), "FAILED", "not at least 2.5"),
    "field too high": (field("/baseline", at_most=1), "FAILED", "not at most 1"),
    "true is not 1": (field("/ok", equals=1), "FAILED", "it gave true"),
    "null is no number": (field("/none", at_most=1), "FAILED", "it gave null"),
    "field absent": (field("/final", at_most=1), "FAILED", "no value at /final"),
    "field smaller": (field("/after", smaller_than="/before", by_percent=30), "PASSED", ""),
    "field not smaller": (field("/before", smaller_than="/before"), "FAILED", "not less than 1.0"),
    "smaller than null": (field("/after", smaller_than="/none"), "FAILED", "not less than null"),
    "30% smaller": (reduced_to(70), "PASSED", ""),
    "29% smaller": (reduced_to(71), "FAILED", "71, not at least 30% less than 100"),
    "reduced to nothing": (reduced_to(0), "FAILED", "is empty"),
    "smaller than what": (reduced_to(5, smaller_than="absent"), "FAILED", "did not produce absent"),
    "independent": (sh("echo a >> log2; cat log2", repeat={"runs": 3, "same_stdout": True}), "PASSED", ""),
    "not independent": (
        sh("echo a >> log2; cat log2", repeat={"runs": 3, "same_stdout": True, "copy": "shared"}),
        "FAILED",
        "Run 2: SHA-256 of standard output",
    ),
    "hashes differ": (sh("echo $$ > n", repeat={"runs": 3, "same_files": ["n"]}), "FAILED", "Run 2: SHA-256 of n"),
    "counters differ": (sh('echo "[$$]"', repeat={"runs": 2, "same_fields": [{"at": ["/0"]}]}), "FAILED", "Run 2: /0"),
    "counters absent": (sh("echo []", repeat={"runs": 2, "same_fields": [{"at": ["/0"]}]}), "FAILED", "Run 1: "),
    "same, but missing": (sh("true", repeat={"runs": 2, "same_files": ["n"]}), "FAILED", "Run 1: It did not produce"),
    "build": (sh(MAKE_TOOL, builds={"tool": "{tmp}/tool"}), "PASSED", ""),
    "built tool": ({"argv": ["{tool}"], "output_contains": ["built"]}, "PASSED", ""),
    "tampering": (sh("echo '# more' >> {tmp}/tool"), "PASSED", ""),
    "changed tool": (sh('"$T"', environment={"T": "{tool}"}), "UNEVALUATED", "no longer the file"),
    "builds nothing": (sh("true", builds={"other": "other"}), "FAILED", "did not produce other"),
    "unbuilt tool": ({"argv": ["{other}"]}, "UNEVALUATED", 'needs "builds nothing"'),
    "rewritten the same": (sh("echo one > api/one.mbti", unchanged=["**/*.mbti"]), "PASSED", ""),
    "new interface": (sh("echo two > api/two.mbti", unchanged=["**/*.mbti"]), "FAILED", "It changed api/two.mbti"),
    "still new": (sh("echo two > api/two.mbti", unchanged=["api"]), "FAILED", "An earlier check changed"),
    "original removed": (sh("rm kept.txt", unchanged=["kept.txt"]), "FAILED", "It changed kept.txt"),
    "misspelt pattern": (sh("true", unchanged=["*.mbti"]), "UNEVALUATED", "matches no file"),
    "committed report": (sh("true", tests=junit("old.xml")), "FAILED", "did not produce old.xml"),
}


def leaving_a_child(launcher=""):
    """A script that starts a child which would live on, and waits until the child has written its process id."""
    child = "sh -c 'echo $$ > {tmp}/pipe; exec sleep 613' > /dev/null 2>&1"
    wait = "cat {tmp}/pipe > {tmp}/pid; rm {tmp}/pipe; cat {tmp}/pid >> $PIDS"
    return f"mkfifo {{tmp}}/pipe; {launcher} {child} & {wait}"


STRAGGLERS = {
    "outlives its parent": sh(leaving_a_child()),
    "ignores SIGTERM": sh(f"trap '' TERM; {leaving_a_child()}"),
    "starts a session": sh(leaving_a_child("env -i setsid")),
    "does all that past the limit": sh(f"trap '' TERM; {leaving_a_child('setsid')}; wait", timeout_seconds=1),
}
IS_GONE = "pid=$(cat {tmp}/pid) && rm {tmp}/pid && ! kill -0 $pid"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    checks = [{"name": name, **check} for name, (check, _, _) in CASES.items()]
    for name, check in STRAGGLERS.items():
        checks += [{"name": name, **check}, {"name": f"gone: {name}", **sh(IS_GONE)}]
    shell = hashlib.sha256(Path("/bin/sh").read_bytes()).hexdigest()
    profile = {
        "check": checks,
        "environment": {"PIDS": str(folder / "pids")},
        "pins": {"sh": shell.upper(), "./tool.sh": "0" * 64},
    }
    return run_checks(commit(folder / "project", SOURCE), profile, env={"GIVEN": "canary-7f3a", "OTHER": "canary-9c1e"})


@pytest.fixture(scope="module")
def checks(run):
    return checks_of(run)


@pytest.mark.parametrize("name", CASES)
def test_outcome(checks, name):
    _, outcome, reason = CASES[name]
    assert checks[name]["outcome"] == outcome, checks[name]["reason"]
    assert reason in checks[name]["reason"]


def test_figures_say_what_was_observed(checks):
    figures = {name: check.get("figures") for name, check in checks.items()}
    assert figures["junit"] == {"tests passed": 1, "tests skipped": 1}
    assert figures["coverage"] == {
        "covered points": 2,
        "uncovered points": 1,
        "percent of points": 66.66,
        "files excluded": 1,
    }
    assert figures["30% smaller"] == {"bytes in {tmp}/small": 70, "bytes in {tmp}/small, percent smaller": 30}
    assert figures["built tool"] == figures["build"] == {"SHA-256 of {tool}": TOOL_HASH}
    assert figures["independent"]["identical runs"] == 3
    assert figures["committed report"] == {"source files that earlier checks changed": "kept.txt"}


@pytest.mark.parametrize("name", STRAGGLERS)
def test_a_child_is_gone_when_its_check_ends(checks, name):
    assert checks[name]["outcome"] == ("TIMEOUT" if "timeout_seconds" in STRAGGLERS[name] else "PASSED")
    assert checks[f"gone: {name}"]["outcome"] == "PASSED"


def test_no_child_outlives_the_run(run):
    pids = (run.root.parent / "pids").read_text().split()
    assert len(pids) == len(STRAGGLERS)
    assert not any(psutil.pid_exists(int(pid)) for pid in pids)


def test_the_source_is_untouched_and_no_value_leaks(run):
    files = (path for path in run.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    assert {path.relative_to(run.root).as_posix(): path.read_text() for path in files} == SOURCE
    with open_ledger(run.folder / "ledger.sqlite") as ledger:
        for event in ledger.events():
            assert b"canary" not in b"".join([event.body, *map(ledger.blob, event.blobs)])


def test_a_check_that_could_not_be_evaluated_makes_the_run_inconclusive(run):
    assert (run.process.returncode, run.report["status"], run.report["findings"]) == (2, "inconclusive", [])
