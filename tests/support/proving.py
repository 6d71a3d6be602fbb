"""Runs the proof step alone, on the real Why3 and Z3. Nothing is compiled, and every mutant counts as viable."""

from dataclasses import dataclass

from collectors.moonbit.provers import prover_locators
from profiles.model.facts.mutation import Verdict
from profiles.model.facts.proof import FunctionProof
from profiles.model.facts.stop import Stopped
from profiles.model.options import Options
from profiles.model.settings.mutation import MutationProfile
from profiles.moonbit.mutants.inventory import take_inventory
from profiles.moonbit.proof.plan import prove, require_provers
from profiles.moonbit.proof.withdrawal import NO_TESTS
from tests.support.running import drive, write_module


@dataclass
class Proofs:
    mutants: tuple
    proofs: dict | None
    bodies: list

    def function(self, name):
        [found] = [b for b in self.bodies if isinstance(b, FunctionProof) and b.function.endswith(f".{name}")]
        return found

    def mutant(self, function, original, replacement):
        wanted = (function, original, replacement)
        return self.proofs.get(next(m.id for m in self.mutants if (m.function, m.original, m.replacement) == wanted))

    @property
    def stop(self):
        return next((body for body in self.bodies if isinstance(body, Stopped)), None)


def proved(root, code, logic="", *, mutated=(), outcome="SURVIVED", files=None, packages=(), **tools):
    """`mutated` names the functions whose mutants have a verdict. `tools` are `why3` and `solver`."""
    write_module(root, {"code.mbt": code, "logic.mbtp": logic} | (files or {}))
    mutants = []

    def plan(source):
        campaign, _ = take_inventory(MutationProfile(), Options(platform="", packages=packages), source)
        mutants.extend(campaign.mutants)
        verdicts = {m.id: Verdict(m.id, outcome, "", ()) for m in mutants if m.function in mutated}
        yield from require_provers(campaign)
        return (yield from prove(campaign, verdicts, NO_TESTS))

    proofs, bodies = drive(plan, root, prover_locators(**tools))
    return Proofs(tuple(mutants), proofs, bodies)
