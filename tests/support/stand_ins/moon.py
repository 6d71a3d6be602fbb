"""`moon check` and `moon test`. Whatever the target, they compile for js, unless they are to leave programs behind."""

import argparse
import hashlib
import json
import os
import pickle
import shlex
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tests.support.stand_ins import programs


class _Job(NamedTuple):
    target: str
    warn_list: str  # follows each package's own
    linked: tuple | None  # the tests whose programs are wanted. With None, all tests are built and run
    packages: tuple


def _parser():
    parser = argparse.ArgumentParser("moon", allow_abbrev=False)  # a usage error exits with 2, as moon's does
    commands = parser.add_subparsers(dest="command", required=True)
    check, test = (commands.add_parser(name, allow_abbrev=False) for name in ("check", "test"))
    for command in (check, test):
        command.add_argument("paths", nargs="*")
        command.add_argument("--target", default="wasm", choices=("wasm", "wasm-gc", "js", "native", "llvm"))
        command.add_argument("--target-dir", type=Path, default=Path("_build"))
        for flag in ("--frozen", "--deny-warn", "--dry-run", "--output-json"):
            command.add_argument(flag, action="store_true")
        command.add_argument("--warn-list", default="")
    for flag in ("--test-failure-json", "--build-only"):
        test.add_argument(flag, action="store_true")
    check.set_defaults(build_only=False)
    selector = test.add_mutually_exclusive_group()
    selector.add_argument("-i", "--index")
    selector.add_argument("--doc-index", type=int)
    return parser


def main(words):
    if words == ["--version"]:
        print(f"moon 0.1.20260920 (stand-in) {sys.argv[0]}\n\nFeature flags enabled: rr_moon_mod,rr_moon_pkg")
        return 0
    options = _parser().parse_args(words)
    if absent := [path for path in options.paths if not Path(path).exists()]:
        print(f"Error: Failed to canonicalize input filter directory `{absent[0]}`", file=sys.stderr)
        return 255
    from profiles.moonbit.module import load_module

    home = Path(os.environ["MOON_HOME"])
    files, rebuilt = _as_built(options.target_dir / options.target / f"{options.command}-{options.dry_run}.pickle")
    module = load_module(files, options.target, "linux")
    tests = _selected(module, options) if options.command == "test" and not options.dry_run else []
    ran = [] if options.build_only else [test.name for test in tests]
    call = {"words": words, "work": os.environ.get("MOON_WORK"), "rebuilt": rebuilt, "ran": ran}
    if os.access(home, os.W_OK):  # not in a reproduction
        with (home / "calls.jsonl").open("a") as log:
            print(json.dumps(call), file=log)
    if options.dry_run:
        return _print_plan(module)

    if options.build_only and options.target not in programs.COMPILED_FOR:
        print(f"Error: the stand-in builds no programs for {options.target}", file=sys.stderr)
        return 255

    # Where the code is only checked or linked, no test runs: one of them may never end.
    is_generated = any(b"proofmark_" in data for data in files.values())
    job = _Job(
        target=programs.COMPILED_FOR[options.target] if options.build_only else "js",
        warn_list=options.warn_list + ("@a" if options.deny_warn else ""),
        linked=tuple(tests) if options.build_only else () if is_generated and options.command == "check" else None,
        packages=tuple(each.name for each in module.own_packages if Path(each.directory) in map(Path, options.paths)),
    )
    diagnostics, made = _remembered(home / "cache", files, job if job.linked is not None else job._replace(packages=()))
    for found in diagnostics:
        message = f"Error {found.message}" if found.message.startswith("Warning") else found.message
        row = {"$message_type": "diagnostic", "level": "error", "error_code": found.error_code}
        row |= {"path": str(Path.cwd() / found.path), "loc": found.loc, "message": message, "context": ""}
        print(json.dumps(row) if options.output_json else found, file=sys.stdout if options.output_json else sys.stderr)
    if diagnostics:
        print(f"Failed with 0 warnings, {len(diagnostics)} errors.", file=sys.stderr)
        return 255 if options.command == "check" else 1
    if options.build_only:
        print(json.dumps(programs.write_all(module, tests, made, options.target_dir.absolute()), separators=(",", ":")))
        return 0
    return _print_results(tests, made) if options.command == "test" else 0


