import json
import re
import sys
from collections import Counter
from dataclasses import replace as amend
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest
from junitparser import JUnitXml
from markdown_it import MarkdownIt
from msgspec.structs import replace

from auditor.render import markup
from auditor.render.markdown import markdown_text
from auditor.report import ShardRun
from tests.support.rendering import MARKUP, ODD_FILE, command, is_harmless, opened

SCHEMAS = Path(sys.prefix, "schemas", "node_modules")
SARIF = SCHEMAS / "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
STRYKER = SCHEMAS / "mutation-testing-report-schema/dist/src/mutation-testing-report-schema.json"


def export(format, *run):
    return command("report", *run, "--format", format)


def valid(text, schema_path):
    assert schema_path.exists(), "the test set-up installs the published schemas"
    schema, document = json.loads(schema_path.read_bytes()), json.loads(text)
    jsonschema.validators.validator_for(schema)(schema).validate(document)
    return document


def junit_cases(text):
    cases = [case for suite in JUnitXml.fromstring(text.encode()) for case in suite]
    return {case.name: type(case.result[0]).__name__ if case.result else "Passed" for case in cases}


def test_json_is_the_run_folders_report(mutation):
    printed = export("json", mutation.folder)
    assert (printed.status, printed.out) == (1, (mutation.folder / "verification-report.json").read_text())


def test_stryker_points_at_each_edit_in_utf16_units(mutation):
    files = valid(export("stryker", mutation.folder).out, STRYKER)["files"]
    originals = {mutant["id"]: mutant["original"] for mutant in mutation.report["mutants"]}
    found = {}
    for file in files.values():
        for mutant in file["mutants"]:
            start, end = mutant["location"]["start"], mutant["location"]["end"]
            units = file["source"].split("\n")[start["line"] - 1].encode("utf-16-le")
            found[mutant["id"]] = units[2 * start["column"] - 2 : 2 * end["column"] - 2].decode("utf-16-le")
    assert found == originals


def test_strykers_own_formula_gives_our_score_although_a_mutant_timed_out(mutation):
    files = json.loads(export("stryker", mutation.folder).out)["files"]
    counts = Counter(mutant["status"] for file in files.values() for mutant in file["mutants"])
    detected, summary = counts["Killed"] + counts["Timeout"], mutation.report["summary"]
    assert summary["timeout"] > 0 < counts["NoCoverage"]
    assert 100 * detected / (detected + counts["Survived"] + counts["NoCoverage"]) == summary["runtime_score"]


def test_stryker_refuses_a_run_of_checks(checks):
    printed = export("stryker", checks.folder)
    assert (printed.status, printed.out) == (2, "")
    assert "this run has checks" in printed.err


def test_sarif_locates_what_needs_attention(mutation):
    [run] = valid(export("sarif", mutation.folder).out, SARIF)["runs"]
    gate, *results = run["results"]
    by_id = {result["properties"]["id"]: result for result in results}
    where = by_id[mutation.mutant("is_long", "<", "<=")["id"]]["locations"][0]["physicalLocation"]
    assert unquote(where["artifactLocation"]["uri"]) == ODD_FILE != where["artifactLocation"]["uri"]
    assert where["region"] == {"startLine": 4, "startColumn": 18, "endLine": 4, "endColumn": 19}
    assert mutation.mutant("larger", ">", ">=")["id"] not in by_id
    assert gate["ruleId"] == "gate"
    assert "left out: 1 mutant" in gate["message"]["text"]
    assert run["invocations"][0]["executionSuccessful"]


