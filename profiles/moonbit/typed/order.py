"""Where the order in which arguments are evaluated is not known, and matters."""

from itertools import combinations

from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Expression
from profiles.moonbit.typed.scope import TypingScope

_STATEMENTS = form.Assign | form.Return | form.Raise | form.Break | form.Continue | form.Panic


def is_inert(value: Expression) -> bool:
    """Whether it neither has an effect nor can see one."""
    if isinstance(value, form.Local):
        return not value.variable.mutable
    if isinstance(value, form.Primitive) and value.operator in ("+", "-", "*", "neg"):
        return all(map(is_inert, value.operands))
    return isinstance(value, form.Literal | form.Global | form.Lambda)


def may_be_reordered(scope: TypingScope, members: list[Expression]) -> bool:
    """Whether a program could see that the compiler takes a variant's arguments out of order.

    On JS, it runs the statements that any argument needs before it evaluates the arguments that need none.
    """
    return any(
        not _is_one_expression(scope, later) and (_acts(earlier) or _acts(later))
        for earlier, later in combinations([member for member in members if not is_inert(member)], 2)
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
