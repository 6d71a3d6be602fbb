"""The part of the standard library that real code leans on. What is not listed here is an unknown call."""

from functools import cache

from profiles.moonbit.module import STANDARD_LIBRARY
from profiles.moonbit.syntax import parse, tree
from profiles.moonbit.typed.form import Signature
from profiles.moonbit.typed.machine import INTEGERS
from profiles.moonbit.typed.types import Type

_INTEGERS = " ".join(INTEGERS)
_ARRAYS = "Array FixedArray ReadOnlyArray ArrayView"

# The types that may be named without a package, and how many arguments each takes.
TYPES = {
    **dict.fromkeys(INTEGERS, 0),
    **dict.fromkeys(("Unit", "Bool", "Char", "Float", "Double", "BigInt", "Error", "Failure", "Json"), 0),
    **dict.fromkeys(("String", "StringView", "Bytes", "BytesView", "StringBuilder", "Hasher", "SourceLoc"), 0),
    **dict.fromkeys((*_ARRAYS.split(), "MutArrayView", "UninitializedArray", "Option", "Ref", "Iter"), 1),
    **dict.fromkeys(("Result", "Map"), 2),
}
# The packages through which those may also be named.
HOMES = frozenset(STANDARD_LIBRARY + name for name in ("builtin", "prelude", "bigint", "ref"))

_TRAITS_OF_INT = frozenset(
    {"Eq", "Compare", "Hash", "Show", "Debug", "Default", "ToJson", "Add", "Sub", "Mul", "Div", "Mod", "Neg"}
)

# Where one of these is wanted, the compiler converts a value of another type without being asked.
CONVERTED = frozenset({"StringView", "BytesView", "ArrayView", "MutArrayView", "Error"})

# Operators that a type gets by implementing a trait.
OPERATORS = {
    "+": ("Add", "add"),
    "-": ("Sub", "sub"),
    "*": ("Mul", "mul"),
    "/": ("Div", "div"),
    "%": ("Mod", "mod"),
    "&": ("BitAnd", "land"),
    "|": ("BitOr", "lor"),
    "^": ("BitXOr", "lxor"),
    "<<": ("Shl", "shl"),
    ">>": ("Shr", "shr"),
    "neg": ("Neg", "neg"),
    "==": ("Eq", "equal"),
    "!=": ("Eq", "not_equal"),
    "<": ("Compare", "op_lt"),
    "<=": ("Compare", "op_le"),
    ">": ("Compare", "op_gt"),
    ">=": ("Compare", "op_ge"),
}

