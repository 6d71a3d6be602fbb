"""Asks the solver about a mutant: is it equivalent, and if not, on which input does it differ?"""

from dataclasses import dataclass, field
from functools import lru_cache

from profiles.moonbit.module import Module
from profiles.moonbit.typed import machine
from profiles.moonbit.typed.form import Signature, Unsupported
from profiles.moonbit.typed.program import Program
from profiles.mutation.facts import Mutant
from profiles.triage.solve import script
from profiles.triage.solve.alignment import Shapes, descent
from profiles.triage.solve.equivalence import difference
from profiles.triage.solve.inputs import Reader, Value
from profiles.triage.solve.script import Attempt
from profiles.triage.solve.terms import OutOfReach
from profiles.triage.solve.witness import search

__all__ = ["Questions", "Value", "ask"]

_COARSE_STEPS = 100_000
_PROOF_STEPS = 500_000
_WITNESS_STEPS = 300_000


@dataclass(frozen=True)
class Questions:
    """Scripts for `z3 -smt2`. `reason` says why one of them is None."""

    signature: Signature | None
    equivalence: str | None = None
    witness: str | None = None
    reason: str = ""
    readers: list[Reader] = field(default_factory=list)

    def is_equivalent(self, output: str) -> bool:
        """Whether Z3's answer to `equivalence` proves it, for every input and with nothing assumed."""
        return any(verdict == "unsat" for verdict, _ in script.read(output, self.equivalence or ""))

    def inputs(self, output: str) -> list[tuple[Value, ...]]:
        """The arguments in Z3's answer to `witness`, best first. They are only candidates until they have been run."""
        models = (model for verdict, model in script.read(output, self.witness or "") if verdict == "sat")
        return list(dict.fromkeys(tuple(reader(model) for reader in self.readers) for model in models))


def ask(program: Program, mutant: Mutant) -> Questions:
    signature = program.enclosing(mutant.path, mutant.offset)
    if signature is None:
        return Questions(None, reason="it is outside functions and values")
    if program.module.target != machine.TARGET:
        return Questions(signature, reason=f"machine arithmetic is known only for the target {machine.TARGET}")
    try:
        original, mutated = program.function(signature.name), program.mutated(mutant)
        shapes = Shapes(mutant, mutated)
        path = descent(shapes, original, mutated)
    except (Unsupported, OutOfReach) as error:
        return Questions(signature, reason=error.construct if isinstance(error, Unsupported) else str(error))
    equivalence, witness, readers, reasons = None, None, [], []
    try:
        formula = difference(program, shapes, original, path, _sees_identity(program.module, signature.package))
        coarse = [Attempt(formula, _COARSE_STEPS, is_coarse=True)] if script.is_costly(formula) else []
        equivalence = script.write([*coarse, Attempt(formula, _PROOF_STEPS)])
    except OutOfReach as error:
        reasons.append(str(error))
    try:
        found = search(program, shapes, original, mutated)
        if not found.formulas:
            raise OutOfReach("no input within the solver's bounds tells the two apart")
        witness = script.write([Attempt(formula, _WITNESS_STEPS) for formula in found.formulas], with_models=True)
        readers = found.readers
    except OutOfReach as error:
        reasons.append(str(error))
    return Questions(signature, equivalence, witness, "; ".join(dict.fromkeys(reasons)), readers)


@lru_cache(maxsize=64)
def _sees_identity(module: Module, package: str) -> bool:
    """Whether code that is linked with this package could tell a copy of an immutable value from the value.

    What `physical_equal` says of such values is unspecified, so where nothing calls it they have no identity.
    """
    linked = (module.tested_with(each) for each in module.own_packages)
    related = {name for names in linked if package in names for name in names if name in module.packages}
    return any(
        b"physical_equal" in module.files[path]
        for each in map(module.packages.__getitem__, related)
        for path in (*each.sources, *each.whitebox, *each.blackbox)
    )
