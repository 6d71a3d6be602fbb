"""The ledger against bare Ed25519 on this machine, in one run: python -m benchmarks.ledger_rates [--events N]"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ledger.chain import Entry, digest
from ledger.store import Writer
from ledger.verify import open_ledger

ROUNDS = 5
MESSAGE = bytes(58)  # as long as what an event's signature covers
BODY = b'{"id":%d,"argv":["node","driver.js","test"],"directory":"{root}","exit":0,"seconds":0.25,"limits":[]}'
# The kernel's own figure for this process alone: getrusage would count the parent's memory at the time of the fork.
PEAK_MEMORY = """
import pathlib, re, sys
from ledger.verify import open_ledger
with open_ledger(pathlib.Path(sys.argv[1])) as ledger:
    assert sum(1 for _ in ledger.events()) == ledger.head.size
print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


class Cost(NamedTuple):
    wall: float
    cpu: float


def measure(work: Callable[..., object], *arguments: object) -> Cost:
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments)
    return Cost(time.perf_counter() - wall, time.process_time() - cpu)


def sign_bare(key: Ed25519PrivateKey, count: int) -> None:
    for _ in range(count):
        key.sign(MESSAGE)


def verify_bare(key: Ed25519PrivateKey, count: int, cores: int) -> None:
    public, signature = key.public_key(), key.sign(MESSAGE)

    def verify_share(share: int) -> None:
        for _ in range(share):
            public.verify(signature, MESSAGE)

    with ThreadPoolExecutor(cores) as pool:  # cryptography releases the GIL while it verifies
        list(pool.map(verify_share, [count // cores] * cores))


def make_batch(start: int, end: int, blob_every: int) -> list[Entry]:
    batch = []
    for number in range(start, end):
        output = b"test %d passed\n" % number * 20 if blob_every and number % blob_every == 0 else None
        batch.append(Entry("command.finished", BODY % number, {digest(output): output} if output else {}))
    return batch


def write(path: Path, key: Ed25519PrivateKey, count: int, options: argparse.Namespace) -> Cost:
    """Write a sealed ledger. The cost is that of the appends, without making up their entries."""
    costs = []
    with Writer.create(path, key, "benchmark") as writer:
        for start in range(0, count, options.batch):
            batch = make_batch(start, min(start + options.batch, count), options.blob_every)
            costs.append(measure(writer.append, batch))
        writer.seal()
    return Cost(*map(sum, zip(*costs, strict=True)))


def verify(path: Path) -> None:
    with open_ledger(path) as ledger:
        assert ledger.sealed


def report(what: str, count: int, pairs: list[tuple[Cost, Cost]], target: int) -> None:
    bare, ours = (Cost(*map(min, zip(*costs, strict=True))) for costs in zip(*pairs, strict=True))
    print(
        f"{what}: {count / ours.wall:,.0f} events/s, bare {count / bare.wall:,.0f}/s: {bare.wall / ours.wall:.0%} "
        f"({bare.cpu / ours.cpu:.0%} in CPU time; target {target}%)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000, help="events in the ledger whose memory is measured")
    parser.add_argument("--sample", type=int, default=20_000, help=f"events in each of {ROUNDS} timed rounds")
    parser.add_argument("--batch", type=int, default=1000, help="events to a commit")
    parser.add_argument("--blob-every", type=int, default=0, help="give every Nth event a blob of its own")
    options = parser.parse_args()
    key, cores, count = Ed25519PrivateKey.generate(), os.cpu_count() or 1, options.sample
    with tempfile.TemporaryDirectory() as folder:
        appends, verifications = [], []
        for round_number in range(ROUNDS):
            path = Path(folder, f"{round_number}.sqlite")
            appends.append((measure(sign_bare, key, count), write(path, key, count, options)))
            verifications.append((measure(verify_bare, key, count, cores), measure(verify, path)))
        print(f"Best of {ROUNDS} rounds of {count:,} events")
        report(f"append, {options.batch} to a commit", count, appends, 50)
        report(f"verify, {cores} cores", count, verifications, 70)

        path = Path(folder, "large.sqlite")
        write(path, key, options.events, options)
        started = time.perf_counter()
        peak_kib = int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, path]))
        print(
            f"verify and read {options.events:,} events ({path.stat().st_size / 1e6:,.0f} MB): "
            f"{time.perf_counter() - started:.1f} s, peak memory {peak_kib * 1024 / 1e6:.0f} MB (target 300 MB)"
        )


if __name__ == "__main__":
    main()
