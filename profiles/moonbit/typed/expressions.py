"""Types expressions and blocks, in both directions: each rule is told what is expected of it."""

import re

from profiles.moonbit.syntax import tree
from profiles.moonbit.typed import calls, form, loops, names, operators, patterns
from profiles.moonbit.typed.calls import CallArgument
from profiles.moonbit.typed.form import Expression, Variable
from profiles.moonbit.typed.machine import SCALARS
from profiles.moonbit.typed.scope import TypingScope
from profiles.moonbit.typed.types import ARRAYS, BOOL, ERR, FUNCTION, OK, STRING, TUPLE, UNIT, UNKNOWN, Type


def expression(scope: TypingScope, node: tree.Expression, expected: Type) -> Expression:
    match node:
        case tree.Identifier(alias, name):
            if variable := None if alias else scope.lookup(name):
                return scope.local(variable, node)
            value = calls.named_value(scope, node, alias, name)
            return value or scope.mention(node)
        case tree.Constant():
            return operators.literal(scope, node, expected)
        case tree.Binary(_, tree.Operator("&&")) | tree.Is() | tree.RegexMatch():
            return patterns.condition(scope, node)
        case tree.Binary(left, tree.Operator("||" | "→" as operator), right):
            first = patterns.condition(scope, left) if operator == "→" else scope.check(left, BOOL)
            return scope.make(form.Logical, node, BOOL, operator, first, scope.check(right, BOOL))
        case tree.Binary():
            return operators.binary(scope, node, expected)
        case tree.Call(callee, arguments):
            return calls.call(scope, node, callee, calls.given(arguments), expected)
        case tree.MethodCall():
            return calls.method_call(scope, node, expected)
        case tree.Field(receiver, name):
            return operators.field(scope, node, scope.infer(receiver), name)
        case tree.Block(statements):
            return _block(scope, node, statements, expected)
        case tree.If():
            return _if(scope, node, expected)
        case tree.Group(inner):
            return scope.check(inner, expected)
        case tree.Constructor():
            return calls.constructor(scope, node, node, [], expected)
        case tree.Unary():
            return operators.unary(scope, node, expected)
        case tree.Assign():
            return operators.assign(scope, node)
        case tree.Index():
            return operators.index(scope, node)
        case tree.Slice():
            return operators.view(scope, node)
        case tree.Match(subject, cases) | tree.LexMatch(subject, cases) if not scope.text(node).startswith("lexscan"):
            matched = scope.infer(subject)
            return scope.make(form.Match, node, expected, matched, patterns.cases(scope, cases, matched.type, expected))
        case tree.Return(returned):
            value = scope.check(returned, scope.results[-1]) if returned else scope.literal(node)
            return scope.make(form.Return, node, expected, value)
        case tree.Raise(error):
            return scope.make(form.Raise, node, expected, scope.infer(error))
        case tree.Unit():
            return scope.literal(node)
        case tree.Annotated(inner, written):
            return scope.check(inner, scope.written(written))
        case tree.Tuple(items):
            type = Type(TUPLE, tuple(scope.types.fresh() for _ in items))
            if expected.name == TUPLE or expected == UNKNOWN:
                scope.agree(type, expected, node)
            return scope.make(form.Construct, node, type, 0, list(map(scope.check, items, type.arguments)))
        case tree.Record():
            return _record(scope, node, expected)
        case tree.Array():
            return _array(scope, node, expected)
        case tree.Interpolation(parts, "") | tree.MultilineString(parts):
            return _interpolation(scope, node, parts, expected)
        case tree.Pipe(left, tree.Operator("|>"), tree.Call(callee, arguments)):
            return calls.piped(scope, node, callee, [CallArgument(left), *calls.given(arguments)], expected)
        case tree.Pipe(left, tree.Operator("|>"), tree.Identifier() | tree.MethodName() | tree.Constructor() as callee):
            return calls.call(scope, node, callee, [CallArgument(left)], expected)
        case tree.While() | tree.For():
            return loops.conditional(scope, node, expected)
        case tree.ForIn():
            return loops.for_in(scope, node, expected)
        case tree.Loop():
            return loops.by_cases(scope, node, expected)
        case tree.LabelledBlock():
            return loops.labelled_block(scope, node, expected)
        case tree.Break() | tree.Continue():
            return loops.jump(scope, node, expected)
        case tree.Try() | tree.TryOperator():
            return _try(scope, node, expected)
        case tree.Lambda():
            return _lambda(scope, node, expected)
        case tree.Quantifier(kind, binder, written, body):
            variable = scope.bind(binder.name, binder, scope.written(written))
            return scope.make(form.Quantifier, node, BOOL, kind, variable, scope.check(body, BOOL))
        case tree.MethodName():
            return scope.mention(node)
        case tree.Todo():
            return scope.make(form.Panic, node, expected, None)
    return scope.opaque(_described(node), [node])


