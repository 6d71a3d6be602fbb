"""Types literals, operators, indexing and assignment. What an operator means follows from its operands' type."""

from profiles.moonbit.syntax import tree
from profiles.moonbit.typed import calls, form, library, names, order
from profiles.moonbit.typed.calls import CallArgument
from profiles.moonbit.typed.form import Expression
from profiles.moonbit.typed.machine import INTEGERS, SCALARS
from profiles.moonbit.typed.scope import TypingScope
from profiles.moonbit.typed.types import (
    ARRAYS,
    BIGINT,
    BOOL,
    BYTE,
    BYTES,
    CHAR,
    DOUBLE,
    INT,
    STRING,
    UNIT,
    UNKNOWN,
    Type,
    element_type,
)

COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
_SHIFTS = ("<<", ">>")
_NUMBERS = frozenset({*INTEGERS, "Double", "Float", "BigInt"})
_SUFFIXES = {"U": Type("UInt"), "L": Type("Int64"), "UL": Type("UInt64"), "N": BIGINT, "F": Type("Float")}
_PRIMITIVE = {
    **dict.fromkeys(INTEGERS, frozenset(library.OPERATORS)),
    "Char": COMPARISONS,
    "Bool": COMPARISONS,
    "Double": COMPARISONS | {"+", "-", "*", "/", "neg"},
    "BigInt": COMPARISONS | {"+", "-", "*", "/", "%", "neg"},
    "String": frozenset({"==", "!="}),
}


def literal(scope: TypingScope, node: tree.Constant, expected: Type) -> Expression:
    """Types a literal. One with no suffix takes the expected type, if it can have it."""
    expected = scope.types.head(scope.wrapped(expected) or expected)
    if expected.name == "Json":
        return scope.mention(node, expected)

    def overloaded(default: Type, others: frozenset[str] | set[str]) -> Type:
        return expected if expected.name in others or expected == UNKNOWN else default

    match node:
        case tree.BoolLiteral(value):
            return scope.literal(node, BOOL, value)
        case tree.IntLiteral(number, suffix):
            type = _SUFFIXES.get(suffix) or overloaded(INT, _NUMBERS)
            if type.name in ("Double", "Float"):
                return scope.literal(node, type, float(number) or (-0.0 if scope.text(node)[0] == "-" else 0.0))
            return scope.literal(node, type, SCALARS[type.name].wrap(number) if type.name in SCALARS else number)
        case tree.FloatLiteral(real, suffix):
            return scope.literal(node, _SUFFIXES.get(suffix) or overloaded(DOUBLE, {"Float"}), real)
        case tree.CharLiteral(code):
            return scope.literal(node, overloaded(CHAR, set(INTEGERS)), code)
        case tree.ByteLiteral(code):
            return scope.literal(node, overloaded(BYTE, set(INTEGERS)), code)
        case tree.StringLiteral(text) if expected.name not in ("Bytes", "BytesView"):
            return scope.literal(node, overloaded(STRING, set()), text)
        case tree.BytesLiteral(data):
            return scope.literal(node, BYTES, data)
    return scope.mention(node, expected if expected.name == "Bytes" else UNKNOWN)


def _is_overloaded(node: tree.Expression) -> bool:
    """Whether only the context can tell its type."""
    while isinstance(node, tree.Group | tree.Unary):
        node = node.inner if isinstance(node, tree.Group) else node.operand
    if isinstance(node, tree.IntLiteral | tree.FloatLiteral):
        return not node.suffix
    return isinstance(node, tree.CharLiteral | tree.StringLiteral | tree.ByteLiteral)


def _operand_hint(scope: TypingScope, expected: Type) -> Type:
    return expected if expected.name in _NUMBERS or expected == UNKNOWN else scope.types.fresh()


def unary(scope: TypingScope, node: tree.Unary, expected: Type) -> Expression:
    if node.operator.text == "!":
        return scope.make(form.Primitive, node, BOOL, "!", [scope.check(node.operand, BOOL)])
    operand = scope.check(node.operand, _operand_hint(scope, expected))
    if node.operator.text == "-":
        return apply(scope, node, "neg", [operand])
    return (
        operand
        if scope.types.head(operand.type).name in _NUMBERS
        else calls.unknown(scope, node, "+", [CallArgument(operand)])
    )


def binary(scope: TypingScope, node: tree.Binary, expected: Type) -> Expression:
    operator = node.operator.text
    hint = scope.types.fresh() if operator in COMPARISONS else _operand_hint(scope, expected)
    if operator in _SHIFTS:
        return apply(scope, node, operator, [scope.check(node.left, hint), scope.check(node.right, INT)])
    return apply(scope, node, operator, operands(scope, node.left, node.right, hint))


def operands(scope: TypingScope, left: tree.Expression, right: tree.Expression, hint: Type) -> list[Expression]:
    """Two expressions of one type. A literal takes the type of the other."""
    swapped = _is_overloaded(left) and not _is_overloaded(right)
    first = scope.check(right if swapped else left, hint)
    second = scope.check(left if swapped else right, first.type)
    # The second may have been converted to the type of the first, so it tells that only if no conversion takes it.
    type = scope.types.head(second.type)
    if scope.types.head(first.type) == UNKNOWN and type.name in _NUMBERS and not names.is_wrapped_anywhere(scope, type):
        first = scope.fit(first, type)
    return [second, first] if swapped else [first, second]


