"""A check's rules, and the things that they name, in words."""

import json
from collections.abc import Iterator, Sequence

from msgspec import UNSET

from profiles.model.phrases import plural
from profiles.model.requests import Reading
from profiles.model.settings.checks import ROOT, Check, FieldRule, MutationRule, SizeRule, TestsRule

_MAX_QUOTED = 120
_MAX_LISTED = 5


def named(path: str | None, *, opening: bool = False) -> str:
    """A file as a reason names it. None is standard output; `opening` is for the start of a sentence."""
    if path is None:
        return "Standard output" if opening else "standard output"
    return path.removeprefix(ROOT)


def value_named(path: str | None, pointer: str) -> str:
    return f"{pointer} in {named(path)}"


def quoted(value: object) -> str:
    return shortened(json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode())


def shortened(text: str) -> str:
    return text if len(text) <= _MAX_QUOTED else text[: _MAX_QUOTED - 3] + "..."


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_LISTED} more" if len(names) > _MAX_LISTED else ""
    return ", ".join(names[:_MAX_LISTED]) + more


def misread(reading: Reading) -> str:
    what = {"text": f"whether {quoted(reading.text)} is", "json": f"the value at {reading.text}"}
    return (
        f"Masking a folder or a secret changed {what.get(reading.format, 'the counts')} in "
        f"{' or '.join(map(named, reading.sources))}. Set a variable that is no secret in `environment`."
    )


def requirements(check: Check) -> Iterator[str]:
    """All that a pass means, exclusions included, for a reader who does not have the profile."""
    if check.directory != "{root}":
        yield f"runs in {named(check.directory)}"
    yield from (f"runs with {name}={value}" for name, value in check.environment.items())
    yield from (f"runs with the user's {name}" for name in check.pass_environment)
    yield f"exits with status {check.exit_code} within {plural(check.timeout_seconds, 'second')}"
    yield from (f"output contains {quoted(text)}" for text in check.output_contains)
    yield from (f"output lacks {quoted(text)}" for text in check.output_lacks)
    if check.unchanged:
        yield f"leaves as in the source: {_patterns(check.unchanged)}"
    yield from (f"builds {{{tool}}} as {named(path)}" for tool, path in check.builds.items())
    yield from keeping(check)
    for rule in check.file:
        yield f"produces {named(rule.path)}" + ("" if rule.may_be_empty else ", not empty")
        yield from (f"{named(rule.path)} contains {quoted(text)}" for text in rule.contains)
        yield from (f"{named(rule.path)} lacks {quoted(text)}" for text in rule.lacks)
    if check.examples:
        yield f"tests the moonbit blocks not marked nocheck in {_patterns(check.examples.documents)}"
    if check.tests or check.examples:
        tests = check.tests or TestsRule("moon")
        bound = "exactly" if tests.exactly else "at least"
        yield f"passes {bound} {plural(tests.exactly or tests.at_least, 'test')} and fails none"
    if coverage := check.coverage:
        if coverage.max_uncovered is not None:
            yield f"uncovered {coverage.unit}: at most {coverage.max_uncovered}"
        if coverage.min_percent is not None:
            yield f"covered {coverage.unit}: at least {coverage.min_percent:g}%"
        yield from (f"coverage leaves out {_patterns(one.files)}: {one.reason}" for one in coverage.exclude)
    if check.mutation:
        yield from _mutation_bounds(check.mutation)
    yield from (f"{value_named(rule.path, rule.at)}: {_bounds(rule)}" for rule in check.field)
    yield from (f"bytes in {named(rule.path)}: {_bounds(rule)}" for rule in check.size)
    if repeat := check.repeat:
        same = [named(path) for path in repeat.same_files]
        if repeat.same_stdout:
            same.append(named(None))
        same += [value_named(one.path, pointer) for one in repeat.same_fields for pointer in one.at]
        where = "each in a new copy of the source" if repeat.copy == "fresh" else "all in one copy of the source"
        yield f"{repeat.runs} runs, {where}, give the same {', '.join(same)}"


def _mutation_bounds(rule: MutationRule) -> Iterator[str]:
    yield f"scores at least {plural(rule.at_least, 'mutant')} and ignores at most {rule.max_ignored}"
    if rule.min_score is not None:
        yield f"mutants killed by a failed test: at least {rule.min_score:g}%"
    if rule.min_detection_score is not None:
        yield f"mutants killed, timed out or crashed: at least {rule.min_detection_score:g}%"
    if rule.max_survived is not None:
        yield f"mutants that survive or are uncovered: at most {rule.max_survived}"


def keeping(check: Check) -> Iterator[str]:
    if check.artifacts:
        yield f"makes the artifacts {_patterns([pattern.replace(ROOT, '', 1) for pattern in check.artifacts])}"


def _patterns(patterns: Sequence[str]) -> str:
    removed = [pattern[1:] for pattern in patterns if pattern.startswith("!")]
    wanted = ", ".join(pattern for pattern in patterns if not pattern.startswith("!"))
    return f"{wanted} (except {', '.join(removed)})" if removed else wanted


def _bounds(rule: FieldRule | SizeRule) -> str:
    bounds = [] if rule.equals is None or rule.equals is UNSET else [f"exactly {quoted(rule.equals)}"]
    bounds += [] if rule.at_least is None else [f"at least {rule.at_least}"]
    bounds += [] if rule.at_most is None else [f"at most {rule.at_most}"]
    if rule.smaller_than:
        margin = f"at least {rule.by_percent:g}% " if rule.by_percent else ""
        bounds.append(f"{margin}less than {named(rule.smaller_than)}")
    return " and ".join(bounds)
