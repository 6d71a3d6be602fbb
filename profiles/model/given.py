"""What the verdict checker is told of the profile and the source, so that it need parse neither."""

from collections.abc import Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from profiles.model.settings.checks import Check
from profiles.model.tests import Test


class Document(NamedTuple):
    """The `moonbit` blocks of one document that an `examples` rule tests."""

    blocks: int
    left_out: int
    tests: int
    joins_tests: bool = False  # they go into a package of the source, which may have tests of its own


class ControlRule(NamedTuple):
    helper: str
    message: str  # a part of what its test must say


@dataclass(frozen=True, kw_only=True)
class Given:
    """What follows from the profile and the stored source. The auditor works it out, so it is nobody's claim."""

    share: Container[str] | None = None  # the ids of a shard's own mutants
    packages: Mapping[str, str] = field(default_factory=dict)  # each package's name, by its folder
    noticing: Mapping[str, Container[str]] = field(default_factory=dict)  # by folder, whose tests link that package
    warn_lists: Mapping[str, str] = field(default_factory=dict)  # by folder, with what the profile adds
    triages: bool = False
    controls: Mapping[str, ControlRule] = field(default_factory=dict)  # every reviewed profile has some
    helper_tests: Collection[Test] = ()  # those that turtles may name for a kill
    checks: Sequence[Check] | None = None  # with matrices expanded; None for MoonBit
    is_record: bool = False
    documents: Mapping[str, Sequence[Document]] = field(default_factory=dict)  # by check
    pins: Mapping[str, str] = field(default_factory=dict)  # by the program that a check starts
