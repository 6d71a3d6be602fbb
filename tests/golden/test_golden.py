"""The audit makes every inventory, instrumented source, WhyML and SMT file again and compares it with the stored one.

So these tests fail when a generator's output changes and its version in `profiles/release.py` does not.
"""

import json

import pytest

from ledger.verify import open_ledger
from profiles.release import GENERATORS
from tests.golden.make import GOLDEN, KINDS, results
from tests.reviewed.runs import as_pilot
from tests.support import proofmark

EVIDENCE = sorted(path for pattern in ("*/*.sqlite", "*/*.zip") for path in GOLDEN.glob(pattern))


def is_current(path):
    with open_ledger(path) as ledger:
        return json.loads(bytes(next(ledger.events()).body))["generators"].items() <= GENERATORS.items()


@pytest.mark.parametrize("path", EVIDENCE, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_released_evidence_still_audits(path):
    arguments = ("audit", path, "--trust", path.with_name("signer.pub"), "--json")
    report = json.loads((as_pilot(path, *arguments) if path.stem == "pilot" else proofmark(*arguments)).stdout)
    expected = json.loads(path.with_name("expected.json").read_bytes())[path.name]
    if is_current(path):
        assert (report["status"], report["findings"]) == ("complete", [])
        assert results(report) == expected
    else:
        assert (report["status"], report["run"]["head"]) == ("inconclusive", expected["head"])
        assert [finding["code"] for finding in report["findings"]] == ["other-release"]


def test_each_kind_of_evidence_has_a_copy_from_the_current_generators():
    assert {path.name for path in EVIDENCE if is_current(path)} == KINDS
