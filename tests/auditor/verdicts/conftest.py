from contextlib import ExitStack
from functools import cache
from unittest.mock import patch

import pytest

from auditor import verdicts
from auditor.evidence import read_evidence
from auditor.given import case_of, given_of
from auditor.releases import format_1
from ledger.verify import open_ledger
from profiles.moonbit.reviewed.pilots import PILOTS
from tests.support import pilot
from tests.support.golden import GOLDEN


@pytest.fixture(scope="session")
def golden():
    """Gives a ledger's evidence, and its case, to which the checker has no objection."""
    with ExitStack() as stack:

        @cache
        def read(name):
            path = next(GOLDEN.glob(f"0.1.0*/{name}.sqlite"))
            evidence = read_evidence(stack.enter_context(open_ledger(path)))
            with patch.dict(PILOTS, {pilot.REVISION: pilot.reviewed_as(path)} if name == "pilot" else {}):
                given = given_of(evidence)
                if format_1.lacks_citations(evidence):
                    evidence = format_1.with_citations(evidence, given)
            assert verdicts.check(case_of(evidence, given)).objections == {}
            return evidence, case_of(evidence, given)

        yield read
