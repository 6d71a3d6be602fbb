"""The settings that all builds and test runs of one module share."""

import posixpath
from dataclasses import dataclass, field, replace

from profiles.model.blob import Blob, blobs_of
from profiles.model.requests import Checkout
from profiles.model.results import Overlay
from profiles.moonbit.effects.other_targets import on_js
from profiles.moonbit.module import Module


@dataclass(frozen=True)
class Bench:
    """Where and how a module is built and tested."""

    module: Module
    exact: bool  # a new checkout and a cold compiler for every command
    deny_warnings: bool
    memory_mib: int
    passed: tuple[str, ...] = ()
    added: Overlay = field(default_factory=dict)  # the module's files that are not the user's
    stands_alone: bool = False  # all of its files are in `added`
    ignore_warnings: bool = False  # for generated code: only the compiler's own errors stop a build
    is_native: bool = False  # the user's own moon builds it

    @property
    def runs_apart(self) -> bool:
        """Whether each test program is a process of its own. Otherwise the driver hosts it."""
        return self.is_native and self.module.target != "js"

    def links_unread_code(self, tested: str) -> bool:
        """Whether moon may put code into the package's test programs that is not among the module's source."""
        module, package = self.module, self.module.packages[tested]
        return self.is_native and (
            bool(module.missing_for(package))
            or any(posixpath.dirname(path) == package.directory for path in module.without.tests)
            or any(each.manifest.pre_build for each in module.linked_by_tests([tested]))
        )

    @property
    def checkout(self) -> Checkout:
        return "empty" if self.stands_alone else "fresh" if self.exact else "restored"

    def on_js(self) -> "Bench":
        """The bench for a twin on js, whose programs are only read or searched, so that no warning counts."""
        return replace(self, module=on_js(self.module), ignore_warnings=True)

    def overlay(self, changed: Overlay) -> dict[str, Blob]:
        return blobs_of({**self.added, **changed})
