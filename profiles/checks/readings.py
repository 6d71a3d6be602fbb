"""What a check's rules take from its output and files, so that the collector can tell whether masking changed it."""

import json
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from profiles.checks import formats
from profiles.checks.globs import named_by, selects
from profiles.model.requests import STDERR, STDOUT, Reading
from profiles.model.settings.checks import Check, TestsRule


def readings(check: Check) -> tuple[Reading, ...]:
    """Those on which a rule of one command rests."""
    return tuple(dict.fromkeys(_readings(check)))


def _readings(check: Check) -> Iterator[Reading]:
    stdout = check.stdout or STDOUT
    yield from (Reading((stdout, STDERR), "text", text) for text in (*check.output_contains, *check.output_lacks))
    yield from (Reading((rule.path,), "text", text) for rule in check.file for text in (*rule.contains, *rule.lacks))
    if check.tests or check.examples:
        tests = check.tests or TestsRule("moon")
        yield Reading((tests.path or stdout,), tests.format)
    if coverage := check.coverage:
        excluded = tuple(exclusion.files for exclusion in coverage.exclude)
        yield Reading((coverage.path or stdout,), coverage.format, exclude=excluded)
    if mutation := check.mutation:
        yield Reading((mutation.path or stdout,), mutation.format)
    for rule in check.field:
        yield from (Reading((rule.path or stdout,), "json", at) for at in (rule.at, rule.smaller_than) if at)


def compared_readings(check: Check) -> tuple[Reading, ...]:
    """Those that must be the same each time a repeated check runs."""
    if check.repeat is None:
        return ()
    stdout = check.stdout or STDOUT
    fields = (Reading((each.path or stdout,), "json", at) for each in check.repeat.same_fields for at in each.at)
    return (*fields, Reading((STDOUT,), "bytes")) if check.repeat.same_stdout and not check.stdout else tuple(fields)


def file_by_file(wanted: Sequence[Reading], files: Collection[str]) -> Iterator[tuple[int, Reading]]:
    """Each reading with its index. One of a pattern comes once for each of the `files` that match."""
    for number, reading in enumerate(wanted):
        for first in named_by(reading.sources[0], files):
            yield number, replace(reading, sources=(first, *reading.sources[1:]))


def read(reading: Reading, sources: Sequence[bytes]) -> object:
    """What the rule gets from the bytes of the reading's sources. Equal values give equal verdicts and figures."""
    data = sources[0]
    try:
        match reading.format:
            case "text":
                return formats.holds_text(sources, reading.text)
            case "bytes":
                return data
            case "json":
                return json.dumps(formats.value_at(formats.json_document(data), reading.text), sort_keys=True)
            case "moon" | "junit" | "tap" | "go-test":
                return formats.counts_reader(reading.format)(data)
            case "stryker":
                return formats.stryker_mutants(data)
        coverage = formats.coverage_reader(reading.format)(data)
    except formats.Unreadable:
        return None
    is_excluded = [any(selects(patterns, name) for patterns in reading.exclude) for name in coverage.files]
    return list(coverage.files.values()), is_excluded, coverage.unlisted
