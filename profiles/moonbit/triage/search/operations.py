"""What a generated test may do, and the terms that are made of it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from profiles.moonbit.syntax import tree
from profiles.moonbit.typed.form import Signature
from profiles.moonbit.typed.types import Type

LITERAL, LIST = -1, -2  # in place of an operation's number

Role = Literal[
    "call",  # one of the user's functions or top-level values
    "make",  # a constructor
    "convert",  # from a literal to a view or another container
    "part",  # takes something out of a value
    "show",  # the text that `inspect` compares
    "debug",  # the text that `debug_inspect` compares
]


@dataclass(frozen=True)
class Operation:
    role: Role
    code: str  # `{0}` is the first argument
    parameters: tuple[Type, ...]
    result: Type
    is_public: bool = True
    is_generic: bool = False  # its arguments and its result need their types written out
    is_implicit: bool = False  # the compiler does this unasked, so a test only writes the argument
    is_raw: bool = False  # it fills in fields that only the package should
    variant: int = 0  # of a constructor
    signature: Signature | None = None
    declaration: tree.Declaration | None = None
    passed: tuple[int, ...] = ()  # which of the signature's parameters it is given
    guard: str | None = "true"  # `proof_require` as code; None where only the solver can tell what meets it

    @property
    def raises(self) -> Type | None:
        return self.signature.raises if self.signature else None


class Term(Struct, frozen=True, omit_defaults=True):
    """An expression. It is evaluated anew each time, so no two runs share a mutable value."""

    operation: int
    arguments: tuple[Term, ...] = ()
    value: str = ""  # of a literal
    keep: int = -1  # if not negative, the term stands for this argument as the call leaves it
    is_witness: bool = False  # the solver says that these very arguments meet `proof_require`
