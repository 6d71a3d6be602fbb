"""Asks the solver about a mutant: is it equivalent, and if not, on which input does it differ?"""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile

from profiles.moonbit.module import Module
from profiles.moonbit.typed import machine
from profiles.moonbit.typed.form import Signature, Unsupported
from profiles.moonbit.typed.program import Program
from profiles.mutation.facts import Mutant
from profiles.triage.solve import script
from profiles.triage.solve.alignment import Shapes, descent
from profiles.triage.solve.equivalence import differences
from profiles.triage.solve.inputs import Reader, Value
from profiles.triage.solve.script import Attempt
from profiles.triage.solve.terms import OutOfReach, Term
from profiles.triage.solve.witness import search

__all__ = ["Questions", "Value", "ask"]

_COMPARES_IDENTITY = re.compile(rb'physical_equal|same_object|\bextern\s*"|=\s*"%')
_SMALL_FORMULA = 400  # terms
_QUICK_STEPS = 200_000
_PROOF_STEPS = 1_500_000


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
        return _questions(program, signature, mutant)
    except RecursionError:  # each kind of nesting is bounded, but several at their bounds add up
        return Questions(signature, reason="the code is nested too deeply")


def _questions(program: Program, signature: Signature, mutant: Mutant) -> Questions:
    try:
        original, mutated = program.function(signature.name), program.mutated(mutant)
        shapes = Shapes(mutant, mutated)
        path = descent(shapes, original, mutated)
    except (Unsupported, OutOfReach) as error:
        return Questions(signature, reason=error.construct if isinstance(error, Unsupported) else str(error))
    equivalence, witness, readers, reasons = None, None, [], []
    try:
        formulas = differences(program, shapes, original, path, _sees_identity(program.module, signature.package))
        equivalence = script.write(_proof_attempts(formulas))
    except OutOfReach as error:
        reasons.append(str(error))
    try:
        found = search(program, shapes, original, mutated)
        witness, readers = script.write(found.attempts, with_models=True), found.readers
    except OutOfReach as error:
        reasons.append(str(error))
    return Questions(signature, equivalence, witness, "; ".join(dict.fromkeys(reasons)), readers)


def _proof_attempts(formulas: list[Term]) -> list[Attempt]:
    """In a large formula the solver may not get as far as the short argument, so it is first given that alone."""
    whole = formulas[-1]
    small = list(takewhile(lambda formula: len(script.reachable(formula)) <= _SMALL_FORMULA, formulas))
    attempts = [Attempt(formula, _QUICK_STEPS) for formula in small[-1:] if formula is not whole]
    if script.is_costly(whole):
        attempts.append(Attempt(whole, _QUICK_STEPS, is_coarse=True))
    return [*attempts, Attempt(whole, _PROOF_STEPS)]


@lru_cache(maxsize=64)
def _sees_identity(module: Module, package: str) -> bool:
    """Whether code that is linked with this package could tell a copy of an immutable value from the value.

    What `physical_equal` says of such values is unspecified, so they have no identity where nothing calls it, and no
    foreign code could do the same.
    """
    linked = (module.tested_with(each) for each in module.own_packages)
    related = {name for names in linked if package in names for name in names if name in module.packages}
    return any(
        _COMPARES_IDENTITY.search(module.files[path])
        for each in map(module.packages.__getitem__, related)
        for path in (*each.sources, *each.whitebox, *each.blackbox)
    )
