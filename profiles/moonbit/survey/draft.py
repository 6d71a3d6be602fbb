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
# Delete an exclusion once its cause is fixed. If a run is blocked later, `proofmark init` prints what to add.
profile = "mutation"
{{settings}}
# packages = ["folder"]   # mutate only these; by default all
# operators = {value(DEFAULT_GROUPS)}   # you can add "body"
# deny_warnings = true    # as moon's --deny-warn
# timeout_seconds = 60    # for one run of the tests; by default ten times what they take unmutated
# memory_mib = 1024       # for the tests
# pass_environment = []   # the environment variables that the tests may see
"""


@dataclass(frozen=True)
class Finding:
    key: str  # the profile's
    exclusion: ExcludedPath | ExcludedTest
    is_refusal: bool = False  # it is the compiler's doing, so another toolchain may not need it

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


def target_text(target: str | None) -> str:
    return f"target = {value(target)}\n" if target else ""


def toolchain_text(refused: str | None) -> str:
    """`refused` is what the embedded compiler does not build, if it was tried."""
    why = "`proofmark init` was given --moon-home, so it tried these settings only with moon."
    if refused:
        why = f"Your moon accepts what the embedded compiler refuses:\n#   {value(refused)[1:-1]}"
    return f'# {why}\ntoolchain = "native"   # the moon of MOON_HOME, else the one on the PATH\n'


def profile_text(findings: Iterable[Finding], settings: str = "") -> str:
    return _HEADING.replace("{settings}", settings) + exclusions_text(findings)


def extended(profile: MutationProfile, findings: Iterable[Finding]) -> MutationProfile:
    """The profile with the findings as they read back from their text, so that what is tried is what is written."""
    written = read_profile(profile_text(findings).encode(), DEFAULT_NAME)
    return replace(profile, **{key: getattr(profile, key) + getattr(written, key) for key in _TABLES})
