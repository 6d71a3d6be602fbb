"""Calls. One of this module's functions is inlined where it can be, and any other call is abstracted."""

from collections.abc import Hashable

from profiles.moonbit.triage.solve import backend, models, values
from profiles.moonbit.triage.solve.arithmetic import sort_of
from profiles.moonbit.triage.solve.execution import CUT, RAISE, RETURN, STOP, CallFrame, Execution, State
from profiles.moonbit.triage.solve.formulas import BOOLEAN, OBJECT, SmtTerm, Sort
from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Function
from profiles.moonbit.typed.types import BUILTIN_DATA, NONE, Type

_UNROLLED_CALLS = 3  # of one function inside itself, in the search for a witness
_MAX_DEPTH = 60  # of evaluation, past which a top-level value is left unknown
_SET_ASIDE = ("state", "exits", "frame", "is_constant", "is_logic", "evaluated", "guesses")  # while one is computed


def in_module(execution: Execution, node: form.Call) -> SmtTerm:
    """A call of a function whose source is at hand."""
    given = [execution.evaluate(argument) if argument else None for argument in node.arguments]
    if not execution.is_live:
        return execution.smt.unit
    is_subject = node.function == execution.subject.signature.name
    function = execution.subject if is_subject else execution.program.function(node.function)
    signature = function.signature
    types = tuple(type.substituted(execution.frame.types) for type in node.type_arguments)
    location = execution.location(node)
    context = signature.name, types, None if all(type.is_known for type in types) else location
    caller, variables, since = execution.frame, execution.state.variables, len(execution.exits)
    named = dict(zip(signature.type_parameters, types, strict=True))
    execution.frame = CallFrame(signature.package, context, named, (*caller.stack, signature.name))
    execution.with_variables({})
    arguments = _bind_parameters(execution, function, given, location)
    is_replaceable = execution.program.is_replaceable(signature)
    can_inline = function.body is not None and not isinstance(function.body, form.Opaque) and not is_replaceable
    can_inline &= execution.seeks_witness or not backend.may_lose_a_panic(execution.program, function)
    repeats = caller.stack.count(signature.name)
    is_shallow = repeats < _UNROLLED_CALLS if execution.seeks_witness else not repeats and not is_subject
    if can_inline and execution.may_inline and is_shallow:
        result = body_of(execution, function.body, sort_of(signature.result.substituted(named)))
    elif can_inline and execution.seeks_witness:
        result = execution.leave(CUT)
    else:
        sort = sort_of(node.type.substituted(caller.types))
        result = abstract(execution, context, arguments, "writes", signature.raises is not None, sort)
    execution.frame = caller
    execution.with_variables(variables)
    execution.exits[since:] = [
        (way, State(left.guard, variables, left.world, left.values)) for way, left in execution.exits[since:]
    ]
    return result


def _bind_parameters(
    execution: Execution, function: Function, given: list[SmtTerm | None], location: Hashable
) -> list[SmtTerm]:
    arguments = []
    for parameter, variable, default, value in zip(
        function.signature.parameters, function.parameters, function.defaults, given, strict=True
    ):
        if value is None and default:
            value = execution.evaluate(default)
        elif value is None and parameter.passing == "optional":
            value = values.made(execution.smt, BUILTIN_DATA["Option"], NONE, [])
        elif value is None:  # the compiler fills in the place of the call
            value = execution.guess(("filled in", location, parameter.name), OBJECT)
        execution.bind(variable, value)
        arguments.append(value)
    return arguments


def body_of(execution: Execution, body: form.Expression | None, sort: Sort) -> SmtTerm:
    """Runs a function's body. The paths that return come together with the one that reaches its end."""
    assert body is not None
    since = len(execution.exits)
    execution.leave(RETURN, execution.evaluate(body))
    ends = [
        State(end.guard, {}, end.world, (values.coerced(execution.smt, end.values[0], sort),))
        for end in execution.take(RETURN, since)
    ]
    return (execution.join(ends) or (execution.smt.anything(sort),))[0]


