"""Turns a checks profile into the list of checks that run, and refuses keys that contradict each other."""

import math
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from profiles.checks.globs import is_pattern
from profiles.model.facts.checks import LeftOut
from profiles.model.reading import SettingsError, nearest
from profiles.model.settings.checks import Check, ChecksProfile, FieldRule, RecordProfile, SizeRule

MAX_CHECKS = 1000
PLACEHOLDER = re.compile(r"\{\{(?P<escaped>\w+)\}\}|\{(?P<name>\w+)\}")
_RESERVED = ("root", "tmp", "package")


@dataclass(frozen=True)
class Expansion:
    """The checks that run, and those that a matrix excludes.

    In each check every path starts with `{root}` or `{tmp}`, every pattern starts at the root, and `needs` is complete.
    """

    checks: tuple[Check, ...]
    left_out: tuple[LeftOut, ...]


class _Mistake(Exception):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")


def expand(profile: ChecksProfile) -> Expansion:
    checks: dict[str, Check] = {}
    left_out: list[LeftOut] = []
    families: dict[str, list[str]] = {}  # each name that `needs` may use -> the checks that it means
    builders: dict[str, str] = {}
    for index, written in enumerate(profile.check):
        try:
            if len(checks) + len(left_out) + math.prod(map(len, written.matrix.values())) > MAX_CHECKS:
                raise _Mistake("matrix", f"a profile may hold at most {MAX_CHECKS} checks.")
            if written.name in families:
                raise _Mistake("name", f"an earlier check is also called {written.name!r}.")
            family = []
            for check, exclusion in _combinations(_with_shared_keys(written, profile)):
                if exclusion:
                    left_out.append(LeftOut(check.name, exclusion))
                    continue
                if check.name in families:
                    raise _Mistake("name", f"an earlier check is also called {check.name!r}.")
                _require_consistent(check)
                checks[check.name] = _located(replace(check, needs=_needs(check, families, builders, profile)))
                for tool in check.builds:
                    if tool in builders or tool in _RESERVED or tool in written.matrix:
                        raise _Mistake(f"builds.{tool}", "this name is already in use. Give each built file its own.")
                    builders[tool] = check.name
                families[check.name] = [check.name]
                family.append(check.name)
            if not family:
                raise _Mistake("exclude", "it leaves nothing to run. Remove the check instead.")
            families[written.name] = family
        except _Mistake as mistake:
            raise SettingsError(f"In the profile, check {written.name!r}: check[{index}].{mistake}") from None
    programs = dict.fromkeys(check.argv[0] for check in checks.values())
    for name in profile.pins:
        if "/" in name and name not in programs:
            raise SettingsError(f"In the profile, pins: no check runs {name!r}. {nearest(name, programs)}")
    return Expansion(tuple(checks.values()), tuple(left_out))


def recorded_check(profile: RecordProfile) -> Check:
    """The one command of `proofmark record`, as an expanded check."""
    try:
        return Check(shlex.join(profile.argv), profile.argv, artifacts=_artifacts(profile.artifacts, "{root}"))
    except _Mistake as mistake:
        raise SettingsError(f"--artifact{str(mistake).removeprefix('artifacts')}") from None


def placeholders(check: Check) -> list[str]:
    """The names in braces in a check's argv and environment."""
    texts = (*check.argv, *check.environment.values())
    return list(dict.fromkeys(found["name"] for text in texts for found in PLACEHOLDER.finditer(text) if found["name"]))


def _with_shared_keys(check: Check, profile: ChecksProfile) -> Check:
    shared = {name: value for name, value in profile.environment.items() if name not in check.pass_environment}
    passed = [name for name in profile.pass_environment if name not in check.environment]
    return replace(
        check,
        environment=shared | check.environment,
        pass_environment=tuple(dict.fromkeys([*passed, *check.pass_environment])),
    )


