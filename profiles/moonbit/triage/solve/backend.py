"""Where the compiler's JS does not do what the language says. A proof knows nothing of the value that comes of it.

Such a value is a symbol of its place in the code, so the two versions of a function still agree where both have it.
"""

import math

from profiles.moonbit.triage.solve import values
from profiles.moonbit.triage.solve.arithmetic import sort_of
from profiles.moonbit.triage.solve.execution import Execution
from profiles.moonbit.triage.solve.formulas import BOOLEAN, OBJECT, CannotAsk, SmtTerm
from profiles.moonbit.typed import form
from profiles.moonbit.typed.types import BUILTIN_DATA, NONE, Type


def wrapped(execution: Execution, node: form.Node, some: SmtTerm, inner: SmtTerm) -> SmtTerm:
    """The `Some(inner)` that this node makes. It has no box around a `Char`, and -1 stands for `None`."""
    smt = execution.smt
    is_lost = _is_held_as_none(execution, execution.type(node).arguments[0], inner, ())
    if is_lost is smt.false:
        return some
    if execution.seeks_witness:
        return smt.choice(is_lost, values.made(smt, BUILTIN_DATA["Option"], NONE, []), some)
    return smt.choice(is_lost, _unknown(execution, node, inner), some)


def _is_held_as_none(execution: Execution, type: Type, value: SmtTerm, around: tuple[str, ...]) -> SmtTerm:
    smt = execution.smt
    if type.name == "Char":
        return smt.equal(values.coerced(smt, value, 32), smt.constant(-1, 32))
    if type.is_parameter or type.name[0] == "?":
        is_any = smt.symbol(("held as None",), BOOLEAN, values.coerced(smt, value, OBJECT))
        return smt.false if execution.seeks_witness else is_any
    data = execution.program.data(type)
    if data is None or data.kind not in ("struct", "tuple_struct") or data.is_mutable or data.name in around:
        return smt.false
    match data.member_types(type):
        case [only]:  # such a struct may be held as its member
            member = values.member(smt, value, data, 0, 0, sort_of(only))
            return _is_held_as_none(execution, only, member, (*around, data.name))
    return smt.false


def checked(execution: Execution, node: form.Expression, value: SmtTerm) -> SmtTerm:
    """The value of a literal or a primitive operation, as far as a proof may rely on it."""
    if execution.seeks_witness or execution.type(node).name != "Double":
        return value
    match node:
        case form.Literal(float(real)) if real == 0 and math.copysign(1, real) < 0:  # the compiler writes it as 0
            return _unknown(execution, node, value)
        # So is a -0.0 that it folds. It also drops `+ 0.0`, which would make 0.0 of -0.0.
        case form.Primitive("+" | "-" | "*" | "/" | "neg"):
            return _unknown(execution, node, value)
    return value


def require_one_form(execution: Execution, node: form.Expression) -> None:
    """Equal values must be interchangeable, but a written `Int16` of -1 is held as -1, and a computed one as 65535."""
    if execution.type(node).name == "Int16":
        raise CannotAsk("the compiler holds an Int16 in two ways, which a pattern can tell apart")


def _unknown(execution: Execution, node: form.Node, cause: SmtTerm) -> SmtTerm:
    return execution.smt.symbol(("miscompiled", execution.location(node)), execution.sort(node), cause)
