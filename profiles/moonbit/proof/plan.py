"""The proof stage of a campaign. Where there is no contract it asks for nothing, and loads nothing heavy."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from profiles.model.facts.mutation import Verdict
from profiles.model.facts.proof import MutantProof
from profiles.model.plan import Plan, identify
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.proof.why3 import TOOLS

if TYPE_CHECKING:
    from profiles.moonbit.proof.withdrawal import Tester


def require_provers(campaign: ModuleCampaign) -> Plan[None]:
    """Stops the run, with the command that installs it, if there are contracts and a prover is missing."""
    if packages_with_contracts(campaign):
        yield from identify("proof/tools", *TOOLS)


def prove(campaign: ModuleCampaign, verdicts: Mapping[str, Verdict], tester: "Tester") -> Plan[dict[str, MutantProof]]:
    """Proves the functions under contract and their viable mutants. `require_provers` must come first."""
    packages = packages_with_contracts(campaign)
    if not packages:
        return {}
    from profiles.moonbit.proof.chain import prove_packages
    from profiles.moonbit.typed.program import Program

    viable = [
        mutant
        for mutant in campaign.mutants
        if mutant.id in verdicts
        and verdicts[mutant.id].outcome not in ("UNVIABLE", "UNEVALUATED")
        and campaign.package_of(mutant) in packages
    ]
    return (yield from prove_packages(Program(campaign.module), packages, viable, tester))


def packages_with_contracts(campaign: ModuleCampaign) -> list[str]:
    module = campaign.module
    mentioning = [
        name
        for name in campaign.packages
        if any(b"proof_" in module.files[path] for path in module.packages[name].sources + module.packages[name].proofs)
    ]
    if not mentioning:
        return []
    from profiles.moonbit.proof.unread import why_unread
    from profiles.moonbit.proof.whyml.modules import under_contract
    from profiles.moonbit.typed.program import Program

    program = Program(module)
    return [name for name in mentioning if why_unread(program, name) or under_contract(program, name)]
