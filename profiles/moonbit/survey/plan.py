"""Builds and tests the unmutated module, leaving out what goes wrong, until a whole baseline has passed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count

from msgspec import structs

from profiles.model.facts.mutation import Inventory
from profiles.model.options import Options
from profiles.model.plan import Blocked, Inconclusive, Plan, state, together
from profiles.model.results import Broken, Build, Built
from profiles.model.settings.mutation import ExcludedTest, MutationProfile
from profiles.model.source import Source
from profiles.model.survey import Refusal, Survey
from profiles.model.tests import Test
from profiles.moonbit.module import Module, Package
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.moonbit.mutants.narrowing import module_of, narrowed, require_testable
from profiles.moonbit.plan import toolchain_for
from profiles.moonbit.proof.plan import packages_with_contracts
from profiles.moonbit.survey import choosing, draft, obstacles
from profiles.moonbit.survey.building import blame
from profiles.moonbit.survey.draft import Finding
from profiles.moonbit.survey.testing import Examiner, Patience
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.driven import merging
from profiles.moonbit.toolchains.embedded.known import COMPILER_VERSION
from profiles.mutation.baseline import exclusion_of, joined, why_halted
from profiles.mutation.inventory import Omissions
from profiles.mutation.toolchain import Toolchain

# `moon test` also builds, and throws away a build that is cut short.
_PATIENCE = {"embedded": Patience(group=6, test=20), "native": Patience(group=60, test=60)}
_MOST_SHOWN = 10
_OTHER_COMPILER = (
    f"\nThe embedded compiler is version {COMPILER_VERSION}. "
    "If the module needs another, name that toolchain's folder with --moon-home."
)
_FLAKY = "is flaky, or depends on other tests: it passed once, and now"


@dataclass
class _Known:
    """What earlier rounds have shown. Only the plan's main branch changes it."""

    builds: dict[str, tuple[object, Built]] = field(default_factory=dict)  # by package, with what was built
    seconds: dict[str, float] = field(default_factory=dict)  # of each package's tests


def plan_survey(
    given: MutationProfile, options: Options, source: Source, *, may_give_way: bool, refusal: Refusal | None
) -> Plan[Survey | Refusal]:
    """Each round tries the profile so far, up to the first stage at which something goes wrong.

    `options.timeout_seconds` is how long a single test may take. If it `may_give_way` to another toolchain, it ends
    with the first thing that the compiler refuses. That one's survey gets the `refusal`, and must build some of it.
    """
    require_testable(source)
    if may_give_way and (whole := choosing.foreign_target(module_of(source, options, given))):
        return whole
    is_native, asked_target = options.toolchain == "native", options.target
    target = choosing.moons_target(given, options, source, refusal) if is_native else None
    options = structs.replace(options, target=asked_target or target)
    findings: list[Finding] = []
    known, accepted = _Known(), None
    for number in count(1):
        profile = draft.extended(given, findings)
        if not (found := _unreadable(profile, options, source)):
            campaign, inventory = _inventory(profile, options, source, findings)
            accepted = choosing.accepted(refusal, campaign) if refusal else None
            yield from state(inventory)
            found = yield from _round(number, campaign, source, known)
            if may_give_way and (part := choosing.refusal_among(found, campaign.module)):
                return part
        if not found:
            break
        if (more := draft.merged([*findings, *found])) == findings:
            raise Blocked(f"Leaving it out does not help: {found[0]}")
        findings = more
    settings = draft.toolchain_text(accepted) if is_native and given.toolchain is None else ""
    settings += draft.target_text(target)
    return Survey(
        profile=draft.profile_text(findings, settings + draft.target_text(asked_target)),
        settings=settings,
        additions=draft.exclusions_text(findings),
        left_out=tuple(map(str, findings)),
        inventory=inventory,
        tests=len(campaign.tests),
    )


def _unreadable(profile: MutationProfile, options: Options, source: Source) -> list[Finding]:
    module = narrowed(module_of(source, options, profile), profile, Omissions())
    packages = [package for package in module.own_packages if package.is_supported]
    return [found for package in packages for found in obstacles.unreadable(module, package)]


def _inventory(
    profile: MutationProfile, options: Options, source: Source, findings: Sequence[Finding]
) -> tuple[ModuleCampaign, Inventory]:
    try:
        campaign, inventory = take_inventory(profile, options, source)
        if not (campaign.tests or packages_with_contracts(campaign)):
            unrun = (f" Left out ({each.count}): {each.reason}." for each in inventory.left_out if each.what == "tests")
            raise Blocked(
                "There is no test to run, so no mutant could be killed." + ("" if findings else "".join(unrun))
            )
    except Blocked as error:
        if not findings:
            raise
        shown = "".join(f"\n  {found}" for found in findings[:_MOST_SHOWN])
        more = f"\n  and {len(findings) - _MOST_SHOWN} more" if findings[_MOST_SHOWN:] else ""
        is_embedded = options.toolchain == "embedded"
        advice = _OTHER_COMPILER if is_embedded and any(found.is_refusal for found in findings) else ""
        raise Blocked(f"Nothing is left to test, since all this must be left out:{shown}{more}{advice}") from error
    return campaign, inventory