def test_sarif_has_all_that_github_asks_of_every_result(mutation, checks, doubtful):
    documents = [valid(export("sarif", run.folder).out, SARIF) for run in (mutation, checks)]
    documents.append(valid(export("sarif", *doubtful["damaged"][1]).out, SARIF))
    for document in documents:
        [run] = document["runs"]
        helped = {
            rule["id"] for rule in run["tool"]["driver"]["rules"] if rule["help"]["text"] and rule["fullDescription"]
        }
        fingerprints = {result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"]}
        assert document["$schema"].endswith("sarif-2.1.0.json")
        assert len(fingerprints) == len(run["results"]) > 0
        for result in run["results"]:
            where = result["locations"][0]["physicalLocation"]
            assert where["artifactLocation"]["uri"]
            assert where["region"]["startLine"] > 0
            assert result["ruleId"] in helped


@pytest.mark.parametrize("format", ["markdown", "junit", "sarif", "stryker"])
def test_the_detection_score_stands_beside_the_score(mutation, format):
    figure = int(mutation.report["summary"]["detection_score"] * 10) / 10
    for view in (export(format, mutation.folder).out, mutation.process.stdout):
        assert f"Detection score: {figure}%. The score counts only failed tests;" in view


def test_sarif_names_the_checks_that_did_not_pass_with_no_link_or_placeholder(checks):
    [run] = valid(export("sarif", checks.folder).out, SARIF)["runs"]
    assert [result["ruleId"] for result in run["results"]] == ["check", "check"]
    assert "\\[link\\](http://x.invalid) **bold** \\]\\]> {{0}}" in run["results"][0]["message"]["text"]


def test_junit_passes_only_kills(mutation):
    cases = junit_cases(export("junit", mutation.folder).out)
    assert list(cases.items())[:2] == [("audit", "Passed"), ("score", "Failure")]
    for mutant in mutation.report["mutants"]:
        [mark] = [mark for name, mark in cases.items() if mutant["id"] in name]
        is_moot = mutant["outcome"] == "UNVIABLE" or mutant["triage"] == "EQUIVALENT"
        assert mark == ("Passed" if mutant["outcome"] == "KILLED" else "Skipped" if is_moot else "Failure")


def test_junit_has_each_check(checks):
    cases = junit_cases(export("junit", checks.folder).out)
    assert cases == {"audit": "Passed", "flood": "Passed", f"fails {MARKUP}": "Failure", "3": "Error"}


def test_markdown_holds_no_markup_of_the_users(mutation, checks):
    for run in (mutation, checks):
        text = export("markdown", run.folder).out
        tags = set(re.findall(r"<(\w+)", MarkdownIt("commonmark").render(text)))
        assert not tags & {"a", "img", "script", "i", "b"}
        assert is_harmless(text)


def test_markdown_notifies_nobody():
    assert markup.text("@json.parse of a@b.example") == "@&#8203;json.parse of a@b.example"


def test_markdown_has_the_score_its_scope_and_the_generated_test(mutation):
    text = export("markdown", mutation.folder).out
    test = (mutation.folder / mutation.mutant("is_long", "<", "<=")["test"]).read_text()
    assert text.index("complete") < text.index("**Score: ") < text.index("left out: 1 mutant") < text.index(test)
    assert "proved for unbounded integers only" in text


def test_markdown_fits_a_comment(mutation):
    with opened(mutation.folder) as audit:
        wordy = replace(audit.report.proofs[0], assumptions=("long " * 1000,))
        report = replace(audit.report, mutants=audit.report.mutants * 1000, proofs=(wordy,) * 50)
        text = markdown_text(amend(audit, report=report))
    assert len(text) < 65_536
    assert "does not fit" in text


def test_markdown_of_a_thousand_shards_fits_a_comment(mutation):
    with opened(mutation.folder) as audit:
        shards = tuple(ShardRun(number, 1000, 1, True, audit.report.run) for number in range(1, 1001))
        text = markdown_text(amend(audit, report=replace(audit.report, run=None, shards=shards)))
        assert audit.report.source.digest in text
    assert len(text) < 65_536


def test_no_export_lets_evidence_that_falls_short_pass(short):
    status, run = short
    printed = {format: export(format, *run) for format in ("junit", "sarif", "markdown", "stryker")}
    assert all(each.status == 2 and status in each.err for each in printed.values())
    cases = junit_cases(printed["junit"].out)
    assert cases["audit"] == "Error"
    assert "Passed" not in cases.values()
    [sarif] = valid(printed["sarif"].out, SARIF)["runs"]
    assert not sarif["invocations"][0]["executionSuccessful"]
    assert sarif["results"][0]["level"] == "error"
    assert printed["markdown"].out.startswith(f"## Proofmark: {status}")
    assert printed["stryker"].out == ""


def test_a_policys_least_score_is_a_gate_too(mutation, tmp_path):
    (tmp_path / "policy.toml").write_text("least_score = 100\nallow_narrowed_scope = true\n")
    assert "missed (at least 100%)" in export("markdown", mutation.folder, "--policy", tmp_path / "policy.toml").out


@pytest.mark.parametrize("name", ["ledger.sqlite", "report.html", "survivors/new"])
def test_reading_a_run_never_writes_to_it(mutation, name, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in mutation.folder.rglob("*") if path.is_file()}

    before = contents()
    refused = command("report", mutation.folder, "-o", mutation.folder / name)
    assert (refused.status, "never written to" in refused.err) == (2, True)
    written = command("report", mutation.folder, "--format", "html", "-o", tmp_path / "page.html")
    assert (written.status, written.out, written.err[:9]) == (1, "", "complete:")
    assert (tmp_path / "page.html").read_bytes() == before[mutation.folder / "report.html"]
    assert contents() == before
