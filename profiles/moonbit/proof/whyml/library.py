"""The functions of the standard library that proofs cover, each as its source defines it."""

from typing import NamedTuple

from profiles.moonbit.proof.whyml.sorts import Sorts
from profiles.moonbit.typed import form
from profiles.moonbit.typed.types import ARRAYS, OK, SOME, Type

_COVERED = {
    *(f"{owner}::clamp" for owner in ("Int", "UInt", "Int64")),
    *(f"{owner}::is_empty" for owner in (*ARRAYS, "Bytes", "String", "StringView")),
    *(f"{owner}::unsafe_get" for owner in (*ARRAYS, "Bytes")),
    *(f"{owner}::{name}" for owner in ("Option", "Result") for name in ("unwrap", "unwrap_or")),
}


class LibraryCall(NamedTuple):
    value: str
    requires: str = "true"  # what must hold, or it panics or reads out of bounds


def is_covered(node: form.Expression) -> bool:
    """Whether proofs cover the call. A call whose signature is unknown may be of another function with that name."""
    return isinstance(node, form.External) and node.name in _COVERED and node.effect != "unknown"


def call(sorts: Sorts, name: str, arguments: list[str], receiver: Type) -> LibraryCall:
    """A covered call as a term. The arguments are in the order of the parameters."""
    subject, *others = arguments
    match name.partition("::")[2]:
        case "clamp":
            low, high = others
            clamped = f"(if {subject} < {low} then {low} else if {subject} > {high} then {high} else {subject})"
            return LibraryCall(clamped, f"{low} <= {high}")
        case "is_empty":
            return LibraryCall(f"({sorts.length(subject, receiver)} = 0)")
        case "unsafe_get":
            return LibraryCall(sorts.item(subject, receiver, others[0]), sorts.has_index(subject, receiver, others[0]))
    variant = SOME if receiver.name == "Option" else OK
    is_there, inner = sorts.is_variant(subject, receiver, variant), sorts.member(subject, receiver, variant, 0)
    return LibraryCall(f"(if {is_there} then {inner} else {others[0]})") if others else LibraryCall(inner, is_there)
