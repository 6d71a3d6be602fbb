"""What the plans of a second run, and the auditor that reads their results, must agree on."""

from typing import ClassVar

from profiles.model.body import Fact
from profiles.model.facts.proof import Label, Proof
from profiles.model.facts.reviewed import ControlPassed
from profiles.model.facts.triage import Triage
from profiles.model.options import Options
from profiles.model.settings.profile import Profile
from profiles.model.settings.reviewed import AnyReviewed

FAILS_UNMUTATED = "FAILS_UNMUTATED"  # in place of an outcome, for a stored test that fails with no mutant


class ControlProof(Fact, frozen=True):
    """What a control's goals give. It has the kind of the claim that it is compared with, and is never signed."""

    kind: ClassVar[str] = ControlPassed.kind

    name: str
    proof: Label

    @property
    def subject(self) -> str:
        return self.name


def rests_on_solver(claim: Fact) -> bool:
    """Whether a claim stands on a solver's word. A killable survivor rests on its test instead."""
    if isinstance(claim, Triage):
        return claim.triage.startswith("EQUIVALENT")
    return isinstance(claim, Proof | ControlPassed)


def needs_moonc(profile: Profile, options: Options) -> bool:
    """Whether a native `moonc prove` wrote the run's goals, so that a recheck can refute claims and confirm none."""
    return isinstance(profile, AnyReviewed) and options.toolchain == "native"
