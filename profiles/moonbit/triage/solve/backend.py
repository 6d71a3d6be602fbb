"""Where the compiled code does not do what the language says. A proof knows nothing of the value that comes of it.

Such a value is a symbol of its place in the code, so the two versions of a function still agree where both have it.
"""

import math
import re

from profiles.moonbit.triage.solve import values
from profiles.moonbit.triage.solve.arithmetic import sort_of
from profiles.moonbit.triage.solve.execution import Execution
from profiles.moonbit.triage.solve.formulas import BOOLEAN, OBJECT, CannotAsk, SmtTerm
from profiles.moonbit.typed import form
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import BUILTIN_DATA, NONE, Type

_TRAPPING = re.compile(r"[/%]|\b(?:div|mod|make)\b")  # where the operands' types are not known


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
    """Refuses an `Int16`, since equal values must be interchangeable.

    A written -1 is held as -1, and a computed one as 65535.
    """
    if execution.type(node).name == "Int16":
        raise CannotAsk("the compiler holds an Int16 in two ways, which a pattern can tell apart")


def may_lose_a_panic(program: Program, function: form.Function) -> bool:
    """Whether the compiler may drop code of the function that would panic.

    On wasm, a division or a new array whose value nothing uses is left out, and its panic with it. That can happen
    wherever a value is bound to a pattern or a closure's parameter, and an edit may decide it.
    """
    if program.module.target != "wasm":
        return False
    code = form.walk_code(function)
    return any(_may_trap(program, node) for binding in code for value in _bound(binding) for node in form.walk(value))


def _bound(node: form.Node) -> list[form.Expression]:
    match node:
        case form.Let(value) | form.Match(value) | form.Is(value):
            return [value]
        case form.External() if node.effect == "unknown" or node.name == "apply":
            return node.arguments
    return []


def _may_trap(program: Program, node: form.Node) -> bool:
    match node:
        case form.Primitive("/" | "%", [_, number]) | form.Primitive("make", [number, _]):
            return node.type.name not in ("Double", "BigInt") and not _is_positive(program, number)
        case form.External():
            return bool(_TRAPPING.fullmatch(node.name.rpartition("::")[2]))
        case form.Opaque():
            return bool(_TRAPPING.search(node.text))
    return False


def _is_positive(program: Program, number: form.Expression | None) -> bool:
    match number:
        case form.Literal(int(value)):
            return value > 0
        case form.Global(name):
            return _is_positive(program, program.function(name).body)
    return False


def _unknown(execution: Execution, node: form.Node, cause: SmtTerm) -> SmtTerm:
    return execution.smt.symbol(("miscompiled", execution.location(node)), execution.sort(node), cause)
