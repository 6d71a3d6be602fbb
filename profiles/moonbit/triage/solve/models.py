"""What some functions of the standard library compute, so that they need not be abstracted."""

from profiles.moonbit.triage.solve import arithmetic, primitives, values
from profiles.moonbit.triage.solve.arithmetic import sort_of
from profiles.moonbit.triage.solve.run import CUT, STOP, Run
from profiles.moonbit.triage.solve.terms import INTEGER, Term
from profiles.moonbit.typed import form
from profiles.moonbit.typed.library import OPERATORS
from profiles.moonbit.typed.machine import INTEGERS, SCALARS
from profiles.moonbit.typed.operators import COMPARISONS
from profiles.moonbit.typed.types import BOOL, BUILTIN_DATA, NONE, OK, SOME, Type, element_type

MAX_EXPONENT = 400
_EXTREMES = {"@moonbitlang/core/cmp.minimum": "min", "@moonbitlang/core/cmp.maximum": "max"}


def value(run: Run, node: form.External, types: tuple[Type, ...], arguments: list[Term]) -> Term | None:
    """`types` are those of the arguments, then of the result."""
    if node.effect == "unknown" or not arguments:
        return None
    terms, type, subject = run.terms, types[0], arguments[0]
    owner, _, name = node.name.rpartition("::")
    if node.name in OPERATORS or (owner, name) == ("Compare", "compare"):  # a type parameter may have become a number
        if type.name in INTEGERS or (type.name in SCALARS and name in COMPARISONS):
            return primitives.apply(run, name, type, arguments, types[-1])
        equal = _equal(run, type, subject, arguments[-1], ()) if name in ("==", "!=") else None
        return terms.negated(equal) if equal and name == "!=" else equal
    if name in _EXTREMES and type.name in INTEGERS:
        return primitives.apply(run, _EXTREMES[name], type, arguments, type)
    if name == "as StringView" or (run.seeks_witness and name in ("as ArrayView", "as BytesView")):
        return subject
    if owner in ("Option", "Result") and name in ("unwrap", "unwrap_or"):
        data, variant = BUILTIN_DATA[owner], SOME if owner == "Option" else OK
        is_there = values.is_variant(terms, subject, data, variant)
        inner = values.member(terms, subject, data, variant, 0, sort_of(types[-1]))
        if name == "unwrap":
            run.leave(STOP, when=terms.negated(is_there))
        return (
            inner
            if name == "unwrap"
            else terms.choice(is_there, inner, values.coerced(terms, arguments[1], inner.sort))
        )
    if owner == "BigInt":
        return _on_big_integers(run, name, type, arguments)
    if owner == type.name and element_type(type):
        return _on_sequences(run, name, type, arguments)
    return _on_numbers(run, node.name, type, arguments)


def _on_numbers(run: Run, name: str, type: Type, arguments: list[Term]) -> Term | None:
    terms, subject = run.terms, arguments[0]
    match name:
        case "Bool::to_int":
            return terms.choice(subject, terms.constant(1, 32), terms.constant(0, 32))
        case "Int::clamp" | "UInt::clamp" | "Int64::clamp":
            _, low, high = arguments
            run.leave(STOP, when=arithmetic.compute(terms, ">", type, [low, high], BOOL))
            return arithmetic.compute(
                terms, "min", type, [arithmetic.compute(terms, "max", type, [subject, low], type), high], type
            )
        case "Char::is_ascii_digit":
            tests = ((">=", "0"), ("<=", "9"))
            return terms.all(
                [
                    arithmetic.compute(terms, test, type, [subject, terms.constant(ord(end), 32)], BOOL)
                    for test, end in tests
                ]
            )
        case "Int64::reinterpret_as_double" | "Double::reinterpret_as_int64":
            return subject
        case "Double::is_nan":
            return arithmetic.is_nan(terms, subject)
        case "Double::is_inf":
            return terms.equal(arithmetic.magnitude(terms, subject), arithmetic.double(terms, float("inf")))
        case "Double::is_pos_inf" | "Double::is_neg_inf":
            return terms.equal(subject, arithmetic.double(terms, float("inf" if "pos" in name else "-inf")))
    return None


def _on_sequences(run: Run, name: str, type: Type, arguments: list[Term]) -> Term | None:
    terms, sequence, element = run.terms, arguments[0], element_type(type)
    assert element is not None
    if name == "is_empty":
        return terms.equal(primitives.length(run, type, sequence), terms.constant(0, 32))
    if name == "get":
        option = BUILTIN_DATA["Option"]
        found = values.made(terms, option, SOME, [primitives.item(run, type, sequence, arguments[1], element)])
        is_there = primitives.in_range(run, type, sequence, arguments[1])
        return None if run.sees_identity else terms.choice(is_there, found, values.made(terms, option, NONE, []))
    if run.seeks_witness and name in ("unsafe_get", "unsafe_set"):
        run.leave(CUT, when=terms.negated(primitives.in_range(run, type, sequence, arguments[1])))
        return primitives.apply(run, name.removeprefix("unsafe_"), type, arguments, element)
    return None


def _on_big_integers(run: Run, name: str, type: Type, arguments: list[Term]) -> Term | None:
    terms, subject = run.terms, arguments[0]
    zero = terms.constant(0, INTEGER)
    match name, arguments:
        case "is_zero", _:
            return terms.equal(subject, zero)
        case "from_int" | "from_int64", _:
            integer = SCALARS[type.name]
            if subject.is_constant:
                return terms.constant(integer.wrap(subject.value), INTEGER)
            some = run.guess(("call", f"BigInt::{name}"), INTEGER, subject)
            return terms.choice(terms.equal(subject, terms.constant(0, integer.bits)), zero, some)
        case "pow", [base, exponent]:
            run.leave(STOP, when=arithmetic.less(terms, None, exponent, zero))
            if run.seeks_witness:
                run.leave(CUT, when=arithmetic.less(terms, None, terms.constant(MAX_EXPONENT, INTEGER), exponent))
            if (
                base.is_constant
                and exponent.is_constant
                and 0 <= exponent.value <= MAX_EXPONENT > base.value.bit_length() * exponent.value // 8
            ):
                return terms.constant(base.value**exponent.value, INTEGER)
            return terms.choice(
                terms.equal(exponent, zero),
                terms.constant(1, INTEGER),
                run.guess(("call", f"BigInt::{name}"), INTEGER, *arguments),
            )
    return None


def _equal(run: Run, type: Type, left: Term, right: Term, around: tuple[str, ...]) -> Term | None:
    """`==` where it is derived all the way down."""
    terms = run.terms
    if type.name in SCALARS or type.name in ("Bool", "Double", "BigInt", "String"):
        return primitives.apply(run, "==", type, [left, right], BOOL)
    data = run.program.data(type)
    if data is None or data.is_mutable or (data.package and "Eq" not in data.derives) or data.kind == "suberror":
        return None
    if around.count(data.name) > (not data.package) or len(around) > 3:
        return None
    alternatives = []
    for variant in range(len(data.variants)):
        tests = [values.is_variant(terms, side, data, variant) for side in (left, right)]
        for index, inner in enumerate(data.member_types(type, variant)):
            first, second = (values.member(terms, side, data, variant, index, sort_of(inner)) for side in (left, right))
            test = _equal(run, inner, first, second, (*around, data.name))
            if test is None:
                return None
            tests.append(test)
        alternatives.append(terms.all(tests))
    return terms.any(alternatives)
