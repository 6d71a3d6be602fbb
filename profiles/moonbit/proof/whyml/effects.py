"""What a call may change of its arguments."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from profiles.moonbit.proof.whyml.arithmetic import COMPARISONS
from profiles.moonbit.proof.whyml.reach import leads_to
from profiles.moonbit.proof.whyml.shapes import Refusal, Shapes
from profiles.moonbit.typed import form
from profiles.moonbit.typed.types import Type

_MAX_DEPTH = 40
_Instance = tuple[str, Mapping[str, Type]]  # a function, and what its type parameters stand for


class Write(NamedTuple):
    parameter: int | None  # None: through any of them
    owner: Type  # an array or a record
    field: int


def instance(callee: form.Signature, arguments: list[Type], types: Mapping[str, Type]) -> dict[str, Type]:
    """What the callee's type parameters stand for, given what the caller's do."""
    return {name: type.substituted(types) for name, type in zip(callee.type_parameters, arguments, strict=True)}


def writes(
    shapes: Shapes, function: form.Function, types: Mapping[str, Type], callers: tuple[_Instance, ...] = ()
) -> set[Write]:
    changeable = [
        shapes.changeable_parts(shapes.canonical(parameter.type.substituted(types)))
        for parameter in function.parameters
    ]
    if function.signature.is_logic or not any(changeable):
        return set()
    name = function.signature.name
    callers = (*callers, (name, {each: types.get(each, Type(each)) for each in function.signature.type_parameters}))
    if function.body is None or len(callers) > _MAX_DEPTH:
        raise Refusal(f"what `{function.signature.short_name}` does to its arguments")
    nodes = list(form.walk_code(function))
    fresh = set(_new_objects(nodes))
    numbers = {parameter: number for number, parameter in enumerate(function.parameters)}
    found = set()

    def note(target: form.Expression | None, owner: Type, field: int) -> None:
        # Only the new object itself is fresh. What it holds may be the caller's.
        is_fresh = isinstance(target, form.Local) and target.variable in fresh
        if target and is_fresh and of(target) == owner and not shapes.is_recursive(owner):
            return
        while isinstance(target, form.Field):
            target = target.subject
        found.add(Write(numbers.get(target.variable) if isinstance(target, form.Local) else None, owner, field))

    def of(expression: form.Expression) -> Type:
        return shapes.canonical(expression.type.substituted(types))

    for node in nodes:
        match node:
            case form.Primitive("set", [array, *_]):
                note(array, of(array), 0)
            case form.SetField(subject, index):
                note(subject, of(subject), index)
            case form.Call(called, arguments, type_arguments):
                callee = shapes.program.function(called)
                inner = instance(callee.signature, type_arguments, types)
                for write in () if (called, inner) in callers else writes(shapes, callee, inner, callers):
                    note(None if write.parameter is None else arguments[write.parameter], write.owner, write.field)
            case form.External(operator) if operator in COMPARISONS:
                pass
            case form.Primitive("push") | form.Opaque() | form.External(effect="writes" | "unknown"):
                raise Refusal(f"what `{function.signature.short_name}` does to its arguments")
    if name in leads_to(shapes.program, name):  # a recursive call may pass the arguments in another order
        found = {write._replace(parameter=None) for write in found}
    return {write for write in found if any(write.owner in parts for parts in changeable)}


def _new_objects(nodes: list[form.Node]) -> Iterator[form.Variable]:
    for node in nodes:
        match node:
            case form.Let(form.Primitive("make") | form.ArrayLiteral() | form.Construct(), form.Bind(variable, None)):
                if not variable.mutable:
                    yield variable
