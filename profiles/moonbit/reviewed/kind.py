"""A reviewed procedure, or a pilot, as a kind of profile."""

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import replace

from ledger.errors import ProofmarkError
from profiles.model.facts.mutation import Inventory
from profiles.model.given import ControlRule, Given
from profiles.model.kind import Invocation, Kind, Outline
from profiles.model.options import Options
from profiles.model.settings.reviewed import AnyReviewed, PilotProfile, needs_turtles
from profiles.model.source import Narrowing, Source
from profiles.moonbit.module import build_inputs, is_compiler_input
from profiles.moonbit.mutants.fingerprints import fingerprints
from profiles.moonbit.outline import given, outline, require_module
from profiles.moonbit.reviewed.pilots import PILOTS, is_lock
from profiles.moonbit.reviewed.plan import plan_reviewed, review_of
from profiles.moonbit.reviewed.preparation import prepare_review
from profiles.moonbit.reviewed.procedure import procedure_of
from profiles.moonbit.reviewed.recheck import plan_recheck
from profiles.moonbit.reviewed.run_folder import reviewed_files
from profiles.moonbit.toolchains.embedded.known import KNOWN_DIGESTS
from profiles.moonbit.toolchains.names import TOOL_NAMES
from profiles.release import MOONBIT_GENERATORS


def _reads(profile: AnyReviewed) -> Callable[[str], bool]:
    return lambda path: is_compiler_input(path) or (isinstance(profile, PilotProfile) and is_lock(path))


def _narrows(profile: AnyReviewed) -> Narrowing:
    """The module's inputs, and the files of the fixture, which need not be part of it."""
    reviewed = [pilot.procedure for pilot in PILOTS.values()] if isinstance(profile, PilotProfile) else [profile]
    folders = {posixpath.normpath(each.fixture.folder) for each in reviewed}
    return lambda paths, read: (
        build_inputs(paths, read) | {path for path in paths if (posixpath.dirname(path) or ".") in folders}
    )


def _require_runnable(asked: Invocation) -> None:
    profile = asked.started.profile
    if asked.is_divided:
        raise ProofmarkError(
            "A reviewed campaign is run whole, here, so this profile takes none of --since, --shard and --scheduler."
        )
    needed = ["--moon-home", "--turtles-bin"] if needs_turtles(profile) else []
    if isinstance(profile, PilotProfile):
        needed += ["--why3", "--solver"]
    if missing := [option for option in needed if option not in asked.named_tools]:
        raise ProofmarkError(f"This profile pins its tools. Name them with {', '.join(missing)}.")
    require_module(asked, runs_turtles=needs_turtles(profile))


def _outline(written: AnyReviewed, options: Options, source: Source, _groups: Sequence[str] | None) -> Outline:
    procedure = procedure_of(written, options, source)
    prepared = prepare_review(procedure.profile, options, source)
    fixture = replace(prepared.fixture, mutants=tuple(edit.in_fixture for edit in prepared.edits))
    return outline((prepared.inventory, review_of(procedure, prepared)), prepared.production, fixture)


def _given(written: AnyReviewed, options: Options, source: Source, inventory: Inventory | None) -> Given:
    if inventory is None:
        return Given()
    profile = procedure_of(written, options, source).profile
    return replace(
        given(options, source, inventory, deny_warnings=True),
        controls={control.name: ControlRule(control.helper, control.message) for control in profile.controls},
        helper_tests=prepare_review(profile, options, source).helpers.tests if needs_turtles(profile) else (),
    )


REVIEWED = Kind(
    unit="mutant",
    generators=MOONBIT_GENERATORS,
    reads=_reads,
    narrows=_narrows,
    require_runnable=_require_runnable,
    plan=plan_reviewed,
    outline=_outline,
    given=_given,
    fingerprints=fingerprints,
    known_tools=KNOWN_DIGESTS,
    tool_names=TOOL_NAMES,
    why_not_resumed="A run under a reviewed profile cannot be resumed: it must be made in one go. Run it again.",
    recheck=plan_recheck,
    derived_files=reviewed_files,
)
