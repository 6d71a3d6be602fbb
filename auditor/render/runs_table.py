"""Several audited runs as one table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from auditor.audit import Audit
from auditor.render import wording
from auditor.render.history import history_lines
from auditor.render.marks import mark_lines
from auditor.render.provenance import Provenance, has_passed, outcome_text, signer_text
from auditor.render.text import one_line
from profiles.model.facts.mutation import shorten

_TITLES = ("Result", "Run", "Signer", "Commit", "Date (UTC)", "System", "Outcome")
_UNKNOWN = "-"


class Row(NamedTuple):
    path: str
    audit: Audit
    provenance: Provenance


def runs_table(rows: Sequence[Row]) -> str:
    """Only a run's own line begins with `ok` or `FAILED`. What needs saying of it follows, indented."""
    table = [_TITLES, *(tuple(map(one_line, _cells(row))) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    titles, *aligned = ("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table)
    lines = [titles]
    for line, row in zip(aligned, rows, strict=True):
        lines += (line, *(f"{'':{widths[0]}}  {note}" for note in _notes(row.audit)))
    lines += ("", *dict.fromkeys(f"Signer: {signer_text(row.provenance)}" for row in rows if row.provenance.signer))
    lines.append('A date is the signer\'s own word, unless it begins with "by": that is a timestamp.')
    lines.append(f"{sum(not has_passed(row.audit) for row in rows)} of {len(rows)} runs failed.")
    return "\n".join(map(one_line, lines))


def _cells(row: Row) -> Iterator[str]:
    part = row.provenance
    yield "ok" if has_passed(row.audit) else "FAILED"
    yield row.path
    # Enough of the fingerprint to find it below the table.
    yield f"{part.name or 'NOT TRUSTED'} ({part.signer[:15]}...)" if part.signer else _UNKNOWN
    yield f"{part.commit[:12]}{' +edits' if part.uncommitted else ''}" if part.commit else _UNKNOWN
    date = f"by {part.timestamp.time[:16]}" if part.timestamp else (part.started or _UNKNOWN)[:16]
    yield date.replace("T", " ")
    yield shorten(part.system or _UNKNOWN, 12)
    yield outcome_text(row.audit)


def _notes(audit: Audit) -> Iterator[str]:
    report = audit.report
    if not report.ok:
        yield " ".join(report.reason.split())
    if report.assurance and report.assurance.level != "replayed":
        yield from filter(None, [wording.level(report)])
    yield from history_lines(audit.under_terms)
    yield from mark_lines(report)
