"""Records and verifies the same commands over the same tree with Proofmark and with in-toto's API.

    python -m benchmarks.in_toto_comparison [--files 2000] [--commands 50] [--rounds 2]

Each command edits one file. Both sides sign with Ed25519, keep the output, and see every file before and after each
command. Proofmark's recording also copies the tree, makes each event durable, audits the ledger and writes the report;
in-toto works in place and writes compact JSON. "In process" leaves out start-up and imports. "Whole command" is one new
process on each side, so in-toto does not pay for starting once for each step, as it would with `in-toto-run`.
"""

import argparse
import json
import lzma
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from auditor.audit import Terms, audited
from benchmarks import in_toto_side
from cli.wiring.conduct import Order, conduct
from cli.wiring.runs import LEDGER_NAME
from ledger.keys import load_or_generate_key, public_bytes, public_key_path
from profiles.model.settings.profile import read_profile

PROOFMARK = Path(sys.executable).with_name("proofmark")
Measures = dict[tuple[str, str], float]  # by what was measured, and whose it is


def file_name(number: int) -> str:
    return f"package{number // 40}/module{number}.txt"


def make_tree(root: Path, files: int) -> Path:
    chance = random.Random(0)
    for number in range(files):
        path = root / file_name(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(chance.randbytes(chance.randint(100, 4000)).hex())
    return root


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def command(*argv: object) -> Callable[[], object]:
    return partial(subprocess.run, list(map(str, argv)), check=True, capture_output=True)


def measure(folder: Path, files: int, count: int) -> Measures:
    commands = [["sh", "-c", f"echo edit {n} | tee -a {file_name(n * files // count)}"] for n in range(count)]
    ours, theirs = make_tree(folder / "ours", files), make_tree(folder / "theirs", files)
    profile, key, run, links = folder / "profile.json", folder / "key", folder / "run", folder / "links"
    checks = [{"name": f"step{number}", "argv": argv} for number, argv in enumerate(commands)]
    profile.write_text(json.dumps({"profile": "checks", "check": checks}))
    terms = Terms({public_bytes(load_or_generate_key(key))})

    def record() -> None:
        report, _ = conduct(Order(read_profile(profile.read_bytes(), profile.name), ours, artifact_dir=run, key=key))
        assert report.gate.met

    def verify() -> None:
        with audited(run / LEDGER_NAME, terms) as audit:
            assert audit.report.gate.met and len(audit.report.checks) == count

    script = partial(command, sys.executable, in_toto_side.__file__)
    audit = command(PROOFMARK, "audit", run, "--trust", public_key_path(key))
    races: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "record, in process (s)": (record, partial(in_toto_side.record, theirs, links, commands)),
        "record, whole command (s)": (
            command(PROOFMARK, "run", ours, "--profile", profile, "--key", key, "--artifact-dir", folder / "run2"),
            script("record", theirs, folder / "links2", json.dumps(commands)),
        ),
        "verify, in process (s)": (verify, partial(in_toto_side.verify, links, "chained.layout")),
        "verify, whole command (s)": (audit, script("verify", links, "chained.layout")),
        "the same, in-toto with no rules (s)": (audit, script("verify", links, "bare.layout")),
    }
    measures: Measures = {}
    for what, (proofmark, in_toto) in races.items():
        measures[what, "Proofmark"], measures[what, "in-toto"] = seconds(proofmark), seconds(in_toto)
    evidence = {
        "Proofmark": (run / LEDGER_NAME).read_bytes(),
        "in-toto": b"".join(path.read_bytes() for path in [links / "chained.layout", *sorted(links.glob("*.link"))]),
    }
    for whose, data in evidence.items():
        measures["space (MB)", whose] = len(data) / 1e6
        measures["space, all of it through xz (MB)", whose] = len(lzma.compress(data, preset=1)) / 1e6
    return measures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--commands", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    rounds: dict[tuple[str, str], list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch, "warm-up"), 2, 2)  # both sides import some modules late
        for number in range(options.rounds):
            for key, value in measure(Path(scratch, str(number)), options.files, options.commands).items():
                rounds[key].append(value)
    print(f"{options.commands} commands over {options.files} files, the best of {options.rounds} rounds")
    print(f"{'':<38}{'Proofmark':>10}{'in-toto':>10}{'ratio':>9}")
    for what in dict.fromkeys(what for what, _ in rounds):
        ours, theirs = min(rounds[what, "Proofmark"]), min(rounds[what, "in-toto"])
        print(f"{what:<38}{ours:>10.3f}{theirs:>10.3f}{theirs / ours:>8.1f}x")


if __name__ == "__main__":
    main()
