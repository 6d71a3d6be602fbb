"""The plan of a recheck: the goals behind a ledger's claims, made again from its source and given to Why3 and Z3.

The claims only choose among the functions and mutants that this release finds in the source. So nothing that the
signer's tools wrote reaches a prover, and it does not matter which release planned the run.
"""

from collections.abc import Collection, Sequence
from typing import Final

from msgspec.structs import replace

from profiles.model.body import Fact
from profiles.model.facts.mutation import Inventory, Mutant
from profiles.model.facts.proof import FunctionProof, MutantProof
from profiles.model.facts.triage import Triage
from profiles.model.options import Options
from profiles.model.plan import Plan, both, identify, state, together
from profiles.model.settings.mutation import MutationProfile
from profiles.model.source import Source
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.moonbit.proof import why3
from profiles.moonbit.proof.chain import prove_packages
from profiles.moonbit.proof.withdrawal import recorded_tests
from profiles.moonbit.triage.solving import prove_equivalence
from profiles.moonbit.typed.program import Program

_UNDER_CONTRACT: Final = "EQUIVALENT_UNDER_DECLARED_CONTRACT"


def plan_recheck(profile: MutationProfile, options: Options, source: Source, claims: Collection[Fact]) -> Plan[None]:
    """States, under each claim's kind and subject, what the provers give for it."""
    # A later release may have more operators by default.
    operators = next((claim.operators for claim in claims if isinstance(claim, Inventory)), profile.operators)
    campaign, _ = take_inventory(replace(profile, operators=operators), replace(options, only=None), source)
    program = Program(campaign.module)
    yield from both(_contracts(campaign, program, claims), _equivalences(campaign, program, claims))


def _labelled(claims: Collection[Fact], label: str) -> set[str]:
    return {claim.mutant for claim in claims if isinstance(claim, Triage) and claim.triage == label}


def _contracts(campaign: ModuleCampaign, program: Program, claims: Collection[Fact]) -> Plan[None]:
    claimed = {claim.mutant for claim in claims if isinstance(claim, MutantProof)}
    mutants = [mutant for mutant in campaign.mutants if mutant.id in claimed]
    # Only the packages that the run proved: a shard assumes the contracts of the others.
    proved = {claim.function.rpartition(".")[0] for claim in claims if isinstance(claim, FunctionProof)}
    proved.update(map(campaign.package_of, mutants))
    if packages := [name for name in campaign.packages if name in proved]:
        yield from identify("proof/tools", *why3.TOOLS)
        proofs = yield from prove_packages(program, packages, mutants, recorded_tests(claims))
        yield from label_by_contract(list(proofs.values()), claims)


def label_by_contract(proofs: Sequence[MutantProof], claims: Collection[Fact]) -> Plan[None]:
    claimed = _labelled(claims, _UNDER_CONTRACT)
    for proof in proofs:
        if proof.mutant in claimed:
            yield from state(Triage(proof.mutant, _UNDER_CONTRACT if proof.equivalent_if_survived else "UNKNOWN", ""))


def _equivalences(campaign: ModuleCampaign, program: Program, claims: Collection[Fact]) -> Plan[None]:
    def label(mutant: Mutant) -> Plan[None]:
        solved = yield from prove_equivalence(program, mutant)
        found = Triage(mutant.id, "EQUIVALENT" if solved.is_equivalent else "UNKNOWN", solved.reason, solved.steps)
        yield from state(found)

    if claimed := _labelled(claims, "EQUIVALENT"):
        yield from identify("triage/tools", "z3")
        yield from together(label(mutant) for mutant in campaign.mutants if mutant.id in claimed)
