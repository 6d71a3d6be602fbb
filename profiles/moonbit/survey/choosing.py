"""Whether a module needs the user's own toolchain, and for which target."""

import posixpath
from collections.abc import Sequence

from msgspec.structs import replace

from profiles.model.options import Options
from profiles.model.plan import Blocked
from profiles.model.settings.mutation import MutationProfile
from profiles.model.source import Source
from profiles.model.survey import Refusal
from profiles.moonbit.module import TARGETS, Module, module_manifest
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.mutants.narrowing import EMBEDDED_TARGETS, module_of
from profiles.moonbit.survey.draft import Finding
from profiles.moonbit.survey.obstacles import built_by


def foreign_target(module: Module) -> Refusal | None:
    """The embedded compiler's refusal of a whole module."""
    if module.target not in EMBEDDED_TARGETS:
        return Refusal(module.target, {"": f"the target {module.target}"})
    if module.own_packages and not _is_supported(module):
        return Refusal(module.target, {"": f"a module with no package for {module.target}"})
    return None


def refusal_among(found: Sequence[Finding], module: Module) -> Refusal | None:
    refused = {each.exclusion.path: str(each) for each in found if each.is_refusal}
    return Refusal(module.target, refused) if refused else None


def moons_target(given: MutationProfile, options: Options, source: Source, refusal: Refusal | None) -> str | None:
    """The target that a profile must name, if moon's own choice will not do."""
    usual = module_of(source, options, given)
    if options.target or given.target or module_manifest(usual.files).preferred_target:
        return None
    modules = (
        module_of(source, replace(options, target=target), given)
        for target in (refusal.target if refusal else usual.target, *TARGETS)
    )
    chosen = next(filter(_is_supported, modules), usual).target
    return None if chosen == usual.target else chosen


def accepted(refusal: Refusal, campaign: ModuleCampaign) -> str:
    """The first thing that the embedded compiler refuses and that this campaign of moon's still builds."""
    linked = campaign.module.linked_by_tests(package.name for package in built_by(campaign))
    built = {package.directory or ".": package for package in linked}
    for path, words in refusal.refused.items():
        package = built.get(posixpath.dirname(path) or ".") if path in campaign.module.files else None
        if not path or path in built or (package and path not in package.inactive):
            return words
    raise Blocked("It does not build that code either.")


def _is_supported(module: Module) -> bool:
    return any(package.is_supported for package in module.own_packages)
