"""Evidence outlives its release: today's audit says of it all that its own release's audit said."""

import pytest

from tests.golden.make import GOLDEN, audit, entries, stored_reports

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
