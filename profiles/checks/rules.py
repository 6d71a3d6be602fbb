"""Applies a check's rules to the result of its command."""

import codecs
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeVar

from msgspec import UNSET

from profiles.checks import formats
from profiles.checks.files import files_compared, files_measured, files_produced, source_size
from profiles.checks.formats import TestCounts, Unreadable
from profiles.checks.globs import is_pattern, named_by, selects, unmatched
from profiles.checks.judgement import CheckJudgement
from profiles.checks.made import built_as
from profiles.checks.wording import listed, named, quoted, value_named
from profiles.model.phrases import plural
from profiles.model.requests import Result
from profiles.model.settings.checks import Check, CoverageRule, FieldRule, FileRule, MutationRule, SizeRule, TestsRule
from profiles.model.source import Source

T = TypeVar("T")


@dataclass
class Inspection:
    """Reads one command's result for a check's rules, and notes in `judgement` what breaks them.

    What cannot be read is noted there too, and comes back as None.
    """

    check: Check
    result: Result
    source: Source
    judgement: CheckJudgement
    _documents: dict[str | None, Any] = field(default_factory=dict)  # the JSON that has been parsed, by path

    def apply_rules(self) -> None:
        check = self.check
        if check.output_contains or check.output_lacks:
            self._output()
        for path in files_produced(check, self.source):
            if not is_pattern(path):
                self.size(path)
        self.judgement.faults += missing_outputs(check, self.result)
        for file_rule in check.file:
            self._file(file_rule)
        if check.tests and not check.examples and (counts := self.test_counts(check.tests)):
            judge_tests(counts, check.tests, self.judgement)
        if check.coverage:
            self._coverage(check.coverage)
        if check.mutation:
            self._mutation(check.mutation)
        for field_rule in check.field:
            self._field(field_rule)
        for size_rule in check.size:
            self._size(size_rule)

    def data(self, path: str | None) -> bytes | None:
        """The bytes of a produced file, or of standard output for None."""
        if (path := path or self.check.stdout) is None:
            return self.result.stdout.data if self.output_is_whole() else None
        if path in self.result.files:
            return self.result.files[path].data
        self._missing(path)
        return None

    def output_is_whole(self) -> bool:
        if self.result.dropped_bytes:
            self.judgement.doubts.append(f"Its output was cut at {self.check.output_mib} MiB. Raise output_mib.")
        return not self.result.dropped_bytes

    def size(self, path: str) -> int | None:
        if path in self.result.measured:
            return self.result.measured[path].size
        if path in self.result.files and path not in files_measured(self.check):
            return len(self.result.files[path].data)
        self._missing(path)
        return None

    def _missing(self, path: str) -> None:
        self.judgement.faults.append(f"It did not produce {named(path)}.")

    def parsed(self, path: str | None, parse: Callable[[bytes], T]) -> T | None:
        data = self.data(path)
        try:
            return None if data is None else parse(data)
        except Unreadable as problem:
            self.judgement.faults.append(f"{named(path, opening=True)} {problem}.")
            return None

    def test_counts(self, rule: TestsRule) -> TestCounts | None:
        read = formats.counts_reader(rule.format)
        reports = [self.parsed(path, read) for path in named_by(rule.path, self.result.files)]
        return sum(filter(None, reports), TestCounts(0, 0)) if all(reports) else None

    def value(self, path: str | None, pointer: str) -> Any:
        """The JSON value at `pointer`. It is UNSET if it cannot be read, since None is a JSON value."""

        def follow(data: bytes) -> tuple[Any]:
            if path not in self._documents:
                self._documents[path] = formats.json_document(data)
            return (formats.value_at(self._documents[path], pointer),)

        found = self.parsed(path, follow)
        return found[0] if found else UNSET

    def _output(self) -> None:
        stdout = self.data(None)
        if stdout is not None and self.output_is_whole():
            streams = [stdout, self.result.stderr.data]
            self._texts("Its output", streams, self.check.output_contains, self.check.output_lacks)

    def _file(self, rule: FileRule) -> None:
        if self.size(rule.path) == 0 and not rule.may_be_empty:
            self.judgement.faults.append(f"{named(rule.path)} is empty.")
        if (rule.contains or rule.lacks) and (data := self.data(rule.path)) is not None:
            self._texts(named(rule.path), [data], rule.contains, rule.lacks)

    def _texts(self, what: str, streams: list[bytes], contains: tuple[str, ...], lacks: tuple[str, ...]) -> None:
        if any(data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) for data in streams):
            self.judgement.doubts.append(f"{what} is UTF-16, in which no text would be found. Write it as UTF-8.")
            return
        for text in (*contains, *lacks):
            present = formats.holds_text(streams, text)
            if text in (lacks if present else contains):
                self.judgement.faults.append(f"{what} {'contains' if present else 'lacks'} {quoted(text)}.")

    def _coverage(self, rule: CoverageRule) -> None:
        if (coverage := self.parsed(rule.path, formats.coverage_reader(rule.format))) is None:
            return
        kept = [
            tally
            for name, tally in coverage.files.items()
            if not any(selects(exclusion.files, name) for exclusion in rule.exclude)
        ]
        unlisted = 0 if rule.exclude else coverage.unlisted  # they might belong to excluded files
        covered, total = unlisted + sum(one.covered for one in kept), unlisted + sum(one.total for one in kept)
        figures, faults, unit = self.judgement.figures, self.judgement.faults, rule.unit
        if total == 0:
            faults.append(f"{named(rule.path, opening=True)} counts no {unit} to cover.")
            return
        percent = _percent(covered, total)
        figures |= {f"covered {unit}": covered, f"uncovered {unit}": total - covered, f"percent of {unit}": percent}
        if rule.exclude:
            figures["files excluded"] = len(coverage.files) - len(kept)
        if rule.max_uncovered is not None and total - covered > rule.max_uncovered:
            faults.append(f"Uncovered {unit}: {total - covered}, over the budget of {rule.max_uncovered}.")
        if rule.min_percent is not None and 100 * covered < _exact(rule.min_percent) * total:
            faults.append(f"{percent:g}% of the {unit} are covered, less than {rule.min_percent:g}%.")

    def _mutation(self, rule: MutationRule) -> None:
        if (mutants := self.parsed(rule.path, formats.stryker_mutants)) is None:
            return
        figures, faults = self.judgement.figures, self.judgement.faults
        figures |= {f"mutants {outcome}": count for outcome, count in sorted(mutants.items())}
        detected = mutants["killed"] + mutants["timed out"] + mutants["crashed"]
        survived = mutants["survived"] + mutants["uncovered"]
        scored = detected + survived
        if scored < rule.at_least:
            faults.append(f"It scored {plural(scored, 'mutant')}, not at least {rule.at_least}.")
            return
        for title, count, least in (
            ("runtime score", mutants["killed"], rule.min_score),
            ("detection score", detected, rule.min_detection_score),
        ):
            figures[title] = percent = _percent(count, scored)
            if least is not None and 100 * count < _exact(least) * scored:
                faults.append(f"The {title} is {percent:g}%, less than {least:g}%.")
        if rule.max_survived is not None and survived > rule.max_survived:
            faults.append(
                f"Mutants that survived or are uncovered: {survived}, over the budget of {rule.max_survived}."
            )
        if mutants["ignored"] > rule.max_ignored:
            faults.append(f"Ignored mutants: {mutants['ignored']}, over the max_ignored of {rule.max_ignored}.")

    def _field(self, rule: FieldRule) -> None:
        value = self.value(rule.path, rule.at)
        original = self.value(rule.path, rule.smaller_than) if rule.smaller_than else None
        if value is not UNSET and original is not UNSET:
            self._compare(value_named(rule.path, rule.at), value, original, rule)

    def _size(self, rule: SizeRule) -> None:
        size, original = self.size(rule.path), None
        if rule.smaller_than and (original := source_size(rule.smaller_than, self.source)) is None:
            original = self.size(rule.smaller_than)
        if size is not None and (original is not None or not rule.smaller_than):
            self._compare(f"bytes in {named(rule.path)}", size, original, rule)
        if size == 0 and rule.equals != 0 and rule.at_least != 0:
            self.judgement.faults.append(f"{named(rule.path)} is empty.")  # the smallest file of all is a lost one

    def _compare(self, title: str, value: Any, original: Any, rule: FieldRule | SizeRule) -> None:
        self.judgement.figures[title] = shown = value if type(value) is int and abs(value) < 1 << 53 else quoted(value)

        def require(holds: bool, expected: str) -> None:
            if not holds:
                self.judgement.faults.append(f"For {title} it gave {shown}, not {expected}.")

        if rule.equals is not UNSET and rule.equals is not None:
            require(value == rule.equals and _is_number(value) == _is_number(rule.equals), quoted(rule.equals))
        if rule.at_least is not None:
            require(_is_number(value) and value >= rule.at_least, f"at least {rule.at_least}")
        if rule.at_most is not None:
            require(_is_number(value) and value <= rule.at_most, f"at most {rule.at_most}")
        if rule.smaller_than is None:
            return
        margin = f"at least {rule.by_percent:g}% " if rule.by_percent else ""
        comparable = _is_number(value) and _is_number(original)
        if comparable and value >= 0 and original > 0:
            saved = 100 - 100 * _exact(value) / _exact(original)
            if saved > 0:
                self.judgement.figures[f"{title}, percent smaller"] = saved * 100 // 1 / 100
            holds = saved > 0 and saved >= _exact(rule.by_percent or 0)
        else:
            holds = comparable and not rule.by_percent and value < original
        require(holds, f"{margin}less than {quoted(original)}")


