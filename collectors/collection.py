"""One run's ledger, from its first event to its seal."""

import hmac
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from collectors.runner import carry_out
from collectors.site import Site
from collectors.snapshot import Snapshot, recheck_snapshot
from collectors.tools import Locator, Toolbox, locate_proofmark
from ledger.store import Writer
from profiles.body import Body, to_entry
from profiles.campaigns import plan_of
from profiles.events import RunStarted


@dataclass(frozen=True)
class Collection:
    run_id: str
    key: Ed25519PrivateKey
    started: RunStarted
    snapshot: Snapshot
    locators: Mapping[str, Locator]
    jobs: int


def new_run_id() -> str:
    """Sorts by time."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"[:-3] + f"Z-{token_hex(4)}"


def secret_salt(key: Ed25519PrivateKey, run_id: str) -> bytes:
    """Salts the digests of ignored files. It is not stored, or a short secret could be guessed from its digest."""
    return hmac.digest(key.private_bytes_raw(), f"proofmark salt {run_id}".encode(), "sha256")


def collect(collection: Collection, ledger: Path, observe: Callable[[Body], None]) -> None:
    """Whatever interrupts this leaves the ledger without a seal."""
    snapshot = collection.snapshot
    toolbox = Toolbox({**collection.locators, "proofmark": locate_proofmark})
    with Writer.create(ledger, collection.key, collection.run_id) as writer:

        def commit(bodies: Sequence[Body]) -> None:
            if bodies:
                writer.append([to_entry(body) for body in bodies])
            for body in bodies:
                observe(body)

        commit([collection.started, snapshot.source])
        with Site(snapshot, toolbox.paths) as site:
            carry_out(plan_of(collection.started, snapshot.source), site, toolbox, collection.jobs, commit)
        commit([recheck_snapshot(snapshot), toolbox.recheck()])
        writer.seal()
