"""Recovers the legend of a command of Proofmark 0.1.0: its tests, its switches, and where its mutants stand."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import msgspec
from msgspec import Struct

from auditor.evidence import Evidence
from auditor.releases.format_1 import overlays
from auditor.verdicts.observations import Job
from profiles.model.blob import Blob
from profiles.model.citations import Copy, Legend
from profiles.model.facts.mutation import Baseline, Inventory, Mutant
from profiles.model.requests import Command, Result, expand
from profiles.model.tests import Suite, Test
from profiles.moonbit.module import load_module, positions
from profiles.moonbit.testlist import declared_tests

# One line of a generated entry point: the test's number in its package, its file's name in hex, its number there.
_ENTRY_LINE = re.compile(r"^ *(\d+) => __test_([0-9a-f]+)_(\d+)\(", re.MULTILINE)
_ENTRY_FILES: dict[str, Suite] = {
    "__proofmark_internal.mbt": "internal",
    "__proofmark_whitebox.mbt": "whitebox",
    "__proofmark_blackbox.mbt": "blackbox",
}
_GENERATED_TEST = re.compile(r"mutant_(m-\w+?)_(?:wb)?test\.mbt")
_LAST_LINE = 2**31


class _Call(Struct):
    type: str
    package: str
    directory: str = ""
    files: list[tuple[str, str, str]] = []
    output: str = ""


class _Place(Struct):
    program: int
    index: int
    panics: bool


class _Job(Job):
    tests: dict[int, _Place]
    probes: int


class Legends:
    """Recovers the legends of one ledger.

    It must be shown the commands in the ledger's order, since a test is named in the build of its program.
    """

    def __init__(self, evidence: Evidence) -> None:
        inventory, baseline = evidence.claim(Inventory), evidence.claim(Baseline)
        self._evidence = evidence
        self._files = evidence.source.contents if evidence.source else {}
        self._tests = baseline.tests if baseline else ()
        self._known = {(test.package, test.suite, test.path, test.index): test for test in self._tests}
        self._mutants: dict[str, list[Mutant]] = defaultdict(list)
        for mutant in inventory.mutants if inventory else ():
            self._mutants[mutant.path].append(mutant)
        self._programs: dict[tuple[str, str], dict[int, Test]] = {}  # by checkout and digest
        self._switches: dict[str, dict[int, str]] = {}  # by checkout
        self._declared: dict[tuple[str, ...], list[Test]] = {}  # by the paths of an overlay

    def of(self, command: Command) -> Legend | None:
        answer = self._evidence.answers.get(command.step)
        if not (answer and isinstance(result := answer.body, Result)):
            return None
        if "{driver}/compile.cjs" in command.argv:
            self._note_programs(command, result)
            return Legend(copies=dict(self._copies(command))) if command.step.startswith("viability/") else None
        if "{driver}/test.cjs" in command.argv:
            return self._of_trials(command, result.input_tree)
        if command.argv[:2] == ("{moon}", "test") and "--test-failure-json" in command.argv:
            return Legend(dict(enumerate(self._selected(command))))
        return None

    def _note_programs(self, command: Command, result: Result) -> None:
        tests: dict[str, dict[int, Test]] = defaultdict(dict)
        for call in msgspec.json.decode(command.inputs["job.json"].data, type=list[_Call]) if result.files else ():
            package = call.package.removesuffix("_blackbox_test")
            for name, _, digest in (file for file in call.files if file[0] in _ENTRY_FILES):
                for number, in_hex, index in _ENTRY_LINE.findall(command.inputs[digest].text):
                    path = posixpath.normpath(f"{call.directory}/{bytes.fromhex(in_hex).decode()}")
                    key = (package, _ENTRY_FILES[name], path, int(index))
                    is_known = key in self._known and command.checkout != "empty"
                    tests[package][int(number)] = self._known[key] if is_known else Test(*key, line=0, name="")
            if program := result.files.get(f"{{tmp}}/{call.output}"):
                self._programs[result.input_tree, program.digest] = tests[package]

    def _of_trials(self, command: Command, tree: str) -> Legend | None:
        job, tests = msgspec.json.decode(command.inputs["job.json"].data, type=_Job), {}
        for number, place in job.tests.items():
            test = self._programs.get((tree, command.inputs[job.programs[place.program]].digest), {}).get(place.index)
            if test is None:
                return None
            tests[number] = msgspec.structs.replace(test, name="panic") if place.panics and not test.line else test
        if job.probes and tree not in self._switches:
            self._switches[tree] = self._numbered(command.overlay)
        switches = self._switches[tree] if job.probes else {}
        used = switches.keys() if job.coverage else switches.keys() & {trial.mutant for trial in job.trials}
        return Legend(tests, {number: switches[number] for number in used})

    def _numbered(self, overlay: Mapping[str, Blob]) -> dict[int, str]:
        """The mutant behind each switch of an overlay.

        Switches were numbered in the inventory's order. Beside generated tests, only their mutants had one.
        """
        tested = {found[1] for path in overlay.keys() - self._files.keys() if (found := _GENERATED_TEST.search(path))}
        switches: dict[int, str] = {}
        for path in overlay.keys() & self._mutants.keys():
            mutants = [mutant for mutant in self._mutants[path] if not tested or mutant.id in tested]
            free = {mutant.id: place for place, mutant in enumerate(mutants)}
            branches = overlays.branches(self._files[path].data, overlay[path].data, mutants)
            for branch in sorted((branch for branch in branches if branch.number), key=lambda branch: branch.number):
                if ids := sorted((each.id for each in branch.mutants if each.id in free), key=free.__getitem__):
                    switches[branch.number] = ids[0]
                    del free[ids[0]]
        return switches

    def _copies(self, command: Command) -> Iterator[tuple[str, Copy | None]]:
        found: list[tuple[Mutant, Copy | None]] = []
        for path in command.overlay.keys() & self._mutants.keys():
            source, overlay, mutants = self._files[path].data, command.overlay[path].data, self._mutants[path]
            line_at = positions(overlay).locate
            if re.search(r"/deletions[.\d]*(/cold)?$", command.step):
                # No declaration had two, so each one's own lies between its neighbours.
                deleted = overlays.deletions(source, overlay, mutants)
                lines = [1, *(line_at(offset)[0] for _, offset in deleted), _LAST_LINE]
                found += ((mutant, Copy(lines[n], lines[n + 2])) for n, (mutant, _) in enumerate(deleted))
            else:
                for branch in overlays.branches(source, overlay, mutants):
                    copy = Copy(line_at(branch.start)[0], line_at(branch.end)[0])
                    found += ((mutant, copy) for mutant in branch.mutants)
        is_alone = len(found) == 1 and "/deletions" in command.step
        for mutant, lines_held in found:
            yield from ((each.id, None if is_alone else lines_held) for each in self._compiling_alike(mutant))

    def _compiling_alike(self, mutant: Mutant) -> list[Mutant]:
        """The mutants that this one's copy stood for: a condition's `true` and `false` shared one."""
        if mutant.group != "condition":
            return [mutant]
        place = ("condition", mutant.offset, mutant.end)
        return [each for each in self._mutants[mutant.path] if (each.group, each.offset, each.end) == place]

    def _selected(self, command: Command) -> list[Test]:
        """The tests that the arguments of `moon test` choose."""
        words = command.argv[2 : command.argv.index("--test-failure-json")]
        paths = {posixpath.normpath(expand(word, {})) for word in words if word.startswith(".")}
        tests = [test for test in self._tests_in(command) if {test.path, posixpath.dirname(test.path) or "."} & paths]
        if words[-2:-1] not in (("--index",), ("--doc-index",)):
            return tests
        first, _, after = words[-1].partition("-")
        indexes = range(int(first), int(after or int(first) + 1))
        return [test for test in tests if test.index in indexes and _is_doc_test(test) == (words[-2] == "--doc-index")]

    def _tests_in(self, command: Command) -> list[Test]:
        """All the tests of a command's checkout.

        A reviewed run also tests modules of its own making, and adds test files to the user's.
        """
        base = {} if command.checkout == "empty" else self._files
        added = tuple(path for path in command.overlay if path not in base or path.endswith("_wbtest.mbt"))
        if added and added not in self._declared:
            files = {path: blob.data for path, blob in {**base, **command.overlay}.items()}
            target = command.argv[command.argv.index("--target") + 1]
            module = load_module(files, target, self._evidence.started.options.platform)
            declared = (each for package in module.own_packages for each in declared_tests(module, package.name))
            runnable = (None,) if target == "wasm-gc" else (None, "async")
            self._declared[added] = [each.test for each in declared if each.not_run in runnable]
        return self._declared[added] if added else list(self._tests)


def _is_doc_test(test: Test) -> bool:
    return test.suite == "blackbox" and not re.search(r"(_test(\.[\w-]+)?\.mbt|\.md)$", test.path)
