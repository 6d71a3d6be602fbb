"""Types calls of functions, methods and constructors."""

from msgspec import Struct

from profiles.moonbit.module import STANDARD_LIBRARY
from profiles.moonbit.syntax import tree
from profiles.moonbit.typed import form, library, names, order
from profiles.moonbit.typed.declarations import Namespace, type_in
from profiles.moonbit.typed.form import Expression, Signature
from profiles.moonbit.typed.scope import TypingScope
from profiles.moonbit.typed.types import FUNCTION, SOME, UNIT, UNKNOWN, Type, option


class CallArgument(Struct, frozen=True):
    """An argument of a call, as it is written or, for a receiver or an operand, already typed."""

    value: tree.Expression | Expression
    label: str | None = None
    forwarded: bool = False  # `label?=option`


def given(arguments: list[tree.Argument]) -> list[CallArgument]:
    return [CallArgument(argument.value, argument.label, argument.passing == "optional") for argument in arguments]


def call(
    scope: TypingScope, at: tree.Node, callee: tree.Expression, arguments: list[CallArgument], expected: Type
) -> Expression:
    if any(isinstance(argument.value, tree.Hole) for argument in arguments):
        return scope.opaque("a partial application", [at])
    match callee:
        case tree.Constructor():
            return constructor(scope, at, callee, arguments, expected)
        case tree.MethodName(owner, name):
            return _qualified(scope, at, owner, name, arguments, expected)
        case tree.Identifier(alias, name) if alias or name not in scope.names:
            signature = names.top_level(scope, alias, name)
            if signature is None:
                package, name = scope.namespace.origin(alias, name)
                owner_name = "prelude" if package == scope.namespace.name else package.removeprefix(STANDARD_LIBRARY)
                title = name if owner_name == "prelude" else f"@{package}.{name}"
                known = library.entry(owner_name, name) if owner_name != package else None
                if name in scope.namespace.aliases:
                    return unknown(scope, at, f"@{package}.{name}", arguments)
                if known is None:
                    return unknown(scope, at, title, arguments)
                return _declared(scope, at, title, UNKNOWN, None, *known, arguments, expected)
            if signature.kind != "value":
                return module_call(scope, at, signature, arguments, expected)
    function = scope.infer(callee)
    type = scope.types.settled(function.type)
    if type.name != FUNCTION or len(type.arguments) != len(arguments) + 1 or any(each.label for each in arguments):
        return unknown(scope, at, "apply", [CallArgument(function), *arguments])
    values = _checked(scope, arguments, list(type.arguments[:-1]))
    return scope.external(at, type.arguments[-1], "apply", [function, *values], "writes", raises=True)


def piped(
    scope: TypingScope, at: tree.Pipe, callee: tree.Expression, arguments: list[CallArgument], expected: Type
) -> Expression:
    """Types `value |> f(...)`. The value is evaluated first, even where a labelled parameter comes before it."""
    found = call(scope, at, callee, arguments, expected)
    if not isinstance(found, form.Call | form.External | form.Construct):
        return found
    values = found.members if isinstance(found, form.Construct) else found.arguments
    statements: list[Expression] = []
    for index, value in enumerate(values):
        if index and value and value.end <= at.operator.start:
            values[index] = scope.local(scope.hold(value, statements), value)
    return scope.make(form.Block, at, found.type, statements, found) if statements else found


def method_call(scope: TypingScope, node: tree.MethodCall, expected: Type) -> Expression:
    if any(isinstance(value, tree.Hole) for value in (node.receiver, *(each.value for each in node.arguments))):
        return scope.opaque("a partial application", [node])
    receiver = scope.infer(node.receiver)
    if not node.cascade:
        return method(scope, node, receiver.type, node.name, [CallArgument(receiver), *given(node.arguments)], expected)
    statements: list[Expression] = []
    held = scope.hold(receiver, statements)
    arguments = [CallArgument(scope.local(held, receiver)), *given(node.arguments)]
    statements.append(method(scope, node, held.type, node.name, arguments, UNIT))
    return scope.make(form.Block, node, held.type, statements, scope.local(held, node))


