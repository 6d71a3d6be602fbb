"""Every small edit of a claim, in the golden ledgers. With no replay to help, none may make a result look better."""

import dataclasses
from typing import Literal, get_args, get_origin, get_type_hints

import pytest
from msgspec.structs import replace

from auditor.evidence import read_evidence
from auditor.given import given_of
from auditor.releases import format_1
from auditor.releases.corrections import CORRECTIONS
from auditor.replay.listing import NARROW_SINCE
from auditor.support import support_of
from ledger.verify import open_ledger
from profiles.model.blob import Blob
from profiles.model.facts.stop import Stopped
from profiles.release import MOONBIT_GENERATORS
from tests.support.forgery import in_a_later_release
from tests.support.golden import GOLDEN

LEDGERS = [
    *(f"0.1.0/{name}.sqlite" for name in ("exact", "strict", "composition")),
    *(f"0.1.0-more/{name}.sqlite" for name in ("halts", "native", "proofs", "rules", "shard-1", "blocked")),
]
RESULTS = ("outcome", "proof", "triage", "status")
NO_RESULT = ("INCONCLUSIVE", "UNEVALUATED", "UNKNOWN")
# What says where to look or why, and what only says less than was shown.
NO_PART_OF_A_RESULT = {"reason", "steps", "goals", "cites", "line", "failed_test", "witness"}
MAY_SAY_LESS = {"overflow_ruled_out", "equivalent_if_survived", "witnesses", "figures"}


def other_values(claim, name, hint):
    value = getattr(claim, name)
    if get_origin(hint) is Literal:
        return [other for other in get_args(hint) if other != value]
    match value:
        case bool():
            return [not value]
        case int() | float():
            return [value + 1]
        case str():
            return [f"{value}x"]
        case tuple() if value:
            return [value[1:], value[:-1], (*value, value[0])][: 2 if name == "assumptions" else 3]
        case dict() if value:
            key, first = next(iter(value.items()))
            return [{}, value | {key: first + first if not isinstance(first, Blob) else Blob.of(b"other")}]
        case Blob():
            return [Blob.of(value.data + b"\n")]
    return []


def kinds_of_claim(evidence):
    """One claim of each kind, result and shape."""
    shapes = {}
    for key, recorded in evidence.claims.items():
        values = [getattr(recorded.body, name) for name in recorded.body.__struct_fields__]
        results = [getattr(recorded.body, name, None) for name in RESULTS]
        shapes.setdefault(key if key[0] == "check.judged" else (key[0], *results, *map(bool, values)), key)
    return list(shapes.values())


def edits(evidence):
    """Each as its name, the claims that it gives, and whether it may pass since it only claims less."""
    chosen = kinds_of_claim(evidence)
    for key in chosen:
        recorded = evidence.claims[key]
        claim, others = recorded.body, {other: each for other, each in evidence.claims.items() if other != key}
        yield f"{key} dropped", others, False
        for name, hint in get_type_hints(type(claim)).items():
            if name in claim.__struct_fields__ and name not in NO_PART_OF_A_RESULT:
                for value in other_values(claim, name, hint):
                    edited = replace(claim, **{name: value})
                    says_less = value in NO_RESULT or (name in MAY_SAY_LESS and not value) or key[0] == Stopped.kind
                    says_less |= (getattr(claim, name), value) == ("EQUIVALENT", "EQUIVALENT_UNDER_DECLARED_CONTRACT")
                    claims = others | {(edited.kind, edited.subject): dataclasses.replace(recorded, body=edited)}
                    yield f"{key} {name} = {value!r:.80}", claims, says_less
        for other in (other for other in chosen if other[0] == key[0] and hasattr(claim, "mutant")):
            borrowed = replace(evidence.claims[other].body, mutant=claim.mutant)
            if result_of(borrowed) != result_of(claim):
                last = max(each.seq for each in evidence.claims.values())
                claims = others | {key: dataclasses.replace(recorded, seq=last, body=borrowed)}
                yield f"{key} as {other}", claims, any(each in NO_RESULT for each in result_of(borrowed))


def result_of(claim):
    return [getattr(claim, name, None) for name in RESULTS]


def is_accepted(evidence):
    try:
        support = support_of(evidence, evidence.source, is_disturbed=False)
    except Exception:  # the audit rejects what it cannot read
        return False
    of_the_release = {each.fault for each in CORRECTIONS} | {NARROW_SINCE}
    return not support.lies and {mark.fault for mark in support.marks} <= of_the_release  # another says what is hidden


@pytest.mark.parametrize("name", LEDGERS)
def test_no_edit_of_a_claim_alone_is_supported(name):
    with open_ledger(GOLDEN / name) as ledger, in_a_later_release():
        stored = read_evidence(ledger)
        forms = [stored]
        if format_1.lacks_citations(stored):  # and as if it had recorded its citations, which may then be borrowed
            cited = format_1.with_citations(stored, given_of(stored))
            started = replace(stored.started, generators=dict.fromkeys(MOONBIT_GENERATORS, 2) | {"inventory": 1})
            forms.append(dataclasses.replace(cited, started=started))
        for evidence in forms:
            assert is_accepted(evidence)
            false = ((edit, claims) for edit, claims, says_less in edits(evidence) if not says_less)
            assert [edit for edit, claims in false if is_accepted(dataclasses.replace(evidence, claims=claims))] == []
