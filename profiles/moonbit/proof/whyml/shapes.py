"""What a MoonBit type is made of, as far as a proof can see."""

from collections.abc import Iterator

from profiles.moonbit.proof.whyml.names import short
from profiles.moonbit.typed.machine import SCALARS
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import BIGINT, BYTE, BYTES, Type

ARRAY = "FixedArray"  # stands for every type whose values may be the same array, and may change
SEQUENCE = "Seq"  # an array that never changes
STRINGS = ("String", "StringView")
UNBOUNDED = ("Int", "Int64", "Char")  # the other integer types wrap, as on the machine

_MAX_PARTS = 500
_CANONICAL = {"Array": ARRAY, "ArrayView": ARRAY, "ReadOnlyArray": ARRAY}
_EXTERNAL = {'("int.Int","int")': BIGINT.name, '("seq.Seq","seq")': SEQUENCE}


class Refusal(Exception):
    """Something cannot be lowered. Whoever knows its position turns this into `OutOfReach`."""


def is_integer(type: Type) -> bool:
    return type.name in SCALARS or type == BIGINT


def is_array(type: Type) -> bool:
    return type.name in (ARRAY, SEQUENCE)


def is_bounded(type: Type) -> bool:
    """Whether its model has values that it lacks: integers out of range, or arrays of negative length."""
    return is_array(type) or (type.name in SCALARS and type.name not in UNBOUNDED)


def may_coincide(first: Type, second: Type) -> bool:
    """Whether some choice of type arguments could make them one type."""
    if first.is_parameter or second.is_parameter:
        return True
    return first.name == second.name and all(map(may_coincide, first.arguments, second.arguments))


class Shapes:
    """Says which parts a type has, and which of them can change."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._parts: dict[Type, list[Type]] = {}

    def canonical(self, type: Type) -> Type:
        """One type for all that share a model. Every other method expects such a type."""
        if not type.is_known:
            raise Refusal("a value whose type could not be inferred")
        if type == BYTES:
            return Type(SEQUENCE, (BYTE,))
        name = _EXTERNAL.get(self._external(type)) or _CANONICAL.get(type.name, type.name)
        return Type(name, tuple(self.canonical(argument) for argument in type.arguments))

    def variants(self, type: Type) -> list[list[Type]]:
        """The members' types for each variant; a struct or a tuple has one variant, and other types have none."""
        data = self.program.data(type)
        if data is None:
            return []
        return [list(map(self.canonical, data.member_types(type, index))) for index in range(len(data.variants))]

    def is_record(self, type: Type) -> bool:
        data = self.program.data(type)
        return data is not None and data.kind in ("struct", "tuple_struct", "tuple") and bool(data.variants[0].members)

    def members(self, type: Type) -> list[Type]:
        if is_array(type):
            return list(type.arguments)
        return [member for variant in self.variants(type) for member in variant]

    def parts(self, type: Type) -> list[Type]:
        """The type, and every type inside it."""
        if type not in self._parts:
            found = [type]
            for part in found:
                found += [member for member in dict.fromkeys(self.members(part)) if member not in found]
                if len(found) > _MAX_PARTS or len(str(part)) > _MAX_PARTS * 4:
                    raise Refusal("a type that is this large")
            self._parts[type] = found
        return self._parts[type]

    def is_recursive(self, type: Type) -> bool:
        return any(type in self.parts(member) for member in self.members(type))

    def may_cycle(self, type: Type) -> bool:
        """Whether an assignment to one of its own members could make a value lead back to itself."""
        data = self.program.data(type)
        declared = (member for variant in data.variants for member in variant.members) if data else ()
        pairs = zip(declared, self.members(type), strict=False)
        return any(member.mutable and type in self.parts(inner) for member, inner in pairs)

    def can_change(self, type: Type) -> bool:
        """Whether the value itself, not a part of it, has something to assign to."""
        data = self.program.data(type)
        return type.name == ARRAY or (data is not None and data.is_mutable)

    def changeable_parts(self, type: Type) -> list[Type]:
        return [part for part in self.parts(type) if self.can_change(part)]

    def objects(self, type: Type) -> Iterator[Type]:
        """The type of each changeable object in a value; twice where there may be any number of them."""
        if self.is_recursive(type):
            yield from self.changeable_parts(type) * 2
            return
        if self.can_change(type):
            yield type
        for member in self.members(type) * (2 if is_array(type) else 1):
            if self.changeable_parts(member):
                yield from self.objects(member)

    def _external(self, type: Type) -> str:
        home = self.program.declarations.home(type.name)
        declaration = home.types.get(short(type.name)) if home else None
        attributes = declaration.attributes if declaration else []
        return next(("".join(each.payload.split()) for each in attributes if each.name == "proof_external"), "")
