"""The reviewed campaign:

1. the pristine fixture proves, and each control fails its test and its goal (`qualification`);
2. the production packages pass twice, in fresh checkouts (`benches`);
3. the mutants of the helpers' extraction meet the helpers' tests (`preparation`, `turtles`, `mutants`);
4. each edit meets the production tests, in a fresh checkout (`mutants`);
5. and each is proved against the unchanged contracts (`goals`).
"""

from collections.abc import Mapping

from profiles.model.blob import blobs_of
from profiles.model.facts.reviewed import Covered, HelperVerdict, Review
from profiles.model.facts.triage import Triage
from profiles.model.options import Options
from profiles.model.plan import Blocked, Inconclusive, Plan, both, identify, require_pins, state, together
from profiles.model.settings.reviewed import AnyReviewed, needs_turtles
from profiles.model.source import Source
from profiles.moonbit.proof import why3
from profiles.moonbit.reviewed.benches import GuardedToolchain, baseline_of, production_toolchain
from profiles.moonbit.reviewed.fixture import pinned_paths
from profiles.moonbit.reviewed.goals import OFFICIAL_TOOLS
from profiles.moonbit.reviewed.mutants import Judges, evaluate
from profiles.moonbit.reviewed.preparation import Preparation, prepare_review
from profiles.moonbit.reviewed.procedure import Procedure, procedure_of
from profiles.moonbit.reviewed.qualification import qualify
from profiles.moonbit.reviewed.turtles import judge_with_turtles, require_same_listing
from profiles.moonbit.toolchains.native.toolchain import Native
from profiles.mutation.baseline import state_baseline
from profiles.mutation.toolchain import Oracle

_NEVER_VERIFIED = (
    "any code outside the declared helpers",
    "that callers establish the helpers' preconditions",
    "machine overflow in general: the goals are about unbounded integers",
)


def plan_reviewed(written: AnyReviewed, options: Options, source: Source) -> Plan[None]:
    procedure = procedure_of(written, options, source)
    prepared = prepare_review(procedure.profile, options, source)
    yield from state(prepared.inventory, review_of(procedure, prepared))
    count, most = len(prepared.helpers.mutants), procedure.profile.max_mutants
    if not 1 <= count <= most:
        raise Blocked(f"The helpers have {count} mutants, and max_mutants allows 1 to {most}. None was run.")
    toolchain = yield from _pinned_toolchain(procedure, prepared)
    if isinstance(toolchain.inner, Native):
        paths = [declared.path for declared in procedure.profile.carriers + procedure.profile.helpers]
        yield from toolchain.inner.require_compiled("production/plan", prepared.production.packages, paths)
    if needs_turtles(procedure.profile):
        yield from require_same_listing(prepared)

    builtin_proofs = yield from qualify(prepared, toolchain.alone(prepared.fixture))
    production, helpers = yield from both(_production(prepared, toolchain), _helpers(prepared, toolchain))
    judges = Judges(toolchain, production, helpers, builtin_proofs)
    found = yield from together(evaluate(prepared, judges, edit) for edit in prepared.edits)
    yield from state(*(label for label in found if isinstance(label, Triage)))  # last: a contradiction voids them all
    if doubts := [doubt for doubt in found if isinstance(doubt, str)]:
        raise Inconclusive(f"The evidence for {len(doubts)} of the mutants does not qualify. The first, {doubts[0]}")


def _pinned_toolchain(procedure: Procedure, prepared: Preparation) -> Plan[GuardedToolchain]:
    yield from require_pins(procedure.profile.pins)
    toolchain = yield from production_toolchain(prepared)
    official = OFFICIAL_TOOLS if isinstance(toolchain.inner, Native) else ()
    provers = yield from identify("proof/tools", *why3.TOOLS, *official)
    if procedure.why3_data and provers["moon_why3_data"].version != procedure.why3_data:
        raise Blocked("Why3's drivers and library, in share/why3 of --moon-home, are not those of the lock.")
    return toolchain


def _production(prepared: Preparation, toolchain: GuardedToolchain) -> Plan[Oracle]:
    oracle = yield from baseline_of("production", prepared.production, toolchain)
    yield from state_baseline(prepared.production, oracle)
    return oracle


def _helpers(prepared: Preparation, toolchain: GuardedToolchain) -> Plan[Oracle | Mapping[str, HelperVerdict]]:
    if needs_turtles(prepared.profile):
        return (yield from judge_with_turtles(prepared))
    return (yield from baseline_of("helpers", prepared.helpers, toolchain.alone(prepared.helpers)))


def review_of(procedure: Procedure, prepared: Preparation) -> Review:
    profile, helpers = procedure.profile, prepared.helpers.module
    declarations = profile.carriers + profile.helpers
    return Review(
        declarations=tuple(Covered(each.path, each.name, prepared.goals.get(each.name)) for each in declarations),
        goals=profile.fixture.goals,
        controls=tuple(control.name for control in profile.controls),
        pinned_files=procedure.pinned_files | pinned_paths(profile.fixture),
        hashed_not_run=procedure.hashed_not_run,
        lowering="moonc prove" if prepared.fixture.options.toolchain == "native" else "proofmark",
        helper_oracle="turtles" if needs_turtles(profile) else "proofmark",
        helper_target=helpers.target,
        seeds=profile.seeds,
        cases=profile.cases,
        not_verified=profile.not_verified + _NEVER_VERIFIED,
        mappings=tuple(map(prepared.mapping, prepared.edits)),
        helper_files=blobs_of(helpers.files),
    )