def _described(node: tree.Node) -> str:
    return "a " + re.sub(r"(?<!^)([A-Z])", r" \1", type(node).__name__).lower() + " expression"


def _block(scope: TypingScope, at: tree.Node, written: list[tree.Statement], expected: Type) -> Expression:
    statements: list[Expression] = []
    result = None
    for position, statement in enumerate(written):
        match statement:
            case tree.Guard():
                result = _guard(scope, statement, written[position + 1 :], expected)
                break
            case tree.Defer():
                result = scope.fit(scope.opaque("`defer`", written[position:]), expected)
                break
            case tree.Expression() if position == len(written) - 1:
                result = scope.check(statement, expected)
            case _:
                statements += _statement(scope, statement)
    result = result or scope.fit(scope.literal(at), expected)
    return scope.make(form.Block, at, result.type, statements, result)


def _statement(scope: TypingScope, node: tree.Statement) -> list[Expression]:
    match node:
        case tree.Let(mutable, pattern, annotation, written):
            type = scope.written(annotation)
            value = scope.check(written, type)
            return [scope.make(form.Let, node, UNIT, value, patterns.pattern(scope, pattern, type, mutable))]
        case tree.LocalFunction(binder, function):
            variable = scope.bind(binder.name, binder, scope.types.fresh())
            return [scope.let(variable, scope.check(function, variable.type))]
        case tree.LetRec(bindings):
            binders = [binding.pattern for binding in bindings if isinstance(binding.pattern, tree.Binder)]
            values = [scope.opaque(f"`letrec {binder.name}`", [node]) for binder in binders]
            return [scope.let(scope.bind(b.name, b, UNKNOWN), value) for b, value in zip(binders, values, strict=True)]
        case tree.ProofAssert(formula):
            return [scope.make(form.Assert, node, UNIT, scope.check(formula, BOOL))]
        case tree.Expression():
            return [scope.check(node, UNIT)]
    raise scope.refuse("`proof_let`", node)


def _guard(scope: TypingScope, node: tree.Guard, rest: list[tree.Statement], expected: Type) -> Expression:
    outer = scope.names
    span = tree.Node(start=node.start, end=rest[-1].end if rest else node.end)
    condition = patterns.condition(scope, node.condition)
    then = scope.check(tree.Block(rest, start=node.end, end=span.end), expected)
    scope.names = outer
    otherwise = (
        scope.check(node.otherwise, expected) if node.otherwise else scope.make(form.Panic, node, expected, None)
    )
    return scope.make(form.If, span, expected, condition, then, otherwise)


def _if(scope: TypingScope, node: tree.If, expected: Type) -> Expression:
    outer = scope.names
    type = expected if node.otherwise else UNIT
    condition = patterns.condition(scope, node.condition)
    then = scope.check(node.then, type)
    scope.names = outer
    otherwise = scope.check(node.otherwise, type) if node.otherwise else scope.literal(node)
    return scope.make(form.If, node, type, condition, then, otherwise)


def _record(scope: TypingScope, node: tree.Record, expected: Type) -> Expression:
    given = {field.name: field.value for field in node.fields}
    type = scope.instance(scope.written(node.type)) if node.type else expected
    if scope.converts_to(type):
        type = scope.types.fresh()
    base = scope.check(node.base, type) if node.base else None
    if base and type == UNKNOWN:
        type = base.type
    if scope.types.is_open(type):
        type = names.struct_with(scope, set(given)) or UNKNOWN
    type = scope.types.head(type)
    data = scope.data(type)
    if data is None or data.kind != "struct":
        arguments = [CallArgument(value, name) for name, value in given.items()]
        return calls.unknown(scope, node, "a record", [CallArgument(base), *arguments] if base else arguments)
    if not scope.converts_to(expected):
        scope.agree(type, expected, node)
    statements: list[Expression] = []
    source = scope.local(scope.hold(base, statements), base) if base else None
    declared = [member.name or "" for member in data.variants[0].members]
    wanted = dict(zip(declared, data.member_types(type), strict=True))
    if not set(given) <= set(wanted) or (source is None and len(given) < len(wanted)):
        raise scope.refuse("a record with other fields than its type", node)
    values = {name: scope.check(value, wanted[name]) for name, value in given.items()}
    # When the compiler reads the base's other fields depends on how many are given.
    copies_mutable = any(member.mutable and member.name not in given for member in data.variants[0].members)
    if copies_mutable and any(map(form.may_write, values.values())):
        raise scope.refuse("a field's value that may change the record being copied", node)
    if list(given) != [name for name in declared if name in given]:  # fields are evaluated as they are written
        values = {name: scope.local(scope.hold(value, statements), value) for name, value in values.items()}
    members = [
        values.get(name) or scope.make(form.Field, node, wanted[name], source, position)
        for position, name in enumerate(declared)
    ]
    made = scope.make(form.Construct, node, type, 0, members)
    return scope.make(form.Block, node, type, statements, made) if statements else made


