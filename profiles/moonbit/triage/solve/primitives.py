"""What `form.Primitive` means: numbers go to `arithmetic`, and arrays and strings are here."""

from profiles.moonbit.triage.solve import arithmetic, values
from profiles.moonbit.triage.solve.arithmetic import sort_of
from profiles.moonbit.triage.solve.heap import ITEM, LENGTH, Place
from profiles.moonbit.triage.solve.run import CUT, STOP, Run
from profiles.moonbit.triage.solve.terms import OBJECT, Term
from profiles.moonbit.typed.machine import SCALARS
from profiles.moonbit.typed.types import INT, Type

_MAX_MADE = 100_000  # items of an array that a witness makes


def apply(run: Run, operator: str, type: Type, operands: list[Term], result: Type) -> Term:
    """`type` is that of the first operand."""
    terms = run.terms
    match operator:
        case "length":
            return length(run, type, operands[0])
        case "get":
            _check_index(run, type, *operands)
            return item(run, type, operands[0], operands[1], result)
        case "set":
            _check_index(run, type, *operands[:2])
            return run.write(Place(ITEM, operands[0], operands[1]), operands[2])
        case "push":
            array, value = operands
            end = length(run, type, array)
            run.write(Place(ITEM, array, end), value)
            return run.write(
                Place(LENGTH, array), arithmetic.compute(terms, "+", INT, [end, terms.constant(1, 32)], INT)
            )
        case "make":
            run.leave(STOP, when=arithmetic.less(terms, SCALARS["Int"], operands[0], terms.constant(0, 32)))
            if run.seeks_witness:
                run.leave(CUT, when=arithmetic.less(terms, SCALARS["Int"], terms.constant(_MAX_MADE, 32), operands[0]))
            array = new_array(run, result, operands[0], [])
            run.write(Place(ITEM, array), operands[1])
            return array
    if type.name == "String":
        left, right = operands
        equal = values.same(terms, left, right) if left.role == right.role == "listed" else terms.equal(left, right)
        return equal if operator == "==" else terms.negated(equal)
    run.leave(STOP, when=arithmetic.panics(terms, operator, type, operands))
    if run.is_logic and operator in ("+", "-", "*") and type.name in SCALARS:  # a contract's integers are unbounded
        run.leave(CUT, when=arithmetic.overflows(terms, operator, SCALARS[type.name], operands))
    return arithmetic.compute(terms, operator, type, operands, result)


def new_array(run: Run, type: Type, size: Term, items: list[Term]) -> Term:
    is_fixed = type.name not in ("Array", "FixedArray") and not run.sees_identity
    if is_fixed or (run.is_constant and run.seeks_witness and items):
        return values.listed(run.terms, size, items)
    array = run.terms.symbol(("array",), OBJECT, size, run.allocate())
    if type.name == "Array":
        run.write(Place(LENGTH, array), size)
    for index, value in enumerate(items):
        run.write(Place(ITEM, array, run.terms.constant(index, 32)), value)
    return array


def length(run: Run, type: Type, sequence: Term) -> Term:
    if type.name == "Array" and sequence.role != "listed":
        return run.read(Place(LENGTH, sequence), 32)
    return values.fixed_length(run.terms, sequence)


def item(run: Run, type: Type, sequence: Term, index: Term, element: Type) -> Term:
    sort = sort_of(element)

    def stored(owner: Term) -> Term:
        if type.name in ("String", "StringView"):
            return run.terms.symbol(("code unit",), sort, owner, index)
        if type.name.endswith("View") and not run.seeks_witness:  # any write may show through a view
            return run.terms.symbol(("viewed",), sort, run.state.world, owner, index)
        return run.read(Place(ITEM, owner, index), sort)

    return values.item(run.terms, sequence, index, sort, stored)


def in_range(run: Run, type: Type, sequence: Term, index: Term) -> Term:
    return arithmetic.less(run.terms, SCALARS["UInt"], index, length(run, type, sequence))


def _check_index(run: Run, type: Type, sequence: Term, index: Term) -> None:
    if not run.is_logic:
        run.leave(STOP, when=run.terms.negated(in_range(run, type, sequence, index)))
