"""Rules 23 and 24: a project's own checks. docs/check-reference.md says what each of their rules means."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeVar

from msgspec import UNSET

from auditor.verdicts.case import Case, require
from auditor.verdicts.observations import Answered
from profiles.checks import formats
from profiles.checks.globs import named_by, selects, unmatched
from profiles.checks.made import built_as
from profiles.checks.wording import listed, named, quoted, shortened, value_named
from profiles.model.facts.checks import CheckOutcome, CheckVerdict
from profiles.model.requests import Command, Result
from profiles.model.settings.checks import ROOT, Check, FieldRule, Repeat, SizeRule, TestsRule

T = TypeVar("T")
_PLACEHOLDER = re.compile(r"\{\{\w+\}\}|\{(\w+)\}")


@dataclass
class _Seen:
    """What was wrong with a check's commands, and what was measured."""

    faults: set[CheckOutcome] = field(default_factory=set)
    figures: dict[str, object] = field(default_factory=dict)

    def expect(self, holds: object, otherwise: CheckOutcome = "FAILED") -> bool:
        if not holds:
            self.faults.add(otherwise)
        return bool(holds)

    def share(self, label: str, part: int, whole: int, least_percent: float | None) -> None:
        self.figures[label] = part * 10_000 // whole / 100
        self.expect(100 * part >= Fraction(str(least_percent or 0)) * whole)


def check_verdict(case: Case, claim: CheckVerdict) -> None:
    number, check = _listed(case, claim.name)
    steps, seen = _own_steps(case, claim, number, check), _Seen()
    if check.examples and (steps or claim.outcome != "UNEVALUATED"):
        _documents(case, check, steps, seen)
    elif seen.expect(steps, "UNEVALUATED"):
        commands = [_Command(case, check, step) for step in steps]
        seen = _repeated(check.repeat, commands) if check.repeat else commands[0].seen
    outcome = min(seen.faults, key=("TIMEOUT", "FAILED", "UNEVALUATED").index, default="PASSED")  # rule 24
    require(claim.outcome == outcome, f"its rules give {outcome}")
    is_shown = outcome != "PASSED" or claim.figures.keys() == seen.figures.keys()
    require(is_shown and claim.figures.items() <= seen.figures.items(), "other figures were observed")


def _listed(case: Case, name: str) -> tuple[int, Check]:
    found = [(number, check) for number, check in enumerate(case.given.checks or (), 1) if check.name == name]
    require(found, "the profile has no such check", "claim-extra")  # rule 2
    return found[0]


def _own_steps(case: Case, claim: CheckVerdict, number: int, check: Check) -> list[Answered]:  # rule 23
    step_name = re.compile("command" if case.given.is_record else rf"{number}(\.\d+)? .*", re.DOTALL)
    require([*claim.steps] == [*filter(step_name.fullmatch, case.steps)], "it does not cite just its own commands")
    unmet = [name for name in check.needs if case.needed(CheckVerdict, name).outcome != "PASSED"]
    require(claim.unmet_need == next(iter(unmet), None) and not (unmet and claim.steps), "its needs say otherwise")
    steps = list(map(case.step, claim.steps))
    require(check.repeat or check.examples or len(steps) < 2, "it was tried more than once")
    for step in steps:
        require(all(case.claims[claim.kind, name][0] < step.seq for name in check.needs), "it ran before its needs")
        require(_is_its_command(case, check, step.command), "another ran")
        require(check.examples or not step.command.overlay, "it ran on other files")
        require(case.has_first_checks or _watches_masking(check, step.command), "masking was not watched for its rules")
    return steps


def _is_its_command(case: Case, check: Check, command: Command) -> bool:
    """Braces are not compared, since a request doubles those that are plain text."""
    places = {name: path for name, (path, _) in _built_before(case, check)}
    places |= {"package": ROOT + check.examples.package} if check.examples else {}
    asked = _PLACEHOLDER.sub(lambda found: places.get(found[1], found[0]), _texts_of(check))
    ran = "\0".join((*command.argv, *(command.environment.get(name, "\0") for name in check.environment)))
    place, is_same = (command.directory, command.limits.seconds), re.sub("[{}]", "", asked) == re.sub("[{}]", "", ran)
    return is_same and (case.given.is_record or place == (check.directory, check.timeout_seconds))


def _texts_of(check: Check) -> str:
    return "\0".join((*check.argv, *check.environment.values()))


