"""What a plan and the searcher say to each other. The searcher imports this, so it uses only the standard library."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypedDict

LITERAL, LIST = -1, -2  # in place of an operation's number

Json = dict[str, Any]

Role = Literal[
    "call",  # one of the user's functions or top-level values
    "make",  # a constructor
    "convert",  # from a literal to a view or another container
    "part",  # takes something out of a value
    "show",  # the text that `inspect` compares
    "debug",  # the text that `debug_inspect` compares
]

# How near a search came, from the farthest to the nearest.
Nearness = Literal[
    "failed",  # the search did not finish
    "uncalled",  # no call could be made
    "unreached",
    "same",  # the mutant was reached, and nothing differed
    "inside",  # its own value or the path differed, and no result did
    "hidden",  # a result differed, in a way that nothing displays
    "endless",  # the mutant did not finish
    "unsteady",  # the original varies too
]


def is_scalar_value(code: int) -> bool:
    """Whether a literal can write the character with this code."""
    return 0 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF


@dataclass(frozen=True)
class Term:
    """An expression made of operations. It is evaluated anew each time, so no two evaluations share a mutable value."""

    operation: int
    arguments: tuple[Term, ...] = ()
    value: str = ""  # of a literal
    keep: int = -1  # if not negative, the term stands for this argument as the call leaves it
    is_witness: bool = False  # the solver says that these very arguments meet `proof_require`

    @classmethod
    def from_json(cls, row: Json) -> Term:
        fields: Json = {**row, "arguments": tuple(map(cls.from_json, row.get("arguments", ())))}
        return cls(**fields)

    def to_json(self) -> Json:
        """The fields that differ from their defaults."""
        row = {name: value for name, value in vars(self).items() if value != getattr(Term, name, None)}
        if self.arguments:
            row["arguments"] = [argument.to_json() for argument in self.arguments]
        return row


class TypeRow(TypedDict):
    """A type in a job. Its number is its place in the job's list."""

    name: str  # empty unless its values are literals
    form: str  # the name of one of the library's types, or the kind of a declared one
    item: int | None  # of an `Array`
    bits: int | None
    signed: bool | None
    changes: bool  # a call may change an argument of this type


class OperationRow(TypedDict):
    """An operation in a job. Its number is its place in the job's list."""

    role: Role
    parameters: list[int]
    result: int
    is_public: bool
    is_raw: bool  # it fills in fields that only the package should
    is_usable: bool
    raises: bool
    passed: list[int]  # for each parameter, its position among those that the function declares
    variant: str  # the constructor that it calls or takes apart, where a type has several
    member: int | None  # the position of the field that it takes
    required: list[int] | None  # if given, the operation before is the same call with only these arguments
    examples: list[list[Json | None]]  # the arguments of calls in the package's tests, as terms where they are literal
