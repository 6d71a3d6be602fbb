"""Where the order in which arguments are evaluated is not known, and matters."""

from itertools import combinations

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
