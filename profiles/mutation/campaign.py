"""What a mutation campaign works on, once its inventory is fixed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from profiles.model.facts.mutation import Mutant
from profiles.model.options import Options
from profiles.model.settings.mutation import MutationProfile
from profiles.model.tests import Test


@dataclass(frozen=True, kw_only=True)
class Campaign:
    profile: MutationProfile
    options: Options
    files: Mapping[str, bytes]  # all that a build reads, by path
    packages: tuple[str, ...]  # those that are mutated
    mutants: tuple[Mutant, ...]
    tests: tuple[Test, ...]  # of those packages and of all that depend on them
    packages_by_path: Mapping[str, str]  # for each file that may be mutated
    linked: Mapping[str, Sequence[str]]  # for each package, all that its tests are linked with
    passed_over: tuple[str, ...] = ()  # with `--since`, the packages that have nothing to mutate
    other_tests: tuple[Test, ...] = ()  # the tests that only those need, which must pass all the same

    @cached_property
    def tested_packages(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(test.package for test in self.tests))

    def package_of(self, mutant: Mutant) -> str:
        return self.packages_by_path[mutant.path]

    def tests_for(self, package: str) -> tuple[int, ...]:
        """The positions of the tests that may notice a change in `package`: its own, then its dependents'."""
        return self._tests_by_package[package]

    def overlay(self, mutant: Mutant) -> dict[str, bytes]:
        return {mutant.path: mutant.applied_to(self.files[mutant.path])}

    @cached_property
    def _tests_by_package(self) -> dict[str, tuple[int, ...]]:
        by_package: dict[str, list[int]] = defaultdict(list)
        for number, test in enumerate(self.tests):
            by_package[test.package].append(number)
        of_dependents: dict[str, list[int]] = defaultdict(list)
        for tested, numbers in by_package.items():
            for linked in self.linked[tested]:
                if linked != tested:
                    of_dependents[linked] += numbers
        return {package: (*by_package[package], *sorted(of_dependents[package])) for package in self.packages}
