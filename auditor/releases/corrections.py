"""The faults that earlier releases are known to have had, and the results that they put in doubt."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from profiles.model.body import Fact
from profiles.model.events import RunStarted
from profiles.model.facts.checks import CheckList, CheckVerdict
from profiles.model.facts.mutation import Baseline, Verdict
from profiles.model.facts.proof import MutantProof, Proof
from profiles.model.facts.reviewed import HelperVerdict
from profiles.model.facts.triage import Label, Triage
from profiles.model.settings.checks import ChecksProfile

F = TypeVar("F", bound=Fact)


@dataclass(frozen=True)
class Correction:
    generator: str
    fixed_in: int  # the first version of it without the fault
    concerns: Callable[[object], bool]  # a claim; for the inventory, a mutant, a test or an omission
    fault: str
    remedy: str  # how to settle a result that it concerns
    misreads: bool = False  # it read raw output otherwise, so the checker may object to an honest claim
    applies: Callable[[RunStarted], bool] = lambda _: True


class Mark(Struct, frozen=True):
    """A reason to doubt some results that is not the signer's doing."""

    fault: str
    remedy: str
    kind: str  # of the claims
    subjects: tuple[str, ...]  # ids of mutants, or names of functions or checks


@dataclass(frozen=True)
class Unrun:
    """A test that only one of two releases may run."""

    place: str

    def __str__(self) -> str:
        return self.place


def _is_proved(claim: object) -> bool:
    return isinstance(claim, Proof) and claim.proof == "PROVED"


def _is_labelled(label: Label) -> Callable[[object], bool]:
    return lambda claim: isinstance(claim, Triage) and claim.triage == label


_KNOWN_FAULTS = "It was made by a model with known faults, and not put to the test of real runs."
_AGAIN = "Run the campaign again."

CORRECTIONS: tuple[Correction, ...] = (
    Correction("whyml", 2, _is_proved, _KNOWN_FAULTS, _AGAIN),
    Correction("whyml", 2, _is_labelled("EQUIVALENT_UNDER_DECLARED_CONTRACT"), _KNOWN_FAULTS, _AGAIN),
    Correction("smt", 2, _is_labelled("EQUIVALENT"), _KNOWN_FAULTS, _AGAIN),
    Correction(
        "plan",
        2,
        _is_labelled("KILLABLE"),
        "Its test was not run together with the module's own.",
        "Copy it in, and run all the tests.",
    ),
    Correction(
        "instrumentation",
        2,
        lambda claim: isinstance(claim, Baseline),  # one mark for the run, since no verdict shows the fault
        "The default mode could misjudge a mutant where tests share aliased state or a name, or in a long loop.",
        "Audit it with --reproduce, or run the campaign again.",
        applies=lambda started: not started.options.exact and started.options.toolchain == "embedded",
    ),
    Correction(
        "inventory",
        2,
        lambda test: isinstance(test, Unrun),
        "It left out async tests, `test` fences or the tests of an implementation, and they may kill a survivor.",
        _AGAIN,
    ),
    Correction(
        "checks",
        2,
        lambda claim: isinstance(claim, CheckList),  # likewise
        "A check could pass on masked text, on a copy without submodules, or with tests or lines counted too often.",
        "Audit it with --reproduce, or run the checks again.",
        applies=lambda started: isinstance(started.profile, ChecksProfile),
    ),
)


def corrections_of(started: RunStarted, concerned: object) -> list[Correction]:
    versions = started.generators
    return [
        each
        for each in CORRECTIONS
        if versions.get(each.generator, each.fixed_in) < each.fixed_in
        and each.applies(started)
        and each.concerns(concerned)
    ]


def marks_on(started: RunStarted, claims: Iterable[Fact]) -> list[Mark]:
    return [
        Mark(each.fault, each.remedy, claim.kind, (claim.subject,))
        for claim in claims
        for each in corrections_of(started, claim)
    ]


def grouped(marks: Iterable[Mark]) -> tuple[Mark, ...]:
    """One mark for each fault and kind of claim."""
    subjects: dict[tuple[str, str, str], dict[str, None]] = {}
    for mark in marks:
        subjects.setdefault((mark.fault, mark.remedy, mark.kind), {}).update(dict.fromkeys(mark.subjects))
    return tuple(Mark(*key, tuple(sorted(found))) for key, found in sorted(subjects.items()))


def withdrawn(claim: Fact, reason: str) -> Fact:
    """The claim with no result in it."""
    match claim:
        case Verdict():
            return replace(claim, outcome="INCONCLUSIVE", reason=reason, killed_by=None, covered_by=None)
        case HelperVerdict():
            return replace(claim, outcome="INCONCLUSIVE", reason=reason)
        case CheckVerdict():
            return replace(claim, outcome="UNEVALUATED", reason=reason, figures={})
        case MutantProof():
            return replace(claim, proof="INCONCLUSIVE", reason=reason, equivalent_if_survived=False)
        case Proof():
            return replace(claim, proof="INCONCLUSIVE", reason=reason)
        case Triage():
            return replace(claim, triage="UNKNOWN", reason=reason, test=None, test_name=None)
    return claim
