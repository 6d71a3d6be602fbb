"""Every command and report format on a small generated module and on a large one: seconds and peak memory."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

# This script imports nothing of Proofmark's: a child's peak memory starts from its parent's.
PROOFMARK = (sys.executable, "-P", "-m", "cli")
FORMATS = ("json", "html", "markdown", "junit", "sarif", "stryker")
MUTANTS_IN_A_FUNCTION = 10  # of which one survives
FUNCTIONS_IN_A_PACKAGE = 500
SMALLER_BY = 10
FUNCTION = "pub fn f{0}(a : Int, b : Int) -> Int {{\n  if a < b && b > {0} {{ a + b * {0} }} else {{ a - b }}\n}}\n"
TEST = "test {{\n  assert_eq(f{0}(1, {0} + 1), 1 + {0} * ({0} + 1))\n  assert_eq(f{0}(0, {0}), -{0})\n}}\n"
READING_TEST = """extern "js" fn size(path : String) -> Int = "(path) => require('node:fs').readFileSync(path).length"
test {
  assert_eq(size("data/0/0.txt"), 100)
}
"""
HASH_THE_TREE = """import hashlib, os
for folder, _, names in os.walk("module"):
    for name in names:
        with open(f"{folder}/{name}", "rb", buffering=0) as file:
            hashlib.sha256(file.read()).digest()
"""
# In order: a command may need what an earlier one wrote.
COMMANDS = (
    "--help",
    "keygen key",
    "run module --list",
    "run module --artifact-dir triaged",
    "audit triaged",
    "run module --no-triage --artifact-dir run",
    "audit run",
    "audit run --source-root module",
    "audit run --recheck",
    "audit run triaged",
    "compare run triaged",
    *(f"report run --format {name}" for name in FORMATS),
    "log run",
    "log run --json",
    "show run package0/code.mbt:2:29",
    "attest checkpoint run",
    "attest inclusion run --result 2 -o result.json",
    "attest check-inclusion result.json",
    "attest request-timestamp run -o request.tsq",
    "attest countersign run --key key -o envelope.json",
    "archive run -o run.zip",
    "audit run.zip",
    "run module --profile 1-check.toml --artifact-dir 1-check",
    "run module --profile 100-checks.toml --artifact-dir 100-checks",
    "run module --profile artifact.toml --history history --artifact-dir packed",
    "audit packed --artifact packed/artifacts/1/all.tar --history history",
    "attest statement packed -o statement.json",
)
PACKING = (
    'profile = "checks"\n[[check]]\nname = "pack"\nargv = ["tar", "cf", "all.tar", "data"]\nartifacts = ["*.tar"]\n'
)


def write_package(folder, numbers, more_tests=""):
    folder.mkdir()
    (folder / "moon.pkg").touch()
    (folder / "code.mbt").write_text("".join(map(FUNCTION.format, numbers)))
    (folder / "code_test.mbt").write_text("".join(map(TEST.format, numbers)) + more_tests)


def write_input(place, mutants, files):
    root = place / "module"
    (root / "data").mkdir(parents=True)
    (root / "moon.mod").write_text('name = "generated/module"\n')
    numbers = range(2, mutants // MUTANTS_IN_A_FUNCTION + 2)
    for package, first in enumerate(range(0, len(numbers), FUNCTIONS_IN_A_PACKAGE)):
        write_package(root / f"package{package}", numbers[first : first + FUNCTIONS_IN_A_PACKAGE])
    for number in range(files):
        folder = root / "data" / str(number // 100)
        folder.mkdir(exist_ok=True)
        (folder / f"{number}.txt").write_text(f"{number}\n" * 50)
    for name, count in (("1-check", 1), ("100-checks", 100)):
        checks = "".join(f'[[check]]\nname = "check {n}"\nargv = ["touch", "{n}.out"]\n' for n in range(count))
        (place / f"{name}.toml").write_text(f'profile = "checks"\n{checks}')
    (place / "artifact.toml").write_text(PACKING)


def measured(argv, folder):
    """A command's seconds and peak memory. The memory is that of its largest process, such as a compiler."""
    with TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(argv, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            output.seek(0)
            sys.exit(f"{shlex.join(argv)} failed:\n{output.read(4000).decode(errors='replace')}")
    mebibytes = usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return f"{time.perf_counter() - started:.2f} s, {mebibytes} MiB"


def print_row(name, cells):
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def print_rows(places):
    def row(name, *argv, folder="."):
        print_row(name, (measured(argv, place / folder) for place in places))

    row("For comparison: hashing each file once, in Python", sys.executable, "-c", HASH_THE_TREE)
    row("For comparison: `cp -r`, then `rm -r`", "sh", "-c", "cp -r module copy && rm -r copy")
    for command in COMMANDS:
        row(f"`{command}`", *PROOFMARK, *command.split())
    row("`record -- true`", *PROOFMARK, "record", "--artifact-dir", "../recorded", "--", "true", folder="module")
    row("`init`", *PROOFMARK, "init", folder="module")
    mutants = json.loads((places[0] / "run/verification-report.json").read_bytes())["mutants"]
    where = next("{path}:{line}:{column}".format_map(each) for each in mutants if each["outcome"] == "SURVIVED")
    row("`accept`", *PROOFMARK, "accept", "../run", where, "--reason", "timing", folder="module")
    row("`adopt`", *PROOFMARK, "adopt", "../triaged", folder="module")
    for place in places:
        write_package(place / "module/reader", range(2, 7), READING_TEST)
    reading = ("run", "module", "--package", "reader", "--no-triage", "--artifact-dir", "reading")
    row("`run --no-triage` on 50 mutants whose tests read a data file", *PROOFMARK, *reading)
    for name in ("ledger.sqlite", "verification-report.json", "report.html"):
        print_row(f"Size of `{name}`", (f"{(place / 'run' / name).stat().st_size / 1e6:.1f} MB" for place in places))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=int, default=10_000, help="in the large module")
    parser.add_argument("--files", type=int, default=50_000, help="data files in the large module")
    arguments = parser.parse_args()
    sizes = [
        (max(arguments.mutants // divisor, MUTANTS_IN_A_FUNCTION), max(arguments.files // divisor, 1))
        for divisor in (SMALLER_BY, 1)
    ]
    with TemporaryDirectory() as scratch:
        places = [Path(scratch, "small"), Path(scratch, "large")]
        for place, size in zip(places, sizes, strict=True):
            write_input(place, *size)
        print_row("Command", (f"{mutants:,} mutants, {files:,} files" for mutants, files in sizes))
        print("|---|---|---|")
        print_rows(places)


if __name__ == "__main__":
    main()
