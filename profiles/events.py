"""The fixed table of event kinds. A ledger never chooses what the auditor loads."""

from typing import ClassVar

from profiles.body import Body
from profiles.checks.facts import CheckList, CheckVerdict
from profiles.mutation.facts import Baseline, Inventory, Verdict
from profiles.options import Options
from profiles.proof.facts import FunctionProof, MutantProof
from profiles.requests import Command, Identified, Identify, Result, ToolsRechecked
from profiles.reviewed.facts import ControlPassed, HelperVerdict, Regression, Review, TurtlesOutput
from profiles.schema import Profile
from profiles.sittings import RunResumed, WorkerIdentified, WorkerRechecked
from profiles.source import Source, SourceRechecked
from profiles.stopped import Stopped
from profiles.triage.facts import Triage
from profiles.triage.leads import Lead


class RunStarted(Body, frozen=True):
    kind: ClassVar[str] = "run.started"

    release: str
    generators: dict[str, int]
    profile: Profile
    options: Options
    fail_under: float | None = None


BODIES: dict[str, type[Body]] = {
    body.kind: body
    for body in (
        RunStarted,
        Source,
        Identify,
        Identified,
        Command,
        Result,
        Inventory,
        Baseline,
        Verdict,
        FunctionProof,
        MutantProof,
        Triage,
        Lead,
        Review,
        ControlPassed,
        HelperVerdict,
        TurtlesOutput,
        Regression,
        CheckList,
        CheckVerdict,
        Stopped,
        RunResumed,
        WorkerIdentified,
        WorkerRechecked,
        SourceRechecked,
        ToolsRechecked,
    )
}