def _as_built(record):
    """Like moon, it takes a file whose time is that of the last build to be unchanged."""
    from profiles.moonbit.module import is_compiler_input

    before = pickle.loads(record.read_bytes()) if record.exists() else {}
    times = {path.as_posix(): path.stat().st_mtime_ns for path in Path().rglob("*") if is_compiler_input(str(path))}
    rebuilt = sorted(path for path, time in times.items() if before.get(path, (None,))[0] != time)
    now = {path: (times[path], Path(path).read_bytes()) if path in rebuilt else before[path] for path in times}
    record.parent.mkdir(parents=True, exist_ok=True)
    record.write_bytes(pickle.dumps(now))
    return {path: data for path, (_, data) in sorted(now.items())}, rebuilt


def _all_tests(module):
    from profiles.moonbit.testlist import declared_tests

    declared = (found for package in module.own_packages for found in declared_tests(module, package.name))
    return [found.test for found in declared if found.not_run is None]


def _selected(module, options):
    paths = [Path(path) for path in options.paths]
    tests = [test for test in _all_tests(module) if not paths or {Path(test.path), Path(test.path).parent} & {*paths}]
    is_doc = {test: test.suite == "blackbox" and test.path in module.packages[test.package].sources for test in tests}
    if options.doc_index is not None:
        return [test for test in tests if is_doc[test] and test.index == options.doc_index]
    if options.index:
        first, _, end = options.index.partition("-")
        return [test for test in tests if not is_doc[test] and int(first) <= test.index < int(end or int(first) + 1)]
    return tests


def _print_plan(module):
    for package in module.own_packages:
        sources, target = [f"./{path}" for path in package.sources], ("-target", module.target)
        print(shlex.join(["moonc", "build-package", *sources, "-o", "./_build/x.core", "-pkg", package.name, *target]))
    return 0


def _print_results(tests, failures):
    failed = [test for test in tests if test in failures]
    for test in reversed(failed):  # moon's order is that of its programs, which is not the declared one
        row = {"package": test.package, "filename": Path(test.path).name, "index": str(test.index)}
        print(json.dumps(row | {"test_name": test.name, "message": failures[test]}, separators=(",", ":")))
    if not tests:
        print("Warning: no test entry found.", file=sys.stderr)
    print(f"Total tests: {len(tests)}, passed: {len(tests) - len(failed)}, failed: {len(failed)}.")
    return 2 if failed else 0


def _remembered(cache, files, job):
    """One compile for each content keeps the tests quick."""
    entry = cache / hashlib.sha256(repr((files, job)).encode()).hexdigest()
    if not entry.exists():
        if not os.access(cache.parent, os.W_OK):
            return _carried_out(files, job)
        cache.mkdir(exist_ok=True)
        own = entry.with_suffix(f".{os.getpid()}")
        own.write_bytes(pickle.dumps(_carried_out(files, job)))
        own.replace(entry)
    return pickle.loads(entry.read_bytes())


def _carried_out(files, job):
    """The fatal diagnostics, and then the linked programs or the failures."""
    from profiles.model.results import Built, Refused
    from profiles.moonbit.module import load_module
    from profiles.moonbit.toolchains.bench import Bench
    from profiles.moonbit.toolchains.embedded.toolchain import identify_embedded
    from tests.support.running import drive

    module = load_module(files, job.target, "linux")
    packages = {name: replace(each, warn_list=each.warn_list + job.warn_list) for name, each in module.packages.items()}
    module = replace(module, packages=packages)

    def plan(_):
        bench = Bench(module, True, False, 1024, added=module.files, stands_alone=True)
        toolchain = replace((yield from identify_embedded(bench)), merge=job.linked is None)
        tests = _all_tests(module) if job.linked is None else job.linked
        built = yield from toolchain.build("build", {}, job.packages or [p.name for p in module.own_packages], tests)
        if isinstance(built, Refused):
            return built.diagnostics, {}
        assert isinstance(built, Built), built
        if job.linked is not None:
            return (), {suite: program.data for suite, program in built.programs.items()}
        run = yield from toolchain.test("test", built, tests, 600, thorough=True)
        assert run.halt is None, run.halt
        return (), {failure.test: failure.message for failure in run.failures}

    with tempfile.TemporaryDirectory() as empty:
        return drive(plan, Path(empty), jobs=1)[0]
