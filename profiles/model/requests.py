"""What a plan may ask of the collectors, and the answers that they record."""

import re
from collections.abc import Mapping
from typing import ClassVar, Literal

from ledger.chain import digest
from profiles.model.blob import Blob
from profiles.model.body import Body, Record, encode
from profiles.model.confinement import Confinement
from profiles.model.source import File, Probe

Checkout = Literal[
    "empty",  # a new folder that holds only the overlay
    "fresh",  # a new copy of the source
    "restored",  # a worker's own copy, put back to the source before each command
    "shared",  # the run's one copy, with its .git, as the earlier commands left it; one command at a time
    "in_place",  # the user's own tree
]
LimitHit = Literal["time", "memory", "output"]  # "output": only a `stdout_file` that outgrows its limit

STDOUT, STDERR = "standard output", "standard error"

FOLDER_MARK = ".keep"  # an empty file of a command's scaffolding, which is there only to make its folder
MOST_MADE = 1000  # files of one command that match its `artifacts` and `builds`

_NAME = r"[A-Za-z][\w.-]*"


def escape(text: str) -> str:
    """`text` in the form that `expand` gives back unchanged: `{root}` becomes `{{root}}`."""
    return re.sub(rf"\{{+{_NAME}\}}+", r"{\g<0>}", text)


def expand(text: str, places: Mapping[str, str]) -> str:
    """Put in the path of each `{name}` that `places` knows, and undo `escape`. Other braces stay."""
    return re.sub(
        rf"\{{(?:(\{{+{_NAME}\}}+)|({_NAME}))\}}", lambda match: match[1] or places.get(match[2], match[0]), text
    )


def kept_as(step: str, path: str) -> str:
    """Where a run folder holds an artifact: under the number of its check, by its path there."""
    return f"artifacts/{step.partition(' ')[0]}/{path.removeprefix('{root}/').replace('{tmp}/', 'tmp/', 1)}"


class Limits(Record, frozen=True):
    seconds: float | None
    memory_mib: int | None = None  # resident memory of the whole process tree
    output_bytes: int = 1 << 20  # kept of each stream; the rest is counted and dropped


class Reading(Record, frozen=True):
    """One thing that a check's rule takes from what a command wrote."""

    sources: tuple[str, ...]  # STDOUT, STDERR, or paths as in `collect`
    format: Literal[
        "text",
        "bytes",
        "json",
        "moon",
        "junit",
        "tap",
        "go-test",
        "moon-summary",
        "coveralls",
        "cobertura",
        "lcov",
        "go-cover",
        "stryker",
    ]
    text: str = ""  # the text that is sought, or a JSON Pointer
    exclude: tuple[tuple[str, ...], ...] = ()  # the patterns of each exclusion from coverage


class Command(Body, frozen=True, kw_only=True):
    """A subprocess, or one request to a warm worker.

    In `argv`, `directory`, `environment` and the paths of files, `{root}` is the checkout, `{tmp}` a scratch folder
    and `{NAME}` the path of the identified tool NAME; see `escape`. A glob may only start with such a folder.
    A relative `directory` is taken from the checkout, and a relative glob or file from `directory`.
    """

    kind: ClassVar[str] = "command.started"

    step: str  # unique in the run
    argv: tuple[str, ...]
    limits: Limits
    checkout: Checkout = "empty"
    overlay: dict[str, Blob] = {}  # files written over the checkout
    scaffolding: dict[str, Blob] = {}  # moon's manifests, written over the checkout after `input_tree` is measured
    inputs: dict[str, Blob] = {}  # files written to {tmp}
    directory: str = "{root}"
    environment: dict[str, str] = {}
    passed: tuple[str, ...] = ()  # names taken from the user's environment; their values are never stored
    collect: tuple[str, ...] = ()  # globs of the files whose bytes are recorded afterwards
    collect_exact: tuple[str, ...] = ()  # the same, but with no path masked: for generated programs
    stdout_file: str | None = None  # stdout is also written here, whole and unmasked
    clear: tuple[str, ...] = ()  # files or globs deleted just before the start, after `input_tree` is measured
    measure: tuple[str, ...] = ()  # files whose hash and size are recorded afterwards
    guarded: tuple[str, ...] = ()  # those of `measure` whose hash is salted if they hold a secret
    artifacts: tuple[str, ...] = ()  # patterns of files that, if the command writes them, are hashed and kept
    builds: tuple[str, ...] = ()  # the same, but only hashed
    readings: tuple[Reading, ...] = ()  # the result tells which of these masking changed
    compared: tuple[Reading, ...] = ()  # those that are only compared with another command's
    echo: str | None = None  # a collected file whose first line repeats this request's hash
    warm: bool = False
    kept: bool = False  # `{kept}` is a build folder that lasts as long as the checkout, and is never measured
    stored_only: bool = False  # a fresh or restored checkout may lack the files whose bytes the ledger does not hold
    with_repository: bool = False  # a fresh checkout has git repositories and links as a shared one has them
    search_first: tuple[str, ...] = ()  # folders put at the front of the PATH
    legend: Blob | None = None  # JSON of a `Legend`, for whoever reads the output

    @property
    def hash(self) -> str:
        return digest(encode(self))


class Executable(Record, frozen=True):
    path: str  # relative to a named root, or the bare file name
    digest: str


class Result(Body, frozen=True, kw_only=True):
    kind: ClassVar[str] = "command.finished"

    step: str
    request: str  # the hash of the command, which holds its argv, directory and environment
    executable: Executable | None  # None when the program was not found
    input_tree: str  # `tree_identity` of the checkout, measured just before the start
    exit_code: int | None  # None after a signal, or when the program did not start
    signal: int | None = None
    limit: LimitHit | None = None  # the limit that ended it
    error: str | None = None  # why the program did not start, or a file could not be collected
    seconds: float
    stdout: Blob
    stderr: Blob
    dropped_bytes: int = 0
    files: dict[str, Blob] = {}  # by path as in `collect`, such as "{tmp}/results.jsonl"
    changes: dict[str, File | None] = {}  # what the command did to the checkout
    measured: dict[str, File] = {}  # by path as in `measure`; a missing file is absent
    made: dict[str, File] = {}  # those of `artifacts` and `builds` that it wrote
    misread: tuple[int, ...] = ()  # the `readings` that masking changed, by index
    compared: str | None = None  # a salted digest of the true values of those in `compared` that masking changed
    inherited: tuple[str, ...] = ()  # in place only: the names in the user's environment
    stopped_by: int | None = None  # in place only: a signal that asked Proofmark, and so the command, to end
    probes: tuple[Probe, ...] = ()
    worker: str | None = None  # on a cluster only
    confinement: Confinement | None = None

    @property
    def succeeded(self) -> bool:
        return self.exit_code == 0 and self.limit is None and self.error is None


class Tool(Record, frozen=True):
    digest: str  # of the file, or of a folder's listing
    version: str
    probes: tuple[Probe, ...] = ()


class Identify(Body, frozen=True):
    """Hash these tools. Commands may then name them, and they are hashed again when the run ends."""

    kind: ClassVar[str] = "tools.requested"

    step: str
    names: tuple[str, ...]


class Identified(Body, frozen=True):
    kind: ClassVar[str] = "tools.identified"

    step: str
    tools: dict[str, Tool]
    missing: dict[str, str] = {}  # name -> a sentence with the command that installs it


class ToolsRechecked(Body, frozen=True):
    kind: ClassVar[str] = "tools.rechecked"

    digests: dict[str, str | None]


Request = Command | Identify
Answer = Result | Identified
