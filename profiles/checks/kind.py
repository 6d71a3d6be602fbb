"""A checks profile, and `proofmark record`, as kinds of profile."""

from collections.abc import Sequence
from dataclasses import replace

from ledger.errors import ProofmarkError
from profiles.checks import examples
from profiles.checks.expansion import expand, recorded_check
from profiles.checks.plan import check_list, plan_checks, plan_record, reads, record_list
from profiles.model.facts.mutation import Inventory
from profiles.model.given import Document, Given
from profiles.model.kind import Invocation, Kind, Outline
from profiles.model.options import Options
from profiles.model.settings.checks import ChecksProfile
from profiles.model.source import Source
from profiles.release import CHECKS_GENERATORS


def _require_runnable(asked: Invocation) -> None:
    options = asked.started.options
    if asked.is_divided:
        raise ProofmarkError(
            "Checks share one checkout, so this profile takes none of --since, --shard and --scheduler."
        )
    has_gate = asked.started.fail_under is not None or asked.started.fail_on_survivors
    if options != Options(platform=options.platform, triage=options.triage) or has_gate:
        raise ProofmarkError(
            "A checks profile takes none of the options that choose mutants, tools, limits or a score."
        )


def _outline(profile: ChecksProfile, _options: Options, _source: Source, _groups: Sequence[str] | None) -> Outline:
    return Outline((check_list(profile.title, expand(profile)),))


def _given(profile: ChecksProfile, _options: Options, source: Source, _inventory: Inventory | None) -> Given:
    checks = expand(profile).checks
    documents = {
        check.name: [
            Document(page.blocks, page.left_out, page.tests, examples.is_package(wanted.package, source))
            for page in examples.pages(wanted, source)
        ]
        for check in checks
        if (wanted := check.examples) and source.contents.keys() >= set(examples.documents(wanted, source))
    }
    return Given(checks=checks, documents=documents, pins={name: pin.lower() for name, pin in profile.pins.items()})


CHECKS = Kind(
    unit="check",
    generators=CHECKS_GENERATORS,
    reads=reads,
    require_runnable=_require_runnable,
    plan=lambda profile, _options, source: plan_checks(profile, source),
    outline=_outline,
    given=_given,
    why_not_resumed="A run of checks cannot be resumed: the checkout that they shared is gone. Run it again.",
)
RECORD = replace(
    CHECKS,
    plan=lambda profile, _options, source: plan_record(profile, source),
    outline=lambda profile, *_: Outline((record_list(profile),)),
    given=lambda profile, *_: Given(checks=[recorded_check(profile)], is_record=True),
    runs_in_place=True,
)
