"""What some functions of the standard library compute, so that they need not be abstracted."""

import re
from functools import lru_cache

from profiles.moonbit.module import Module
from profiles.moonbit.triage.solve import arithmetic, backend, primitives, values
from profiles.moonbit.triage.solve.arithmetic import sort_of
from profiles.moonbit.triage.solve.execution import CUT, STOP, Execution
from profiles.moonbit.triage.solve.formulas import INTEGER, SmtTerm
from profiles.moonbit.typed import form
from profiles.moonbit.typed.library import OPERATORS
from profiles.moonbit.typed.machine import INTEGERS, SCALARS
from profiles.moonbit.typed.operators import COMPARISONS
from profiles.moonbit.typed.types import BOOL, BUILTIN_DATA, NONE, OK, SOME, Type, element_type

MAX_EXPONENT = 400
_EXTREMES = {"@moonbitlang/core/cmp.minimum": "min", "@moonbitlang/core/cmp.maximum": "max"}
_BUFFERS = ("Buffer", "Buffer::new", "@moonbitlang/core/buffer.new", "moonbitlang/core/buffer.Buffer::new")
_HINTS = dict.fromkeys(("StringBuilder", "StringBuilder::new", *_BUFFERS), "size_hint")
_HINTS |= dict.fromkeys(("Array", "Array::new"), "capacity")


def takes_only_a_hint(execution: Execution, node: form.External) -> bool:
    """Whether it makes an empty container, and its argument only says how much room to set aside.

    On wasm, a negative one can trap.
    """
    module, label = execution.program.module, _HINTS.get(node.name, "")
    return module.target == "js" and node.labels == [label] and not _is_declared(module, label)


@lru_cache(maxsize=8)
def _is_declared(module: Module, label: str) -> bool:
    """Whether code at hand has a parameter with this label. If none has, a call with it is the library's."""
    declaration = re.compile(rf"\b{label}\s*[~?]\s*:".encode())
    return any(map(declaration.search, module.files.values()))


def value(
    execution: Execution, node: form.External, types: tuple[Type, ...], arguments: list[SmtTerm]
) -> SmtTerm | None:
    """The call's value, if the function has a model. `types` are those of the arguments, then of the result."""
    if node.effect == "unknown" or not arguments:
        return None
    smt, type, subject = execution.smt, types[0], arguments[0]
    owner, _, name = node.name.rpartition("::")
    if node.name in OPERATORS or (owner, name) == ("Compare", "compare"):  # a type parameter may have become a number
        if type.name in INTEGERS or (type.name in SCALARS and name in COMPARISONS):
            return primitives.apply(execution, name, type, arguments, types[-1])
        equal = _equal(execution, type, subject, arguments[-1], ()) if name in ("==", "!=") else None
        return smt.negated(equal) if equal and name == "!=" else equal
    if name in _EXTREMES and type.name in INTEGERS:
        return primitives.apply(execution, _EXTREMES[name], type, arguments, type)
    if name == "as StringView" or (execution.seeks_witness and name in ("as ArrayView", "as BytesView")):
        return subject
    if owner in ("Option", "Result") and name in ("unwrap", "unwrap_or"):
        data, variant = BUILTIN_DATA[owner], SOME if owner == "Option" else OK
        is_there = values.is_variant(smt, subject, data, variant)
        inner = values.member(smt, subject, data, variant, 0, sort_of(types[-1]))
        if name == "unwrap":
            execution.leave(STOP, when=smt.negated(is_there))
        return inner if name == "unwrap" else smt.choice(is_there, inner, values.coerced(smt, arguments[1], inner.sort))
    if owner == "BigInt":
        return _on_big_integers(execution, name, type, arguments)
    if owner == type.name and element_type(type):
        return _on_sequences(execution, node, name, type, arguments)
    return _on_numbers(execution, node.name, type, arguments)


def _on_numbers(execution: Execution, name: str, type: Type, arguments: list[SmtTerm]) -> SmtTerm | None:
    smt, subject = execution.smt, arguments[0]
    match name:
        case "Bool::to_int":
            return smt.choice(subject, smt.constant(1, 32), smt.constant(0, 32))
        case "Int::clamp" | "UInt::clamp" | "Int64::clamp":
            _, low, high = arguments
            execution.leave(STOP, when=arithmetic.compute(smt, ">", type, [low, high], BOOL))
            return arithmetic.compute(
                smt, "min", type, [arithmetic.compute(smt, "max", type, [subject, low], type), high], type
            )
        case "Char::is_ascii_digit":
            tests = ((">=", "0"), ("<=", "9"))
            return smt.all(
                [
                    arithmetic.compute(smt, test, type, [subject, smt.constant(ord(end), 32)], BOOL)
                    for test, end in tests
                ]
            )
        case "Int64::reinterpret_as_double" | "Double::reinterpret_as_int64":
            return subject
        case "Double::is_nan":
            return arithmetic.is_nan(smt, subject)
        case "Double::is_inf":
            return smt.equal(arithmetic.magnitude(smt, subject), arithmetic.double(smt, float("inf")))
        case "Double::is_pos_inf" | "Double::is_neg_inf":
            return smt.equal(subject, arithmetic.double(smt, float("inf" if "pos" in name else "-inf")))
    return None


