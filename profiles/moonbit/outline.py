"""What both kinds of MoonBit campaign say of themselves before they run anything."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from ledger.errors import ProofmarkError
from profiles.model.body import Fact
from profiles.model.facts.mutation import Inventory
from profiles.model.facts.proof import Proof
from profiles.model.given import Given
from profiles.model.kind import Invocation, Outline, ProofFault, RecordedProofs
from profiles.model.options import Options
from profiles.model.settings.mutation import MutationProfile
from profiles.model.settings.profile import DEFAULT_NAME
from profiles.model.source import Source
from profiles.moonbit.manifests import MODULE_NAMES, WORKSPACE_NAME
from profiles.moonbit.module import load_module
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.mutants.narrowing import narrowed
from profiles.moonbit.proof.plan import packages_with_contracts
from profiles.moonbit.toolchains.diagnostics import warn_list_of
from profiles.mutation.inventory import Omissions
from profiles.mutation.shares import shard_numbers


def require_module(asked: Invocation, *, runs_turtles: bool) -> None:
    if "--turtles-bin" in asked.named_tools and not runs_turtles:
        raise ProofmarkError("--turtles-bin would not be used: only a reviewed profile that pins turtles runs it.")
    if asked.root_files is None or any(name in asked.root_files for name in MODULE_NAMES):
        return
    hint = f'`proofmark init` names the modules below it, or writes a {DEFAULT_NAME} with profile = "checks".'
    if WORKSPACE_NAME in asked.root_files:
        hint = "Run Proofmark in one of the workspace's members."
    raise ProofmarkError(f"There is no MoonBit module in {asked.root}: it has no {' or '.join(MODULE_NAMES)}. {hint}")


def outline(facts: tuple[Fact, ...], tested: ModuleCampaign, proved: ModuleCampaign) -> Outline:
    """The outline of a campaign. `proved` has the contracts: for a reviewed profile, it is the fixture."""
    tests = tested.tests if tested.packages else tested.other_tests if tested.passed_over else None
    return Outline(facts, tested.mutants, tests, partial(_proof_faults, proved))


def _proof_faults(campaign: ModuleCampaign, recorded: RecordedProofs) -> Iterator[ProofFault]:
    has_claims = any(isinstance(claim, Proof) for claim in recorded.claims.values())
    if has_claims or packages_with_contracts(campaign):
        from profiles.moonbit.proof.unreplayed import proof_faults  # slow to import

        yield from proof_faults(campaign, recorded)


def given(
    options: Options,
    source: Source,
    inventory: Inventory,
    *,
    deny_warnings: bool,
    profile: MutationProfile | None = None,
) -> Given:
    """What the verdict checker is told of a module. `profile` may leave packages and suites out of the build."""
    files, shard = {path: blob.data for path, blob in source.contents.items()}, options.shard
    platform = options.platform if options.toolchain == "native" else ""
    module = narrowed(load_module(files, inventory.target, platform), profile or MutationProfile(), Omissions())
    noticing = defaultdict(set)
    for tested in module.own_packages:
        for linked in module.linked_by_tests([tested.name]):
            noticing[linked.directory].add(tested.name)
    numbers = shard_numbers(inventory.mutants, shard.of) if shard else {}
    warn_list = partial(warn_list_of, deny_warnings=deny_warnings, is_embedded=options.toolchain == "embedded")
    return Given(
        share={mutant for mutant, number in numbers.items() if number == shard.number} if shard else None,
        packages={package.directory: package.name for package in module.own_packages},
        noticing=noticing,
        warn_lists={package.directory: warn_list(package) for package in module.own_packages},
    )
