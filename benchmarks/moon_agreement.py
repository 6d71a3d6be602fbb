"""Whether the embedded toolchain finds the tests that a real moon finds, and with the same results.

moon runs with --frozen and without pre-build commands, on a copy of each module.
"""

import argparse
import json
import posixpath
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from collectors.source.snapshot import take_snapshot
from ledger.errors import ProofmarkError
from profiles.model.options import Options
from profiles.model.results import Broken, Refused
from profiles.model.settings.mutation import MutationProfile
from profiles.moonbit.module import is_compiler_input
from profiles.moonbit.mutants.narrowing import module_of, narrowed, require_testable
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded.toolchain import identify_embedded
from profiles.mutation.inventory import Omissions
from tests.support import real_moon
from tests.support.running import drive

SECONDS = 900
# A package and a file stay one text, since either may have a space in its name.
OUTLINE_ROW = re.compile(r'\s*\d+\. (.+?):\d+ index=(\d+)(?: name=(".*"))?')
# moon builds every test program before it lists the tests. This moonc only lists them.
LISTING_MOONC = '#!/bin/sh\ncase "$1" in gen-test-info | -v) exec {moonc} "$@" ;; esac\n'


class NoAnswer(Exception):
    """One side refuses the module, or cannot run its tests to their end."""


@dataclass
class Moon:
    home: Path
    root: Path
    folders: list[str]
    target: str
    scratch: Path

    def found(self):
        moonc = self.scratch / "moonc"
        moonc.write_text(LISTING_MOONC.format(moonc=shlex.quote(str(self.home / "bin/moonc"))))
        moonc.chmod(0o755)
        rows = filter(None, map(OUTLINE_ROW.fullmatch, self._test("--outline", MOONC_OVERRIDE=str(moonc))))
        return [(row[1], int(row[2]), _unquoted(row[3] or '""')) for row in rows]

    def failed(self):
        lines = self._test("--test-failure-json")
        count = int(lines[-1].removesuffix(".").rpartition(" ")[2])
        rows = map(json.loads, lines[-1 - count : -1])
        return [(f"{row['package']} {row['filename']}", int(row["index"]), row["test_name"]) for row in rows]

    def _test(self, option, **variables):
        built = self.scratch / option.strip("-")
        argv = [self.home / "bin/moon", "test", *self.folders, option, "--frozen", "--target", self.target]
        own = {"MOON_HOME": str(self.scratch), "MOON_WORK": "off", "MOON_IGNORE_PREBUILD": "1"}
        variables |= real_moon.environment(self.home) | own
        done = subprocess.run(
            [*argv, "--target-dir", built], cwd=self.root, env=variables, capture_output=True, text=True
        )
        if done.returncode not in (0, 2):
            raise NoAnswer(" ".join(done.stderr[max(done.stderr.find("Error"), 0) :].split())[:300])
        return done.stdout.splitlines()


def _unquoted(text):
    """Reads a string as Rust prints it."""
    return json.loads(re.sub(r"\\\\|\\u\{(\w+)\}", lambda m: chr(int(m[1], 16)) if m[1] else m[0], text), strict=False)


@dataclass
class Proofmark:
    root: Path
    folders: list[str]
    target: str

    def found(self):
        source = take_snapshot(self.root, is_compiler_input, salt=b"benchmark").source
        return [_identity(test) for test in self._tests(source)[1]]

    def failed(self):
        return [_identity(failure.test) for failure in drive(self._plan, self.root, jobs=1)[0].failures]

    def _tests(self, source):
        require_testable(source)
        options = Options(platform="", target=self.target)
        module = narrowed(module_of(source, options), MutationProfile(), Omissions())
        wanted = {posixpath.normpath(folder) for folder in self.folders}
        chosen = [each for each in module.own_packages if not wanted or (each.directory or ".") in wanted]
        declared = (found for each in chosen if each.is_supported for found in declared_tests(module, each.name))
        return module, [found.test for found in declared if found.not_run is None]

    def _plan(self, source):
        module, tests = self._tests(source)
        toolchain = yield from identify_embedded(Bench(module, exact=False, deny_warnings=False, memory_mib=2048))
        built = yield from toolchain.build("build", {}, [], tests)
        if isinstance(built, Refused | Broken):
            raise NoAnswer(built.reason if isinstance(built, Broken) else built.diagnostics[0])
        run = yield from toolchain.test("test", built, tests, SECONDS, thorough=True)
        if run.halt:
            raise NoAnswer(run.halt)
        return run


def _identity(test):
    return f"{test.package} {posixpath.basename(test.path)}", test.index, test.name


def compare(moon, proofmark, *, list_only):
    """Gives the outcome, the number of tests, and the lines that explain it."""
    tests = 0
    for question in ("found",) if list_only else ("found", "failed"):
        answers, refusals = {}, []
        for side in (moon, proofmark):
            try:
                answers[type(side).__name__] = Counter(getattr(side, question)())
            except (NoAnswer, ProofmarkError) as refusal:
                refusals.append(f"{type(side).__name__}: {refusal}")
        if refusals:
            outcome = "ONLY MOON ANSWERS" if "Moon" in answers else "moon refuses" if answers else "both refuse"
            return outcome, 0, refusals
        theirs, ours = answers.values()
        if theirs != ours:
            lines = [f"{question} only by moon: {row}" for row in theirs - ours]
            return "DIFFERENT", 0, lines + [f"{question} only by Proofmark: {row}" for row in ours - theirs]
        tests = tests or ours.total()
        if not tests:
            break
    return "same", tests, [f"{ours.total()} of them fail on both sides"] if question == "failed" and ours else []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("moon_home", type=Path)
    parser.add_argument("modules", nargs="+", help="MODULE_FOLDER, or MODULE_FOLDER:PACKAGE_FOLDER,...")
    parser.add_argument("--target", default="js")
    parser.add_argument("--list-only", action="store_true", help="compile and run nothing")
    arguments = parser.parse_args()
    outcomes, total = Counter(), 0
    for text in arguments.modules:
        folder, _, packages = text.partition(":")
        with TemporaryDirectory() as scratch:
            root = shutil.copytree(folder, Path(scratch, "module"), True, shutil.ignore_patterns(".git", "_build"))
            real_moon.register_dependencies(root, Path(scratch))
            subject = root, packages.split(",") if packages else [], arguments.target
            moon = Moon(arguments.moon_home.absolute(), *subject, Path(scratch))
            outcome, tests, lines = compare(moon, Proofmark(*subject), list_only=arguments.list_only)
        print("\n  ".join([f"{text}: {outcome}" + (f", {tests} tests" if tests else ""), *lines[:12]]), flush=True)
        outcomes[outcome] += 1
        total += tests
    print(f"All: {dict(outcomes)}; {total} tests agree")
    sys.exit(any(outcome.isupper() for outcome in outcomes))


if __name__ == "__main__":
    main()