def external(execution: Execution, node: form.External) -> SmtTerm:
    arguments = [execution.evaluate(argument) for argument in node.arguments]
    if not execution.is_live:
        return execution.smt.unit
    types: tuple[Type, ...] = (*map(execution.type, node.arguments), execution.type(node))
    if modelled := models.value(execution, node, types, arguments):
        return modelled
    if node.name == "fail":  # the position that it puts before its message does not count
        return execution.leave(RAISE, execution.smt.symbol(("failure", tuple(node.labels)), OBJECT, *arguments))
    if models.takes_only_a_hint(execution, node):
        arguments = []
    # An unknown function may be told where it is called from, and a type that we do not know may decide what it is.
    is_placed = not all(type.is_known for type in types) or node.effect == "unknown"
    name = node.name, tuple(node.labels), types, execution.location(node) if is_placed else execution.frame.package
    return abstract(execution, name, arguments, node.effect, node.raises, execution.sort(node))


def opaque(execution: Execution, node: form.Opaque) -> SmtTerm:
    held = execution.used_by([node])
    name = execution.frame.context, execution.numbering.of(node), *held
    result = abstract(execution, name, list(held.values()), "unknown", True, execution.sort(node))
    if node.returns and not execution.seeks_witness:
        event = execution.state.world
        execution.leave(
            RETURN,
            execution.smt.symbol(("returned",), OBJECT, event),
            when=execution.smt.symbol(("returns",), BOOLEAN, event),
        )
    return result


def abstract(
    execution: Execution, name: tuple[Hashable, ...], arguments: list[SmtTerm], effect: str, raises: bool, sort: Sort
) -> SmtTerm:
    """A call whose code is not followed: some function of its arguments and, unless it is pure, of the world."""
    smt = execution.smt
    if effect == "pure":
        return execution.guess(("call", *name), sort, *arguments)
    if effect == "partial":
        event = execution.guess(("call", *name), OBJECT, *arguments)
    else:
        event = execution.guess(("effect", *name), OBJECT, execution.state.world, *arguments)
        if effect != "reads":
            execution.enter_world(event)
    if not execution.seeks_witness:
        execution.leave(STOP, when=smt.symbol(("stops",), BOOLEAN, event))
        if raises:
            execution.leave(RAISE, smt.symbol(("raised",), OBJECT, event), when=smt.symbol(("raises",), BOOLEAN, event))
    return smt.symbol(("result",), sort, event)


def top_level(execution: Execution, node: form.Global) -> SmtTerm:
    """A top-level value: computed if its initialiser leaves the world alone, and else a symbol."""
    if node.name not in execution.globals:
        execution.globals[node.name] = execution.smt.symbol(("global", node.name), execution.sort(node))
        is_subject = node.name == execution.subject.signature.name
        function = execution.subject if is_subject else execution.program.function(node.name)
        is_known = not execution.program.is_replaceable(function.signature)
        if function.body and is_known and execution.depth < _MAX_DEPTH and (execution.seeks_witness or not is_subject):
            execution.globals[node.name] = _initial(execution, function, function.body) or execution.globals[node.name]
    return execution.globals[node.name]


def _initial(execution: Execution, function: Function, body: form.Expression) -> SmtTerm | None:
    """The initialiser's value, if computing it can neither fail nor change the world."""
    saved = {name: getattr(execution, name) for name in _SET_ASIDE}
    world = execution.smt.symbol(("world before", function.signature.name), OBJECT)
    execution.state, execution.exits = State(execution.smt.true, {}, world), []
    execution.is_constant, execution.is_logic = True, False
    execution.frame = CallFrame(function.signature.package, function.signature.name, stack=execution.frame.stack)
    value = execution.evaluate(body)
    is_plain = not execution.exits and execution.state.world is world
    vars(execution).update(saved)
    return value if is_plain else None
