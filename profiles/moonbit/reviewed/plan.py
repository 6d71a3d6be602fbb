"""The reviewed campaign:

1. the pristine fixture proves, and each control fails its test and its goal (`qualification`);
2. the production packages pass twice, in fresh checkouts (`benches`);
3. the mutants of the helpers' extraction meet the helpers' tests (`survey`, `turtles`, `mutants`);
4. each edit meets the production tests, in a fresh checkout (`mutants`);
5. and each is proved against the unchanged contracts (`goals`).
"""

from collections.abc import Mapping

from profiles.model.blob import Blob
from profiles.model.facts.reviewed import Covered, HelperVerdict, Review
from profiles.model.facts.triage import Triage
from profiles.model.options import Options
from profiles.model.plan import Blocked, Inconclusive, Plan, both, identify, require_pins, state, together
from profiles.model.settings.reviewed import AnyReviewed, needs_turtles
from profiles.model.source import Source
from profiles.moonbit.proof import why3
from profiles.moonbit.reviewed.benches import Watched, baseline_of, production_toolchain
from profiles.moonbit.reviewed.fixture import pinned_paths
from profiles.moonbit.reviewed.goals import OFFICIAL_TOOLS
from profiles.moonbit.reviewed.mutants import Judges, evaluate
from profiles.moonbit.reviewed.procedure import Terms, terms_of
from profiles.moonbit.reviewed.qualification import qualify
from profiles.moonbit.reviewed.survey import Survey, take_survey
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
    terms = terms_of(written, options, source)
    survey = take_survey(terms.profile, options, source)
    yield from state(survey.inventory, review_of(terms, survey))
    count, most = len(survey.helpers.mutants), terms.profile.max_mutants
    if not 1 <= count <= most:
        raise Blocked(f"The helpers have {count} mutants, and max_mutants allows 1 to {most}. None was run.")
    toolchain = yield from _pinned_toolchain(terms, survey)
    if isinstance(toolchain.inner, Native):
        paths = [declared.path for declared in terms.profile.carriers + terms.profile.helpers]
        yield from toolchain.inner.require_compiled("production/plan", survey.production.packages, paths)
    if needs_turtles(terms.profile):
        yield from require_same_listing(survey)

    own_proofs = yield from qualify(survey, toolchain.alone(survey.fixture))
    production, helpers = yield from both(_production(survey, toolchain), _helpers(survey, toolchain))
    judges = Judges(toolchain, production, helpers, own_proofs)
    found = yield from together(evaluate(survey, judges, edit) for edit in survey.edits)
    yield from state(*(label for label in found if isinstance(label, Triage)))  # last: a contradiction voids them all
    if doubts := [doubt for doubt in found if isinstance(doubt, str)]:
        raise Inconclusive(f"The evidence for {len(doubts)} of the mutants does not qualify. The first, {doubts[0]}")


def _pinned_toolchain(terms: Terms, survey: Survey) -> Plan[Watched]:
    yield from require_pins(terms.profile.pins)
    toolchain = yield from production_toolchain(survey)
    official = OFFICIAL_TOOLS if isinstance(toolchain.inner, Native) else ()
    provers = yield from identify("proof/tools", *why3.TOOLS, *official)
    if terms.why3_data and provers["moon_why3_data"].version != terms.why3_data:
        raise Blocked("Why3's drivers and library, in share/why3 of --moon-home, are not those of the lock.")
    return toolchain


def _production(survey: Survey, toolchain: Watched) -> Plan[Oracle]:
    oracle = yield from baseline_of("production", survey.production, toolchain)
    yield from state_baseline(survey.production, oracle)
    return oracle


def _helpers(survey: Survey, toolchain: Watched) -> Plan[Oracle | Mapping[str, HelperVerdict]]:
    if needs_turtles(survey.profile):
        return (yield from judge_with_turtles(survey))
    return (yield from baseline_of("helpers", survey.helpers, toolchain.alone(survey.helpers)))


def review_of(terms: Terms, survey: Survey) -> Review:
    profile, helpers = terms.profile, survey.helpers.module
    declarations = profile.carriers + profile.helpers
    return Review(
        declarations=tuple(Covered(each.path, each.name, survey.goals.get(each.name)) for each in declarations),
        goals=profile.fixture.goals,
        controls=tuple(control.name for control in profile.controls),
        pinned_files=terms.pinned_files | pinned_paths(profile.fixture),
        hashed_not_run=terms.hashed_not_run,
        lowering="moonc prove" if survey.fixture.options.toolchain == "native" else "proofmark",
        helper_oracle="turtles" if needs_turtles(profile) else "proofmark",
        helper_target=helpers.target,
        seeds=profile.seeds,
        cases=profile.cases,
        not_verified=profile.not_verified + _NEVER_VERIFIED,
        mappings=tuple(map(survey.mapping, survey.edits)),
        helper_files={path: Blob.of(data) for path, data in sorted(helpers.files.items())},
    )
