"""A pilot with one helper, in the layout of the real ones, whose own files cannot be shipped.

`python -m tests.support.pilot ROOT ARGUMENTS...` is the command line with this pilot's hashes in their place. ROOT
is a checkout, or the ledger of a run on one.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from msgspec.structs import replace

from auditor.evidence import read_evidence
from ledger.verify import open_ledger
from profiles.moonbit.reviewed import pilots

REVISION = "packaging-39b1275"
REAL = pilots.PILOTS[REVISION]
FOLDER = REAL.procedure.fixture.folder
Z3 = Path(shutil.which("z3", path=sysconfig.get_path("scripts")))

_CARRIER = "///|\npub(all) struct TextRange {\n  start : Int\n  end : Int\n}\n\n///|\n"
_HEAD, _BODY = "pub fn TextRange::length(self : TextRange) -> Int", "{\n  self.end - self.start\n}\n"
_CONTRACT = """where {
  proof_require: 0 <= self.start && self.start <= self.end,
  proof_ensure: length => self.start + length == self.end,
}"""
_TEST = '///|\ntest "%s" {\n  assert_eq(TextRange::{ start: 0, end: 9 }.length(), 9)\n}\n'
FIXTURE = {
    "implementation.mbt": f"{_CARRIER}{_HEAD} {_CONTRACT} {_BODY}",
    "spec.mbtp": "lemma zero_is_in_order() where {\n  proof_ensure: 0 <= 0,\n} {}\n",
    "boundary_wbtest.mbt": _TEST % REAL.procedure.controls[0].test,
    "moon.pkg": 'options("proof-enabled": true)\n',
}


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def sources(home):
    return {
        "moon.mod": 'name = "test/pilot"\n',
        "text/moon.pkg": "",
        "text/range.mbt": f"{_CARRIER}{_HEAD} {_BODY}",
        "text/range_wbtest.mbt": _TEST % "a range from zero",
        "controls/text_field/moon.pkg": "",
        pilots.PRODUCER: "raise SystemExit('only hashed')\n",
        f"{FOLDER}/moon.mod": 'name = "f4ah6o/composition_proof"\n',
        REAL.lock_path: json.dumps(_lock(home)),
    } | {f"{FOLDER}/{name}": text for name, text in FIXTURE.items()}


def _lock(home):
    libdir = subprocess.run(["why3", "--print-libdir"], capture_output=True, text=True, check=True).stdout.strip()
    data, listing = home / "share/why3", hashlib.sha256()
    for path in sorted(path for path in data.rglob("*") if path.is_file()):
        listing.update(f"{path.relative_to(data)}\0".encode() + bytes.fromhex(sha256(path)))
    artifacts = [path for path in home.glob("lib/**/*") if path.is_file()] + [home / "bin/moon", home / "bin/moonc"]
    return {
        "artifact_sha256": {str(path.relative_to(home)): sha256(path) for path in artifacts},
        "solver": {"name": "z3", "executable_sha256": sha256(Z3)},
        "export_backend": {
            "cli_sha256": sha256(home / "bin/why3"),
            "prove_plugin_sha256": sha256(Path(libdir, "commands/why3prove.cmxs")),
            "moon_why3_datadir_sha256": listing.hexdigest(),
        },
    }


def written_profile(home):
    return {
        "schema": 1,
        "profile": "moonbit-composition-helpers-v1",
        "pilot_revision": REVISION,
        "target": "wasm",
        "runtime_packages": ["text", "controls/text_field"],
        "max_mutants": 64,
        "timeout_seconds": 300,
        "turtles_sha256": sha256(home / "bin/turtles"),
    }


def _digests(root):
    if root.is_dir():
        return {path.relative_to(root).as_posix(): sha256(path) for path in root.rglob("*") if path.is_file()}
    with open_ledger(root) as ledger:
        return {path: file.digest for path, file in read_evidence(ledger).source.files.items()}


def reviewed_as(root):
    """The pilot, had the files in `root` been the reviewed ones."""
    real, digests = REAL.procedure, _digests(root)
    pins = {name: digests[f"{FOLDER}/{name}"] for name in FIXTURE}
    procedure = replace(
        real,
        fixture=replace(real.fixture, files=pins, goals=("zero_is_in_order'vc", real.fixture.goals[2])),
        helpers=real.helpers[:1],
        controls=(replace(real.controls[0], message="`-9 != 9`"),),
        models=(),
    )
    return pilots.Pilot(digests[pilots.PRODUCER], digests[REAL.lock_path], procedure)


if __name__ == "__main__":
    from cli.main import main

    pilots.PILOTS[REVISION] = reviewed_as(Path(sys.argv.pop(1)))
    main()
