"""The fixed table of event kinds. A ledger never chooses what the auditor loads."""

from typing import ClassVar

from profiles.model.body import Body
from profiles.model.continuity import RunResumed, WorkerIdentified, WorkerRechecked
from profiles.model.facts.checks import CheckList, CheckVerdict
from profiles.model.facts.leads import Lead
from profiles.model.facts.mutation import Baseline, Inventory, Verdict
from profiles.model.facts.proof import FunctionProof, MutantProof
from profiles.model.facts.reviewed import ControlPassed, HelperVerdict, Regression, Review, TurtlesOutput
from profiles.model.facts.stop import Stopped
from profiles.model.facts.triage import Triage
from profiles.model.options import Options
from profiles.model.requests import Command, Identified, Identify, Result, ToolsRechecked
from profiles.model.settings.profile import Profile
from profiles.model.source import Source, SourceRechecked


class RunStarted(Body, frozen=True):
    kind: ClassVar[str] = "run.started"

    release: str
    generators: dict[str, int]
    profile: Profile
    options: Options
    fail_under: float | None = None
    fail_on_survivors: bool = False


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
