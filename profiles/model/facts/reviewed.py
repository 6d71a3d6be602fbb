"""What a reviewed campaign concludes, besides the verdicts and proofs that every campaign has."""

from typing import ClassVar, Literal

from profiles.model.blob import Blob
from profiles.model.body import Fact, Record
from profiles.model.citations import Citation
from profiles.model.facts.mutation import Outcome
from profiles.model.facts.proof import Goal


class Covered(Record, frozen=True):
    path: str
    name: str
    goal: str | None  # None for a carrier, which is compared with its copy and not proved


class EditMapping(Record, frozen=True):
    """One edit in its three places. The mutant itself has the production file's offsets."""

    mutant: str
    discovery_id: str  # its id in the extraction, which is the one that turtles gives it
    extraction_offset: int
    proof_offset: int  # in the fixture's copy of the helper
    goal: str
    source_sha256: str  # of the production file
    mutated_sha256: str


class Review(Fact, frozen=True, kw_only=True):
    """What the profile covers and what it does not, signed before anything runs."""

    kind: ClassVar[str] = "review.fixed"
    if_false: ClassVar[str] = "review-mismatch"
    if_missing: ClassVar[str] = "review-missing"

    declarations: tuple[Covered, ...]
    goals: tuple[str, ...]
    controls: tuple[str, ...]
    pinned_files: dict[str, str]  # path -> SHA-256
    hashed_not_run: tuple[str, ...]
    lowering: Literal["proofmark", "moonc prove"]
    helper_oracle: Literal["proofmark", "turtles"]
    helper_target: str
    seeds: tuple[int, ...]
    cases: int
    not_verified: tuple[str, ...]
    mappings: tuple[EditMapping, ...]
    helper_files: dict[str, Blob]  # the extraction as a module, with its tests


class ControlPassed(Fact, frozen=True):
    """A broken helper compiled, failed its one test and was SAT on its own goal alone. It is no mutant."""

    kind: ClassVar[str] = "control.qualified"
    if_false: ClassVar[str] = "control-unsupported"
    if_missing: ClassVar[str] = "control-missing"

    name: str
    failed_test: str
    goals: tuple[Goal, ...]
    steps: tuple[str, ...]
    cites: tuple[Citation, ...] = ()

    @property
    def subject(self) -> str:
        return self.name


class HelperVerdict(Fact, frozen=True):
    """A mutant's outcome in the extraction. It never enters the score."""

    kind: ClassVar[str] = "helper.judged"
    if_false: ClassVar[str] = "helper-verdict-unsupported"
    if_missing: ClassVar[str] = "helper-verdict-missing"

    mutant: str
    outcome: Outcome
    reason: str
    steps: tuple[str, ...]
    witnesses: dict[str, str] = {}  # for each property that failed, its shrunk input as it was printed
    cites: tuple[Citation, ...] = ()

    @property
    def subject(self) -> str:
        return self.mutant


class TurtlesOutput(Fact, frozen=True):
    kind: ClassVar[str] = "turtles.reported"

    report: Blob
    templates: dict[str, Blob]  # its regression templates, by the mutant's id in production


RegressionStatus = Literal["replayed", "unsupported", "failed"]


class Regression(Fact, frozen=True):
    """A test made from a shrunk witness. It is `replayed` if it passed on pristine source and failed on the mutant."""

    kind: ClassVar[str] = "regression.replayed"
    if_false: ClassVar[str] = "regression-unsupported"
    if_missing: ClassVar[str] = "regression-missing"

    mutant: str
    status: RegressionStatus
    reason: str
    witness: str | None = None
    steps: tuple[str, ...] = ()
    test: Blob | None = None  # only if it was replayed
    test_name: str | None = None  # that file's name
    cites: tuple[Citation, ...] = ()

    @property
    def subject(self) -> str:
        return self.mutant
