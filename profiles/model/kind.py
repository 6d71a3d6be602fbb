"""All that the auditor, the collectors and the command line may ask of a kind of profile."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from profiles.model.body import Fact
from profiles.model.events import RunStarted
from profiles.model.facts.mutation import Inventory, Mutant
from profiles.model.facts.proof import Answer, Proof
from profiles.model.facts.triage import Triage
from profiles.model.given import Given
from profiles.model.options import Options
from profiles.model.plan import Plan
from profiles.model.source import Gathering, Narrowing, Source
from profiles.model.tests import Test

F = TypeVar("F", bound=Fact)
EditPlace = tuple[int, int, str]  # a mutant's offset, end and replacement


@dataclass(frozen=True, kw_only=True)
class Invocation:
    """What a user asks `proofmark run` for."""

    started: RunStarted
    named_tools: Collection[str]  # the options, such as "--moon-home"
    is_on_a_cluster: bool
    root: str  # as the user wrote it
    root_files: Collection[str] | None  # the names at its top; None for a run that is resumed

    @property
    def is_divided(self) -> bool:
        options = self.started.options
        return options.since is not None or options.shard is not None or self.is_on_a_cluster


@dataclass(frozen=True)
class RecordedProofs:
    """What a ledger says of its proofs, and what the solver said."""

    claims: Mapping[tuple[str, str], Fact]  # by kind and subject
    answers: Mapping[str, Mapping[str, str]]  # by subject and question
    correctness: Callable[[str], Answer]  # all of a subject's goals of correctness together
    is_whole: bool  # the run finished, and did not stop

    def claim(self, kind: type[F], subject: str) -> F | None:
        found = self.claims.get((kind.kind, subject))
        return found if isinstance(found, kind) else None


ProofFault = tuple[type[Proof], str, str]  # the kind of claim, its subject, and what the source says against it


@dataclass(frozen=True)
class Outline:
    """What a run is about, before it runs anything. For a shard, all but `facts` are of its own share."""

    facts: tuple[Fact, ...]  # the lists that its plan signs first
    mutants: Sequence[Mutant] = ()
    tests: Sequence[Test] | None = None  # those of its baseline, if it must have one
    proof_faults: Callable[[RecordedProofs], Iterator[ProofFault]] | None = None


@dataclass(frozen=True, kw_only=True)
class Kind:
    """One kind of profile. In its functions, `Any` stands for its own type of profile."""

    unit: Literal["mutant", "check"]  # what gets a verdict
    generators: Mapping[str, int]
    reads: Callable[[Any], Callable[[str], bool]]  # which source files' bytes the ledger may hold, by their names
    narrows: Callable[[Any], Narrowing | None] = lambda _: None  # which of those it must hold; by default all
    gathers: Gathering | None = None
    require_runnable: Callable[[Invocation], None]
    plan: Callable[[Any, Options, Source], Plan[None]]
    outline: Callable[[Any, Options, Source, Sequence[str] | None], Outline]  # with an earlier release's operators
    given: Callable[[Any, Options, Source, Inventory | None], Given]
    fingerprints: Callable[[str, bytes], Mapping[EditPlace, str]] = lambda _path, _text: {}  # of one file's mutants
    # The hashes of the tools that Proofmark ships or installs. Without any, every program comes from the PATH.
    known_tools: Mapping[str, Collection[str]] = field(default_factory=dict)
    tool_names: Collection[str] = ()  # all that its runs may have, where that is fixed
    runs_in_place: bool = False  # in the user's own tree, which it may change
    why_not_resumed: str | None = None
    # For second runs: the goals behind the claims; and each stored test's outcome on its mutant, within some seconds.
    recheck: Callable[[Any, Options, Source, Collection[Fact]], Plan[None]] | None = None
    retest: Callable[[Any, Options, Source, Mapping[str, Triage], float], Plan[dict[str, str]]] | None = None
    derived_files: Callable[[Sequence[Fact]], Iterator[tuple[str, bytes]]] | None = None  # for the run folder