def method(
    scope: TypingScope, at: tree.Node, owner: Type, name: str, arguments: list[CallArgument], expected: Type
) -> Expression:
    owner = scope.types.settled(owner)
    if owner == UNKNOWN or names.is_contested(scope, owner, name):
        return unknown(scope, at, f"{owner.name}::{name}", arguments)
    if signature := names.method(scope, owner, name):
        return module_call(scope, at, signature, arguments, expected)
    if known := library.entry(owner.name, name):
        return _declared(scope, at, f"{owner.name}::{name}", owner, None, *known, arguments, expected)
    for trait in names.traits_of(scope, owner):
        if found := scope.namespace.trait_method(trait, name):
            return _declared(scope, at, f"{trait}::{name}", owner, found[0], "writes", found[1], arguments, expected)
    return unknown(scope, at, f"{owner.name}::{name}", arguments)


def _qualified(
    scope: TypingScope,
    at: tree.Node,
    owner: tree.NamedType | tree.ObjectType,
    name: str,
    arguments: list[CallArgument],
    expected: Type,
) -> Expression:
    """`Type::name(...)` or `Trait::name(...)`"""
    type = scope.written(owner)
    if type != UNKNOWN:
        return method(scope, at, scope.instance(type), name, arguments, expected)
    trait = scope.namespace.trait_name(owner.package, owner.name)
    found = scope.namespace.trait_method(trait, name)
    if found is None:
        return unknown(scope, at, f"{trait}::{name}", arguments)
    home, declared = found
    first = declared.parameters[0].type if declared.parameters else None
    self_type = scope.types.fresh()
    if isinstance(first, tree.NamedType) and first.name == "Self" and arguments[0].label is None:
        arguments = [CallArgument(_checked(scope, arguments[:1], [self_type])[0]), *arguments[1:]]
        if signature := names.implementation(scope, scope.types.settled(self_type), trait, name):
            return module_call(scope, at, signature, arguments, expected)
    return _declared(scope, at, f"{trait}::{name}", self_type, home, "writes", declared, arguments, expected)


def _checked(scope: TypingScope, arguments: list[CallArgument], types: list[Type]) -> list[Expression]:
    """Types the arguments. Lambdas go last, as the other arguments may tell the types of their parameters."""
    found: dict[int, Expression] = {}
    for index in sorted(range(len(arguments)), key=lambda index: isinstance(arguments[index].value, tree.Lambda)):
        value, type = arguments[index].value, types[index]
        found[index] = scope.fit(value, type) if isinstance(value, Expression) else scope.check(value, type)
    return [found[index] for index in range(len(arguments))]


def _expecting(
    scope: TypingScope, arguments: list[CallArgument], types: list[Type], result: Type, expected: Type
) -> list[Expression]:
    """Types the arguments after learning what the receiver and the expected result say of their types."""
    if arguments and isinstance(arguments[0].value, Expression):
        arguments = [CallArgument(scope.fit(arguments[0].value, types[0])), *arguments[1:]]
    if not scope.converts_to(expected):
        scope.types.unify(result, expected)
    return _checked(scope, arguments, types)


def unknown(scope: TypingScope, at: tree.Node, name: str, arguments: list[CallArgument]) -> Expression:
    """A call of something whose signature is not known."""
    values = _checked(scope, arguments, [UNKNOWN] * len(arguments))
    # Arguments are evaluated in the order of the parameters, which we do not know.
    if any(argument.label for argument in arguments) and sum(not order.is_inert(value) for value in values) > 1:
        return scope.opaque("an unknown call whose arguments have no known order", [at])
    return scope.external(at, UNKNOWN, name, values, labels=_labels(arguments))


def _labels(arguments: list[CallArgument]) -> list[str | None]:
    return [f"{argument.label}?" if argument.forwarded else argument.label for argument in arguments]


