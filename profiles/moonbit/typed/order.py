"""Where the order in which arguments are evaluated is not known and matters, or whether they are evaluated at all."""

from itertools import combinations, product

from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Expression
from profiles.moonbit.typed.scope import TypingScope

_TOTAL = ("+", "-", "*", "neg", "convert", "&", "|", "^", "<<", ">>", "abs", "min", "max")
_STATEMENTS = form.Assign | form.Return | form.Raise | form.Break | form.Continue | form.Panic


def is_inert(value: Expression) -> bool:
    """Whether it neither has an effect nor can see one."""
    if isinstance(value, form.Local):
        return not value.variable.mutable
    if isinstance(value, form.Primitive) and value.operator in _TOTAL:
        return all(map(is_inert, value.operands))
    return isinstance(value, form.Literal | form.Global | form.Lambda)


def may_be_reordered(scope: TypingScope, members: list[Expression]) -> bool:
    """Whether a program could see that the compiler takes a variant's arguments out of order.

    On JS, it runs the statements that any argument needs before it evaluates the arguments that need none.
    """
    pairs = combinations(members, 2)
    return any(matters(earlier, later) and not _is_one_expression(scope, later) for earlier, later in pairs)


def matters(first: Expression, second: Expression) -> bool:
    """Whether a program could see which of the two is evaluated first."""
    return not is_inert(first) and not is_inert(second) and (_acts(first) or _acts(second))


def may_cancel(scope: TypingScope, operator: str, operands: list[Expression]) -> bool:
    """Whether a program could see that the compiler makes `x` of `(x + f(c)) - f(c)`, with no call of `f`."""
    left, right = _terms(operands[0], 1), _terms(operands[1], 1 if operator == "+" else -1)
    if len(left) == len(right) == 1:
        return False
    parameters = {parameter.name for parameter in scope.signature.parameters}
    return any(
        sign != other_sign
        and not (is_inert(one) or is_inert(other))
        and _may_fold_alike(one, other, parameters)
        and (_may_panic(one) or any(map(_acts, operands)))
        for (one, sign), (other, other_sign) in product(left, right)
    )


def _terms(whole: Expression, sign: int) -> list[tuple[Expression, int]]:
    terms, pending = [], [(whole, sign)]
    while pending:
        value, sign = pending.pop()
        match value:
            case form.Block(_, result):
                pending.append((result, sign))
            case form.Primitive("+" | "-" as operator, [first, second]):
                pending += [(first, sign), (second, sign if operator == "+" else -sign)]
            case _:
                terms.append((value, sign))
    return terms


def _may_fold_alike(one: form.Node, other: form.Node, parameters: set[str]) -> bool:
    """Whether the compiler may take the two for the same: it folds constants, and sees through a name for a value."""
    match one, other:
        case form.Literal(first), form.Literal(second):
            return first == second
        case form.Local(first), form.Local(second):
            return first is second or not (first.mutable or second.mutable or {first.name, second.name} <= parameters)
    if _head(one) is None or _head(other) is None:
        return not any(isinstance(each, form.Local) and each.variable.mutable for each in (one, other))
    parts = zip(form.children(one), form.children(other), strict=False)
    return _head(one) == _head(other) and all(_may_fold_alike(*pair, parameters) for pair in parts)


def _head(value: form.Node) -> str | int | None:
    """What the compiler never folds away at the top of an expression."""
    match value:
        case form.Call(name) | form.Primitive("get" | "length" as name):
            return name
        case form.Field(_, index):
            return index
    return None


def _may_panic(value: Expression) -> bool:
    return any(
        (isinstance(node, form.Primitive) and node.operator in ("get", "/", "%") and not _has_a_literal_divisor(node))
        or (isinstance(node, form.External) and node.effect != "pure")
        for node in form.walk(value)
    )


def _has_a_literal_divisor(node: form.Primitive) -> bool:
    return (
        node.operator != "get" and isinstance(node.operands[1], form.Literal) and node.operands[1].value not in (0, -1)
    )


def _acts(value: Expression) -> bool:
    return form.may_write(value) or any(isinstance(node, _STATEMENTS) for node in form.walk(value))


def _is_one_expression(scope: TypingScope, value: Expression) -> bool:
    """Whether it surely needs no statement in JS."""

    def is_plain(node: form.Node) -> bool:
        match node:
            case form.Call(function):
                home = scope.namespace.declarations.home(function)
                found = home.functions.get(function) if home else None
                return found is not None and found[0].raises is None and not found[0].is_async
            case form.Primitive(operator, [first, *_]):  # an index and a wide divisor are checked by a statement
                is_division = operator in ("/", "%") and scope.types.head(first.type).name != "Int"
                return operator not in ("get", "set") and not is_division
            case form.Block(statements):
                return not statements
        simple = form.Literal | form.Local | form.Variable | form.Global | form.Field
        return isinstance(node, simple | form.Construct | form.If | form.Logical)

    return all(map(is_plain, form.walk(value)))