def apply(scope: TypingScope, at: tree.Node, operator: str, operands: list[Expression]) -> Expression:
    type = scope.types.settled(operands[0].type)
    result = BOOL if operator in COMPARISONS else type
    # On JS, a divisor that is checked for zero is evaluated before the dividend, though not before all of it.
    if operator in ("/", "%") and type.name in ("Int64", "UInt64") and order.matters(*operands):
        raise scope.refuse("a 64-bit division whose operands have no known order", at)
    if operator in ("+", "-") and type.name == "Int" and order.may_cancel(scope, operator, operands):
        raise scope.refuse("a sum in which the compiler may cancel two terms, with their effects", at)
    if operator in _PRIMITIVE.get(type.name, ()):
        return scope.make(form.Primitive, at, result, operator, operands)
    trait, name = library.OPERATORS[operator]
    arguments = [CallArgument(operand) for operand in operands]
    if signature := names.implementation(scope, type, trait, name):
        return calls.module_call(scope, at, signature, arguments, result)
    # Where these are not implemented, their traits define them by `equal` and `compare`.
    if operator == "!=" and (signature := names.implementation(scope, type, trait, "equal")):
        return scope.make(form.Primitive, at, BOOL, "!", [calls.module_call(scope, at, signature, arguments, BOOL)])
    if trait == "Compare" and (signature := names.implementation(scope, type, trait, "compare")):
        sign = calls.module_call(scope, at, signature, arguments, INT)
        return scope.make(form.Primitive, at, BOOL, operator, [sign, scope.literal(at, INT, 0)])
    effect = "pure" if type.name in ("String", "StringView", "Float", "Unit") else "writes"
    return scope.external(at, result, operator, operands, effect)


def index(scope: TypingScope, node: tree.Index) -> Expression:
    subject = scope.infer(node.receiver)
    return _get(scope, node, subject, scope.check(node.index, _index_type(scope, subject)))


def _index_type(scope: TypingScope, subject: Expression) -> Type:
    type = scope.types.settled(subject.type)
    return INT if element_type(type) and not names.redefines_indexing(scope, type) else UNKNOWN


def _get(scope: TypingScope, at: tree.Node, subject: Expression, position: Expression) -> Expression:
    type = scope.types.head(subject.type)
    if not names.redefines_indexing(scope, type):
        if element := element_type(type):
            return scope.make(form.Primitive, at, element, "get", [subject, position])
        if type.name == "UninitializedArray":
            return scope.external(at, type.arguments[0], "UninitializedArray::at", [subject, position], "reads")
    return calls.unknown(scope, at, "_[_]", [CallArgument(subject), CallArgument(position)])


def view(scope: TypingScope, node: tree.Slice) -> Expression:
    subject = scope.infer(node.receiver)
    type = scope.types.settled(subject.type)
    ends = {label: end for label, end in (("start", node.low), ("end", node.high)) if end}
    if element_type(type) is None or names.redefines_indexing(scope, type):
        return calls.unknown(
            scope, node, "_[_:_]", [CallArgument(subject), *(CallArgument(end, label) for label, end in ends.items())]
        )
    name = "ArrayView" if type.name in ARRAYS else type.name.removesuffix("View") + "View"
    values = [subject, *(scope.check(end, INT) for end in ends.values())]
    return scope.external(node, Type(name, type.arguments), "_[_:_]", values, "reads", [None, *ends], raises=True)


def field(scope: TypingScope, at: tree.Node, subject: Expression, name: str) -> Expression:
    type = scope.types.settled(subject.type)
    data = scope.data(type)
    if data and data.kind in ("struct", "tuple", "tuple_struct"):
        for position, member in enumerate(data.variants[0].members):
            if name == (member.name or str(position)):
                return scope.make(form.Field, at, data.member_types(type)[position], subject, position)
    scope.types.unify(type, UNKNOWN)
    return scope.external(at, UNKNOWN, f".{name}", [subject], "reads")


def assign(scope: TypingScope, node: tree.Assign) -> Expression:
    operator, target = node.operator.text.removesuffix("="), node.target
    statements: list[Expression] = []

    def once(value: Expression) -> Expression:
        return scope.local(scope.hold(value, statements), value) if operator else value

    def new(old: Expression) -> Expression:
        value = scope.check(node.value, INT if operator in _SHIFTS else old.type)
        return apply(scope, node, operator, [old, value]) if operator else value

    if isinstance(target, tree.Identifier) and target.package is None and (variable := scope.lookup(target.name)):
        return scope.make(form.Assign, node, UNIT, variable, new(scope.local(variable, target)))
    if isinstance(target, tree.Field):
        subject = once(scope.infer(target.receiver))
        old = field(scope, target, subject, target.name)
        if isinstance(old, form.Field):
            store: Expression = scope.make(form.SetField, node, UNIT, subject, old.index, new(old))
        else:
            store = scope.external(node, UNIT, f".{target.name}=", [subject, new(old)])
    elif isinstance(target, tree.Index):
        subject = once(scope.infer(target.receiver))
        position = once(scope.check(target.index, _index_type(scope, subject)))
        values = [subject, position, new(_get(scope, target, subject, position))]
        type = scope.types.head(subject.type)
        if type.name in ("Array", "FixedArray") and not names.redefines_indexing(scope, type):
            store = scope.make(form.Primitive, node, UNIT, "set", values)
        else:
            store = scope.external(node, UNIT, "_[_]=_", values)
    else:
        return scope.opaque("this assignment", [node])
    return scope.make(form.Block, node, UNIT, statements, store) if statements else store
