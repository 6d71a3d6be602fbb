"""Evaluates the typed form symbolically: one rule for each kind of expression."""

from itertools import product

from profiles.moonbit.triage.solve import arithmetic, backend, calls, loops, matching, primitives, values
from profiles.moonbit.triage.solve.execution import CUT, RAISE, RETURN, STOP, Execution
from profiles.moonbit.triage.solve.formulas import OBJECT, CannotAsk, SmtTerm
from profiles.moonbit.triage.solve.heap import Place
from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Expression
from profiles.moonbit.typed.types import SOME, DataType

MAX_LENGTH = 4  # of an array in a witness
_MAX_TEXT = 500  # a longer literal is left opaque


def rule(execution: Execution, node: Expression) -> SmtTerm:
    smt = execution.smt
    match node:
        case form.Local(variable):
            return execution.load(variable)
        case form.Literal():
            return backend.checked(execution, node, _literal(execution, node))
        case form.Primitive(operator, operands):
            computed = [execution.evaluate(operand) for operand in operands]
            value = primitives.apply(execution, operator, execution.type(operands[0]), computed, execution.type(node))
            return backend.checked(execution, node, value)
        case form.Block(statements, result):
            outer = execution.state.variables
            for statement in statements:
                execution.evaluate(statement)
            value = execution.evaluate(result)
            if execution.is_live and len(execution.state.variables) > len(outer):
                execution.with_variables({key: execution.state.variables[key] for key in outer})
            return value
        case form.If(condition, then, otherwise):
            return execution.branch(
                execution.test(condition), lambda: execution.evaluate(then), lambda: execution.evaluate(otherwise)
            )
        case form.Let(value_node, pattern):
            return execution.leave(
                STOP, when=smt.negated(matching.matches(execution, pattern, execution.evaluate(value_node)))
            )
        case form.Field(subject, index):
            return matching.member(
                execution, execution.evaluate(subject), execution.data(subject), 0, index, execution.sort(node)
            )
        case form.Global():
            return calls.top_level(execution, node)
        case form.Call():
            return calls.in_module(execution, node)
        case form.External():
            return calls.external(execution, node)
        case form.Logical("||", left, right):
            return execution.branch(execution.test(left), lambda: smt.true, lambda: execution.test(right))
        case form.Logical(operator, left, right):
            return execution.branch(
                execution.test(left), lambda: execution.test(right), lambda: smt.truth(operator == "→")
            )
        case form.Construct(variant, members):
            computed = [execution.evaluate(member) for member in members]
            value = construct(execution, execution.data(node), variant, computed)
            is_some = node.type.name == "Option" and variant == SOME
            return backend.wrapped(execution, node, value, computed[0]) if is_some else value
        case form.Assign(variable, value_node):
            value = execution.evaluate(value_node)
            if execution.is_live:
                execution.store(variable, value)
            return smt.unit
        case form.SetField(subject, index, value_node):
            return execution.write(
                Place((subject.type.name, 0, index), execution.evaluate(subject)), execution.evaluate(value_node)
            )
        case form.Match(subject, cases):
            return matching.choose(execution, cases, execution.evaluate(subject), lambda: execution.leave(STOP))
        case form.Is(subject, pattern):
            return matching.matches(execution, pattern, execution.evaluate(subject))
        case form.Return(value_node):
            return execution.leave(RETURN, execution.evaluate(value_node))
        case form.Raise(value_node):
            return execution.leave(RAISE, execution.evaluate(value_node))
        case form.Panic(message):
            if message:
                execution.evaluate(message)
            return execution.leave(STOP)
        case form.Loop():
            return loops.evaluate(execution, node)
        case form.Break(label, value_node):
            return execution.leave(("break", label), execution.evaluate(value_node))
        case form.Continue(label, None):
            return execution.leave(("update", label))
        case form.Continue(label, list(given)):
            return execution.leave(("continue", label), *[execution.evaluate(value) for value in given])
        case form.ArrayLiteral(items):
            size = smt.constant(len(items), 32)
            return primitives.new_array(execution, node.type, size, [execution.evaluate(item) for item in items])
        case form.Try():
            return _try(execution, node)
        case form.Lambda():
            held = execution.used_by([node])
            identity = [execution.allocate()] if execution.sees_identity else []
            return execution.guess(
                ("closure", execution.frame.context, execution.numbering.of(node), *held),
                OBJECT,
                *held.values(),
                *identity,
            )
        case form.Opaque():
            return calls.opaque(execution, node)
        case form.Assert():
            return smt.unit
        case form.Quantifier() if execution.is_logic:
            return _quantified(execution, node)
    raise CannotAsk("a quantifier is outside a contract")


def _literal(execution: Execution, node: form.Literal) -> SmtTerm:
    sort = execution.sort(node)
    match node.value, node.type.name:
        case None, _:
            return execution.smt.unit
        case float(real), "Double":
            return arithmetic.double(execution.smt, real)
        case int(number), name if sort != OBJECT and name != "Double":
            return execution.smt.constant(number, sort)
        case (str(text), "String") | (bytes(text), "Bytes") if len(text) <= _MAX_TEXT:
            return values.text(execution.smt, text)
    return execution.guess(("literal", execution.location(node), repr(node.value)), sort)


def construct(execution: Execution, data: DataType, variant: int, members: list[SmtTerm]) -> SmtTerm:
    declared = data.variants[variant].members
    has_identity = any(member.mutable for member in declared) or (execution.sees_identity and members)
    value = values.made(execution.smt, data, variant, members, execution.allocate() if has_identity else None)
    for index, member in enumerate(declared):
        if member.mutable:
            execution.write(Place((data.name, variant, index), value), members[index])
    return value


def _try(execution: Execution, node: form.Try) -> SmtTerm:
    since = len(execution.exits)
    value = execution.evaluate(node.body)
    raised = execution.take(RAISE, since)
    if node.successes is not None:
        value = matching.choose(execution, node.successes, value, lambda: execution.leave(STOP))
    ends = [execution.here(value)]
    if raised:
        (error,) = execution.join(raised)
        value = matching.choose(execution, node.catches, error, lambda: execution.leave(RAISE, error))
        ends.append(execution.here(value))
    return execution.join(ends)[0]


def _quantified(execution: Execution, node: form.Quantifier) -> SmtTerm:
    """A quantifier, unrolled over the indexes that a witness's array can have. Larger ranges are left out."""
    variables: list[form.Variable] = []
    body: Expression = node
    while isinstance(body, form.Quantifier) and body.kind == node.kind:
        variables.append(body.variable)
        body = body.body
    is_bounded = isinstance(body, form.Logical) and body.operator == ("→" if node.kind == "forall" else "&&")
    if not isinstance(body, form.Logical) or not is_bounded or any(each.type.name != "Int" for each in variables):
        raise CannotAsk("a quantifier in `proof_require` has no bounds")
    instances = []
    for indexes in product(range(-1, MAX_LENGTH + 2), repeat=len(variables)):
        for variable, index in zip(variables, indexes, strict=True):
            execution.bind(variable, execution.smt.constant(index, 32))
        if -1 in indexes or MAX_LENGTH + 1 in indexes:
            execution.leave(CUT, when=execution.test(body.left))
        else:
            instances.append(execution.test(body))
    return execution.smt.all(instances) if node.kind == "forall" else execution.smt.any(instances)
