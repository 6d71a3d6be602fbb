"""From all the evidence about a survivor to its label."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from profiles.model.blob import Blob
from profiles.model.facts.mutation import Mutant, Verdict
from profiles.model.facts.triage import PUBLIC, Triage
from profiles.model.phrases import plural
from profiles.model.plan import Plan, identify, state, together
from profiles.moonbit.module import Package
from profiles.moonbit.mutants.campaign import ModuleCampaign
from profiles.moonbit.switched.sites import Site, find_site
from profiles.moonbit.toolchains.driven import Driven
from profiles.moonbit.triage.killing import Hunt, KillAttempt
from profiles.moonbit.triage.linking import linking_doubts
from profiles.moonbit.triage.replay import Replayer
from profiles.moonbit.triage.search.harness import Harness, harness_for
from profiles.moonbit.triage.search.recording import Recordable, recordable
from profiles.moonbit.triage.search.running import TOOLS
from profiles.moonbit.triage.solving import EquivalenceAnswer, prove_equivalence, unasked
from profiles.moonbit.typed.program import Program
from profiles.mutation.toolchain import Oracle

ACCESS = {
    "public": PUBLIC,
    "private": "It uses private code.",
    "raw": "It fills in private fields, so its input may never occur.",
    "contrived": "It calls private code with arguments to which no public call led, so they may never occur.",
}
_UNBUILT = KillAttempt(None, "it could not be built for the search")
_NOT_SEARCHED = KillAttempt(None, "with --moon-home, inputs are sought only on js")


def label_survivors(
    campaign: ModuleCampaign,
    oracle: Oracle,
    survivors: Sequence[Mutant],
    verdicts: Mapping[str, Verdict],
    by_contract: Mapping[str, Triage],
) -> Plan[None]:
    program, toolchain = Program(campaign.module), oracle.toolchain
    yield from identify("triage/tools", "z3", *(TOOLS if isinstance(toolchain, Driven) else ()))

    def solve(mutant: Mutant, told_apart: Collection[str]) -> Plan[EquivalenceAnswer]:
        if mutant.id in told_apart or not campaign.options.triage:
            return unasked(program, mutant)
        return (yield from prove_equivalence(program, mutant))

    def build(package: Package, sites: Sequence[Site]) -> Plan[tuple[Harness | None, Recordable]]:
        if not isinstance(toolchain, Driven):
            return None, Recordable()
        step, bench, is_on_js = f"triage/{package.name}", toolchain.bench, campaign.module.target == "js"
        linking = [campaign.tests[number] for number in campaign.tests_for(package.name)]
        reaching = [[campaign.tests[n] for n in verdicts[site.mutant.id].covered_by or ()] for site in sites]
        baseline = oracle.pristine if is_on_js and oracle.pristine.programs else None
        tests = yield from recordable(
            bench if is_on_js else bench.on_js(), f"{step}/tests", baseline, linking, reaching
        )
        return (yield from harness_for(bench, f"{step}/search", program, package, sites, tests.tests)), tests

    def label_package(name: str) -> Plan[None]:
        package = campaign.module.packages[name]
        mutants = [mutant for mutant in survivors if campaign.package_of(mutant) == name]
        sites = [find_site(campaign.module, mutant) for mutant in mutants]
        harness, tests = yield from build(package, sites)
        hunt, unhunted = None, _UNBUILT if isinstance(toolchain, Driven) else _NOT_SEARCHED
        if harness and isinstance(toolchain, Driven):
            hunt = Hunt(Replayer(toolchain, package, frozenset(campaign.tests), oracle.seconds), harness, tests)
        told_apart = (yield from hunt.begin(by_contract)) if hunt else set()
        answers = yield from together(solve(mutant, told_apart) for mutant in mutants)
        solved = {mutant.id: answer for mutant, answer in zip(mutants, answers, strict=True)}
        proved = [site for site in sites if solved[site.mutant.id].is_equivalent or site.mutant.id in by_contract]
        doubts = yield from linking_doubts(harness, program, package, proved)
        standing = {site.mutant.id for site in proved} - doubts.keys()
        attempts = (yield from hunt.finish(solved, standing)) if hunt else {}
        for mutant in mutants:
            answer, contract = solved[mutant.id], by_contract.get(mutant.id)
            if doubt := doubts.get(mutant.id):
                answer, contract = replace(answer, is_equivalent=False, reason=doubt), None
            yield from state(label(mutant, answer, contract, attempts.get(mutant.id, unhunted)))

    yield from together(map(label_package, dict.fromkeys(map(campaign.package_of, survivors))))


def label(mutant: Mutant, solved: EquivalenceAnswer, by_contract: Triage | None, attempt: KillAttempt) -> Triage:
    """The survivor's label. A generated input respects `proof_require`, so it can refute either kind of proof."""
    proof = by_contract
    if solved.is_equivalent:
        proof = Triage(mutant.id, "EQUIVALENT", solved.reason, solved.steps)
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
        tried = f"Run beside the original, it behaved alike on {plural(inputs, 'input')}."
    else:
        tried = f"It was tried on no input: {attempt.reason}."
    return structs.replace(proof, reason=f"{proof.reason} {tried}", steps=steps, inputs=inputs)


def _in_place_of(proof: Triage, found: Triage) -> Triage:
    reason = (
        f"{found.reason} It was proved {proof.triage}, but a real run tells it from the original, so that is withdrawn."
        " This is a fault of Proofmark's model: please report it."
    )
    return structs.replace(found, reason=reason, steps=tuple(dict.fromkeys(proof.steps + found.steps)), withdrawn=True)
