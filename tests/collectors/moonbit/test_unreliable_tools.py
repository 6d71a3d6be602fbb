"""Campaigns on a `moon` that stalls, wavers, crashes or leaves children behind. None of it may become a kill."""

import json

import psutil
import pytest

from tests.support.running import campaign, proofmark, write_module, write_tree

SOURCE = """pub fn f(n : Int) -> Int { n + 1 + 2 + 3 }
test "wavers" { ignore(f(1)) }
"""
FAILURE = {"package": "test/module", "filename": "a.mbt", "index": "0", "test_name": "wavers", "message": "no"}
# `$call` counts the runs of the tests; the first two are the baseline.
MOON = f"""#!/bin/sh
pass() {{ echo "Total tests: 1, passed: 1, failed: 0."; exit 0; }}
fail() {{ echo '{json.dumps(FAILURE)}'; echo "Total tests: 1, passed: 0, failed: 1."; exit 2; }}
mutated() {{ grep -q ' - ' a.mbt; }}
case "$*" in
  --version) echo "moon 0.1.20260920 (stand-in)" ;;
  *--dry-run*) echo "moonc build-package ./a.mbt -o ./_build/x.core -pkg test/module -target wasm" ;;
  check*) CHECK ;;
  *) echo >> "$MOON_HOME/calls"; call=$(wc -l < "$MOON_HOME/calls"); TEST; pass ;;
esac
"""


def run_on(tmp_path, test=":", check=":", seconds=60):
    programs = {
        "bin/moon": MOON.replace("CHECK", check).replace("TEST", test),
        **dict.fromkeys(("bin/moonc", "bin/moonrun"), "#!/bin/sh\necho 0.1.20260920\n"),
    }
    home = write_tree(tmp_path / "home", programs | {"lib/core/_build/wasm/release/bundle/prelude/prelude.mi": ""})
    for name in programs:
        (home / name).chmod(0o755)
    root = write_module(tmp_path / "module", {"a.mbt": SOURCE})
    return campaign(root, "--moon-home", home, "--no-triage", "--jobs", 1, "--timeout", seconds, "--fail-under", 1)


def assert_no_score(run, status):
    summary = run.report["summary"]
    assert (run.process.returncode, run.report["status"]) == (2, status), run.report["reason"]
    assert (summary["killed"], summary["runtime_score"]) == (0, None)


def test_a_tool_that_stalls_after_the_baseline_is_shown_up_by_the_control(tmp_path):
    run = run_on(tmp_path, "[ $call -le 2 ] || sleep 60", seconds=1)
    assert_no_score(run, "inconclusive")
    assert {mutant["reason"] for mutant in run.report["mutants"]} == {
        "The same tests did not pass with no mutant either."
    }


def test_a_test_that_fails_every_second_time_stops_the_run_at_the_baseline(tmp_path):
    run = run_on(tmp_path, "[ $((call % 2)) = 1 ] || fail")
    assert_no_score(run, "blocked")
    assert '"wavers"' in run.process.stderr


@pytest.mark.parametrize("passes", ["[ $call != 4 ]", "[ $call -lt 4 ]"])
def test_a_test_that_first_fails_after_the_baseline_kills_nothing(tmp_path, passes):
    assert_no_score(run_on(tmp_path, f"{passes} || fail"), "inconclusive")


def test_a_run_of_no_test_is_no_survival(tmp_path):
    run = run_on(tmp_path, 'mutated && { echo "Total tests: 0, passed: 0, failed: 0."; exit 0; }')
    assert_no_score(run, "inconclusive")
    assert set(run.outcomes.values()) == {"INCONCLUSIVE"}


def test_a_compiler_that_crashes_neither_kills_nor_makes_a_mutant_unviable(tmp_path):
    run = run_on(tmp_path, check="if mutated; then kill -SEGV $$; fi")
    assert set(run.outcomes.values()) == {"INCONCLUSIVE"}


def test_output_that_is_not_text_and_children_that_linger_do_no_harm(tmp_path):
    lingering = """(trap "" TERM; exec sleep 600) & echo $! >> "$MOON_HOME/children" """
    run = run_on(tmp_path, rf"printf '\377\376\n'; printf '\377\376' >&2; {lingering}; mutated && fail")
    assert set(run.outcomes.values()) == {"KILLED"}
    assert proofmark("audit", run.folder).returncode == 0
    children = (tmp_path / "home/children").read_text().split()
    assert children
    assert not [child for child in children if psutil.pid_exists(int(child))]
