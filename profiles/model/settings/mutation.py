"""The keys of a mutation profile."""

from typing import Annotated

from msgspec import Meta

from profiles.model.body import Record
from profiles.model.confinement import Strictness
from profiles.model.options import Seconds, ToolchainName
from profiles.model.settings.values import Sha256, Text

MAX_EXCLUSIONS = 5000
TURTLES_FILE = "turtles.toml"  # in the source root, it may choose files and operators too
TURTLES_DEFAULT_GROUPS = ("comparison", "boolean", "arithmetic", "literal", "condition")
DEFAULT_GROUPS = (*TURTLES_DEFAULT_GROUPS, "boundary")


class ExcludedTest(Record, frozen=True):
    path: str
    reason: Text
    name: str | None = None
    line: int | None = None  # for a test without a name; with neither, every test in the file


class ExcludedMutant(Record, frozen=True):
    """Mutants to leave out. They are matched without positions, so that this outlasts other edits of the file."""

    path: str
    reason: Text
    function: str | None = None
    original: str | None = None
    replacement: str | None = None


class ExcludedPath(Record, frozen=True):
    """A package's folder, or a file with tests, to leave out of the build."""

    path: str
    reason: Text


class AcceptedSurvivor(Record, frozen=True):
    """One survivor that needs no test. It still runs and counts in the scores."""

    fingerprint: Annotated[str, Meta(pattern=r"\Af-[0-9a-f]{16}\Z", description="f- and 16 hex digits")]
    path: str  # any file of its package will do
    reason: Text
    about: str = ""  # for the reader


class MutationProfile(Record, frozen=True, tag_field="profile", tag="mutation"):
    deny_warnings: bool = False
    operators: tuple[str, ...] | None = None
    packages: tuple[str, ...] = ()
    timeout_seconds: Seconds | None = None
    memory_mib: Annotated[int, Meta(ge=64, le=1 << 20)] = 1024
    pass_environment: tuple[str, ...] = ()
    pins: dict[str, Sha256] = {}  # by tool name
    confinement: Strictness | None = None
    exclude_test: Annotated[tuple[ExcludedTest, ...], Meta(max_length=MAX_EXCLUSIONS)] = ()
    exclude_mutant: Annotated[tuple[ExcludedMutant, ...], Meta(max_length=MAX_EXCLUSIONS)] = ()
    exclude_package: Annotated[tuple[ExcludedPath, ...], Meta(max_length=MAX_EXCLUSIONS)] = ()
    exclude_file: Annotated[tuple[ExcludedPath, ...], Meta(max_length=MAX_EXCLUSIONS)] = ()
    target: str | None = None
    toolchain: ToolchainName | None = None  # --moon-home comes before it
    accept_survivor: Annotated[tuple[AcceptedSurvivor, ...], Meta(max_length=MAX_EXCLUSIONS)] = ()
