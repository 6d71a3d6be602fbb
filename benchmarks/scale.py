"""Every command and report format on a generated module, and on one ten times its size: seconds and peak memory."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.subjects import PROOFMARK

PACKAGES = 4
MUTANTS_IN_A_FUNCTION = 10
FORMATS = ("json", "html", "markdown", "junit", "sarif", "stryker")
CHECKS = 'profile = "checks"\n[[check]]\nname = "nothing"\nargv = ["true"]\n'


def write_module(root, mutants, files):
    (root / "data").mkdir(parents=True)
    (root / "moon.mod").write_text('name = "generated/module"\n')
    for package in range(PACKAGES):
        folder = root / f"package{package}"
        folder.mkdir()
        (folder / "moon.pkg").touch()
        numbers = range(1, mutants // MUTANTS_IN_A_FUNCTION // PACKAGES + 1)
        body = "(a : Int, b : Int) -> Int {{\n  if a < b && b > {0} {{ a + b * {0} }} else {{ a - b }}\n}}\n"
        test = "test {{\n  assert_eq(f{0}(1, {1}), {2})\n  assert_eq(f{0}(5, 3), 2)\n}}\n"
        (folder / "code.mbt").write_text("".join(f"pub fn f{n}" + body.format(n) for n in numbers))
        (folder / "code_test.mbt").write_text("".join(test.format(n, n + 1, 1 + n * n + n) for n in numbers))
    for number in range(files):
        folder = root / "data" / str(number // 100)
        folder.mkdir(exist_ok=True)
        (folder / f"{number}.txt").write_text(f"{number}\n" * 50)


def measured(*arguments, cwd):
    """The memory is that of the largest process that Proofmark waited for, itself included."""
    started = time.perf_counter()
    process = subprocess.Popen([*PROOFMARK, *arguments], cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"proofmark {' '.join(arguments)} failed")
    return f"{time.perf_counter() - started:.2f} s, {usage.ru_maxrss >> 10} MiB"


def column(scratch, mutants, files):
    root = scratch / "module"
    write_module(root, mutants, files)
    (scratch / "checks.toml").write_text(CHECKS)
    commands = {
        "--help": ["--help"],
        "run --list": ["run", "module", "--list"],
        "run --no-triage": ["run", "module", "--no-triage", "--artifact-dir", "run"],
        "audit": ["audit", "run"],
        **{f"report --format {name}": ["report", "run", "--format", name] for name in FORMATS},
        "log": ["log", "run"],
        "show": ["show", "run", "baseline/test/1"],
        "attest checkpoint": ["attest", "checkpoint", "run"],
        "archive": ["archive", "run", "-o", "run.zip"],
        "audit, of the archive": ["audit", "run.zip"],
        "run, one check": ["run", "module", "--profile", "checks.toml", "--artifact-dir", "checks"],
    }
    figures = {name: measured(*arguments, cwd=scratch) for name, arguments in commands.items()}
    figures["record"] = measured("record", "--", "true", cwd=root)
    return figures | {"ledger": f"{(scratch / 'run' / 'ledger.sqlite').stat().st_size / 1e6:.1f} MB"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=int, default=2000, help="in the smaller module")
    parser.add_argument("--files", type=int, default=5000, help="other files in the smaller module")
    arguments = parser.parse_args()
    columns = {}
    for factor in (1, 10):
        mutants, files = arguments.mutants * factor, arguments.files * factor
        with TemporaryDirectory() as scratch:
            columns[f"{mutants:,} mutants, {files:,} files"] = column(Path(scratch), mutants, files)
    print(f"| Command | {' | '.join(columns)} |\n|---|---|---|")
    for name in next(iter(columns.values())):
        print(f"| `{name}` | {' | '.join(figures[name] for figures in columns.values())} |")


if __name__ == "__main__":
    main()
