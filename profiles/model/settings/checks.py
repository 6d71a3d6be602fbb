"""The keys of a checks profile."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType

from profiles.model.body import Record
from profiles.model.confinement import Strictness
from profiles.model.options import Seconds
from profiles.model.settings.values import Argv, Count, Percent, Sha256, Text

ROOT = "{root}/"  # how a path in the copy of the source begins, once a check is expanded

Texts = Annotated[tuple[Text, ...], Meta(min_length=1)]
Name = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z", description="a name of letters, digits and _")]
Pointer = Annotated[str, Meta(pattern=r"^/", description='a JSON Pointer such as "/runs/final"')]
Positive = Annotated[int, Meta(ge=1)]


class Exclusion(Record, frozen=True):
    """The combinations of a matrix that have all these values are not run."""

    where: Annotated[dict[str, str], Meta(min_length=1)]
    reason: Text


class FileRule(Record, frozen=True):
    path: Text
    contains: tuple[Text, ...] = ()
    lacks: tuple[Text, ...] = ()
    may_be_empty: bool = False


class TestsRule(Record, frozen=True):
    format: Literal["moon", "junit", "tap", "go-test"]
    path: Text | None = None  # None for standard output; with * or ?, the sum of several reports
    exactly: Positive | None = None
    at_least: Positive = 1


class CoverageExclusion(Record, frozen=True):
    files: Texts
    reason: Text


class CoverageRule(Record, frozen=True):
    format: Literal["moon-summary", "coveralls", "cobertura", "lcov", "go-cover"]
    unit: Literal["lines", "points", "statements"]  # stated, so that a budget for one is never spent on another
    path: Text | None = None
    max_uncovered: Count | None = None
    min_percent: Percent | None = None
    exclude: tuple[CoverageExclusion, ...] = ()


class MutationRule(Record, frozen=True):
    """Bounds on the report of another mutation tool."""

    format: Literal["stryker"]
    path: Text | None = None
    min_score: Percent | None = None  # only a failed test is a kill
    min_detection_score: Percent | None = None  # a timeout and a crash count too
    max_survived: Count | None = None  # with those that no test covers
    max_ignored: Count = 0  # they are in no score, so ignoring one could raise it
    at_least: Positive = 1  # of the mutants in the scores


class FieldRule(Record, frozen=True):
    """A comparison on one value of a JSON result."""

    at: Pointer
    path: Text | None = None
    equals: bool | int | float | str | UnsetType = UNSET
    at_least: int | float | None = None
    at_most: int | float | None = None
    smaller_than: Pointer | None = None
    by_percent: Percent | None = None


class SizeRule(Record, frozen=True):
    """A comparison on the bytes of a file that the command produces."""

    path: Text
    equals: Count | None = None
    at_least: Count | None = None
    at_most: Count | None = None
    smaller_than: Text | None = None  # a source file, or another file that the command produces
    by_percent: Percent | None = None


class Counters(Record, frozen=True):
    at: Annotated[tuple[Pointer, ...], Meta(min_length=1)]
    path: Text | None = None


class Repeat(Record, frozen=True):
    runs: Annotated[int, Meta(ge=2, le=1000)]
    same_files: tuple[Text, ...] = ()
    same_fields: tuple[Counters, ...] = ()
    same_stdout: bool = False
    copy: Literal["fresh", "shared"] = "fresh"


class Examples(Record, frozen=True):
    """The `moonbit` blocks of documents, tested one document at a time."""

    documents: Texts
    package: Text  # a folder: a package of the source, or one that is made for the test
    imports: tuple[Text, ...] = ()


class Check(Record, frozen=True):
    name: Text
    argv: Argv
    proves: str = ""
    does_not_prove: str = ""
    needs: tuple[Text, ...] = ()
    matrix: dict[Name, Texts] = {}
    exclude: tuple[Exclusion, ...] = ()

    timeout_seconds: Seconds = 600.0
    memory_mib: Annotated[int, Meta(ge=16, le=1 << 20)] | None = None
    output_mib: Annotated[int, Meta(ge=1, le=64)] = 8
    directory: Text = "."
    environment: dict[Name, str] = {}
    pass_environment: tuple[Name, ...] = ()
    stdout: Text | None = None
    builds: dict[Name, Text] = {}  # the name under which later checks use a file -> its path or pattern
    artifacts: tuple[Text, ...] = ()  # patterns of the files that it makes for others

    exit_code: Annotated[int, Meta(ge=0, le=255)] = 0
    output_contains: tuple[Text, ...] = ()
    output_lacks: tuple[Text, ...] = ()
    unchanged: tuple[Text, ...] = ()
    file: tuple[FileRule, ...] = ()
    tests: TestsRule | None = None
    coverage: CoverageRule | None = None
    field: tuple[FieldRule, ...] = ()
    size: tuple[SizeRule, ...] = ()
    repeat: Repeat | None = None
    examples: Examples | None = None
    mutation: MutationRule | None = None


class ChecksProfile(Record, frozen=True, tag_field="profile", tag="checks"):
    check: Annotated[tuple[Check, ...], Meta(min_length=1)]
    title: Text = "Verification"
    environment: dict[Name, str] = {}
    pass_environment: tuple[Name, ...] = ()
    pins: dict[Text, Sha256] = {}  # a program, by its name on PATH or as argv has it -> the hash that it must have
    confinement: Strictness | None = None


class RecordProfile(Record, frozen=True, tag_field="profile", tag="record"):
    argv: Argv
    artifacts: tuple[Text, ...] = ()
