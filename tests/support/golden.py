"""Reads and audits the evidence in tests/golden."""

import gzip
import json

from tests.support.running import PROJECT, proofmark
from tests.support.runs.reviewed import as_pilot

GOLDEN = PROJECT / "tests" / "golden"
REPORTS = "reports.json.gz"
CHECKS = """profile = "checks"
[[check]]
name = "greets"
argv = ["sh", "-c", "echo hello > greeting; echo done"]
output_contains = ["done"]
[[check]]
name = "fails"
argv = ["false"]
"""


def entries(folder):
    """What is audited of a set: each file, and the shards together. An entry is paths from GOLDEN, between spaces."""
    names = sorted(f"{folder.name}/{path.name}" for path in folder.iterdir() if path.suffix in (".sqlite", ".zip"))
    joined = " ".join(name for name in names if "/shard-" in name)
    return [*names, joined] if joined else names


def audit(entry):
    paths = [GOLDEN / name for name in entry.split()]
    arguments = ("audit", *paths, "--trust", paths[0].with_name("signer.pub"), "--json")
    process = as_pilot(paths[0], *arguments) if paths[0].stem == "pilot" else proofmark(*arguments)
    assert process.stdout, process.stderr
    return {"exit": process.returncode, "report": json.loads(process.stdout)}


def stored_reports():
    files = sorted(GOLDEN.glob(f"*/{REPORTS}"))
    return {entry: said for file in files for entry, said in json.loads(gzip.decompress(file.read_bytes())).items()}
