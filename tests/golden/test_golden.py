"""Evidence outlives its release: today's audit says of it all that its own release's audit said."""

import json
import shutil

import pytest

from cli.main import dispatch
from profiles.moonbit.mutants import operators, scope
from profiles.moonbit.reviewed import pilots
from tests.support import pilot
from tests.support.forgery import in_a_later_release
from tests.support.golden import GOLDEN, audit, entries, stored_reports
from tests.support.running import proofmark

STORED = stored_reports()


def differences(stored, today, at=""):
    """Where today's report lacks or changes a value of the stored one. It may have more keys."""
    if isinstance(stored, dict) and isinstance(today, dict):
        for key, value in stored.items():
            yield from differences(value, today[key], f"{at}/{key}") if key in today else [f"{at}/{key} is missing"]
    elif isinstance(stored, list) and isinstance(today, list) and len(stored) == len(today):
        for index, (then, now) in enumerate(zip(stored, today, strict=True)):
            yield from differences(then, now, f"{at}/{index}")
    elif (isinstance(stored, bool), stored) != (isinstance(today, bool), today):  # JSON has one kind of number
        yield f"{at} was {stored!r:.300} and is {today!r:.300}"


@pytest.mark.parametrize("entry", STORED)
def test_released_evidence_keeps_its_exit_code_and_its_report(entry):
    stored, today = STORED[entry], audit(entry)
    report = {key: value for key, value in stored["report"].items() if key != "assurance"}
    assert list(differences(report, today["report"])) == []
    assert today["exit"] == stored["exit"]


@pytest.mark.parametrize("entry", STORED)
def test_and_so_it_will_when_every_generator_has_changed(entry, monkeypatch, capsysbinary):
    monkeypatch.setitem(operators.SWAPS, "new", {"==": "<=", "+": "%"})
    for name in ("GROUPS", "DEFAULT_GROUPS"):
        monkeypatch.setattr(scope, name, (*getattr(scope, name), "new"))
    paths = [GOLDEN / name for name in entry.split()]
    if paths[0].stem == "pilot":
        monkeypatch.setitem(pilots.PILOTS, pilot.REVISION, pilot.reviewed_as(paths[0]))
    monkeypatch.setattr("auditor.policy.archived_report.RELEASE", "9.0.0")
    with in_a_later_release():
        status = dispatch(["audit", *map(str, paths), "--trust", str(paths[0].with_name("signer.pub")), "--json"])
    stored, today = STORED[entry], json.loads(capsysbinary.readouterr().out)
    report = {key: value for key, value in stored["report"].items() if key != "assurance"}
    assert list(differences(report, today)) == []
    assert (status, today["assurance"]["level"]) == (stored["exit"], "supported")


@pytest.mark.parametrize("name", ["0.1.0/calendar.sqlite", "0.1.0/composition.sqlite", "0.1.0-more/proofs.zip"])
def test_it_can_be_reported_archived_and_countersigned(name, tmp_path):
    run, trust = shutil.copy(GOLDEN / name, tmp_path), ("--trust", (GOLDEN / name).with_name("signer.pub"))
    for form in ("html", "markdown", "junit", "sarif", "stryker"):
        assert dispatch(["report", run, "--format", form, "-o", str(tmp_path / form), *map(str, trust)]) == 0
    assert proofmark("attest", "countersign", run, *trust, "-o", tmp_path / "envelope.json").returncode == 0
    assert proofmark("archive", run, *trust, "-o", tmp_path / "again.zip").returncode == 0
    again = json.loads(proofmark("audit", tmp_path / "again.zip", *trust, "--json").stdout)
    assert (again["status"], again["mutants"]) == ("complete", audit(name)["report"]["mutants"])


@pytest.mark.parametrize("entry", ["0.1.0/contracts.sqlite", "0.1.0/calendar.sqlite", "0.1.0-more/proofs.sqlite"])
def test_its_proofs_and_equivalences_are_marked_as_made_by_a_model_with_known_faults(entry):
    report = audit(entry)["report"]
    claims = {("function.proved", each["function"]) for each in report["proofs"] if each["proof"] == "PROVED"}
    claims |= {("mutant.proved", each["id"]) for each in report["mutants"] if each["proof"] == "PROVED"}
    claims |= {("survivor.triaged", each["id"]) for each in report["mutants"] if "EQUIVALENT" in str(each["triage"])}
    marks = [mark for mark in report["marks"] if "a model with known faults" in mark["fault"]]
    assert {(mark["kind"], subject) for mark in marks for subject in mark["subjects"]} == claims != set()


def test_a_stored_history_and_artifact_are_still_recognised(tmp_path):
    stored = GOLDEN / "0.2.0"
    (tmp_path / "download").write_text("code\n")
    options = ("--trust", stored / "signer.pub", "--history", stored / "history", "--artifact", tmp_path / "download")
    done = proofmark("audit", stored / "artifacts.zip", *options, "--json")
    [place] = json.loads(done.stdout)["audit"]["history"]
    assert (done.returncode, len(place["entries"]), place["other_runs"]) == (0, 2, [])


def test_all_golden_evidence_has_a_stored_report():
    assert {entry for key in GOLDEN.glob("*/signer.pub") for entry in entries(key.parent)} == STORED.keys()


@pytest.mark.parametrize(
    ("today", "found"),
    [
        ({"a": [{"b": 1, "new": 2}], "new": 3}, []),
        ({"a": [{}]}, ["/a/0/b is missing"]),
        ({"a": [{"b": True}]}, ["/a/0/b was 1 and is True"]),
        ({"a": []}, ["/a was [{'b': 1}] and is []"]),
    ],
)
def test_only_a_new_key_is_no_difference(today, found):
    assert list(differences({"a": [{"b": 1}]}, today)) == found
