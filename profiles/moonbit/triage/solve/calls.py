"""Calls. One of this module's functions is inlined where it can be, and any other call is abstracted."""

from collections.abc import Hashable

from profiles.moonbit.triage.solve import models, values
from profiles.moonbit.triage.solve.arithmetic import sort_of
from profiles.moonbit.triage.solve.run import CUT, RAISE, RETURN, STOP, Frame, Run, State
from profiles.moonbit.triage.solve.terms import BOOLEAN, OBJECT, Sort, Term
from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Function
from profiles.moonbit.typed.types import BUILTIN_DATA, NONE, Type

_UNROLLED_CALLS = 3  # of one function inside itself, in the search for a witness
_MAX_DEPTH = 60  # of evaluation, past which a top-level value is left unknown


def own(run: Run, node: form.Call) -> Term:
    given = [run.evaluate(argument) if argument else None for argument in node.arguments]
    if not run.is_live:
        return run.terms.unit
    is_subject = node.function == run.subject.signature.name
    function = run.subject if is_subject else run.program.function(node.function)
    signature = function.signature
    types = tuple(type.substituted(run.frame.types) for type in node.type_arguments)
    context = signature.name, types, None if all(type.is_known for type in types) else run.site(node)
    caller, variables, site, since = run.frame, run.state.variables, run.site(node), len(run.exits)
    named = dict(zip(signature.type_parameters, types, strict=True))
    run.frame = Frame(signature.package, context, named, (*caller.stack, signature.name))
    run.with_variables({})
    arguments = _bind_parameters(run, function, given, site)
    is_replaceable = run.program.is_replaceable(signature)
    can_inline = function.body is not None and not isinstance(function.body, form.Opaque) and not is_replaceable
    repeats = caller.stack.count(signature.name)
    is_shallow = repeats < _UNROLLED_CALLS if run.seeks_witness else not repeats and not is_subject
    if can_inline and run.is_generous and is_shallow:
        result = body_of(run, function.body, sort_of(signature.result.substituted(named)))
    elif can_inline and run.seeks_witness:
        result = run.leave(CUT)
    else:
        sort = sort_of(node.type.substituted(caller.types))
        result = abstract(run, context, arguments, "writes", signature.raises is not None, sort)
    run.frame = caller
    run.with_variables(variables)
    run.exits[since:] = [
        (way, State(left.guard, variables, left.world, left.values)) for way, left in run.exits[since:]
    ]
    return result


def _bind_parameters(run: Run, function: Function, given: list[Term | None], site: Hashable) -> list[Term]:
    arguments = []
    for parameter, variable, default, value in zip(
        function.signature.parameters, function.parameters, function.defaults, given, strict=True
    ):
        if value is None and default:
            value = run.evaluate(default)
        elif value is None and parameter.passing == "optional":
            value = values.made(run.terms, BUILTIN_DATA["Option"], NONE, [])
        elif value is None:  # the compiler fills in the place of the call
            value = run.guess(("filled in", site, parameter.name), OBJECT)
        run.bind(variable, value)
        arguments.append(value)
    return arguments


def body_of(run: Run, body: form.Expression | None, sort: Sort) -> Term:
    """Runs a function's body. The paths that return come together with the one that reaches its end."""
    assert body is not None
    since = len(run.exits)
    run.leave(RETURN, run.evaluate(body))
    ends = [
        State(end.guard, {}, end.world, (values.coerced(run.terms, end.values[0], sort),))
        for end in run.take(RETURN, since)
    ]
    return (run.join(ends) or (run.terms.anything(sort),))[0]


def external(run: Run, node: form.External) -> Term:
    arguments = [run.evaluate(argument) for argument in node.arguments]
    if not run.is_live:
        return run.terms.unit
    types: tuple[Type, ...] = (*map(run.type, node.arguments), run.type(node))
    if modelled := models.value(run, node, types, arguments):
        return modelled
    # An unknown function may be told where it is called from, and a type that we do not know may decide what it is.
    is_placed = not all(type.is_known for type in types) or node.effect == "unknown"
    place = run.site(node) if is_placed and not (run.seeks_witness and node.name == "fail") else run.frame.package
    name = node.name, tuple(node.labels), types, place
    if node.name == "fail":
        return run.leave(RAISE, run.terms.symbol(("failure", place), OBJECT, *arguments))
    return abstract(run, name, arguments, node.effect, node.raises, run.sort(node))


def opaque(run: Run, node: form.Opaque) -> Term:
    held = run.used_by([node])
    name = run.frame.context, run.shapes.of(node), *held
    result = abstract(run, name, list(held.values()), "unknown", True, run.sort(node))
    if node.returns and not run.seeks_witness:
        outcome = run.state.world
        run.leave(
            RETURN,
            run.terms.symbol(("returned",), OBJECT, outcome),
            when=run.terms.symbol(("returns",), BOOLEAN, outcome),
        )
    return result


def abstract(
    run: Run, name: tuple[Hashable, ...], arguments: list[Term], effect: str, raises: bool, sort: Sort
) -> Term:
    """Whatever the call does is some function of its arguments and, unless it is pure, of the world."""
    terms = run.terms
    if effect == "pure":
        return run.guess(("call", *name), sort, *arguments)
    if effect == "partial":
        outcome = run.guess(("call", *name), OBJECT, *arguments)
    else:
        outcome = run.guess(("effect", *name), OBJECT, run.state.world, *arguments)
        if effect != "reads":
            run.enter_world(outcome)
    if not run.seeks_witness:
        run.leave(STOP, when=terms.symbol(("stops",), BOOLEAN, outcome))
        if raises:
            run.leave(
                RAISE, terms.symbol(("raised",), OBJECT, outcome), when=terms.symbol(("raises",), BOOLEAN, outcome)
            )
    return terms.symbol(("result",), sort, outcome)


def top_level(run: Run, node: form.Global) -> Term:
    """A top-level value is known if its initialiser gives it without touching the world."""
    if node.name not in run.globals:
        run.globals[node.name] = run.terms.symbol(("global", node.name), run.sort(node))
        is_subject = node.name == run.subject.signature.name
        function = run.subject if is_subject else run.program.function(node.name)
        if function.body and run.depth < _MAX_DEPTH and (run.seeks_witness or not is_subject):
            run.globals[node.name] = _initial(run, function, function.body) or run.globals[node.name]
    return run.globals[node.name]


def _initial(run: Run, function: Function, body: form.Expression) -> Term | None:
    saved = run.state, run.exits, run.frame, run.is_constant, run.is_logic, run.steps, run.guesses
    world = run.terms.symbol(("world before", function.signature.name), OBJECT)
    run.state, run.exits, run.is_constant, run.is_logic = State(run.terms.true, {}, world), [], True, False
    run.frame = Frame(function.signature.package, function.signature.name, stack=run.frame.stack)
    value = run.evaluate(body)
    is_plain = not run.exits and run.state.world is world
    run.state, run.exits, run.frame, run.is_constant, run.is_logic, run.steps, run.guesses = saved
    return value if is_plain else None
