"""Lays the evidence out for the verdict checker, with what the profile and the stored source say."""

from collections.abc import Container

from auditor.evidence import Evidence
from auditor.verdicts.case import Case
from auditor.verdicts.observations import Answered
from ledger.errors import ProofmarkError
from profiles.kinds import kind_of
from profiles.model.facts.leads import Lead
from profiles.model.facts.mutation import Inventory
from profiles.model.given import Given
from profiles.model.requests import Command, Result


def case_of(evidence: Evidence, given: Given, unsound: Container[str] = ()) -> Case:
    """Gathers the checker's input.

    The answers to the `unsound` steps are left out, so that no claim can rest on them.
    """
    assert evidence.source
    commands = {step: request for step, request in evidence.requests.items() if isinstance(request.body, Command)}
    steps = {
        step: Answered(command, answer.body, answer.seq)
        for step, answer in evidence.answers.items()
        if isinstance(command := evidence.requests[step].body, Command) and isinstance(answer.body, Result)
        if step not in unsound
    }
    return Case(
        source=evidence.source,
        given=given,
        claims={key: (claim.seq, claim.body) for key, claim in evidence.claims.items() if key[0] != Lead.kind},
        steps=steps,
        unanswered=[step for step in evidence.requests if step not in evidence.answers],
        first_command=min((request.seq for request in commands.values()), default=None),
        end=evidence.source_after.seq if evidence.source_after else None,
        has_first_checks=evidence.started.generators.get("checks") == 1,
    )


def given_of(evidence: Evidence) -> Given:
    assert evidence.source
    profile, options = evidence.started.profile, evidence.started.options
    try:
        return kind_of(profile).given(profile, options, evidence.source, evidence.claim(Inventory))
    except ProofmarkError:  # the source is no module, so the run can have no claim that needs this
        return Given()
