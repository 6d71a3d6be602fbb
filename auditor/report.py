"""The report, as `verification-report.json` and `audit --json` give it."""

from typing import Literal

import msgspec
from msgspec import Struct

from auditor.assurance import Assurance, AuditorsFindings
from auditor.findings import Finding
from auditor.releases.corrections import Mark
from auditor.rules.continuity import Worker
from auditor.verdicts.scores import Summary
from profiles.model.citations import Citation
from profiles.model.facts.checks import REWRITTEN, CheckOutcome, LeftOut
from profiles.model.facts.mutation import ChangedLines, Mutant, Omission, Outcome
from profiles.model.facts.proof import FunctionProof, Goal, Label, MutantProof
from profiles.model.facts.reviewed import Covered, EditMapping, RegressionStatus
from profiles.model.facts.triage import Label as TriageLabel
from profiles.model.options import Shard
from profiles.model.tests import Test

Status = Literal["complete", "inconclusive", "blocked", "interrupted", "untrusted", "rejected"]


class Run(Struct, frozen=True):
    id: str
    signer: str  # the key's fingerprint
    sealed: bool
    events: int
    head: str
    root: str
    release: str | None = None  # from here on, null for a ledger that could not be read as a run
    profile: str | None = None
    started: str | None = None  # on the signer's word, like every time in a ledger
    finished: str | None = None
    resumptions: int = 0
    restarted: int = 0  # steps that an interruption cut short, and a resumption started again


class ShardRun(Struct, frozen=True):
    number: int
    of: int
    mutants: int  # in its share
    done: bool  # its ledger is sealed and sound, and each of those mutants has a verdict
    run: Run


class SourceIdentity(Struct, frozen=True):
    digest: str
    files: int
    commit: str | None
    tree: str | None
    uncommitted: tuple[str, ...]


class ToolIdentity(Struct, frozen=True):
    name: str
    version: str
    sha256: str
    standing: Literal["known", "signer's word"]


class Scope(Struct, frozen=True):
    module: str | None = None
    toolchain: str | None = None
    target: str | None = None
    exact: bool = False
    triage: bool = False
    limit_seconds: float | None = None  # for one run of the tests
    packages: tuple[str, ...] = ()
    operators: tuple[str, ...] = ()
    since: str | None = None
    base: str | None = None  # the merge base with `since`
    changed_lines: ChangedLines | None = None
    shard: Shard | None = None
    left_out: tuple[Omission, ...] = ()
    unmatched: tuple[str, ...] = ()  # the profile's exclusions that match nothing
    preferred_target: str | None = None  # the module's, where the run took another without being told to


class Gate(Struct, frozen=True):
    fail_under: float | None = None
    met: bool = False  # the score and the survivors, where they are asked about, and every check
    survivors: int | None = None  # with `--fail-on-survivors`, how many count against it


class StaleAcceptance(Struct, frozen=True):
    """An `accept_survivor` of the profile whose mutant survives no more."""

    fingerprint: str
    path: str
    about: str
    now: Outcome | Literal["GONE"]


class RegressionResult(Struct, frozen=True):
    status: RegressionStatus
    reason: str
    witness: str | None
    steps: tuple[str, ...]


class MutantResult(Mutant, frozen=True, omit_defaults=False):
    outcome: Outcome
    reason: str
    steps: tuple[str, ...] = ()
    cites: tuple[Citation, ...] = ()  # its own rows in those steps, and in those of its generated test
    fingerprint: str = ""  # unlike the id, it outlasts edits elsewhere
    accepted: str | None = None  # the profile's reason, for a survivor
    outside_gate: bool = False  # with `--since`, `--fail-on-survivors` does not judge it
    shard: int | None = None  # whose ledger has those steps
    killed_by: int | None = None  # an index into the report's tests
    covered_by: tuple[int, ...] | None = None  # likewise; null where coverage was not recorded
    built_alone: str | None = None  # why the default mode gave it a build of its own
    proof: Label | None = None
    proof_reason: str | None = None
    proof_detail: MutantProof | None = None
    triage: TriageLabel | None = None
    triage_reason: str | None = None
    triage_steps: tuple[str, ...] = ()
    triage_inputs: int | None = None  # on how many an equivalence was tried
    triage_withdrawn: bool = False  # a real run refuted the proof of an equivalence
    test: str | None = None
    helper_outcome: Outcome | None = None  # from here on, null except under a reviewed profile
    helper_reason: str | None = None
    helper_steps: tuple[str, ...] = ()
    mapping: EditMapping | None = None
    regression: RegressionResult | None = None


class ControlResult(Struct, frozen=True):
    name: str
    qualified: bool
    failed_test: str | None = None
    goals: tuple[Goal, ...] = ()
    steps: tuple[str, ...] = ()
    cites: tuple[Citation, ...] = ()


class ReviewResult(Struct, frozen=True):
    declarations: tuple[Covered, ...]
    goals: tuple[str, ...]
    controls: tuple[ControlResult, ...]
    pinned_files: dict[str, str]
    hashed_not_run: tuple[str, ...]
    lowering: str
    helper_oracle: str
    helper_target: str
    seeds: tuple[int, ...]
    cases: int
    not_verified: tuple[str, ...]


class CheckResult(Struct, frozen=True):
    name: str
    argv: tuple[str, ...]
    proves: str
    does_not_prove: str
    requires: tuple[str, ...]
    outcome: CheckOutcome
    reason: str
    steps: tuple[str, ...] = ()
    figures: dict[str, int | float | str] = {}
    unmet_need: str | None = None

    @property
    def rewritten(self) -> str:
        """The source files that earlier checks had changed before this one ran, in words. Empty for none."""
        return str(self.figures.get(REWRITTEN, ""))


class Artifact(Struct, frozen=True):
    name: str  # its path where the command ran
    sha256: str
    size: int
    kept_as: str  # in the run folder
    made_by: str  # a check's name, as are the rest
    given_to: tuple[str, ...]  # those that name it as a built file, and left it as it was
    followed_by: tuple[str, ...]  # those that ran later, and need its maker or one of those


class Report(Struct, frozen=True, kw_only=True):
    schema: int = 1
    ok: bool
    status: Status
    reason: str
    findings: tuple[Finding, ...] = ()
    run: Run | None = None  # null also where shards were joined
    shards: tuple[ShardRun, ...] = ()
    source: SourceIdentity | None = None
    tools: tuple[ToolIdentity, ...] = ()
    workers: tuple[Worker, ...] = ()  # of a cluster
    scope: Scope = Scope()
    summary: Summary = Summary()
    gate: Gate = Gate()
    tests: tuple[Test, ...] = ()
    mutants: tuple[MutantResult, ...] = ()
    stale_acceptances: tuple[StaleAcceptance, ...] = ()
    proofs: tuple[FunctionProof, ...] = ()
    review: ReviewResult | None = None
    title: str | None = None
    checks: tuple[CheckResult, ...] = ()
    checks_left_out: tuple[LeftOut, ...] = ()
    artifacts: tuple[Artifact, ...] = ()
    marks: tuple[Mark, ...] = ()  # the results that a known fault of their release puts in doubt
    assurance: Assurance | None = None
    audit: AuditorsFindings | msgspec.UnsetType = msgspec.UNSET  # whatever depends on the auditor's own options


def to_json(report: Report) -> bytes:
    return msgspec.json.format(msgspec.json.encode(report), indent=2) + b"\n"
