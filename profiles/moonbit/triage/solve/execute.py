"""Evaluates the typed form symbolically: one rule for each kind of expression."""

from itertools import product

from profiles.moonbit.triage.solve import arithmetic, calls, loops, matching, primitives, values
from profiles.moonbit.triage.solve.heap import Place
from profiles.moonbit.triage.solve.run import CUT, RAISE, RETURN, STOP, Run
from profiles.moonbit.triage.solve.terms import OBJECT, OutOfReach, Term
from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Expression
from profiles.moonbit.typed.types import DataType

MAX_LENGTH = 4  # of an array in a witness
_MAX_TEXT = 500  # a longer literal is left opaque


def rule(run: Run, node: Expression) -> Term:
    terms = run.terms
    match node:
        case form.Local(variable):
            return run.load(variable)
        case form.Literal():
            return _literal(run, node)
        case form.Primitive(operator, operands):
            computed = [run.evaluate(operand) for operand in operands]
            return primitives.apply(run, operator, run.type(operands[0]), computed, run.type(node))
        case form.Block(statements, result):
            outer = run.state.variables
            for statement in statements:
                run.evaluate(statement)
            value = run.evaluate(result)
            if run.is_live and len(run.state.variables) > len(outer):
                run.with_variables({key: run.state.variables[key] for key in outer})
            return value
        case form.If(condition, then, otherwise):
            return run.branch(run.test(condition), lambda: run.evaluate(then), lambda: run.evaluate(otherwise))
        case form.Let(value_node, pattern):
            return run.leave(STOP, when=terms.negated(matching.matches(run, pattern, run.evaluate(value_node))))
        case form.Field(subject, index):
            return matching.member(run, run.evaluate(subject), run.data(subject), 0, index, run.sort(node))
        case form.Global():
            return calls.top_level(run, node)
        case form.Call():
            return calls.own(run, node)
        case form.External():
            return calls.external(run, node)
        case form.Logical("||", left, right):
            return run.branch(run.test(left), lambda: terms.true, lambda: run.test(right))
        case form.Logical(operator, left, right):
            return run.branch(run.test(left), lambda: run.test(right), lambda: terms.truth(operator == "→"))
        case form.Construct(variant, members):
            return construct(run, run.data(node), variant, [run.evaluate(member) for member in members])
        case form.Assign(variable, value_node):
            value = run.evaluate(value_node)
            if run.is_live:
                run.store(variable, value)
            return terms.unit
        case form.SetField(subject, index, value_node):
            return run.write(Place((subject.type.name, 0, index), run.evaluate(subject)), run.evaluate(value_node))
        case form.Match(subject, cases):
            return matching.choose(run, cases, run.evaluate(subject), lambda: run.leave(STOP))
        case form.Is(subject, pattern):
            return matching.matches(run, pattern, run.evaluate(subject))
        case form.Return(value_node):
            return run.leave(RETURN, run.evaluate(value_node))
        case form.Raise(value_node):
            return run.leave(RAISE, run.evaluate(value_node))
        case form.Panic(message):
            if message:
                run.evaluate(message)
            return run.leave(STOP)
        case form.Loop():
            return loops.evaluate(run, node)
        case form.Break(label, value_node):
            return run.leave(("break", label), run.evaluate(value_node))
        case form.Continue(label, None):
            return run.leave(("update", label))
        case form.Continue(label, list(given)):
            return run.leave(("continue", label), *[run.evaluate(value) for value in given])
        case form.ArrayLiteral(items):
            size = terms.constant(len(items), 32)
            return primitives.new_array(run, node.type, size, [run.evaluate(item) for item in items])
        case form.Try():
            return _try(run, node)
        case form.Lambda():
            held = run.used_by([node])
            identity = [run.allocate()] if run.sees_identity else []
            return run.guess(
                ("closure", run.frame.context, run.shapes.of(node), *held), OBJECT, *held.values(), *identity
            )
        case form.Opaque():
            return calls.opaque(run, node)
        case form.Assert():
            return terms.unit
        case form.Quantifier() if run.is_logic:
            return _quantified(run, node)
    raise OutOfReach("a quantifier is outside a contract")


def _literal(run: Run, node: form.Literal) -> Term:
    sort = run.sort(node)
    match node.value, node.type.name:
        case None, _:
            return run.terms.unit
        case float(real), "Double":
            return arithmetic.double(run.terms, real)
        case int(number), name if sort != OBJECT and name != "Double":
            return run.terms.constant(number, sort)
        case (str(text), "String") | (bytes(text), "Bytes") if len(text) <= _MAX_TEXT:
            return values.text(run.terms, text)
    return run.guess(("literal", run.site(node), repr(node.value)), sort)


def construct(run: Run, data: DataType, variant: int, members: list[Term]) -> Term:
    declared = data.variants[variant].members
    has_identity = any(member.mutable for member in declared) or (run.sees_identity and members)
    value = values.made(run.terms, data, variant, members, run.allocate() if has_identity else None)
    for index, member in enumerate(declared):
        if member.mutable:
            run.write(Place((data.name, variant, index), value), members[index])
    return value


def _try(run: Run, node: form.Try) -> Term:
    since = len(run.exits)
    value = run.evaluate(node.body)
    raised = run.take(RAISE, since)
    if node.successes is not None:
        value = matching.choose(run, node.successes, value, lambda: run.leave(STOP))
    ends = [run.here(value)]
    if raised:
        (error,) = run.join(raised)
        value = matching.choose(run, node.catches, error, lambda: run.leave(RAISE, error))
        ends.append(run.here(value))
    return run.join(ends)[0]


def _quantified(run: Run, node: form.Quantifier) -> Term:
    """Tries every index of an array in a witness. An input for which the range goes past those is left out."""
    variables: list[form.Variable] = []
    body: Expression = node
    while isinstance(body, form.Quantifier) and body.kind == node.kind:
        variables.append(body.variable)
        body = body.body
    is_bounded = isinstance(body, form.Logical) and body.operator == ("→" if node.kind == "forall" else "&&")
    if not isinstance(body, form.Logical) or not is_bounded or any(each.type.name != "Int" for each in variables):
        raise OutOfReach("a quantifier in `proof_require` has no bounds")
    instances = []
    for indexes in product(range(-1, MAX_LENGTH + 2), repeat=len(variables)):
        for variable, index in zip(variables, indexes, strict=True):
            run.bind(variable, run.terms.constant(index, 32))
        if -1 in indexes or MAX_LENGTH + 1 in indexes:
            run.leave(CUT, when=run.test(body.left))
        else:
            instances.append(run.test(body))
    return run.terms.all(instances) if node.kind == "forall" else run.terms.any(instances)
