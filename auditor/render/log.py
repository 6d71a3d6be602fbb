"""The list of a run's events."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from auditor.audit import Audit
from auditor.render.events import headline, with_bodies
from auditor.render.text import one_line, verdict_text
from profiles.model.facts.mutation import shorten

_LONGEST = 200
_CLOCK = slice(11, 23)  # of an ISO 8601 time


def log_lines(audit: Audit) -> Iterator[str]:
    yield verdict_text(audit.report, with_level=False)
    codes = defaultdict(list)
    for finding in audit.report.findings:
        codes[finding.event].append(f"  <- {finding.code}")
    for event, body in with_bodies(audit):
        line = f"{event.seq:>6}  {event.time[_CLOCK]}  {event.kind:<17} {shorten(headline(body), _LONGEST)}"
        yield one_line(line.rstrip() + "".join(codes[event.seq]))


def log_json(audit: Audit) -> Iterator[bytes]:
    """One document, with the verdict first and an event on each line."""
    report = audit.report
    verdict = {"ok": report.ok, "status": report.status, "reason": report.reason, "findings": report.findings}
    yield msgspec.json.encode(verdict | {"run": report.run}).removesuffix(b"}") + b',"events":['
    for event, _ in with_bodies(audit):
        fields = {"seq": event.seq, "time": event.time, "kind": event.kind, "hash": event.hash, "blobs": event.blobs}
        yield (b",\n" if event.seq else b"\n") + msgspec.json.encode(fields | {"body": msgspec.Raw(event.body)})
    yield b"\n]}\n"
