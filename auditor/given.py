"""Lays the evidence out for the verdict checker, with what the profile and the stored source say."""

import math
import shlex
from collections import defaultdict
from collections.abc import Container
from contextlib import suppress
from dataclasses import replace

from auditor.evidence import Evidence
from auditor.verdicts.case import Case, Control, Document, Given
from auditor.verdicts.observations import Step
from ledger.errors import ProofmarkError
from profiles.checks.schema import Check, ChecksProfile, RecordProfile
from profiles.events import RunStarted
from profiles.mutation.facts import Inventory
from profiles.mutation.schema import MutationProfile
from profiles.requests import Command, Result
from profiles.source import Source
from profiles.triage.leads import Lead


def case_of(evidence: Evidence, given: Given, unsound: Container[str] = ()) -> Case:
    """The answers to the `unsound` steps are left out, so that no claim can rest on them."""
    assert evidence.source
    commands = {step: request for step, request in evidence.requests.items() if isinstance(request.body, Command)}
    steps = {
        step: Step(command, answer.body, answer.seq)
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
        first_command=min((request.seq for request in commands.values()), default=math.inf),
        end=evidence.source_after.seq if evidence.source_after else None,
    )


def given_by(started: RunStarted, source: Source, inventory: Inventory | None) -> Given:
    profile = started.profile
    if isinstance(profile, RecordProfile):
        return Given(checks=[Check(shlex.join(profile.argv), profile.argv)], is_record=True)
    if isinstance(profile, ChecksProfile):
        return _of_checks(profile, source)
    with suppress(ProofmarkError):  # the source is no module, so the run has no inventory either
        return _of_a_campaign(started, source, inventory) if inventory else Given()
    return Given()


def _of_checks(profile: ChecksProfile, source: Source) -> Given:
    from profiles.checks import examples
    from profiles.checks.expansion import expand

    checks = expand(profile).checks
    documents = {
        check.name: [Document(page.blocks, page.left_out, page.tests) for page in examples.pages(wanted, source)]
        for check in checks
        if (wanted := check.examples) and source.contents.keys() >= set(examples.documents(wanted, source))
    }
    return Given(checks=checks, documents=documents, pins={name: pin.lower() for name, pin in profile.pins.items()})


def _of_a_campaign(started: RunStarted, source: Source, inventory: Inventory) -> Given:
    from profiles.moonbit.module import Package, load_module
    from profiles.mutation.shares import shard_numbers

    profile, options, shard = started.profile, started.options, started.options.shard
    files = {path: blob.data for path, blob in source.contents.items()}
    module, noticing = load_module(files, inventory.target, options.platform), defaultdict(set)
    for tested in module.own_packages:
        for linked in module.linked_by_tests([tested.name]):
            noticing[linked.directory].add(tested.name)
    numbers = shard_numbers(inventory.mutants, shard.of) if shard else {}
    is_ordinary = isinstance(profile, MutationProfile)

    def warn_list(package: Package) -> str:
        """moon spares a package with proofs some warnings. The embedded compiler prints them all the same."""
        spared = "-1-2-3-29" if package.manifest.proof_enabled and options.toolchain == "embedded" else ""
        return package.warn_list + spared + ("@a" if getattr(profile, "deny_warnings", True) else "")

    given = Given(
        share={mutant for mutant, number in numbers.items() if number == shard.number} if shard else None,
        packages={package.directory: package.name for package in module.own_packages},
        noticing=noticing,
        warn_lists={package.directory: warn_list(package) for package in module.own_packages},
        triages=options.triage and is_ordinary,
    )
    return given if is_ordinary else _as_reviewed(given, started, source)


def _as_reviewed(given: Given, started: RunStarted, source: Source) -> Given:
    from profiles.reviewed.schema import AnyReviewed, needs_turtles
    from profiles.reviewed.survey import take_survey
    from profiles.reviewed.terms import terms_of

    assert isinstance(started.profile, AnyReviewed)
    profile = terms_of(started.profile, started.options, source).profile
    return replace(
        given,
        controls={control.name: Control(control.helper, control.message) for control in profile.controls},
        helper_tests=take_survey(profile, started.options, source).helpers.tests if needs_turtles(profile) else (),
    )