def _combinations(check: Check) -> Iterator[tuple[Check, str | None]]:
    """Each check of a matrix, with the reason why it is excluded."""
    for axis in check.matrix:
        if axis in _RESERVED:
            raise _Mistake(f"matrix.{axis}", "this name is already in use.")
    for index, exclusion in enumerate(check.exclude):
        for axis, value in exclusion.where.items():
            key = f"exclude[{index}].where"
            if axis not in check.matrix:
                raise _Mistake(key, f"the matrix has no {axis!r}. {nearest(axis, check.matrix)}")
            if value not in check.matrix[axis]:
                raise _Mistake(f"{key}.{axis}", f"the matrix has no {value!r}. {nearest(value, check.matrix[axis])}")
    if not check.matrix:
        yield check, None
        return
    unnamed = [f"{{{axis}}}" for axis in check.matrix if f"{{{axis}}}" not in check.name]
    name = f"{check.name} ({', '.join(unnamed)})" if unnamed else check.name
    template = msgspec.to_builtins(replace(check, name=name, matrix={}, exclude=()))
    for axis, choices in check.matrix.items():
        # Otherwise one command would be reported as a pass for every target.
        command = {key: template.get(key) for key in ("argv", "environment", "directory", "examples")}
        if len(choices) > 1 and _filled(command, {axis: "a"}) == _filled(command, {axis: "b"}):
            raise _Mistake(f"matrix.{axis}", f"{{{axis}}} is not used in argv, environment, directory or examples.")
    for chosen in product(*check.matrix.values()):
        values = dict(zip(check.matrix, chosen, strict=True))
        reason = next((rule.reason for rule in check.exclude if rule.where.items() <= values.items()), None)
        yield msgspec.convert(_filled(template, values), Check), reason


def _filled(value: Any, values: Mapping[str, str]) -> Any:
    """`value`, with one choice of the matrix in place of each placeholder that names an axis."""

    def fill(found: re.Match[str]) -> str:
        return found[0][1:-1] if found["escaped"] in values else values.get(found["name"], found[0])

    if isinstance(value, str):
        return PLACEHOLDER.sub(fill, value)
    if isinstance(value, dict):
        return {key: _filled(item, values) for key, item in value.items()}
    return [_filled(item, values) for item in value] if isinstance(value, list | tuple) else value


def _needs(
    check: Check, families: Mapping[str, list[str]], builders: Mapping[str, str], profile: ChecksProfile
) -> tuple[str, ...]:
    """The earlier checks that must pass first: those that it names, and those that build its tools."""
    for index, name in enumerate(check.needs):
        if name not in families:
            raise _Mistake(f"needs[{index}]", f"no earlier check is called {name!r}. {nearest(name, families)}")
    names = placeholders(check)
    for name in names:
        if name not in builders and any(name in other.builds for other in profile.check):
            raise _Mistake("argv", f"{{{name}}} is used before the check that builds it has run.")
    tools = [name for name in names if name in builders]
    if (tools or check.builds) and runs_apart(check):
        key, remedy = ("examples", "") if check.examples else ("repeat", ' Set copy = "shared".')
        raise _Mistake(key, f"a new copy of the source shares no built file with other checks.{remedy}")
    needed = [member for name in check.needs for member in families[name]] + [builders[tool] for tool in tools]
    return tuple(dict.fromkeys(needed))


def runs_apart(check: Check) -> bool:
    """Whether each of the check's commands gets a new copy of the source, in place of the shared one."""
    return check.examples is not None or (check.repeat is not None and check.repeat.copy == "fresh")


def _require_consistent(check: Check) -> None:
    if not check.argv[0] or any("\0" in text for text in (*check.argv, *check.environment.values())):
        raise _Mistake("argv", "the program's name is empty, or an argument or a variable holds a NUL character.")
    for name in check.pass_environment:
        if name in check.environment:
            raise _Mistake(f"environment.{name}", "it is also in pass_environment. Keep one of the two.")
    if check.unchanged and all(pattern.startswith("!") for pattern in check.unchanged):
        raise _Mistake("unchanged", 'every pattern only leaves files out. Put "**" first.')
    if (tests := check.tests) and tests.exactly is not None and tests.at_least > 1:
        raise _Mistake("tests", "give exactly or at_least, not both.")
    if coverage := check.coverage:
        unit = {"moon-summary": "points", "go-cover": "statements"}.get(coverage.format, "lines")
        if coverage.unit != unit:
            raise _Mistake("coverage.unit", f"the format {coverage.format} counts {unit}, not {coverage.unit}.")
        if coverage.max_uncovered is None and coverage.min_percent is None:
            raise _Mistake("coverage", "give a budget: max_uncovered or min_percent.")
    if mutation := check.mutation:
        if (mutation.min_score, mutation.min_detection_score, mutation.max_survived) == (None, None, None):
            raise _Mistake("mutation", "give a bound: min_score, min_detection_score or max_survived.")
        if check.examples:
            raise _Mistake("mutation", "it does not go with examples.")
    for index, field in enumerate(check.field):
        _require_comparison(f"field[{index}]", field)
    for index, size in enumerate(check.size):
        _require_comparison(f"size[{index}]", size)
    if (repeat := check.repeat) and not (repeat.same_files or repeat.same_fields or repeat.same_stdout):
        raise _Mistake("repeat", "say what must be identical: same_files, same_fields or same_stdout.")
    if check.examples and check.artifacts:
        raise _Mistake("artifacts", "it does not go with examples.")
    if check.examples and (check.repeat or check.coverage or (check.tests and check.tests.format != "moon")):
        raise _Mistake("examples", 'it goes with neither repeat nor coverage, and only with tests of format "moon".')


