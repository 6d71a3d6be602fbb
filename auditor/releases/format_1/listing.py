"""What a list of Proofmark 0.1.0 may lack or spell otherwise, so that the rest of it can be held to today's.

That release ran no test of a `test` fence and no async test, and knew no virtual packages. It also numbered and ordered
tests otherwise, and decoded the escapes in their names.
"""

import posixpath
import re
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from msgspec.structs import replace as amend

from auditor.evidence import Evidence
from auditor.releases.corrections import Unrun
from ledger.errors import ProofmarkError
from profiles.model.events import RunStarted
from profiles.model.facts.mutation import Inventory, Omission
from profiles.model.given import Given
from profiles.model.settings.mutation import MutationProfile
from profiles.model.tests import Test
from profiles.moonbit.manifests import PACKAGE_NAMES
from profiles.moonbit.module import Module, Package
from profiles.moonbit.mutants.narrowing import module_of, narrowed
from profiles.moonbit.mutants.unread import IN_OTHER_FENCES
from profiles.moonbit.testlist import DeclaredTest, declared_tests, doc_code, is_documentation
from profiles.mutation.inventory import SKIPPED, Omissions

_BOTH_WARNING_KEYS = re.compile(rb"(?=.*\bwarnings\b)(?=.*\bwarn[-_]list\b)", re.DOTALL)


def has_first_listing(started: RunStarted) -> bool:
    return started.generators.get("inventory") == 1


def as_first_started(started: RunStarted) -> RunStarted:
    """The run with the target that it had. The embedded toolchain took js even where the module did not support it."""
    profile, options = started.profile, started.options
    if (
        isinstance(profile, MutationProfile)
        and options.toolchain == "embedded"
        and not (options.target or profile.target)
    ):
        return amend(started, options=amend(options, target="js"))
    return started


@dataclass(frozen=True)
class FirstListing:
    module: Module

    @staticmethod
    def of(evidence: Evidence) -> "FirstListing | None":
        """None unless the ledger has an inventory of 0.1.0, and its source is a module for that target."""
        inventory = evidence.claim(Inventory)
        if not (has_first_listing(evidence.started) and inventory and evidence.source):
            return None
        try:
            return FirstListing(module_of(evidence.source, amend(evidence.started.options, target=inventory.target)))
        except ProofmarkError:
            return None

    def tests(self, tests: Iterable[Test]) -> list[Hashable]:
        """The tests in a form that both releases agree on. Those that 0.1.0 may have missed come as `Unrun`."""
        kept = sorted(map(self._as_today, tests), key=lambda test: (test.path, test.suite, test.line, test.index))
        return [Unrun(_place(test)) if _place(test) in self._revised else test for test in kept]

    def inventory(self, inventory: Inventory) -> Inventory:
        """The inventory without what it says of the tests that 0.1.0 may have missed."""
        omissions = (self._omission(each) for each in inventory.left_out if not self._is_new(each))
        paths = {repr(place.rpartition(":")[0]) for place in self._revised}
        return amend(
            inventory,
            left_out=tuple(omission for omission in omissions if omission),
            unmatched=tuple(
                each
                for each in inventory.unmatched
                if not (each.startswith("exclude_test") and ("\\" in each or any(path in each for path in paths)))
            ),
        )

    def given(self, given: Given) -> Given:
        """No test was linked with an implementation, and of two lists of warnings either may have counted."""
        implementations = {each.directory for each in self.module.own_packages if each.manifest.implement}
        manifests = (path for path in self.module.files if posixpath.basename(path) in PACKAGE_NAMES)
        doubled = (posixpath.dirname(path) for path in manifests if _BOTH_WARNING_KEYS.match(self.module.files[path]))
        return replace(
            given,
            noticing={folder: names for folder, names in given.noticing.items() if folder not in implementations},
            warn_lists={**given.warn_lists, **dict.fromkeys(doubled, "@a")},
        )

    @cached_property
    def _declared(self) -> list[tuple[Package, DeclaredTest]]:
        module = self.module
        declared: list[tuple[Package, DeclaredTest]] = []
        for package in module.own_packages:
            with suppress(ProofmarkError):  # neither release lists the tests of a package that cannot be read
                declared += [(package, each) for each in declared_tests(module, package.name)]
        return declared

    @cached_property
    def _skipped(self) -> Omissions:
        """The suites that are skipped today, as moon skips them."""
        omissions = Omissions()
        with suppress(ProofmarkError):
            narrowed(self.module, MutationProfile(), omissions)
        return omissions

    @cached_property
    def _revised(self) -> set[str]:
        """The places of the tests that only one of the releases may run."""
        skipped = {path for omission in self._skipped.left_out for path in omission.names}
        return {
            _place(each.test)
            for package, each in self._declared
            if each.node.is_async
            or package.manifest.implement
            or package.manifest.overrides
            or (each.test.path in skipped and each.test.suite != "internal")
            or self._is_in_test_fence(package, each.test)
        }

    def _is_in_test_fence(self, package: Package, test: Test) -> bool:
        fences = doc_code(self.module, test.path).fences if is_documentation(package, test.suite, test.path) else ()
        return any(fence.use != "check" and 0 <= test.line - fence.line < len(fence.code) for fence in fences)

    @cached_property
    def _today(self) -> dict[Test, Test]:
        """Today's tests, by all that 0.1.0 said alike of them."""
        return {self._key(amend(each.test, name=each.node.name or "")): each.test for _, each in self._declared}

    def _key(self, test: Test) -> Test:
        """Doc tests are numbered through a file's fences, and the releases read different ones."""
        package = self.module.packages.get(test.package)
        return amend(test, index=0) if package and is_documentation(package, test.suite, test.path) else test

    def _as_today(self, test: Test) -> Test:
        return self._today.get(self._key(test), test)

    def _is_new(self, omission: Omission) -> bool:
        return omission.reason == IN_OTHER_FENCES or omission in self._skipped.left_out

    def _omission(self, omission: Omission) -> Omission | None:
        if omission.what != "tests":
            return amend(omission, names=()) if omission.reason == SKIPPED else omission
        if not omission.names:  # a bare count cannot say which of its tests are new
            return None if self._revised else omission
        places = sorted(_places(omission.names))
        kept = tuple(place for place in places if place not in self._revised)
        count = omission.count - (len(places) - len(kept))
        return amend(omission, count=count, names=kept) if count or kept else None


def _place(test: Test) -> str:
    return f"{test.path}:{test.line}"


def _places(names: Iterable[str]) -> Iterator[str]:
    return (name.partition(' "')[0] for name in names)
