"""What a generated test may do."""

from dataclasses import dataclass

from profiles.moonbit.syntax import tree
from profiles.moonbit.triage.search.job import Role
from profiles.moonbit.typed.form import Signature
from profiles.moonbit.typed.types import Type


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
    variant_name: str = ""  # that it makes or takes apart, where a type has several
    member: int | None = None  # the position of the field that it takes
    takes_int: bool = True  # for each type parameter, as the solver does
    shorter: bool = False  # the operation before is the same call without its optional arguments
    signature: Signature | None = None
    declaration: tree.Declaration | None = None
    passed: tuple[int, ...] = ()  # which of the signature's parameters it is given
    guard: str | None = "true"  # `proof_require` as code; None where only the solver can tell what meets it

    @property
    def raises(self) -> Type | None:
        return self.signature.raises if self.signature else None