def _on_sequences(
    execution: Execution, node: form.External, name: str, type: Type, arguments: list[SmtTerm]
) -> SmtTerm | None:
    smt, sequence, element = execution.smt, arguments[0], element_type(type)
    assert element is not None
    if name == "is_empty":
        return smt.equal(primitives.length(execution, type, sequence), smt.constant(0, 32))
    if name == "get":
        option = BUILTIN_DATA["Option"]
        item = primitives.item(execution, type, sequence, arguments[1], element)
        found = backend.wrapped(execution, node, values.made(smt, option, SOME, [item]), item)
        is_there = primitives.in_range(execution, type, sequence, arguments[1])
        return None if execution.sees_identity else smt.choice(is_there, found, values.made(smt, option, NONE, []))
    if name == "get_char":  # a `Char?` has no box, and so no identity
        inside = execution.guess(("call", node.name), execution.sort(node), *arguments)
        is_inside = primitives.in_range(execution, type, sequence, arguments[1])
        return smt.choice(is_inside, inside, values.made(smt, BUILTIN_DATA["Option"], NONE, []))
    if execution.seeks_witness and name in ("unsafe_get", "unsafe_set"):
        execution.leave(CUT, when=smt.negated(primitives.in_range(execution, type, sequence, arguments[1])))
        return primitives.apply(execution, name.removeprefix("unsafe_"), type, arguments, element)
    return None


def _on_big_integers(execution: Execution, name: str, type: Type, arguments: list[SmtTerm]) -> SmtTerm | None:
    smt, subject = execution.smt, arguments[0]
    zero = smt.constant(0, INTEGER)
    match name, arguments:
        case "is_zero", _:
            return smt.equal(subject, zero)
        case "from_int" | "from_int64", _:
            integer = SCALARS[type.name]
            if subject.is_constant:
                return smt.constant(integer.wrap(subject.value), INTEGER)
            some = execution.guess(("call", f"BigInt::{name}"), INTEGER, subject)
            return smt.choice(smt.equal(subject, smt.constant(0, integer.bits)), zero, some)
        case "pow", [base, exponent]:
            execution.leave(STOP, when=arithmetic.less(smt, None, exponent, zero))
            if execution.seeks_witness:
                execution.leave(CUT, when=arithmetic.less(smt, None, smt.constant(MAX_EXPONENT, INTEGER), exponent))
            if (
                base.is_constant
                and exponent.is_constant
                and 0 <= exponent.value <= MAX_EXPONENT > base.value.bit_length() * exponent.value // 8
            ):
                return smt.constant(base.value**exponent.value, INTEGER)
            return smt.choice(
                smt.equal(exponent, zero),
                smt.constant(1, INTEGER),
                execution.guess(("call", f"BigInt::{name}"), INTEGER, *arguments),
            )
    return None


def _equal(execution: Execution, type: Type, left: SmtTerm, right: SmtTerm, around: tuple[str, ...]) -> SmtTerm | None:
    """`==` where it is derived all the way down."""
    smt = execution.smt
    if type.name in SCALARS or type.name in ("Bool", "Double", "BigInt", "String"):
        return primitives.apply(execution, "==", type, [left, right], BOOL)
    data = execution.program.data(type)
    if data is None or data.is_mutable or (data.package and "Eq" not in data.derives) or data.kind == "suberror":
        return None
    if around.count(data.name) > (0 if data.package else 1) or len(around) > 3:
        return None
    alternatives = []
    for variant in range(len(data.variants)):
        tests = [values.is_variant(smt, side, data, variant) for side in (left, right)]
        for index, inner in enumerate(data.member_types(type, variant)):
            first, second = (values.member(smt, side, data, variant, index, sort_of(inner)) for side in (left, right))
            test = _equal(execution, inner, first, second, (*around, data.name))
            if test is None:
                return None
            tests.append(test)
        alternatives.append(smt.all(tests))
    return smt.any(alternatives)