def module_call(
    scope: TypingScope, at: tree.Node, signature: Signature, arguments: list[CallArgument], expected: Type
) -> Expression:
    """A call of a function that this module declares."""
    parameters = signature.parameters
    labels = [None if parameter.passing == "positional" else parameter.name for parameter in parameters]
    slots = names.slots(labels, [argument.label for argument in arguments])
    filled = {slot: parameter for slot, parameter in zip(slots or (), parameters, strict=False) if slot is not None}
    if slots is None or any(arguments[slot].forwarded and filled[slot].has_default for slot in filled):
        return unknown(scope, at, signature.name, arguments)
    variables = {name: scope.types.fresh() for name in signature.type_parameters}
    wrapped = {
        slot
        for slot, parameter in filled.items()
        if parameter.passing == "optional" and not parameter.has_default and not arguments[slot].forwarded
    }
    types = [filled[slot].type.substituted(variables) for slot in range(len(arguments))]
    types = [type.arguments[0] if slot in wrapped else type for slot, type in enumerate(types)]
    result = signature.result.substituted(variables)
    values = _expecting(scope, arguments, types, result, expected)
    for slot in sorted(wrapped):
        values[slot] = scope.make(form.Construct, values[slot], option(types[slot]), SOME, [values[slot]])
    ordered = [None if slot is None else values[slot] for slot in slots]
    return scope.make(form.Call, at, result, signature.name, ordered, list(variables.values()))


def _declared(
    scope: TypingScope,
    at: tree.Node,
    name: str,
    owner: Type,
    home: Namespace | None,
    effect: str,
    declared: tree.Function,
    arguments: list[CallArgument],
    expected: Type,
) -> Expression:
    """A call of the standard library or of a trait's method, whose signature alone is known."""
    generics = {"Self": owner} | {each.name: scope.types.fresh() for each in declared.type_parameters}
    if home is None:
        generics |= dict(zip("AB", owner.arguments, strict=False), T=scope.types.fresh())
    parameters = declared.parameters or []
    labels = [None if parameter.passing == "positional" else parameter.name for parameter in parameters]
    slots = names.slots(labels, [argument.label for argument in arguments])
    if slots is None or any(argument.forwarded for argument in arguments):
        return unknown(scope, at, name, arguments)
    types = [type_in(home, parameters[slots.index(slot)].type, generics) for slot in range(len(arguments))]
    result = type_in(home, declared.result, generics)
    values = _expecting(scope, arguments, types, result, expected)
    if effect == "=panic":
        return scope.make(form.Panic, at, result, values[0] if values else None)
    if effect[0] == "=":
        return scope.make(form.Primitive, at, result, effect[1:] or declared.name, values)
    ordered = [slot for slot in slots if slot is not None]
    labels = [arguments[slot].label for slot in ordered]
    raises = declared.raises is not None or declared.is_async
    return scope.external(at, result, name, [values[slot] for slot in ordered], effect, labels, raises)


def constructor(
    scope: TypingScope, at: tree.Node, node: tree.Constructor, arguments: list[CallArgument], expected: Type
) -> Expression:
    if not arguments and not node.owner and (value := named_value(scope, node, node.package, node.name)):
        return value
    type = names.constructed(scope, node, expected)
    data = scope.data(type) if type else None
    if type and data:
        index = names.variant_index(data, node.name)
        slots = names.slots([member.name for member in data.variants[index].members], [a.label for a in arguments])
        if slots is not None and None not in slots:
            declared = data.member_types(type, index)
            types = [declared[slots.index(slot)] for slot in range(len(arguments))]
            values = _expecting(scope, arguments, types, type, expected)
            members = [values[slot] for slot in slots if slot is not None]
            if order.may_be_reordered(scope, members):
                return scope.opaque("a constructor whose arguments have no known order", [at])
            return scope.make(form.Construct, at, type, index, members)
    if at is node:
        return scope.mention(node)
    return unknown(scope, at, scope.text(node), arguments)


def named_value(scope: TypingScope, at: tree.Node, alias: str | None, name: str) -> Expression | None:
    """A top-level `let` or `const`."""
    signature = names.top_level(scope, alias, name)
    if signature and signature.kind == "value":
        return scope.make(form.Global, at, scope.value_type(signature), signature.name)
    known = library.constant(*scope.namespace.origin(alias, name))
    return scope.literal(at, *known) if known else None
