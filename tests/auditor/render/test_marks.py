"""Every view says how far the audit went, and which results a known fault puts in doubt."""

import json
from xml.etree import ElementTree

import pytest

from profiles.model.facts.mutation import Verdict
from tests.support.rendering import FAULT, REMEDY, command, golden, mark_everything

SUPPORTED = "Level: supported (made by Proofmark 0.1.0)."
DOUBT = f"in doubt: {FAULT} {REMEDY}"
KILLED = "m-5b64bc07a6ea96e6"  # of the calendar


def exported(name, form):
    return command("report", *golden(name), "--format", form).out


def test_the_level_is_the_second_line(mutation):
    path, *trust = golden("calendar")
    for printed in (command("audit", path, *trust), command("show", path, KILLED, *trust)):
        assert printed.out.splitlines()[1].startswith(f"{SUPPORTED} Each result follows")
    assert command("audit", mutation.folder).out.splitlines()[1].startswith("Level: replayed. Each result follows")


def test_joined_shards_have_a_level():
    assert command("audit", golden("shard-1")[0], *golden("shard-2")).out.splitlines()[1].startswith(SUPPORTED)


def test_rejected_evidence_has_no_level(doubtful):
    assert "Level:" not in command("audit", *doubtful["forged"][1]).out


@pytest.mark.parametrize("form", ["html", "markdown", "junit", "sarif", "stryker"])
def test_each_export_has_the_level_and_a_line_for_each_mark(monkeypatch, form):
    mark_everything(monkeypatch, lambda claim: isinstance(claim, Verdict) and claim.mutant == KILLED)
    text = exported("calendar", form)
    assert SUPPORTED in text
    assert f"Outcome in doubt ({KILLED}): {FAULT} {REMEDY}" in text


def test_each_of_several_runs_has_its_level_and_its_marks(monkeypatch):
    mark_everything(monkeypatch, lambda claim: isinstance(claim, Verdict) and claim.mutant == KILLED)
    _, _, first, mark, _, second, *_ = command("audit", golden("calendar")[0], *golden("exact")).out.splitlines()
    assert first.endswith(SUPPORTED)
    assert second.endswith(SUPPORTED)
    assert mark.strip() == f"Outcome in doubt ({KILLED}): {FAULT} {REMEDY}"


def test_a_mark_stands_beside_its_mutant_and_no_other(monkeypatch):
    mark_everything(monkeypatch, lambda claim: isinstance(claim, Verdict) and claim.mutant == KILLED)
    path, *trust = golden("calendar")
    assert f"\nOutcome in doubt ({KILLED}): " in command("audit", path, *trust).out
    assert f"\nOutcome {DOUBT}\n" in command("show", path, KILLED, *trust).out
    assert DOUBT not in command("show", path, "m-8de7", *trust).out
    results = json.loads(exported("calendar", "sarif"))["runs"][0]["results"]
    marked = [(each["ruleId"], each["properties"]["id"]) for each in results if DOUBT in each["message"]["text"]]
    assert marked == [("marked", KILLED)]
    mutants = json.loads(exported("calendar", "stryker"))["files"]["calendar.mbt"]["mutants"]
    assert [each["id"] for each in mutants if DOUBT in each["statusReason"]] == [KILLED]
    cases = ElementTree.fromstring(exported("calendar", "junit")).iter("testcase")
    [case] = [case for case in cases if DOUBT in "".join(case.itertext())]
    assert KILLED in case.get("name")


def test_a_mark_stands_beside_its_proof(monkeypatch):
    mark_everything(monkeypatch)
    path, *trust = golden("contracts")
    assert f"\nProof {DOUBT}\n" in command("show", path, "example/contracts.room", *trust).out


def test_a_mark_stands_beside_its_check(monkeypatch):
    mark_everything(monkeypatch)
    path, *trust = golden("checks")
    assert f"\nOutcome {DOUBT}\n" in command("show", path, "greets", *trust).out
    results = json.loads(exported("checks", "sarif"))["runs"][0]["results"]
    assert [each["ruleId"] for each in results if DOUBT in each["message"]["text"]] == ["marked", "check"]
    cases = ElementTree.fromstring(exported("checks", "junit")).iter("testcase")
    assert [case.get("name") for case in cases if DOUBT in "".join(case.itertext())] == ["greets", "fails"]
    page = exported("checks", "markdown")
    assert "\nLevel: " in page
    assert "\n- Outcome in doubt (fails, greets): " in page
    assert page.count(f"**Outcome in doubt:** {FAULT} {REMEDY}") == 2
