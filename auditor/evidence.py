"""A verified ledger's events, decoded and sorted by their part in the run."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock
from typing import Generic, TypeVar

import msgspec

from auditor.findings import Rejection
from ledger.chain import digest
from ledger.seal import SEAL_KIND
from ledger.verify import Ledger
from profiles.model.body import Body, Fact, decode
from profiles.model.continuity import RunResumed, WorkerIdentified, WorkerRechecked
from profiles.model.events import BODIES, RunStarted
from profiles.model.requests import Answer, Command, Identified, Identify, Request, Result, ToolsRechecked
from profiles.model.source import Source, SourceRechecked

T_co = TypeVar("T_co", covariant=True)
Key = TypeVar("Key")
F = TypeVar("F", bound=Fact)

_BYTES_KEPT = 64 << 20


@dataclass(frozen=True, slots=True)
class Recorded(Generic[T_co]):
    seq: int
    time: str
    body: T_co
    digest: str = ""  # of a command's stored body, which is how its answer names it


@dataclass
class Evidence:
    ledger: Ledger
    events: list[Recorded[Body]]  # without the seal
    started: RunStarted
    source: Source | None  # None if the run was interrupted at its very start
    requests: dict[str, Recorded[Request]] = field(default_factory=dict)  # by step
    answers: dict[str, Recorded[Answer]] = field(default_factory=dict)
    claims: dict[tuple[str, str], Recorded[Fact]] = field(default_factory=dict)  # by kind and subject
    source_after: Recorded[SourceRechecked] | None = None
    tools_after: Recorded[ToolsRechecked] | None = None

    def claim(self, kind: type[F], subject: str = "") -> F | None:
        """The claim of this kind about this subject. It is the signer's word, which nothing may have checked yet."""
        found = self.claims.get((kind.kind, subject))
        return found.body if found and isinstance(found.body, kind) else None


def read_evidence(ledger: Ledger) -> Evidence:
    return _sorted_out(ledger, read_events(ledger))


def read_events(ledger: Ledger) -> list[Recorded[Body]]:
    read_blob = _blob_reader(ledger)
    events: list[Recorded[Body]] = []
    for event in ledger.events():
        if event.kind == SEAL_KIND:
            continue
        if event.kind not in BODIES:
            raise Rejection("unknown-kind", event.seq, f"Event {event.seq} has the unknown kind {event.kind!r}.")
        try:
            body = decode(event.body, BODIES[event.kind], frozenset(event.blobs), read_blob)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            message = f"Event {event.seq} is no valid {event.kind}: {error!s:.300}."
            raise Rejection("malformed-event", event.seq, message) from error
        events.append(Recorded(event.seq, event.time, body, digest(event.body) if isinstance(body, Command) else ""))
    return events


def _blob_reader(ledger: Ledger) -> Callable[[str], bytes]:
    """Keeps the blobs that were read last, up to a number of bytes: a few hostile ones can be very large."""
    kept: OrderedDict[str, bytes] = OrderedDict()
    size, lock = 0, Lock()

    def read(address: str) -> bytes:
        nonlocal size
        with lock:
            if address not in kept:
                kept[address] = ledger.blob(address)
                size += len(kept[address])
            kept.move_to_end(address)
            while size > _BYTES_KEPT and len(kept) > 1:
                size -= len(kept.popitem(last=False)[1])
            return kept[address]

    return read


def _sorted_out(ledger: Ledger, events: list[Recorded[Body]]) -> Evidence:
    started = events[0].body  # a seal never stands alone
    if not isinstance(started, RunStarted):
        raise Rejection("misplaced-event", 0, f"The first event is not {RunStarted.kind}.")
    source = events[1].body if len(events) > 1 else None
    if not isinstance(source, Source | None):
        raise Rejection("misplaced-event", 1, f"The second event is not {Source.kind}.")
    evidence = Evidence(ledger, events, started, source)
    for event in events[2:]:
        _file(evidence, event)
    if ledger.sealed and evidence.tools_after is None:
        raise Rejection("not-rechecked", len(events), "The run was sealed without hashing its source and tools again.")
    return evidence


def _file(evidence: Evidence, event: Recorded[Body]) -> None:
    seq, time, body = event.seq, event.time, event.body
    is_closing = evidence.source_after is not None
    match body:
        case Command() | Identify() if not is_closing:
            _add_once(evidence.requests, body.step, Recorded(seq, time, body, event.digest))
        case Result() | Identified() if not is_closing and body.step in evidence.requests:
            _add_once(evidence.answers, body.step, Recorded(seq, time, body))
        case Fact() if not is_closing:
            _add_once(evidence.claims, (body.kind, body.subject), Recorded(seq, time, body))
        case WorkerIdentified() | WorkerRechecked() if not is_closing:
            pass  # `rules.continuity` judges these, and resumptions
        case RunResumed():
            pass
        case SourceRechecked() if not is_closing:
            evidence.source_after = Recorded(seq, time, body)
        case ToolsRechecked() if is_closing and evidence.tools_after is None:
            evidence.tools_after = Recorded(seq, time, body)
        case _:
            raise Rejection("misplaced-event", seq, f"Event {seq}, a {body.kind}, cannot stand at this point of a run.")


def _add_once(table: dict[Key, Recorded[T_co]], key: Key, event: Recorded[T_co]) -> None:
    if key in table:
        raise Rejection("repeated-event", event.seq, f"Event {event.seq} says again what event {table[key].seq} said.")
    table[key] = event
