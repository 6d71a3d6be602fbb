"""A ledger of 0.1.0 whose source has tests that only later releases list."""

import pytest
from msgspec.structs import replace

from auditor.evidence import read_evidence
from auditor.releases.format_1.listing import FirstListing
from ledger.verify import open_ledger
from profiles.model.facts.mutation import Baseline
from tests.support.golden import GOLDEN, audit

LEDGER = "0.1.0-listing/listing.sqlite"


def test_the_tests_that_it_did_not_run_are_marked():
    report = audit(LEDGER)["report"]
    [mark] = [each for each in report["marks"] if "`test` fences" in each["fault"]]
    assert (report["status"], mark["subjects"]) == ("complete", ["a.mbt:1", "a_test.mbt:1"])


@pytest.mark.parametrize("lie", [{"index": 9}, {"name": "panic"}, {"line": 9}, {"suite": "whitebox"}])
def test_its_other_tests_are_still_held_to_the_source(lie):
    with open_ledger(GOLDEN / LEDGER) as ledger:
        evidence = read_evidence(ledger)
        first = FirstListing.of(evidence)
        [test] = [each for each in evidence.claim(Baseline).tests if "quoted" in each.name]
        assert first.tests([test]) == [replace(test, name='a \\"quoted\\" name')]
        assert first.tests([replace(test, **lie)]) == [replace(test, **lie)]
