"""The files that a run made for others, and which of its checks ran on those bytes."""

from collections.abc import Iterator, Mapping, Sequence

from auditor.evidence import Evidence
from auditor.given import given_of
from auditor.report import Artifact, CheckResult
from profiles.checks.expansion import placeholders
from profiles.checks.globs import selects
from profiles.checks.made import built_as
from profiles.checks.wording import named
from profiles.model.requests import Result, kept_as
from profiles.model.settings.checks import Check


def artifacts_of(evidence: Evidence, judged: Sequence[CheckResult]) -> tuple[Artifact, ...]:
    """Reads only the commands that a supported verdict cites, and takes the patterns from the profile."""
    if not judged:
        return ()
    checks, answers = given_of(evidence).checks or (), evidence.answers
    results = {
        check.name: [each for step in check.steps if isinstance(each := answers[step].body, Result) and _ran(each)]
        for check in judged
    }
    return tuple(artifact for maker in checks for artifact in _made_by(maker, checks, results))


def _ran(result: Result) -> bool:
    """A program may be found, and still fail to start."""
    return (result.exit_code, result.signal, result.limit) != (None, None, None)


def _made_by(maker: Check, checks: Sequence[Check], results: Mapping[str, list[Result]]) -> Iterator[Artifact]:
    for result in results.get(maker.name, ()):
        for path, file in result.made.items():
            if selects(maker.artifacts, path):
                given = [check.name for check in checks if _was_given(check, checks, path, file.digest, results)]
                later = _needing({maker.name, *given}, [check for check in checks if results.get(check.name)])
                kept = kept_as(result.step, path)
                yield Artifact(named(path), file.digest, file.size, kept, maker.name, tuple(given), later)


def _was_given(
    check: Check, checks: Sequence[Check], path: str, digest: str, results: Mapping[str, list[Result]]
) -> bool:
    """Whether the check names the file as a built one, and each of its commands ran and left it with this hash."""
    builds = (
        built_as(builder.builds[name], result)
        for builder in checks
        for name in builder.builds.keys() & placeholders(check)
        for result in results.get(builder.name, ())[-1:]
    )
    own = results.get(check.name, ())
    left = {path in each.measured and each.measured[path].digest for each in own}
    return left == {digest} and any(path in built and built[path].digest == digest for built in builds)


def _needing(first: set[str], checks: Sequence[Check]) -> tuple[str, ...]:
    later: list[str] = []
    for check in checks:  # each comes after those that it needs
        if check.name not in first and not first.union(later).isdisjoint(check.needs):
            later.append(check.name)
    return tuple(later)
