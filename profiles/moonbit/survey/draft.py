"""The exclusions that a survey has found so far, and their text."""

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from profiles.model.settings.mutation import DEFAULT_GROUPS, ExcludedPath, ExcludedTest, MutationProfile
from profiles.model.settings.profile import DEFAULT_NAME, read_profile
from profiles.model.settings.writing import table, value
from profiles.moonbit.module import Package

_TABLES = {
    "exclude_package": "Packages that are not built. Whatever imports one is left out with it.",
    "exclude_file": "Test files that are not compiled. Of a source file, only the doc tests are left out.",
    "exclude_test": "Tests that are not run.",
}
_HEADING = f"""\
# `proofmark run` mutates this module with these settings. Each report lists what they leave out, with the reason.
# Delete an exclusion once its cause is mended; `proofmark init` prints any that have become necessary.
profile = "mutation"
{{target}}
# packages = ["folder"]   # mutate only these; by default all
# operators = {value(DEFAULT_GROUPS)}   # "body" is the one more
# deny_warnings = true    # as moon's --deny-warn
# timeout_seconds = 60    # for one run of the tests; by default ten times what they take unmutated
# memory_mib = 1024       # for the tests
# pass_environment = []   # the variables that the tests get from yours
"""


@dataclass(frozen=True)
class Finding:
    key: str  # the profile's
    exclusion: ExcludedPath | ExcludedTest

    def __str__(self) -> str:
        found = self.exclusion
        which = ""
        if isinstance(found, ExcludedTest):
            which = f' "{found.name}"' if found.name else f":{found.line}"
        return f"{self.key.removeprefix('exclude_')} {found.path}{which}: {found.reason}"


def of_package(package: Package, reason: str) -> Finding:
    return Finding("exclude_package", ExcludedPath(package.directory or ".", reason))


def of_file(path: str, reason: str) -> Finding:
    return Finding("exclude_file", ExcludedPath(path, reason))


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Each thing once, with its first reason, and nothing from within a package that is left out."""
    first: dict[object, Finding] = {}
    for found in findings:
        first.setdefault((found.key, replace(found.exclusion, reason="")), found)
    whole = [found for found in first.values() if found.key == "exclude_package"]
    folders = {found.exclusion.path for found in whole}
    parts = [found for found in first.values() if found.key != "exclude_package"]
    return whole + [found for found in parts if (posixpath.dirname(found.exclusion.path) or ".") not in folders]


def exclusions_text(findings: Iterable[Finding]) -> str:
    """Lines that may follow any profile's."""
    ordered = sorted(findings, key=lambda found: found.exclusion.path)
    tables = {key: [table(key, found.exclusion) for found in ordered if found.key == key] for key in _TABLES}
    return "".join(f"\n# {_TABLES[key]}\n" + "\n".join(entries) for key, entries in tables.items() if entries)


def profile_text(findings: Iterable[Finding], target: str | None) -> str:
    return _HEADING.replace("{target}", f"target = {value(target)}\n" if target else "") + exclusions_text(findings)


def extended(profile: MutationProfile, findings: Iterable[Finding]) -> MutationProfile:
    """The profile with the findings as they read back from their text, so that what is tried is what is written."""
    written = read_profile(profile_text(findings, None).encode(), DEFAULT_NAME)
    return replace(profile, **{key: getattr(profile, key) + getattr(written, key) for key in _TABLES})