def _built_before(case: Case, check: Check) -> Iterator[tuple[str, tuple[str, str]]]:
    """The path and the hash of each file that an earlier check built, and this one names."""
    for builder in (_listed(case, name)[1] for name in check.needs):
        if names := builder.builds.keys() & _PLACEHOLDER.findall(_texts_of(check)):
            built = _built(builder, case.step(case.needed(CheckVerdict, builder.name).steps[-1]).result)
            yield from ((name, built[name]) for name in names)


def _watches_masking(check: Check, command: Command) -> bool:
    """Whether the collector was asked to tell if masking changes anything that a rule reads."""
    texts = [*check.output_contains, *check.output_lacks, *(t for f in check.file for t in (*f.contains, *f.lacks))]
    needed = {("json", at) for rule in check.field for at in (rule.at, rule.smaller_than) if at}
    needed |= {("text", text) for text in texts}
    needed |= {(rule.format, "") for rule in (check.tests, check.coverage, check.mutation) if rule}
    if repeat := check.repeat:
        needed |= {("json", at) for each in repeat.same_fields for at in each.at}
        needed |= {("bytes", "")} if repeat.same_stdout and not check.stdout else set()
    return needed <= {(each.format, each.text) for each in (*command.readings, *command.compared)}


def _repeated(repeat: Repeat, commands: list["_Command"]) -> _Seen:
    prints = [{} if command.seen.faults else command.fingerprint(repeat) for command in commands]
    seen = _Seen({fault for command in commands for fault in command.seen.faults})
    seen.figures = {label: shortened(text) for label, text in prints[0].items()} | commands[0].seen.figures
    are_alike = all(each == prints[0] for each in prints) and len({each.result.compared for each in commands}) == 1
    if not seen.faults and seen.expect(are_alike):
        seen.expect(len(commands) == repeat.runs, "UNEVALUATED")
        seen.figures["identical runs"] = repeat.runs
    return seen


def _documents(case: Case, check: Check, steps: list[Answered], seen: _Seen) -> None:
    every = case.given.documents.get(check.name, ())
    documents, rule = [each for each in every if each.blocks], check.tests or TestsRule("moon")
    own = 0  # the tests that the package had already, which a first command counts
    if documents and steps and documents[0].joins_tests and not case.has_first_checks:
        first, steps = _Command(case, check, steps[0]), steps[1:]
        seen.expect(not (first.result.limit or first.result.dropped_bytes or first.result.misread), "UNEVALUATED")
        own = alone.passed + alone.failed if (alone := first.parsed(rule.path, formats.moon_tests)) else 0
    if not seen.expect(every and len(documents) == len(steps), "UNEVALUATED"):
        return
    seen.figures = {"documents": len(documents), "blocks": sum(each.blocks for each in every)}
    seen.figures["nocheck blocks left out"] = sum(each.left_out for each in every)
    total = formats.TestCounts(0, 0)
    for document, step in zip(documents, steps, strict=True):
        command = _Command(case, check, step)
        if not command.seen.faults and (counts := command.parsed(rule.path, formats.moon_tests)):
            total += counts
            seen.expect(counts.passed + counts.failed >= own + document.tests)
        seen.faults |= command.seen.faults
    if not seen.faults and seen.expect(any(each.tests for each in documents)):
        _tests(seen, rule, total)


def _tests(seen: _Seen, rule: TestsRule, counts: formats.TestCounts) -> None:
    others = {"tests failed": counts.failed, "tests skipped": counts.skipped, "tests flaky": counts.flaky}
    seen.figures |= {"tests passed": counts.passed} | {label: count for label, count in others.items() if count}
    seen.expect(not counts.failed and counts.passed >= rule.at_least and rule.exactly in (None, counts.passed))


def _built(check: Check, result: Result) -> dict[str, tuple[str, str]]:
    return {n: (path, f.digest) for n, asked in check.builds.items() for path, f in built_as(asked, result).items()}


