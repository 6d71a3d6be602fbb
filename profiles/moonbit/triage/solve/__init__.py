"""Asks the solver about a mutant: is it equivalent, and if not, on which input does it differ?"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import takewhile

from profiles.model.facts.mutation import Mutant
from profiles.model.plan import Inconclusive
from profiles.moonbit.module import Module
from profiles.moonbit.triage.solve import backend, script
from profiles.moonbit.triage.solve.alignment import Numbering, descent
from profiles.moonbit.triage.solve.equivalence import differences
from profiles.moonbit.triage.solve.formulas import CannotAsk, SmtTerm, subterms
from profiles.moonbit.triage.solve.inputs import InputValue
from profiles.moonbit.triage.solve.script import SatCheck
from profiles.moonbit.triage.solve.witness import WitnessChecks, search
from profiles.moonbit.typed import machine
from profiles.moonbit.typed.form import Signature, Unsupported
from profiles.moonbit.typed.program import Program

__all__ = ["InputValue", "Questions", "ask"]

_COMPARES_IDENTITY = re.compile(rb'physical_equal|same_object|\bextern\s*"|=\s*"%')
_SMALL_FORMULA = 400  # terms
_QUICK_RLIMIT = 200_000
_PROOF_RLIMIT = 1_500_000


@dataclass(frozen=True)
class Questions:
    """The Z3 scripts about one mutant. The one for a witness is made on demand, as few survivors need it."""

    signature: Signature | None
    equivalence: str | None = None
    reason: str = ""  # why `equivalence` is None
    seek: Callable[[], WitnessChecks] | None = None

    @cached_property
    def _witness_checks(self) -> WitnessChecks | None:
        with suppress(CannotAsk, RecursionError, Inconclusive):  # the last: a dependency does not parse
            return self.seek() if self.seek else None
        return None

    @cached_property
    def witness(self) -> str | None:
        return script.write(self._witness_checks.checks, with_models=True) if self._witness_checks else None

    def is_equivalent(self, output: str) -> bool:
        """Whether Z3's answer to `equivalence` proves it, for every input and with nothing assumed."""
        return any(answer == "unsat" for answer, _ in script.read(output, self.equivalence or ""))

    def inputs(self, output: str) -> list[tuple[InputValue, ...]]:
        """The arguments in Z3's answer to `witness`, best first. They are only candidates until they have been run."""
        readers = self._witness_checks.readers if self._witness_checks else []
        models = (model for answer, model in script.read(output, self.witness or "") if answer == "sat")
        return list(dict.fromkeys(tuple(reader(model) for reader in readers) for model in models))


def ask(program: Program, mutant: Mutant) -> Questions:
    """The questions about this mutant, or the reason why there are none."""
    signature = program.enclosing(mutant.path, mutant.offset)
    if signature is None:
        return Questions(None, reason="it is outside functions and values")
    if program.module.target not in machine.TARGETS:
        return Questions(signature, reason=f"machine arithmetic is known only for {' and '.join(machine.TARGETS)}")
    seek = None
    try:
        original, mutated = program.function(signature.name), program.mutated(mutant)
        numbering = Numbering(mutant, mutated)
        path = descent(numbering, original, mutated)
        seek = partial(search, program, numbering, original, mutated)
        if backend.may_lose_a_panic(program, original) or backend.may_lose_a_panic(program, mutated):
            raise CannotAsk("on wasm, the compiler may leave out a division or an array that would panic")
        formulas = differences(program, numbering, original, path, _sees_identity(program.module, signature.package))
        return Questions(signature, script.write(_proof_checks(formulas)), seek=seek)
    except Unsupported as error:
        return Questions(signature, reason=error.construct)
    except CannotAsk as error:
        return Questions(signature, reason=str(error), seek=seek)
    except RecursionError:  # each kind of nesting is bounded, but several at their bounds add up
        return Questions(signature, reason="the code is nested too deeply")


def _proof_checks(formulas: list[SmtTerm]) -> list[SatCheck]:
    """The checks that could prove equivalence. Cheap ones come first: a large formula can hide a short argument."""
    whole = formulas[-1]
    small = list(takewhile(lambda formula: len(subterms(formula)) <= _SMALL_FORMULA, formulas))
    checks = [SatCheck(formula, _QUICK_RLIMIT) for formula in small[-1:] if formula is not whole]
    if script.is_costly(whole):
        checks.append(SatCheck(whole, _QUICK_RLIMIT, is_coarse=True))
    return [*checks, SatCheck(whole, _PROOF_RLIMIT)]


@lru_cache(maxsize=64)
def _sees_identity(module: Module, package: str) -> bool:
    """Whether code that is linked with this package could tell a copy of an immutable value from the value.

    What `physical_equal` says of such values is unspecified, so they have no identity where nothing calls it, and no
    foreign code could do the same.
    """
    linked = (module.tested_with(each) for each in module.own_packages)
    related = {name for names in linked if package in names for name in names if name in module.packages}
    if any(module.packages[name].manifest.virtual for name in related):  # any code may take its place
        return True
    return any(
        _COMPARES_IDENTITY.search(module.files[path])
        for each in map(module.packages.__getitem__, related)
        for path in (*each.sources, *each.whitebox, *each.blackbox)
    )
