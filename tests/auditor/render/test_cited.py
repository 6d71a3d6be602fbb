"""A result's evidence is its own lines, also in ledgers of 0.1.0, which recorded no citations."""

import json
import re
from dataclasses import replace as amend

import pytest
from msgspec.structs import replace

from auditor.audit import audited
from auditor.facts import Facts
from auditor.render.cited import Citations
from auditor.render.detail import detail_text
from cli.wiring.runs import Trust
from profiles.model.citations import Citation
from profiles.model.facts.mutation import Verdict
from tests.support.rendering import command, golden, opened


def shown(name, subject):
    path, *trust = golden(name)
    return command("show", path, subject, *trust).out


def opened_golden(name):
    path, _, key = golden(name)
    return audited(path, Trust(trust=(key,)).terms())


def test_a_kill_has_its_own_trials_and_no_other(mutation):
    mutant = next(each for each in mutation.report["mutants"] if each["outcome"] == "KILLED")
    text = command("show", mutation.folder, mutant["id"]).out
    headings = re.findall(r"^(\w+)[a-z ]*: step (\S+), trial (\d+)$", text, re.MULTILINE)
    assert [[role.lower(), step, int(trial)] for role, step, trial in headings] == mutant["cites"]
    rows = [json.loads(row) for row in re.findall(r"^    \| (.*)$", text, re.MULTILINE)]
    coverage, run, repeat, control = (trial for _, _, trial in mutant["cites"])
    assert [(row["type"], row["trial"]) for row in rows] == [
        ("coverage", coverage),
        *((kind, trial) for trial in (run, repeat) for kind in ("end", "finished")),
        ("finished", control),
    ]
    killer = re.search(r"^Killed by: (.*)$", text, re.MULTILINE)[1]
    assert text.count(f'  {killer}:\n    | {{"type":"end"') == 2
    assert "  1 test passed.\n" in text


def test_an_uncovered_survivor_has_no_line_of_coverage(mutation):
    text = command("show", mutation.folder, mutation.mutant("unused", "*", "/")["id"]).out
    assert "No test reached its switch" in text
    assert '"type":"coverage"' not in text


@pytest.mark.parametrize(
    ("name", "mutant", "words"),
    [
        ("calendar", "m-5b64", "The mutant is probe 1, and 5 lines of coverage reached it. Here are 3."),
        ("calendar", "m-8de7", "Run on the unmutated source (generated test): step triage/"),
        ("calendar", "m-e846", "  It hit a limit in calendar_test.mbt:"),
        ("halts", "m-caa2", 'the program\'s start, before start/start.mbt:7 "start":\n    | {"type":"end"'),
        ("native", "m-6612", '"next".\n  Expected: 2\n  Actual:   0\n    | {"package":"test/module"'),
        ("native", "m-7ae9", "the command's stderr:\n    | Failed to run the test"),
        ("native", "m-3e1a", "error at numbers.mbt:13:8-13:9:\n    | Type String does not implement"),
    ],
)
def test_each_kind_of_output_is_put_in_words(name, mutant, words):
    assert words in shown(name, mutant)


@pytest.mark.parametrize("name", ["halts", "switches", "strict"])
def test_a_refusal_has_only_the_diagnostics_in_its_copy(name):
    with opened_golden(name) as audit:
        citations = Citations(audit)
        refusals = [cited for m in audit.report.mutants if m.outcome == "UNVIABLE" for cited in citations.of(m)]
    assert refusals
    for cited in refusals:
        assert cited.lines
        assert not any("__proofmark" in line.about for line in cited.lines)
        if copy := re.search(r"lines (\d+) to (\d+)", cited.gist):
            assert all(int(copy[1]) <= int(line.about.split(":")[1]) <= int(copy[2]) for line in cited.lines)


@pytest.mark.parametrize("name", ["calendar", "exact", "native", "packages", "resumed", "cluster"])
def test_the_words_agree_with_every_outcome(name):
    with opened_golden(name) as audit:
        citations = Citations(audit)
        for mutant in audit.report.mutants:
            cited = citations.of(mutant)
            assert [(each.step, each.trial) for each in cited] == [(each.step, each.trial) for each in mutant.cites]
            assert all(each.gist.endswith(" passed.") for each in cited if each.role.startswith("Control"))
            has_failed = any(each.gist.startswith("Failed") for each in cited if each.role == "Run with the mutant")
            assert has_failed == (mutant.outcome == "KILLED")


def test_a_reviewed_run_cites_its_helpers_regressions_and_controls():
    with opened_golden("composition") as audit:
        text = detail_text(audit, "m-62c1")
        control = detail_text(audit, audit.report.review.controls[0].name)
    assert re.search(r"Run with the mutant \(extracted helper\): step .*\n  Failed: ", text)
    assert re.search(r"Run on the unmutated source \(regression test\): step .*\n  \d+ tests? passed", text)
    assert re.search(r"Run with the mutant \(regression test\): step .*\n  Failed: ", text)
    assert re.search(r"Run of the broken helper: step control/.*\n  Failed: ", control)


def test_a_citation_of_nothing_says_so(mutation):
    with opened(mutation.folder) as audit:
        verdict = next(each for each in audit.facts.all(Verdict) if each.outcome == "KILLED")
        cites = (Citation("witness", "nowhere"), Citation("witness", verdict.cites[0].step, 99))
        text = detail_text(amend(audit, facts=Facts([replace(verdict, cites=cites)])), verdict.mutant)
    assert text.count("The ledger has no such lines.") == 2


def test_a_kill_whose_signed_reason_was_cut_reads_as_expected_against_actual():
    with opened_golden("calendar") as audit:
        mutant = next(each for each in audit.report.mutants if "@EXPECT_FAILED" in each.reason)
        text = detail_text(audit, mutant.id)
    said = re.search(
        r'^Outcome: KILLED\. .* failed: expected (".*"), and got (".*") \(at calendar.mbt:\d+\)$', text, re.M
    )
    assert said[1] != said[2]
    assert f"  Expected: {said[1]}\n  Actual:   {said[2]}\n" in text


def test_a_failure_under_moon_reads_so_too():
    assert '"next" failed: expected 2, and got 0 (at numbers_test.mbt:3)' in shown("native", "m-6612")