def _require_comparison(key: str, rule: FieldRule | SizeRule) -> None:
    if rule.by_percent is not None and rule.smaller_than is None:
        raise _Mistake(f"{key}.by_percent", "it needs smaller_than.")
    if all(bound is None or bound is UNSET for bound in (rule.equals, rule.at_least, rule.at_most, rule.smaller_than)):
        raise _Mistake(key, "give a comparison: equals, at_least, at_most or smaller_than.")


def _located(check: Check) -> Check:
    """The check, with each path spelled out from `{root}` or `{tmp}` and each pattern from the source root."""
    directory = _place("directory", check.directory, "{root}", folder=True)

    def file(key: str, path: str) -> str:
        return _place(key, path, directory)

    def optional(key: str, path: str | None, *, pattern: bool = False) -> str | None:
        return None if path is None else _place(key, path, directory, pattern=pattern)

    def in_source(key: str, path: str) -> str:
        place = _place(key, path, directory, folder=True)
        if not place.startswith("{root}"):
            raise _Mistake(key, f"{path!r} is not in the source.")
        return place.removeprefix("{root}").removeprefix("/") or "."

    def patterns(key: str, written: tuple[str, ...]) -> tuple[str, ...]:
        return tuple("!" + in_source(key, one[1:]) if one.startswith("!") else in_source(key, one) for one in written)

    tests, coverage, repeat, examples = check.tests, check.coverage, check.repeat, check.examples
    return replace(
        check,
        directory=directory,
        stdout=optional("stdout", check.stdout),
        builds={tool: _place(f"builds.{tool}", path, directory, pattern=True) for tool, path in check.builds.items()},
        artifacts=_artifacts(check.artifacts, directory),
        unchanged=patterns("unchanged", check.unchanged),
        file=tuple(replace(rule, path=file("file", rule.path)) for rule in check.file),
        tests=tests and replace(tests, path=optional("tests.path", tests.path, pattern=tests.format != "moon")),
        coverage=coverage and replace(coverage, path=optional("coverage.path", coverage.path)),
        mutation=check.mutation and replace(check.mutation, path=optional("mutation.path", check.mutation.path)),
        field=tuple(replace(rule, path=optional("field", rule.path)) for rule in check.field),
        size=tuple(
            replace(rule, path=file("size", rule.path), smaller_than=optional("size", rule.smaller_than))
            for rule in check.size
        ),
        repeat=repeat
        and replace(
            repeat,
            same_files=tuple(file("repeat.same_files", path) for path in repeat.same_files),
            same_fields=tuple(
                replace(one, path=optional("repeat.same_fields", one.path)) for one in repeat.same_fields
            ),
        ),
        examples=examples
        and replace(
            examples,
            documents=patterns("examples.documents", examples.documents),
            package=in_source("examples.package", examples.package),
        ),
    )


def _artifacts(written: tuple[str, ...], directory: str) -> tuple[str, ...]:
    if written and all(pattern.startswith("!") for pattern in written):
        raise _Mistake("artifacts", "every pattern only leaves files out.")
    return tuple(
        ("!" if one.startswith("!") else "") + _place("artifacts", one.removeprefix("!"), directory, pattern=True)
        for one in written
    )


def _place(key: str, path: str, directory: str, *, folder: bool = False, pattern: bool = False) -> str:
    """`path` as seen from `directory`, spelled out from `{root}` or `{tmp}`."""
    base, _, rest = (path if re.match(r"\{(root|tmp)\}(/|\Z)", path) else f"{directory}/{path}").partition("/")
    rest = posixpath.normpath(rest)
    if path.startswith("/") or rest.startswith("/") or rest.split("/")[0] == "..":
        raise _Mistake(key, f"{path!r} leaves the copy of the source. Use a relative path, {{root}} or {{tmp}}.")
    if re.search(r"[{}\\\0]", rest):
        raise _Mistake(key, f"{path!r} holds a backslash, or braces that are not {{root}}, {{tmp}} or of the matrix.")
    if not folder and (rest == "." or (is_pattern(rest) and not pattern)):
        raise _Mistake(key, f"{path!r} must name one file, not a folder or a pattern.")
    if pattern and any("**" in name and name != "**" for name in rest.split("/")):
        raise _Mistake(key, f"{path!r} has ** within a name. Write it as a folder, as in **/TEST-*.xml.")
    return base if rest == "." else f"{base}/{rest}"
