"""What `form.Primitive` means: numbers go to `arithmetic`, and arrays and strings are here."""

from profiles.moonbit.triage.solve import arithmetic, values
from profiles.moonbit.triage.solve.arithmetic import sort_of
from profiles.moonbit.triage.solve.execution import CUT, STOP, Execution
from profiles.moonbit.triage.solve.formulas import OBJECT, SmtTerm
from profiles.moonbit.triage.solve.heap import ITEM, LENGTH, Place
from profiles.moonbit.typed.machine import SCALARS
from profiles.moonbit.typed.types import INT, Type

_MAX_MADE = 100_000  # items of an array that a witness makes


def apply(execution: Execution, operator: str, type: Type, operands: list[SmtTerm], result: Type) -> SmtTerm:
    """The value of a primitive operation. `type` is that of the first operand."""
    smt = execution.smt
    match operator:
        case "length":
            return length(execution, type, operands[0])
        case "get":
            _check_index(execution, type, *operands)
            return item(execution, type, operands[0], operands[1], result)
        case "set":
            _check_index(execution, type, *operands[:2])
            return execution.write(Place(ITEM, operands[0], operands[1]), operands[2])
        case "push":
            array, value = operands
            end = length(execution, type, array)
            execution.write(Place(ITEM, array, end), value)
            return execution.write(
                Place(LENGTH, array), arithmetic.compute(smt, "+", INT, [end, smt.constant(1, 32)], INT)
            )
        case "make":
            execution.leave(STOP, when=arithmetic.less(smt, SCALARS["Int"], operands[0], smt.constant(0, 32)))
            if execution.seeks_witness:
                execution.leave(
                    CUT, when=arithmetic.less(smt, SCALARS["Int"], smt.constant(_MAX_MADE, 32), operands[0])
                )
            array = new_array(execution, result, operands[0], [])
            execution.write(Place(ITEM, array), operands[1])
            return array
    if type.name == "String":
        left, right = operands
        equal = values.same(smt, left, right) if left.role == right.role == "listed" else smt.equal(left, right)
        return equal if operator == "==" else smt.negated(equal)
    execution.leave(STOP, when=arithmetic.panics(smt, execution.program.module.target, operator, type, operands))
    # A contract's integers are unbounded.
    if execution.is_logic and operator in ("+", "-", "*") and type.name in SCALARS:
        execution.leave(CUT, when=arithmetic.overflows(smt, operator, SCALARS[type.name], operands))
    return arithmetic.compute(smt, operator, type, operands, result)


def new_array(execution: Execution, type: Type, size: SmtTerm, items: list[SmtTerm]) -> SmtTerm:
    is_fixed = type.name not in ("Array", "FixedArray") and not execution.sees_identity
    if is_fixed or (execution.is_constant and execution.seeks_witness and items):
        return values.listed(execution.smt, size, items)
    array = execution.smt.symbol(("array",), OBJECT, size, execution.allocate())
    if type.name == "Array":
        execution.write(Place(LENGTH, array), size)
    for index, value in enumerate(items):
        execution.write(Place(ITEM, array, execution.smt.constant(index, 32)), value)
    return array


def length(execution: Execution, type: Type, sequence: SmtTerm) -> SmtTerm:
    if type.name == "Array" and sequence.role != "listed":
        return execution.read(Place(LENGTH, sequence), 32)
    return values.fixed_length(execution.smt, sequence)


def item(execution: Execution, type: Type, sequence: SmtTerm, index: SmtTerm, element: Type) -> SmtTerm:
    sort = sort_of(element)

    def stored(owner: SmtTerm) -> SmtTerm:
        if type.name in ("String", "StringView"):
            return execution.smt.symbol(("code unit",), sort, owner, index)
        if type.name.endswith("View") and not execution.seeks_witness:  # any write may show through a view
            return execution.smt.symbol(("viewed",), sort, execution.state.world, owner, index)
        return execution.read(Place(ITEM, owner, index), sort)

    return values.item(execution.smt, sequence, index, sort, stored)


def in_range(execution: Execution, type: Type, sequence: SmtTerm, index: SmtTerm) -> SmtTerm:
    return arithmetic.less(execution.smt, SCALARS["UInt"], index, length(execution, type, sequence))


def _check_index(execution: Execution, type: Type, sequence: SmtTerm, index: SmtTerm) -> None:
    if not execution.is_logic:
        execution.leave(STOP, when=execution.smt.negated(in_range(execution, type, sequence, index)))
