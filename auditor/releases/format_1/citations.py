"""Recovers the rows that a claim of Proofmark 0.1.0 rests on, from the steps that it names."""

import re
from collections.abc import Iterable, Iterator
from itertools import count, takewhile

from msgspec.structs import replace

from auditor.verdicts.case import Case
from auditor.verdicts.observations import ObservedRun
from profiles.model.body import Fact
from profiles.model.citations import Citation, Role, cite_steps
from profiles.model.facts.mutation import Baseline, Verdict
from profiles.model.facts.reviewed import ControlPassed, HelperVerdict, Regression
from profiles.model.facts.triage import Triage

# The step of a build's own run. With `moon`, a run may have been narrowed, and may take several commands.
_OWN_RUN = re.compile(r"(.*?/(witness/test|pristine/test|test|repeat|control)(/leading)?)(/\d+)?")
_ROLES: dict[str, Role] = {
    "test": "run",
    "repeat": "repeat",
    "control": "control",
    "witness/test": "witness",
    "pristine/test": "pristine",
}


def cited(case: Case, claim: Fact) -> Fact:
    match claim:
        case Baseline():
            step = "production/baseline/test" if case.is_reviewed else "baseline/test"
            cites = [*_whole_run(case, "run", f"{step}/1"), *_whole_run(case, "repeat", f"{step}/2")]
        case Verdict(outcome="UNVIABLE") | HelperVerdict(outcome="UNVIABLE"):
            cites = list(cite_steps("refusal", claim.steps))
        case Verdict() if any(step.startswith("switched/") for step in claim.steps):
            cites = [*_coverage(case, claim), *_trials(case, claim)]
        case Verdict() if claim.covered_by == ():
            cites = list(cite_steps("build", claim.steps))
        case Triage(triage="KILLABLE"):
            cites = list(_replays(case, claim))
        case Verdict() | HelperVerdict() | ControlPassed() | Regression():
            cites = list(_own_runs(case, claim.steps))
        case Triage():
            cites = []
        case _:
            return claim
    return replace(claim, cites=tuple(cites))


def _citing(role: Role, runs: Iterable[ObservedRun]) -> Iterator[Citation]:
    return (Citation(role, run.step.command.step, run.trial) for run in runs)


def _runs_in(case: Case, step: str) -> list[ObservedRun]:
    rows = takewhile(case.runs.__contains__, ((step, trial) for trial in count()))
    return [case.runs[step, None]] if (step, None) in case.runs else [case.runs[row] for row in rows]


def _whole_run(case: Case, role: Role, step: str) -> Iterator[Citation]:
    later = takewhile(case.steps.__contains__, (f"{step}/{number}" for number in count(1)))
    return _citing(role, (run for each in (step, *later) for run in _runs_in(case, each)))


def _own_runs(case: Case, steps: Iterable[str]) -> Iterator[Citation]:
    for step in steps:
        if _runs_in(case, step) and (found := _OWN_RUN.fullmatch(step)):
            [run, *_], role = _runs_in(case, step), _ROLES[found[2]]
            yield from _citing(role, [run]) if run.halt and not run.failures else _whole_run(case, role, found[1])


def _coverage(case: Case, claim: Verdict) -> Iterator[Citation]:
    mutant = case.mutants.get(claim.mutant)
    package = case.given.packages.get(mutant.path.rpartition("/")[0]) if mutant else None
    of_package = f"switched/coverage/{package}"
    return _citing("coverage", _runs_in(case, of_package if of_package in case.steps else "switched/coverage"))


def _trials(case: Case, claim: Verdict) -> Iterator[Citation]:
    """Cites a switched mutant's trials.

    The first step has the run, the last one the control, and the repeat is the mutant's other trial.
    """
    trials = [run for run in case.switched_runs.get(claim.mutant, ()) if run.step.command.step in claim.steps]
    yield from (*_citing("run", trials[:1]), *_citing("repeat", trials[1:2]))
    if trials and not trials[0].passed:
        wanted = [trials[1].tests] if trials[1:] else [trials[0].tests, [trials[0].halted_in]]
        controls = [run for run in _runs_in(case, claim.steps[-1]) if not run.switched_on and run.tests in wanted]
        yield from _citing("control", sorted(controls, key=lambda run: not run.passed)[:1])


def _replays(case: Case, claim: Triage) -> Iterator[Citation]:
    """Cites the runs of a generated test.

    Each generated test had three trials in a row: twice with its mutant, and once without.
    """
    for step in (step for step in claim.steps if step.endswith("/pristine/test")):
        yield from _citing("pristine", _runs_in(case, step))
    trials = [run for run in case.switched_runs.get(claim.mutant, ()) if run.step.command.step in claim.steps]
    yield from (*_citing("run", trials[:1]), *_citing("repeat", trials[1:2]))
    last = _runs_in(case, claim.steps[-1]) if trials else []
    yield from _citing("control", [run for run in last if not run.switched_on and run.tests == trials[0].tests])
