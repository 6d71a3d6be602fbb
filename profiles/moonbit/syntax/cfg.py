"""Decides `#cfg(...)` as the compiler does."""

from profiles.moonbit.syntax import expressions, tree
from profiles.moonbit.syntax.cursor import Cursor
from profiles.moonbit.syntax.errors import ParseError
from profiles.moonbit.syntax.lexer import tokenize


class _MalformedError(Exception):
    pass


def is_active(declaration: tree.Declaration, target: str, platform: str) -> bool:
    """Whether the compiler keeps `declaration`. The embedded compiler knows no platform: pass "" for it."""
    settings = {"target": target, "platform": platform}
    return all(_allows(attribute.payload, settings) for attribute in declaration.attributes if attribute.name == "cfg")


def _allows(payload: str, settings: dict[str, str]) -> bool:
    try:
        cursor = Cursor(tokenize(payload.encode())[0])
        cursor.expect("(")
        condition = expressions.argument(cursor)
        cursor.expect(")")
        return _holds(condition, settings)
    except (ParseError, _MalformedError):
        return True  # the compiler warns, and ignores the attribute


def _holds(condition: tree.Argument, settings: dict[str, str]) -> bool:
    match condition.label, condition.value:
        case str(key), tree.StringLiteral(value):
            return settings.get(key) == value
        case None, tree.BoolLiteral(truth):
            return truth
        case None, tree.Call(tree.Identifier(None, "not"), [inner]):
            return not _holds(inner, settings)
        case None, tree.Call(tree.Identifier(None, "any" | "all" as name), arguments):
            results = [_holds(argument, settings) for argument in arguments]
            return any(results) if name == "any" else all(results)
    raise _MalformedError