def _round(number: int, campaign: ModuleCampaign, source: Source, known: _Known) -> Plan[list[Finding]]:
    if campaign.options.toolchain == "embedded":
        found = list(obstacles.lacking(campaign)) or _as_refusals(obstacles.not_embeddable(campaign))
    else:  # moon reads every package's imports, so it takes no module that lacks one
        found = []
    if found:
        return found
    toolchain = yield from _baselines_toolchain(campaign)
    if found := (yield from _build(f"init/build/{number}", campaign, source, toolchain, known)):
        return _as_refusals(found)
    built = joined([known.builds[package.name][1] for package in obstacles.built_by(campaign)])
    examiner = Examiner(toolchain, built, campaign.files, _patience(campaign))
    faults = yield from _test(f"init/test/{number}", campaign, examiner, known)
    return [Finding("exclude_test", exclusion) for exclusion in _exclusions(campaign.module, faults)]


def _as_refusals(found: Iterable[Finding]) -> list[Finding]:
    return [replace(each, is_refusal=True) for each in found]


def _baselines_toolchain(campaign: ModuleCampaign) -> Plan[Toolchain]:
    return merging((yield from toolchain_for(campaign)))


def _patience(campaign: ModuleCampaign) -> Patience:
    usual = _PATIENCE[campaign.options.toolchain]
    chosen = campaign.options.timeout_seconds or campaign.profile.timeout_seconds
    return Patience(min(usual.group, chosen), chosen) if chosen else usual


def _build(
    step: str, campaign: ModuleCampaign, source: Source, toolchain: Toolchain, known: _Known
) -> Plan[list[Finding]]:
    """Builds the packages that have not been built as they are now."""
    module = campaign.module
    inputs = {each.name: (each, obstacles.files_with_tests(module, each)) for each in obstacles.built_by(campaign)}
    names = [name for name in inputs if name not in known.builds or known.builds[name][0] != inputs[name]]
    results = yield from together(_build_one(f"{step}/{name}", campaign, toolchain, name) for name in names)
    builds = dict(zip(names, results, strict=True))
    known.builds |= {name: (inputs[name], build) for name, build in builds.items() if isinstance(build, Built)}
    found = yield from blame(module, builds, partial(_build_without, step, campaign, source))
    if campaign.options.toolchain == "embedded":
        return found
    # moon compiles all of a package's files, whatever the profile says.
    return [
        draft.of_package(module.package_of(each.exclusion.path), each.exclusion.reason)
        if each.key == "exclude_file"
        else each
        for each in found
    ]


def _build_one(step: str, campaign: ModuleCampaign, toolchain: Toolchain, name: str) -> Plan[Build]:
    """A program that cannot start counts as not built, since a file is to blame for that and no test."""
    tests = [test for test in campaign.tests if test.package == name]
    try:
        built = yield from toolchain.build(step, {}, [name], tests)
    except Inconclusive as error:  # a file that it must read whole does not parse
        return Broken((), str(error))
    if isinstance(built, Built) and built.programs:
        firsts = list({test.suite: test for test in reversed(tests)}.values())
        run = yield from toolchain.test(f"{step}/start", built, firsts, _patience(campaign).group, thorough=True)
        if run.halt and run.halt.at_start:
            return Broken(built.steps, f"The tests do not start. {why_halted(run.halt)}")
    return built


def _build_without(
    step: str, campaign: ModuleCampaign, source: Source, package: Package, paths: Sequence[str]
) -> Plan[Build]:
    profile = draft.extended(campaign.profile, [draft.of_file(path, "on trial") for path in paths])
    trial, _ = take_inventory(profile, structs.replace(campaign.options, packages=(package.name,)), source)
    toolchain = yield from _baselines_toolchain(trial)
    return (yield from _build_one(f"{step}/{package.name}/{len(paths)}", trial, toolchain, package.name))


def _test(step: str, campaign: ModuleCampaign, examiner: Examiner, known: _Known) -> Plan[dict[Test, str]]:
    """First each package's tests by themselves; if those pass, all of them twice, as the baseline runs them."""
    new = [name for name in campaign.tested_packages if name not in known.seconds]
    by_package = [[test for test in campaign.tests if test.package == name] for name in new]
    found = yield from together(map(examiner.examine, (f"{step}/{name}" for name in new), by_package))
    known.seconds |= {name: each.seconds for name, each in zip(new, found, strict=True)}
    if faults := {test: reason for each in found for test, reason in each.faults.items()}:
        return faults
    is_first_done = len(new) == len(campaign.tested_packages) == 1
    for attempt in (2,) if is_first_done else (1, 2):
        whole = yield from examiner.examine(f"{step}/{attempt}", campaign.tests, sum(known.seconds.values()))
        if whole.faults:
            return {test: f"{_FLAKY} {why}" for test, why in whole.faults.items()}
    return {}


def _exclusions(module: Module, faults: dict[Test, str]) -> list[ExcludedTest]:
    """A name must be unique among all of a file's tests, also those that are left out already."""
    return [
        exclusion_of(test, [each.test for each in declared_tests(module, test.package)], reason)
        for test, reason in faults.items()
    ]
