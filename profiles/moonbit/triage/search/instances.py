"""The types that stand for a function's type parameters: those for which the project's tests had it compiled."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from profiles.model.blob import Blob
from profiles.moonbit.syntax import tree
from profiles.moonbit.triage.search.mangling import demangle
from profiles.moonbit.typed.form import Signature
from profiles.moonbit.typed.library import admits_int
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import INT, UNIT, Type

Instance = tuple[Type, ...]  # a type for each parameter

_GENERIC_FUNCTION = re.compile(r"^function (_M0[FMI]P\d\w+E)\(", re.MULTILINE)
_MOST = 3
_MOST_BESIDE_INT = 1  # code with only the library's bounds is much the same for any type


class Instances:
    """Finds them for the functions of some packages. `can_name` says whether a test could write a type."""

    def __init__(
        self, program: Program, packages: Iterable[str], linked: Iterable[Blob], can_name: Callable[[Type], object]
    ) -> None:
        self._program, self._packages, self._can_name = program, list(packages), can_name
        self._seen: dict[tuple[str, str], Counter[Instance]] = defaultdict(Counter)
        for symbol in dict.fromkeys(symbol for each in linked for symbol in _GENERIC_FUNCTION.findall(each.text)):
            found = demangle(symbol)
            if found and found.types and UNIT not in found.types and all(map(can_name, found.types)):
                for package in sorted(found.packages):
                    self._seen[package, found.name][found.types] += 1

    def of(self, signature: Signature) -> list[Instance]:
        """Its own first. A function that no test calls gets the types of others with the same bounds."""
        if not signature.type_parameters:
            return [()]
        choices = [self._meeting(bounds) for bounds in signature.type_parameters.values()]
        common = [tuple(types[rank % len(types)] for types in choices) for rank in range(_MOST if all(choices) else 0)]
        own = sorted(self._own(signature), key=lambda instance: instance not in common)
        if admits_int(signature):  # the solver's witnesses are for `Int`
            return list(dict.fromkeys([(INT,) * len(choices), *own, *common]))[: 1 + _MOST_BESIDE_INT]
        return list(dict.fromkeys(own + common))[:_MOST]

    def implementers(self, trait: str) -> list[Type]:
        return self._implementers.get(trait, [])

    def _own(self, signature: Signature) -> list[Instance]:
        seen = self._seen.get((signature.package, signature.short_name), ())
        return [instance for instance in seen if len(instance) == len(signature.type_parameters)]

    def _meeting(self, bounds: tuple[str, ...]) -> list[Type]:
        used = [type for type, _ in self._by_bounds[bounds].most_common()]
        declared = [self.implementers(trait) for trait in bounds if trait in self._implementers]
        meeting_all = [type for types in declared[:1] for type in types if all(type in each for each in declared)]
        return list(dict.fromkeys(used + meeting_all))

    @cached_property
    def _by_bounds(self) -> dict[tuple[str, ...], Counter[Type]]:
        used: dict[tuple[str, ...], Counter[Type]] = defaultdict(Counter)
        for package in self._packages:
            for signature in self._program.signatures(package).values():
                for instance in self._own(signature) if signature.type_parameters else ():
                    for bounds, type in zip(signature.type_parameters.values(), instance, strict=True):
                        used[bounds][type] += 1
        return used

    @cached_property
    def _implementers(self) -> dict[str, list[Type]]:
        """By the full name of one of the module's traits, the types that implement it."""
        found: dict[str, list[Type]] = defaultdict(list)
        for namespace in filter(None, map(self._program.declarations.package, self._packages)):
            for signature, declaration in namespace.functions.values():
                if isinstance(declaration, tree.Impl) and signature.owner and self._can_name(signature.owner):
                    trait = namespace.trait_name(declaration.trait.package, declaration.trait.name)
                    if self._program.declarations.home(trait) and signature.owner not in found[trait]:
                        found[trait].append(signature.owner)
        return dict(found)