def _array(scope: TypingScope, node: tree.Array, expected: Type) -> Expression:
    items = [item for item in node.items if isinstance(item, tree.Expression)]
    if node.is_iter or len(items) < len(node.items):
        return scope.opaque("an array with a spread", [node])
    type = Type("Array", (scope.types.fresh(),)) if scope.types.is_open(expected) else expected
    if type.name not in ARRAYS:
        return calls.unknown(scope, node, "an array", [CallArgument(item) for item in items])
    return scope.make(form.ArrayLiteral, node, type, [scope.check(item, type.arguments[0]) for item in items])


def _interpolation(
    scope: TypingScope, node: tree.Node, parts: list[str | tree.Expression], expected: Type
) -> Expression:
    values = [scope.literal(node, STRING, part) if isinstance(part, str) else _shown(scope, part) for part in parts]
    type = expected if expected == UNKNOWN or expected.name in ("Bytes", "BytesView", "Json") else STRING
    return scope.external(node, type, "interpolate", values, "pure")


def _shown(scope: TypingScope, part: tree.Expression) -> Expression:
    """Types one hole of a string. Its `Show` runs before the next hole is evaluated."""
    value = scope.infer(part)
    is_plain = scope.types.settled(value.type).name in (*SCALARS, "String", "StringView", "Bool", "Double", "BigInt")
    return value if is_plain else scope.external(part, STRING, "Show::output", [value], "writes")


def _try(scope: TypingScope, node: tree.Try | tree.TryOperator, expected: Type) -> Expression:
    if isinstance(node, tree.Try):
        body = scope.check(node.body, expected if node.successes is None else scope.types.fresh())
        catches = patterns.cases(scope, node.catches, UNKNOWN, expected)
        successes = None if node.successes is None else patterns.cases(scope, node.successes, body.type, expected)
        return scope.make(form.Try, node, expected, body, catches, successes)
    error = scope.make(Variable, node.operator, UNKNOWN, "$error")
    if node.operator.text == "try!":
        type, body = expected, scope.check(node.body, expected)
        failed: Expression = scope.make(form.Panic, node, type, None)
    else:
        type = Type("Result", (scope.types.fresh(), UNKNOWN))
        scope.types.unify(type, expected)
        body = scope.make(form.Construct, node, type, OK, [scope.check(node.body, type.arguments[0])])
        failed = scope.make(form.Construct, node, type, ERR, [scope.local(error, node)])
    catch = scope.make(form.Case, node, type, scope.make(form.Bind, node, UNKNOWN, error), None, failed)
    return scope.make(form.Try, node, type, body, [catch], None)


def _lambda(scope: TypingScope, node: tree.Lambda, expected: Type) -> Expression:
    if any(parameter.passing != "positional" for parameter in node.parameters):
        return scope.opaque("a local function with labels", [node])
    type = Type(FUNCTION, tuple(map(scope.written, (*(parameter.type for parameter in node.parameters), node.result))))
    if expected.name == FUNCTION and len(expected.arguments) != len(type.arguments):
        return scope.opaque("a function that takes a tuple apart", [node])
    scope.agree(type, UNKNOWN if scope.converts_to(expected) else expected, node)
    outer, scope.loops = scope.loops, []
    scope.results.append(type.arguments[-1])
    parameters = [
        scope.bind(each.name, each, wanted) for each, wanted in zip(node.parameters, type.arguments, strict=False)
    ]
    body = scope.check(node.body, type.arguments[-1])
    scope.results.pop()
    scope.loops = outer
    return scope.make(form.Lambda, node, type, parameters, body)
