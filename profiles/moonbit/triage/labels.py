"""From all the evidence about a survivor to its label."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from profiles.model.blob import Blob
from profiles.model.facts.mutation import Mutant
from profiles.model.facts.triage import Triage
from profiles.model.plan import Plan, identify, state, together
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.toolchains.embedded.toolchain import Embedded
from profiles.moonbit.triage.killing import KillAttempt, find_tests
from profiles.moonbit.triage.linking import linking_doubts
from profiles.moonbit.triage.replay import Replayer
from profiles.moonbit.triage.search.running import TOOLS
from profiles.moonbit.triage.solving import EquivalenceAnswer, prove_equivalence, unasked
from profiles.moonbit.typed.machine import TARGET
from profiles.moonbit.typed.program import Program
from profiles.mutation.toolchain import Oracle

ACCESS = {
    "public": "It uses the public interface.",
    "private": "It uses private code.",
    "raw": "It fills in private fields, so its input may never occur.",
}
_NOT_SEARCHED = KillAttempt(None, "only the embedded toolchain searches for inputs")


def label_survivors(
    campaign: ModuleCampaign, oracle: Oracle, survivors: Sequence[Mutant], by_contract: Mapping[str, Triage]
) -> Plan[None]:
    program, toolchain = Program(campaign.module), oracle.toolchain
    yield from identify("triage/tools", "z3", *(TOOLS if isinstance(toolchain, Embedded) else ()))

    def solve(mutant: Mutant) -> Plan[EquivalenceAnswer]:
        return (yield from prove_equivalence(program, mutant)) if campaign.options.triage else unasked(program, mutant)

    def label_package(name: str) -> Plan[None]:
        package = campaign.module.packages[name]
        mutants = [mutant for mutant in survivors if campaign.package_of(mutant) == name]
        answers = yield from together(map(solve, mutants))
        solved = {mutant.id: answer for mutant, answer in zip(mutants, answers, strict=True)}
        proved = [mutant for mutant in mutants if solved[mutant.id].is_equivalent or mutant.id in by_contract]
        doubts = (yield from linking_doubts(toolchain, program, package, proved)) if proved else {}
        attempts: dict[str, KillAttempt] = {}
        if isinstance(toolchain, Embedded):
            replayer = Replayer(toolchain, package, frozenset(campaign.tests), oracle.seconds)
            standing = {mutant.id for mutant in proved} - doubts.keys()
            attempts = yield from find_tests(replayer, program, mutants, solved, standing)
        for mutant in mutants:
            answer, contract = solved[mutant.id], by_contract.get(mutant.id)
            if doubt := doubts.get(mutant.id):
                answer, contract = replace(answer, is_equivalent=False, reason=doubt), None
            yield from state(label(mutant, answer, contract, attempts.get(mutant.id, _NOT_SEARCHED)))

    yield from together(map(label_package, dict.fromkeys(map(campaign.package_of, survivors))))


def label(mutant: Mutant, solved: EquivalenceAnswer, by_contract: Triage | None, attempt: KillAttempt) -> Triage:
    """The survivor's label. A generated input respects `proof_require`, so it can refute either kind of proof."""
    proof = by_contract
    if solved.is_equivalent:
        reason = f"No input tells it from the original, in the machine arithmetic of the {TARGET} target."
        proof = Triage(mutant.id, "EQUIVALENT", reason, solved.steps)
    steps = (proof or solved).steps + attempt.steps
    if test := attempt.test:
        reason = f"A generated test passes on the unmutated source and fails on this mutant. {ACCESS[test.access]}"
        killable = Triage(mutant.id, "KILLABLE", reason, attempt.steps, Blob.of(test.text), test.name, attempt.cites)
        return _in_place_of(proof, killable) if proof else killable
    if proof is None:
        return Triage(mutant.id, "UNKNOWN", f"No test: {attempt.reason}. No proof: {solved.reason}.", steps)
    if attempt.differs:
        return _in_place_of(proof, Triage(mutant.id, "UNKNOWN", f"No test: {attempt.reason}.", steps))
    if inputs := attempt.alike:
        tried = f"Run beside the original, it behaved alike on {inputs} input{'' if inputs == 1 else 's'}."
    else:
        tried = f"It was tried on no input: {attempt.reason}."
    return structs.replace(proof, reason=f"{proof.reason} {tried}", steps=steps, inputs=inputs)


def _in_place_of(proof: Triage, found: Triage) -> Triage:
    reason = (
        f"{found.reason} It was proved {proof.triage}, but a real run tells it from the original, so that is withdrawn."
        " This is a fault of Proofmark's model: please report it."
    )
    return structs.replace(found, reason=reason, steps=tuple(dict.fromkeys(proof.steps + found.steps)), withdrawn=True)
