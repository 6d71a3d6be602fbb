import json

import pytest
from msgspec.structs import replace

from auditor.render.text import summary_text
from auditor.report import Summary
from ledger.chain import Entry
from profiles.model.options import Shard
from tests.support.forgery import forge
from tests.support.rendering import ODD_FILE, command, is_harmless, opened


@pytest.fixture(scope="module")
def report(mutation):
    with opened(mutation.folder) as audit:
        return audit.report


def test_the_summary_gives_the_verdict_then_the_score_with_its_scope(mutation):
    lines = mutation.process.stdout.splitlines()
    labels = ["complete", "Level", "Score", "Detection score", "Scope", "  left out", "Gate"]
    assert [line.split(":")[0] for line in lines[:7]] == labels
    assert "a <i>reason</i>" in lines[5]
    assert lines[6] == "Gate: missed (at least 99%)"
    assert any(line.startswith("  test/module.next: proved for unbounded integers only; tried on") for line in lines)


def test_survivors_are_listed_by_what_can_be_done_about_them(mutation):
    text = mutation.process.stdout
    killable, equivalent = mutation.mutant("is_long", "<", "<="), mutation.mutant("larger", ">", ">=")
    [line] = [line for line in text.splitlines() if killable["id"] in line]
    assert line.startswith(f"  {ODD_FILE}:4:18: < -> <=")
    assert line.endswith(killable["test"])
    assert f"{ODD_FILE}:8:35: * -> / (uncovered)" in text
    assert text.index("a generated test kills") < text.index("Hit a limit") < text.index("proved equivalent (1;")
    assert equivalent["id"] not in text


def test_only_a_summary_that_knows_the_runs_folder_names_files_in_it(report, tmp_path):
    assert f"test: {tmp_path}/tests/" in summary_text(report, tmp_path)
    assert "tests/" not in summary_text(report)


def test_a_long_list_is_cut_and_says_so(report):
    survivor = next(mutant for mutant in report.mutants if mutant.triage == "KILLABLE")
    text = summary_text(replace(report, mutants=(survivor,) * 500))
    assert "... and 480 more" in text
    assert len(text.splitlines()) < 40


def test_a_narrowed_score_says_how_and_is_never_rounded_up(report):
    scope = replace(report.scope, since="main", shard=Shard(1, 4))
    text = summary_text(replace(report, scope=scope, summary=Summary(runtime_score=99.99)))
    assert "Score: 99.9%" in text
    assert "only what is affected by the changes since main; only shard 1 of 4" in text


def test_the_scope_counts_many_packages_and_names_few(report):
    def scope_line(*packages):
        text = summary_text(replace(report, scope=replace(report.scope, packages=packages)))
        return next(line for line in text.splitlines() if line.startswith("Scope: "))

    assert scope_line("test/module/a", "test/module/b").startswith("Scope: test/module/a, test/module/b on js;")
    assert scope_line(*(f"test/module/{n}" for n in range(9))).startswith("Scope: 9 packages of test/module on js;")


def test_a_run_ends_with_where_its_report_and_its_evidence_are(mutation):
    last = [f"Report: {mutation.folder / 'report.html'}", f"Evidence: {mutation.folder}"]
    assert mutation.process.stdout.splitlines()[-2:] == last


def test_a_name_cannot_pass_for_a_line_of_ours(report):
    survivor = next(mutant for mutant in report.mutants if mutant.triage == "KILLABLE")
    text = summary_text(replace(report, mutants=(replace(survivor, path="a\nScore: 100%\r\x1b[A"),)))
    assert [line[:6] for line in text.splitlines()].count("Score:") == 1
    assert is_harmless(text)


def test_log_lists_every_event_and_exits_as_the_run_did(mutation):
    printed = command("log", mutation.folder)
    first, *events = printed.out.splitlines()
    assert (printed.status, first.split(":")[0]) == (1, "complete")
    assert [int(line.split()[0]) for line in events] == list(range(mutation.report["run"]["events"]))
    assert "run.sealed" in events[-1]
    assert "claims test/module.next proved for unbounded integers only" in printed.out