class _Command:
    """One command of a check, held to the check's rules."""

    def __init__(self, case: Case, check: Check, step: Answered) -> None:
        self.case, self.check, self.step, self.result, self.seen = case, check, step, step.result, _Seen()
        result, seen, built = self.result, self.seen, dict(_built_before(case, check))
        if not seen.expect(self._ran_its_own_programs(built), "UNEVALUATED"):
            return
        has_started = result.executable and (result.exit_code, result.signal) != (None, None)
        is_in_doubt = result.error or result.misread or result.stopped_by is not None
        if result.limit or not has_started:
            seen.faults.add("TIMEOUT" if result.limit in ("time", "memory") else "UNEVALUATED")
        elif seen.expect(result.exit_code == check.exit_code) and seen.expect(not is_in_doubt, "UNEVALUATED"):
            self._apply_rules()
        if seen.faults and check.tests and result.exit_code is not None:  # the counts tell how bad it is
            faults = set(seen.faults)
            self._count_tests(check.tests)
            seen.faults = faults
        if not seen.faults:
            built |= _built(check, result)
        seen.figures |= {f"SHA-256 of {{{name}}}": digest for name, (_, digest) in built.items()}
        seen.figures |= {"files changed": len(result.changes)} if case.given.is_record else {}
        if rewritten := [path for path in self._changed(before=True) if path in case.source.files]:
            seen.figures["source files that earlier checks changed"] = listed(rewritten)

    def _ran_its_own_programs(self, built: dict[str, tuple[str, str]]) -> bool:
        program, ran, measured = self.check.argv[0], self.result.executable, self.result.measured
        expected = {**self.case.given.pins, **{f"{{{name}}}": digest for name, (_, digest) in built.items()}}
        are_kept = all(path in measured and measured[path].digest == digest for path, digest in built.values())
        return are_kept and (ran is None or expected.get(program, ran.digest) == ran.digest)

    def _changed(self, *, before: bool) -> list[str]:
        """The files of the command's checkout that differ from the source, before it ran or after."""
        shared = (s for s in self.case.steps.values() if s.command.checkout == self.step.command.checkout == "shared")
        changes = dict(change for step in shared if step.seq < self.step.seq for change in step.result.changes.items())
        changes |= {} if before else self.result.changes
        return sorted(path for path, file in changes.items() if self.case.source.files.get(path) != file)

    def _apply_rules(self) -> None:
        check, seen = self.check, self.seen
        wants_output = check.output_contains or check.output_lacks
        if wants_output and (stdout := self._data(None)) is not None and self._is_whole():
            self._texts([stdout, self.result.stderr.data], check.output_contains, check.output_lacks)
        seen.expect(all(len(built_as(path, self.result)) == 1 for path in check.builds.values()))
        seen.expect(not unmatched(check.artifacts, self.result.made))
        for path in self.step.command.clear:
            self._size(named_by(path, self.result.files)[0])
        for file in check.file:
            seen.expect(self._size(file.path) or file.may_be_empty)
            if (file.contains or file.lacks) and (data := self._data(file.path)) is not None:
                self._texts([data], file.contains, file.lacks)
        if check.tests and not check.examples:
            self._count_tests(check.tests)
        self._coverage()
        self._mutation()
        for rule in check.field:
            other = self._value(rule.path, rule.smaller_than) if rule.smaller_than else None
            self._compare(rule, value_named(rule.path, rule.at), self._value(rule.path, rule.at), other)
        for sized in check.size:
            size, other = self._size(sized.path), sized.smaller_than and self._size(sized.smaller_than, of_source=True)
            self._compare(sized, f"bytes in {named(sized.path)}", size, other)
            seen.expect(size != 0 or 0 in (sized.equals, sized.at_least))
        seen.expect(not unmatched(check.unchanged, self.case.source.files), "UNEVALUATED")
        seen.expect(not any(selects(check.unchanged, path) for path in self._changed(before=False)))

    def _is_whole(self) -> bool:
        return self.seen.expect(not self.result.dropped_bytes, "UNEVALUATED")

    def _data(self, path: str | None) -> bytes | None:
        """A file's bytes, or the standard output for None."""
        if path := path or self.check.stdout:
            return self.result.files[path].data if self.seen.expect(path in self.result.files) else None
        return self.result.stdout.data if self._is_whole() else None

    def _size(self, path: str, *, of_source: bool = False) -> Any:
        """UNSET for a file that is missing."""
        listed = self.case.source.files.get(path.removeprefix(ROOT)) if of_source and path.startswith(ROOT) else None
        if file := listed if listed and not listed.link else self.result.measured.get(path):
            return file.size
        is_read = path in self.result.files and path not in self.step.command.measure
        return len(self.result.files[path].data) if self.seen.expect(is_read) else UNSET

    def parsed(self, path: str | None, read: Callable[[bytes], T]) -> T | None:
        try:
            return None if (data := self._data(path)) is None else read(data)
        except formats.Unreadable:
            self.seen.faults.add("FAILED")
            return None

    def _value(self, path: str | None, pointer: str) -> Any:
        """UNSET for one that cannot be read, since None is a JSON value."""
        found = self.parsed(path, lambda data: [formats.value_at(formats.json_document(data), pointer)])
        return found[0] if found else UNSET

    def _texts(self, streams: list[bytes], contains: tuple[str, ...], lacks: tuple[str, ...]) -> None:
        if self.seen.expect(not any(data.startswith((b"\xff\xfe", b"\xfe\xff")) for data in streams), "UNEVALUATED"):
            views = [*streams, *(formats.plain(data).encode() for data in streams)]
            present = {text for text in (*contains, *lacks) if any(text.encode() in view for view in views)}
            self.seen.expect(present.issuperset(contains) and present.isdisjoint(lacks))

    def _count_tests(self, rule: TestsRule) -> None:
        read = formats.counts_reader(rule.format, self.case.counting)
        if all(reports := [self.parsed(path, read) for path in named_by(rule.path, self.result.files)]):
            _tests(self.seen, rule, sum(filter(None, reports), formats.TestCounts(0, 0)))

    def _coverage(self) -> None:
        rule, counting = self.check.coverage, self.case.counting
        if not rule or not (report := self.parsed(rule.path, formats.coverage_reader(rule.format, counting))):
            return
        kept = [tally for name, tally in report.files.items() if not any(selects(x.files, name) for x in rule.exclude)]
        unlisted = 0 if rule.exclude else report.unlisted
        covered, total = unlisted + sum(each.covered for each in kept), unlisted + sum(each.total for each in kept)
        if self.seen.expect(total):
            self.seen.figures |= {f"covered {rule.unit}": covered, f"uncovered {rule.unit}": total - covered}
            self.seen.figures |= {"files excluded": len(report.files) - len(kept)} if rule.exclude else {}
            self.seen.expect(rule.max_uncovered is None or total - covered <= rule.max_uncovered)
            self.seen.share(f"percent of {rule.unit}", covered, total, rule.min_percent)

    def _mutation(self) -> None:
        if (rule := self.check.mutation) and (mutants := self.parsed(rule.path, formats.stryker_mutants)) is not None:
            self.seen.figures |= {f"mutants {outcome}": count for outcome, count in mutants.items()}
            scored = mutants.total() - mutants["unviable"] - mutants["ignored"]
            survived = mutants["survived"] + mutants["uncovered"]
            self.seen.expect(mutants["ignored"] <= rule.max_ignored)
            self.seen.expect(rule.max_survived is None or survived <= rule.max_survived)
            if self.seen.expect(scored >= rule.at_least):
                self.seen.share("runtime score", mutants["killed"], scored, rule.min_score)
                self.seen.share("detection score", scored - survived, scored, rule.min_detection_score)

    def _compare(self, rule: FieldRule | SizeRule, label: str, value: Any, other: Any) -> None:
        if value is UNSET or other is UNSET:
            return
        seen, is_number = self.seen, type(value) in (int, float)
        seen.figures[label] = value if type(value) is int and abs(value) < 1 << 53 else quoted(value)
        if rule.equals is not None and rule.equals is not UNSET:
            seen.expect(value == rule.equals and isinstance(value, bool) == isinstance(rule.equals, bool))
        seen.expect(rule.at_least is None or (is_number and value >= rule.at_least))
        seen.expect(rule.at_most is None or (is_number and value <= rule.at_most))
        if rule.smaller_than and seen.expect(is_number and type(other) in (int, float) and value < other):
            saved = 100 - 100 * Fraction(str(value)) / Fraction(str(other)) if value >= 0 else Fraction(0)
            seen.figures |= {f"{label}, percent smaller": saved * 100 // 1 / 100} if saved else {}
            seen.expect(saved >= Fraction(str(rule.by_percent or 0)))

    def fingerprint(self, repeat: Repeat) -> dict[str, str]:
        """What must be the same in every run of a repeated check."""
        check, result = self.check, self.result
        paths = [*repeat.same_files, *([check.stdout] if repeat.same_stdout and check.stdout else [])]
        found = {f"SHA-256 of {named(path)}": result.measured[path].digest for path in paths}
        if repeat.same_stdout and not check.stdout and self._is_whole():
            found["SHA-256 of standard output"] = result.stdout.digest
        for path, pointer in ((each.path, pointer) for each in repeat.same_fields for pointer in each.at):
            if (value := self._value(path, pointer)) is not UNSET:
                found[value_named(path, pointer)] = json.dumps(value, sort_keys=True)
        return found
