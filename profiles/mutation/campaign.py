"""What a mutation campaign works on, once its inventory is fixed."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from profiles.citations import Citation
from profiles.moonbit.module import Module
from profiles.moonbit.suites import Test
from profiles.moonbit.toolchain import Built, Toolchain
from profiles.mutation.facts import Mutant
from profiles.mutation.schema import MutationProfile
from profiles.options import Options
from profiles.source import Source


@dataclass(frozen=True)
class Campaign:
    profile: MutationProfile
    options: Options
    source: Source
    module: Module
    packages: tuple[str, ...]  # those that are mutated
    mutants: tuple[Mutant, ...]
    tests: tuple[Test, ...]  # of those packages and of all that depend on them

    @cached_property
    def tested_packages(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(test.package for test in self.tests))

    def package_of(self, mutant: Mutant) -> str:
        return self._packages_by_path[mutant.path]

    def tests_for(self, package: str) -> tuple[int, ...]:
        """The positions of the tests that may notice a change in `package`: its own, then its dependents'."""
        return self._tests_by_package[package]

    def overlay(self, mutant: Mutant) -> dict[str, bytes]:
        return {mutant.path: mutant.applied_to(self.module.files[mutant.path])}

    @cached_property
    def _packages_by_path(self) -> dict[str, str]:
        return {path: name for name in self.packages for path in self.module.packages[name].sources}

    @cached_property
    def _tests_by_package(self) -> dict[str, tuple[int, ...]]:
        own: dict[str, list[int]] = defaultdict(list)
        for number, test in enumerate(self.tests):
            own[test.package].append(number)
        of_dependents: dict[str, list[int]] = defaultdict(list)
        for tested, numbers in own.items():
            for linked in self.module.tested_with(self.module.packages[tested]):
                if linked != tested:
                    of_dependents[linked] += numbers
        return {package: (*own[package], *sorted(of_dependents[package])) for package in self.packages}


@dataclass(frozen=True)
class Oracle:
    """A toolchain on which the campaign's tests have passed."""

    toolchain: Toolchain
    pristine: Built
    seconds: float  # the limit for one run of tests
    cites: tuple[Citation, ...] = ()  # the two runs in which they passed