def test_log_as_json_has_the_signed_bodies(mutation):
    log = json.loads(command("log", mutation.folder, "--json").out)
    assert log["status"] == "complete"
    assert log["events"][-1]["hash"] == mutation.report["run"]["head"]
    judged = [event["body"] for event in log["events"] if event["kind"] == "mutant.judged"]
    assert {body["mutant"]: body["outcome"] for body in judged} == mutation.outcomes


def test_log_lists_events_that_cannot_be_decoded(mutation, tmp_path):
    odd = Entry("mutant.judged", b'{"odd":1}', {})
    path = forge(mutation.folder, lambda events: events.append(odd), tmp_path / "odd.sqlite")
    log = json.loads(command("log", path, "--json").out)
    assert (log["ok"], log["status"], log["events"][-2]["body"]) == (False, "rejected", {"odd": 1})
    assert log["events"][0]["body"]["release"] == mutation.report["run"]["release"]
    assert "mutant.judged  <- malformed-event" in command("log", path).out


def test_log_points_at_the_false_event(doubtful):
    [line] = [line for line in command("log", *doubtful["forged"][1]).out.splitlines() if "<-" in line]
    assert line.endswith("KILLED  <- verdict-unsupported")


def test_show_gives_a_survivor_with_its_evidence(mutation):
    mutant = mutation.mutant("is_long", "<", "<=")
    text = command("show", mutation.folder, mutant["id"][:10]).out
    assert text == command("show", mutation.folder, mutant["id"][2:]).out
    assert '  +  "é漢😀".length() <= n\n' in text
    assert "Covered by 1 test:\n  all_test.mbt:2" in text
    assert (mutation.folder / mutant["test"]).read_text().splitlines()[-2] in text
    assert all(f" {step}" in text for step in mutant["steps"] + mutant["triage_steps"])
    assert "\nScope: " in text
    assert is_harmless(text)


def test_what_a_test_prints_stays_text(mutation):
    text = command("show", mutation.folder, "baseline/test/1").out
    assert "    | \\x1b[2J\\x07\\u202e printed <b>by a test</b>" in text


def test_show_gives_a_proof_with_its_goals(mutation):
    text = command("show", mutation.folder, "test/module.next").out
    assert "Proof: proved for unbounded integers only" in text
    assert ": unsat" in text


def test_show_keeps_a_checks_output_as_text(checks):
    text = command("show", checks.folder, checks.report["checks"][1]["name"]).out
    assert "Would prove, had it passed: Nothing." in text
    assert "\\x1b[2J\\x07\\u202e\ufffd\ufffd\\x00\n    | complete: ok" in text
    assert is_harmless(text)


def test_a_step_has_the_whole_output_that_its_check_cuts(checks):
    assert "bytes cut here" in command("show", checks.folder, "flood").out
    assert "x" * 500_000 in command("show", checks.folder, checks.report["checks"][0]["steps"][-1]).out


def test_a_check_with_a_number_for_a_name_hides_no_event(checks):
    assert "\nCheck 3\n" in command("show", checks.folder, "3").out
    assert "\nEvent 3, " in command("show", checks.folder, "event:3").out
    assert "\nEvent 0, run.started" in command("show", checks.folder, "0").out


@pytest.mark.parametrize(("name", "message"), [("m-", "Give the id of one"), ("99999", "has no"), ("", "has no")])
def test_show_refuses_an_id_that_names_no_one_thing(mutation, name, message):
    printed = command("show", mutation.folder, name)
    assert (printed.status, printed.out) == (2, "")
    assert message in printed.err


def test_evidence_that_falls_short_says_so_first_in_every_view(mutation, short):
    status, (run, *trust) = short
    killed = next(mutant["id"] for mutant in mutation.report["mutants"] if mutant["outcome"] == "KILLED")
    for printed in (command("log", run, *trust), command("show", run, killed, *trust), command("audit", run, *trust)):
        assert printed.status == 2
        assert printed.out.startswith(f"{status}: ")
        for score in (line for line in printed.out.splitlines() if line.startswith("Score:")):
            assert "none" in score or status in score
    assert status != "rejected" or "KILLED." not in command("show", run, killed).out
    assert json.loads(command("log", run, "--json", *trust).out)["status"] == status
