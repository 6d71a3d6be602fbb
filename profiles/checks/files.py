"""Which files a check's command must write, and which of them its rules read or measure."""

from profiles.checks.globs import is_pattern
from profiles.model.settings.checks import ROOT, Check
from profiles.model.source import Source


def files_read(check: Check) -> tuple[str, ...]:
    """The files whose bytes a rule reads. They go into the ledger."""
    paths: list[str | None] = [rule.path for rule in check.file if rule.contains or rule.lacks]
    counters = check.repeat.same_fields if check.repeat else ()
    reports = (check.tests, check.coverage, check.mutation, *check.field, *counters)
    paths += [rule.path or check.stdout for rule in reports if rule]
    if check.output_contains or check.output_lacks or check.examples:
        paths.append(check.stdout)
    return tuple(dict.fromkeys(filter(None, paths)))


def files_measured(check: Check) -> tuple[str, ...]:
    """The files whose exact hash or size a rule needs."""
    sized = (path for rule in check.size for path in (rule.path, rule.smaller_than) if path)
    return *_named_builds(check), *sized, *files_compared(check)


def _named_builds(check: Check) -> list[str]:
    return [path for path in check.builds.values() if not is_pattern(path)]


def files_compared(check: Check) -> tuple[str, ...]:
    """The files that must be identical each time a repeated check runs."""
    if check.repeat is None:
        return ()
    output = (check.stdout,) if check.stdout and check.repeat.same_stdout else ()
    return *check.repeat.same_files, *output


def files_produced(check: Check, source: Source) -> tuple[str, ...]:
    """The files that the command must write. Each is deleted first, so that no older file passes for its work."""
    paths = [*files_read(check), *(rule.path for rule in check.file), *_named_builds(check), *files_compared(check)]
    for rule in check.size:
        paths.append(rule.path)
        if rule.smaller_than and source_size(rule.smaller_than, source) is None:
            paths.append(rule.smaller_than)
    return tuple(dict.fromkeys(paths))


def source_size(path: str, source: Source) -> int | None:
    """The size of a regular file of the source, or None if `path` names none."""
    file = source.files.get(path.removeprefix(ROOT)) if path.startswith(ROOT) else None
    return None if file is None or file.link else file.size