def missing_outputs(check: Check, result: Result) -> Iterator[str]:
    """A sentence for each pattern of `artifacts` and `builds` that the command did not meet."""
    if pattern := unmatched(check.artifacts, result.made):
        yield f"It wrote no file that matches {named(pattern)}."
    for tool, pattern in check.builds.items():
        if is_pattern(pattern) and len(files := built_as(pattern, result)) != 1:
            found = listed([named(path) for path in files]) or "none"
            yield f"{{{tool}}} must be one file that matches {named(pattern)}, and it wrote {found}."


def judge_tests(counts: TestCounts, rule: TestsRule, judgement: CheckJudgement) -> None:
    judgement.figures |= count_figures(counts)
    if counts.failed:
        judgement.faults.append(f"{plural(counts.failed, 'test')} failed.")
    elif counts.passed == 0:
        judgement.faults.append("No test ran.")
    elif rule.exactly is not None and counts.passed != rule.exactly:
        judgement.faults.append(f"{plural(counts.passed, 'test')} passed, not exactly {rule.exactly}.")
    elif counts.passed < rule.at_least:
        judgement.faults.append(f"{plural(counts.passed, 'test')} passed, not at least {rule.at_least}.")


def count_figures(counts: TestCounts) -> dict[str, int]:
    others = {"tests failed": counts.failed, "tests skipped": counts.skipped, "tests flaky": counts.flaky}
    return {"tests passed": counts.passed} | {title: count for title, count in others.items() if count}


def repeated_values(inspection: Inspection) -> dict[str, str]:
    """The hashes and values that must be identical each time a repeated check runs, by their titles."""
    check, result = inspection.check, inspection.result
    assert check.repeat
    seen = {f"SHA-256 of {named(path)}": result.measured[path].digest for path in files_compared(check)}
    if check.repeat.same_stdout and not check.stdout and inspection.output_is_whole():
        seen["SHA-256 of standard output"] = result.stdout.digest
    for counters in check.repeat.same_fields:
        for pointer in counters.at:
            if (value := inspection.value(counters.path, pointer)) is not UNSET:
                seen[value_named(counters.path, pointer)] = json.dumps(value, sort_keys=True)
    return seen


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _percent(part: int, whole: int) -> float:
    """Rounded down, so that a miss never reads as the budget."""
    return part * 10_000 // whole / 100


def _exact(number: float) -> Fraction:
    """The decimal that was written, so that 70 of 100 is 30% smaller and not a hair less."""
    return Fraction(str(number))