# (owners, effect, signatures). An effect is one of `form.External`'s, or `=operator` for a `form.Primitive` ("=" where
# that has the function's own name). `A` and `B` are the owner's type arguments, and `T` is any other type.
_TABLE = (
    (_INTEGERS + " Char", "=convert", "to_int(Self) -> Int; to_uint(Self) -> UInt"),
    (_INTEGERS, "=convert", "to_int64(Self) -> Int64; to_uint64(Self) -> UInt64; to_byte(Self) -> Byte"),
    (_INTEGERS, "=convert", "to_int16(Self) -> Int16; to_uint16(Self) -> UInt16"),
    ("Int", "=convert", "reinterpret_as_uint(Self) -> UInt"),
    ("UInt", "=convert", "reinterpret_as_int(Self) -> Int"),
    ("Int64", "=convert", "reinterpret_as_uint64(Self) -> UInt64; from_int(Int) -> Self"),
    ("UInt64", "=convert", "reinterpret_as_int64(Self) -> Int64; extend_uint(UInt) -> Self"),
    ("Int16", "=convert", "from_int(Int) -> Self; reinterpret_as_uint16(Self) -> UInt16"),
    ("Int UInt16", "=convert", "unsafe_to_char(Self) -> Char"),
    ("Byte", "=convert", "to_char(Self) -> Char"),
    (_INTEGERS, "=", "lnot(Self) -> Self"),
    (_INTEGERS + " Char", "=", "compare(Self, Self) -> Int"),
    ("Int Int64 Int16", "=", "abs(Self) -> Self"),
    ("Int UInt Int64", "=", "min(Self, Self) -> Self; max(Self, Self) -> Self"),
    ("Int UInt Int64", "partial", "clamp(Self, min~ : Self, max~ : Self) -> Self"),
    ("Int UInt Int64 UInt64", "pure", "clz(Self) -> Int; ctz(Self) -> Int; popcnt(Self) -> Int"),
    ("Int UInt Int64 UInt64 Byte", "pure", "to_double(Self) -> Double"),
    ("Int UInt Int64 UInt64 Int16 UInt16 BigInt", "partial", "to_string(Self, radix? : Int) -> String"),
    ("Int UInt16", "pure", "to_char(Self) -> Char?; is_leading_surrogate(Self) -> Bool"),
    ("Int UInt16", "pure", "is_trailing_surrogate(Self) -> Bool"),
    ("Int64", "pure", "reinterpret_as_double(Self) -> Double"),
    ("Double", "pure", "reinterpret_as_int64(Self) -> Int64"),
    ("Int", "partial", "next_power_of_two(Self) -> Int"),
    ("Bool", "pure", "to_int(Self) -> Int"),
    ("Bool Char Double String StringView", "pure", "to_string(Self) -> String"),
    ("Char", "pure", "is_ascii_digit(Self) -> Bool; is_ascii_alphabetic(Self) -> Bool; is_whitespace(Self) -> Bool"),
    ("Double", "pure", "is_nan(Self) -> Bool; is_inf(Self) -> Bool; is_pos_inf(Self) -> Bool"),
    ("Double", "pure", "is_neg_inf(Self) -> Bool; abs(Self) -> Self; sqrt(Self) -> Self; round(Self) -> Self"),
    ("Double", "pure", "floor(Self) -> Self; ceil(Self) -> Self; trunc(Self) -> Self"),
    ("Double BigInt", "pure", "to_int(Self) -> Int; to_int64(Self) -> Int64; from_int(Int) -> Self"),
    ("BigInt", "pure", "from_int64(Int64) -> Self; is_zero(Self) -> Bool; compare(Self, Self) -> Int"),
    ("BigInt", "partial", "pow(Self, Self, modulus? : Self) -> Self; from_string(String, radix? : Int) -> Self"),
    (_ARRAYS + " String StringView Bytes BytesView", "=", "length(Self) -> Int"),
    (_ARRAYS + " String StringView Bytes BytesView", "reads", "is_empty(Self) -> Bool"),
    ("UninitializedArray", "=", "length(Self) -> Int"),
    ("String StringView", "=get", "code_unit_at(Self, Int) -> UInt16"),
    ("String StringView", "partial", "unsafe_get(Self, Int) -> UInt16"),
    ("String StringView", "pure", "has_prefix(Self, StringView) -> Bool; has_suffix(Self, StringView) -> Bool"),
    ("String StringView", "pure", "contains(Self, StringView) -> Bool; find(Self, StringView) -> Int?"),
    ("String StringView", "pure", "get_char(Self, Int) -> Char?; rev_find(Self, StringView) -> Int?"),
    ("String StringView", "pure", "trim(Self, chars? : StringView, char_set? : StringView) -> StringView"),
    ("String StringView", "partial", "pad_start(Self, Int, Char) -> String; pad_end(Self, Int, Char) -> String"),
    ("String StringView", "partial", "view(Self, start_offset? : Int, end_offset? : Int) -> StringView"),
    ("String StringView", "partial", "repeat(Self, Int) -> Self"),
    ("String StringView", "writes", "split(Self, StringView) -> Iter[StringView]; iter(Self) -> Iter[Char]"),
    ("StringView", "pure", "to_owned(Self) -> String"),
    ("StringBuilder", "writes", "new(size_hint? : Int) -> Self; write_string(Self, String) -> Unit"),
    ("StringBuilder", "writes", "write_char(Self, Char) -> Unit; reset(Self) -> Unit"),
    ("StringBuilder", "reads", "to_string(Self) -> String; is_empty(Self) -> Bool"),
    ("Bytes BytesView", "reads", "unsafe_get(Self, Int) -> Byte; get(Self, Int) -> Byte?"),
    ("Array FixedArray", "=", "make(Int, A) -> Self"),
    ("Array", "=", "push(Self, A) -> Unit"),
    (_ARRAYS, "reads", "get(Self, Int) -> A?; unsafe_get(Self, Int) -> A; last(Self) -> A?"),
    ("Array FixedArray", "writes", "unsafe_set(Self, Int, A) -> Unit; swap(Self, Int, Int) -> Unit"),
    ("Array FixedArray", "writes", "copy(Self) -> Self; makei(Int, (Int) -> A) -> Self raise"),
    ("Array", "writes", "new(capacity? : Int) -> Self; pop(Self) -> A?; unsafe_pop(Self) -> A; clear(Self) -> Unit"),
    ("Array", "writes", "map(Self, (A) -> T) -> Array[T] raise; filter(Self, (A) -> Bool) -> Self raise"),
    (_ARRAYS, "writes", "iter(Self) -> Iter[A]"),
    (_ARRAYS + " Iter", "writes", "each(Self, (A) -> Unit) -> Unit raise"),
    (_ARRAYS + " Iter", "writes", "fold(Self, init~ : T, (T, A) -> T) -> T raise"),
    ("Iter", "writes", "next(Self) -> A?; iter(Self) -> Self; to_array(Self) -> Array[A]"),
    ("Map", "writes", "get(Self, A) -> B?; contains(Self, A) -> Bool; set(Self, A, B) -> Unit; length(Self) -> Int"),
    ("Option Result", "partial", "unwrap(Self) -> A; unwrap_or(Self, A) -> A"),
    ("Option", "writes", "map(Self, (A) -> T) -> T? raise; bind(Self, (A) -> T?) -> T? raise"),
    ("prelude", "unknown", "println(T) -> Unit; fail(StringView) -> T raise"),
    ("prelude", "pure", "ignore(T) -> Unit"),
    ("prelude", "writes", "physical_equal(T, T) -> Bool"),
    ("prelude", "=panic", "abort(String) -> T; panic() -> T"),
    ("prelude", "=!", "not(Bool) -> Bool"),
    ("cmp", "writes", "minimum(T, T) -> T; maximum(T, T) -> T"),
    ("math", "pure", "pow(Double, Double) -> Double"),
    ("string", "unknown", "parse_int(StringView, base? : Int) -> Int raise; from_str(StringView) -> T raise"),
    # The methods of traits, whoever implements them.
    ("Add Sub Mul", "writes", "add(Self, Self) -> Self; sub(Self, Self) -> Self; mul(Self, Self) -> Self"),
    ("Div Mod Neg", "writes", "div(Self, Self) -> Self; mod(Self, Self) -> Self; neg(Self) -> Self"),
    ("BitAnd BitOr BitXOr", "writes", "land(Self, Self) -> Self; lor(Self, Self) -> Self; lxor(Self, Self) -> Self"),
    ("Shl Shr", "writes", "shl(Self, Int) -> Self; shr(Self, Int) -> Self"),
    ("Eq", "writes", "equal(Self, Self) -> Bool; not_equal(Self, Self) -> Bool"),
    ("Compare", "writes", "compare(Self, Self) -> Int; op_lt(Self, Self) -> Bool; op_le(Self, Self) -> Bool"),
    ("Compare", "writes", "op_gt(Self, Self) -> Bool; op_ge(Self, Self) -> Bool"),
    ("Show", "writes", "to_string(Self) -> String; output(Self, &Logger) -> Unit"),
    ("Hash", "writes", "hash(Self) -> Int; hash_combine(Self, Hasher) -> Unit"),
    ("Default", "writes", "default() -> Self"),
    ("ToJson", "writes", "to_json(Self) -> Json"),
    ("&Logger", "writes", "write_string(Self, String) -> Unit; write_char(Self, Char) -> Unit"),
)
_ENTRIES = {
    (owner, signature.partition("(")[0]): (effect, signature)
    for owners, effect, signatures in _TABLE
    for owner in owners.split()
    for signature in signatures.split("; ")
}


@cache
def entry(owner: str, name: str) -> tuple[str, tree.Function] | None:
    """The effect and the signature of a method, or of a function whose package is `owner`."""
    if (owner, name) not in _ENTRIES:
        return None
    effect, signature = _ENTRIES[owner, name]
    trait = parse(f"trait Library {{ fn {signature} }}".encode()).declarations[0]
    assert isinstance(trait, tree.Trait)
    return effect, trait.methods[0]


def admits_int(signature: Signature) -> bool:
    """Whether `Int` can stand for each of its type parameters."""
    return all(_TRAITS_OF_INT.issuperset(bounds) for bounds in signature.type_parameters.values())


def constant(package: str, name: str) -> tuple[Type, int] | None:
    """`@int.MAX_VALUE` and its like."""
    for type_name, integer in INTEGERS.items():
        if package == STANDARD_LIBRARY + type_name.lower() and name.lower() in ("min_value", "max_value"):
            return Type(type_name), integer.low if name.lower() == "min_value" else integer.high
    return None
