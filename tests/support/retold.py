"""Runs that never took place: an honest ledger, edited and then told again so that it agrees with itself."""

from itertools import count

import pytest
from msgspec.structs import replace

from auditor.audit import Terms, audited
from auditor.releases import corrections
from ledger.keys import default_key_path, load_private_key, public_bytes
from tests.support.forgery import forge


@pytest.fixture
def told(tmp_path):
    """Audits a run after the edits. The result's blobs can no longer be read."""
    numbers = count()

    def audit(run, *edits, sealed=True, **terms):
        path = tmp_path / f"{next(numbers)}.sqlite"
        forge(run.folder, lambda events: [edit(events) for edit in edits], path, sealed=sealed)
        terms.setdefault("trusted", {public_bytes(load_private_key(default_key_path()))})
        with audited(path, Terms(**terms)) as result:
            return result

    return audit


def again(events):
    events.retell()


def started(**fields):
    return lambda events: events.change(events[0], **fields)


def options(**fields):
    return lambda events: events.change(events[0], options=replace(events[0].options, **fields))


def profile(**fields):
    return lambda events: events.change(events[0], profile=replace(events[0].profile, **fields))


def source(**fields):
    return lambda events: events.change(events[1], **fields)


def failing(ending):
    """The commands whose step ends so leave nothing but an exit status."""
    return lambda events: events.retell(
        lambda command, result: replace(result, exit_code=1, files={}) if command.step.endswith(ending) else result
    )


def codes(audit):
    return [finding.code for finding in audit.report.findings]


def correcting(monkeypatch, generator, concerns, fixed_in=2, **fields):
    """Makes it known that the earlier versions of a generator had a fault."""
    correction = corrections.Correction(generator, fixed_in, concerns, "It was wrong.", "Run it again.", **fields)
    monkeypatch.setattr(corrections, "CORRECTIONS", (correction,))
