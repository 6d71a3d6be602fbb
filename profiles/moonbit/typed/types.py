"""MoonBit's types, and the declarations of those that are made of fields."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from msgspec import Struct

from profiles.moonbit.syntax.tree import Visibility

TUPLE = "(,)"
FUNCTION = "->"  # its arguments are the parameters, then the result


class Type(Struct, frozen=True, cache_hash=True):
    """A resolved type. The standard library's go by their bare name (`Int`), others by `user/module/package.Name`.

    A type parameter is `'T`, and a trait object `&Trait`.
    """

    name: str
    arguments: tuple[Type, ...] = ()

    @property
    def is_parameter(self) -> bool:
        return self.name[0] == "'"

    @property
    def is_known(self) -> bool:
        return self.name[0] != "?" and all(argument.is_known for argument in self.arguments)

    def substituted(self, types: Mapping[str, Type]) -> Type:
        if not self.arguments:
            return types.get(self.name, self)
        return Type(self.name, tuple(argument.substituted(types) for argument in self.arguments))

    def __str__(self) -> str:
        inner = [str(argument) for argument in self.arguments]
        if self.name == TUPLE:
            return f"({', '.join(inner)})"
        if self.name == FUNCTION:
            return f"({', '.join(inner[:-1])}) -> {inner[-1]}"
        return self.name + (f"[{', '.join(inner)}]" if inner else "")


UNKNOWN = Type("?")  # inference could not tell, and does not guess
UNIT = Type("Unit")
BOOL = Type("Bool")
INT = Type("Int")
CHAR = Type("Char")
BYTE = Type("Byte")
DOUBLE = Type("Double")
BIGINT = Type("BigInt")
STRING = Type("String")
BYTES = Type("Bytes")
ERROR = Type("Error")

# What can be indexed. Those that take no type argument say what they hold.
ARRAYS = frozenset({"Array", "FixedArray", "ReadOnlyArray", "ArrayView"})
TEXTS = {"String": Type("UInt16"), "StringView": Type("UInt16"), "Bytes": BYTE, "BytesView": BYTE}


def element_type(sequence: Type) -> Type | None:
    return sequence.arguments[0] if sequence.name in ARRAYS else TEXTS.get(sequence.name)


def option(inner: Type) -> Type:
    return Type("Option", (inner,))


class DataMember(Struct, frozen=True):
    """A struct's field, or a constructor's argument."""

    name: str | None  # None where it goes by position
    type: Type
    mutable: bool = False
    private: bool = False


class Variant(Struct, frozen=True):
    name: str
    members: tuple[DataMember, ...] = ()


class DataType(Struct, frozen=True, cache_hash=True):
    """A struct, an enum or a tuple. A struct or a tuple has one variant."""

    name: str  # as in `Type`
    kind: str  # "struct", "tuple_struct", "enum", "suberror" or "tuple"
    parameters: tuple[str, ...]  # "'T"
    variants: tuple[Variant, ...]
    visibility: Visibility = "pub(all)"
    derives: frozenset[str] = frozenset()
    package: str = ""  # empty for the standard library's

    @property
    def is_mutable(self) -> bool:
        return any(member.mutable for variant in self.variants for member in variant.members)

    def member_types(self, instance: Type, variant: int = 0) -> list[Type]:
        arguments = dict(zip(self.parameters, instance.arguments, strict=True))
        return [member.type.substituted(arguments) for member in self.variants[variant].members]


@cache
def tuple_type(size: int) -> DataType:
    parameters = tuple(f"'{index}" for index in range(size))
    return DataType(
        TUPLE, "tuple", parameters, (Variant("", tuple(DataMember(None, Type(name)) for name in parameters)),)
    )


_A, _B = Type("'A"), Type("'B")
NONE, SOME = 0, 1
OK, ERR = 0, 1
BUILTIN_DATA = {
    data.name: data
    for data in (
        DataType("Option", "enum", ("'A",), (Variant("None"), Variant("Some", (DataMember(None, _A),)))),
        DataType(
            "Result",
            "enum",
            ("'A", "'B"),
            (Variant("Ok", (DataMember(None, _A),)), Variant("Err", (DataMember(None, _B),))),
        ),
        DataType("Ref", "struct", ("'A",), (Variant("Ref", (DataMember("val", _A, mutable=True),)),)),
        DataType("Failure", "suberror", (), (Variant("Failure", (DataMember(None, STRING),)),)),
    )
}
