"""From all the evidence about a survivor to its label."""

from collections.abc import Mapping, Sequence

from profiles.model.blob import Blob
from profiles.model.facts.mutation import Mutant
from profiles.model.facts.triage import Triage
from profiles.model.plan import Blocked, Plan, identify, state, together
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.toolchains.embedded.toolchain import Embedded
from profiles.moonbit.triage.killing import KillAttempt, find_tests
from profiles.moonbit.triage.search.running import TOOLS
from profiles.moonbit.triage.solving import EquivalenceAnswer, prove_equivalence
from profiles.moonbit.typed.machine import TARGET
from profiles.moonbit.typed.program import Program
from profiles.mutation.toolchain import Oracle

ACCESS = {
    "public": "It uses the public interface.",
    "private": "It uses private code.",
    "raw": "It fills in private fields, so its input may never occur.",
}
_NOT_SEARCHED = KillAttempt(None, "only the embedded toolchain searches for tests")


def label_survivors(
    campaign: ModuleCampaign, oracle: Oracle, survivors: Sequence[Mutant], by_contract: Mapping[str, Triage]
) -> Plan[None]:
    program, toolchain = Program(campaign.module), oracle.toolchain
    yield from identify("triage/tools", "z3", *(TOOLS if isinstance(toolchain, Embedded) else ()))

    def label_package(name: str) -> Plan[None]:
        mutants = [mutant for mutant in survivors if campaign.package_of(mutant) == name]
        answers = yield from together(prove_equivalence(program, mutant) for mutant in mutants)
        solved = {mutant.id: answer for mutant, answer in zip(mutants, answers, strict=True)}
        proved = {mutant.id for mutant in mutants if solved[mutant.id].is_equivalent or mutant.id in by_contract}
        attempts: dict[str, KillAttempt] = {}
        if isinstance(toolchain, Embedded) and len(proved) < len(mutants):
            package = campaign.module.packages[name]
            attempts = yield from find_tests(toolchain, program, package, mutants, solved, proved, oracle.seconds)
        for mutant in mutants:
            attempt = attempts.get(mutant.id, _NOT_SEARCHED)
            yield from state(label(mutant, solved[mutant.id], by_contract.get(mutant.id), attempt))

    yield from together(map(label_package, campaign.packages))


def label(mutant: Mutant, solved: EquivalenceAnswer, by_contract: Triage | None, attempt: KillAttempt) -> Triage:
    """The survivor's label. A generated test respects `proof_require`, so it contradicts either kind of proof."""
    if test := attempt.test:
        if solved.is_equivalent or by_contract:
            raise Blocked(
                f"The evidence contradicts itself: {mutant} was proved equivalent"
                f"{'' if solved.is_equivalent else ' under its contract'}, yet this test kills it.\n\n"
                f"{test.text.decode()}\nThat is a fault in Proofmark: please report it. --no-triage avoids it."
            )
        reason = f"A generated test passes on the unmutated source and fails on this mutant. {ACCESS[test.access]}"
        return Triage(mutant.id, "KILLABLE", reason, attempt.steps, Blob.of(test.text), test.name, attempt.cites)
    if solved.is_equivalent:
        reason = f"No input tells it from the original, in the machine arithmetic of the {TARGET} target."
        return Triage(mutant.id, "EQUIVALENT", reason, solved.steps)
    reason = f"No test: {attempt.reason}. No proof: {solved.reason}."
    return by_contract or Triage(mutant.id, "UNKNOWN", reason, solved.steps + attempt.steps)
