"""The last stage of a campaign: a label for each survivor. Where there is none it loads nothing heavy."""

from collections.abc import Mapping

from profiles.model.facts.mutation import Verdict
from profiles.model.facts.proof import MutantProof
from profiles.model.facts.triage import Triage
from profiles.model.plan import Plan
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.mutation.toolchain import Oracle

_UNDER_CONTRACT = "It meets the contract, which allows one result and final state only. Other inputs may tell it apart."


def triage(
    campaign: ModuleCampaign, oracle: Oracle, verdicts: Mapping[str, Verdict], proofs: Mapping[str, MutantProof]
) -> Plan[None]:
    """Labels the survivors. With triage switched off, only those that a contract makes equivalent are looked at."""
    survivors = [mutant for mutant in campaign.mutants if mutant.id in verdicts]
    survivors = [mutant for mutant in survivors if verdicts[mutant.id].outcome == "SURVIVED"]
    by_contract = {
        mutant.id: Triage(mutant.id, "EQUIVALENT_UNDER_DECLARED_CONTRACT", _UNDER_CONTRACT, proof.steps)
        for mutant in survivors
        if (proof := proofs.get(mutant.id)) and proof.equivalent_if_survived
    }
    if survivors := [mutant for mutant in survivors if campaign.options.triage or mutant.id in by_contract]:
        from profiles.moonbit.triage.labels import label_survivors

        yield from label_survivors(campaign, oracle, survivors, verdicts, by_contract)
