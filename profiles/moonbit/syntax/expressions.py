"""Reads expressions: operators by precedence, then the operands."""

from __future__ import annotations

from profiles.moonbit.syntax import control, literals, patterns, signatures, tree
from profiles.moonbit.syntax.cursor import Cursor

# Loosest first. Unlike in most languages, the bitwise operators are looser than comparisons.
_LEVELS = ["→", "||", "&&", "|", "^", "&", "== != < > <= >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_RIGHT_ASSOCIATIVE = frozenset({"→", "||", "&&"})
_PREFIXES = frozenset({"-", "+", "!"})
_SUFFIXES = frozenset({"(", "[", ".NAME", ".INDEX", ".."})
_RANGES = frozenset({"..<", "..=", "..<=", ">..", ">=.."})
_EXTENDS_OPERAND = _RANGES | {"is", "as", "=~"}


def expression(cursor: Cursor, arrows: bool = True) -> tree.Expression:
    """Reads one expression. Without `arrows`, a `=>` that follows belongs to the enclosing construct."""
    cursor.descend()
    found: tree.Expression
    if cursor.kind in control.KEYWORDS:
        found = control.keyword_expression(cursor)
    elif arrows and _past_arrow(cursor):
        found = _arrow_function(cursor, only_block=False)
    else:
        found = infix(cursor)
        if cursor.kind in ("|>", "<|"):
            found = _pipes(cursor, found)
        if cursor.kind in ("<+", "<?"):
            found = tree.TemplateWrite(found, cursor.operator(), infix(cursor), start=found.start, end=cursor.end)
        if cursor.kind == "catch":
            found = control.handlers(cursor, found, found.start)
    cursor.depth -= 1
    return found


def pipeline(cursor: Cursor) -> tree.Expression:
    return _pipes(cursor, infix(cursor))


def _pipes(cursor: Cursor, left: tree.Expression) -> tree.Expression:
    while cursor.kind in ("|>", "<|"):
        operator = cursor.operator()
        body = _past_arrow(cursor)
        right = _arrow_function(cursor, only_block=True) if body and cursor.peek(body) == "{" else infix(cursor)
        left = tree.Pipe(left, operator, right, start=left.start, end=right.end)
    return left


def infix(cursor: Cursor) -> tree.Expression:
    """Binary operators. They wait on a stack, so that a long chain needs no recursion."""
    right = _operand(cursor)
    waiting: list[tuple[int, tree.Expression, tree.Operator]] = []
    while True:
        if cursor.kind in _EXTENDS_OPERAND:
            right = _extended(cursor, right)
        level = _PRECEDENCE.get(cursor.kind, -1)
        while waiting and waiting[-1][0] >= level + (cursor.kind in _RIGHT_ASSOCIATIVE):
            _, left, operator = waiting.pop()
            right = tree.Binary(left, operator, right, start=left.start, end=right.end)
        if level < 0:
            return right
        waiting.append((level, right, cursor.operator()))
        # Formulas may have `match` or `if` as their last operand.
        right = expression(cursor) if cursor.kind in ("match", "if") else _operand(cursor)


def _extended(cursor: Cursor, left: tree.Expression) -> tree.Expression:
    """Ranges, then `is`, `as` and `=~`: all bind tighter than any binary operator."""
    start = left.start
    if cursor.kind in _RANGES:
        left = tree.Range(left, cursor.operator(), _operand(cursor), start=start, end=cursor.end)
    if cursor.accept("is"):
        return tree.Is(left, patterns.range_pattern(cursor), start=start, end=cursor.end)
    if cursor.accept("as"):
        return tree.As(left, signatures.owner(cursor), start=start, end=cursor.end)
    if cursor.accept("=~"):
        return tree.RegexMatch(left, patterns.regex_pattern(cursor), start=start, end=cursor.end)
    return left


def _operand(cursor: Cursor) -> tree.Expression:
    prefixes = []
    while cursor.kind in _PREFIXES:
        prefixes.append(cursor.operator())
    start = cursor.start
    found: tree.Expression
    if cursor.kind == "NAME":
        found = tree.Identifier(None, cursor.take(), start=start, end=cursor.end)
    elif cursor.kind in literals.CONSTANTS:
        found = literals.constant(cursor)
    else:
        found = _PRIMARIES.get(cursor.kind, _no_expression)(cursor)
    while (kind := cursor.kind) in _SUFFIXES:
        text = cursor.take()
        if kind == "(":
            found = tree.Call(found, cursor.items(argument, ",", ")"), start=start, end=cursor.end)
        elif kind == "[":
            found = _subscript(cursor, found)
        elif kind == ".." or (kind == ".NAME" and cursor.kind == "("):
            name = cursor.expect("NAME") if kind == ".." else text[1:]
            cursor.expect("(")
            arguments = cursor.items(argument, ",", ")")
            found = tree.MethodCall(found, name, arguments, kind == "..", start=start, end=cursor.end)
        else:
            found = tree.Field(found, text[1:], start=start, end=cursor.end)
    while prefixes:
        found = _prefixed(prefixes.pop(), found)
    return found


def _prefixed(operator: tree.Operator, operand: tree.Expression) -> tree.Expression:
    start, end = operator.start, operand.end
    match operator.text, operand:
        case "-", tree.IntLiteral(value, suffix):
            return tree.IntLiteral(-value, suffix, start=start, end=end)
        case "-", tree.FloatLiteral(number, suffix):
            return tree.FloatLiteral(-number, suffix, start=start, end=end)
    return tree.Unary(operator, operand, start=start, end=end)


def _subscript(cursor: Cursor, receiver: tree.Expression) -> tree.Expression:
    low = None if cursor.at(":") else expression(cursor)
    if low and cursor.accept("]"):
        return tree.Index(receiver, low, start=receiver.start, end=cursor.end)
    if not cursor.accept(":"):
        raise cursor.unexpected("`]`")
    high = None if cursor.at("]") else expression(cursor)
    cursor.expect("]")
    return tree.Slice(receiver, low, high, start=receiver.start, end=cursor.end)


def argument(cursor: Cursor) -> tree.Argument:
    start = cursor.start
    passing: tree.Passing
    if cursor.kind == "NAME" and (symbol := cursor.peek()) in ("=", "?"):
        passing, label = "labelled" if symbol == "=" else "optional", cursor.take()
        label_end = cursor.end
        cursor.accept("?")
    elif cursor.kind == "LABEL" and cursor.peek() != ":":
        passing, label = "labelled", cursor.label()
        label_end = cursor.end - 1
    else:
        return tree.Argument("positional", None, expression(cursor), start=start, end=cursor.end)
    value = expression(cursor) if cursor.accept("=") else tree.Identifier(None, label, start=start, end=label_end)
    return tree.Argument(passing, label, value, start=start, end=cursor.end)


def _past_arrow(cursor: Cursor) -> int:
    """How far ahead the body is, if an arrow function starts here; else 0."""
    if cursor.kind in ("NAME", "_"):
        return 2 if cursor.peek() == "=>" else 0
    if cursor.kind == "(" and (cursor.peek() == ")" or cursor.peek(2) in (",", ")", ":")):
        ahead = cursor.past_brackets()
        return ahead + 1 if cursor.peek(ahead) == "=>" else 0
    return 0


def _arrow_function(cursor: Cursor, only_block: bool) -> tree.Lambda:
    start = cursor.start
    parameters = signatures.parameters(cursor) if cursor.at("(") else [signatures.parameter(cursor)]
    cursor.expect("=>")
    body = control.block(cursor) if only_block else control.action(cursor)
    return tree.Lambda(False, parameters, None, None, body, start=start, end=cursor.end)


def _anonymous_function(cursor: Cursor) -> tree.Lambda:
    start = cursor.start
    is_async = cursor.accept("async")
    cursor.expect("fn")
    cursor.accept("!")
    return control.function_literal(cursor, is_async, start)


def _no_expression(cursor: Cursor) -> tree.Expression:
    raise cursor.unexpected("an expression")


def _hole(cursor: Cursor) -> tree.Expression:
    start = cursor.start
    cursor.take()
    return tree.Hole(start=start, end=cursor.end)


def _qualified(cursor: Cursor) -> tree.Expression:
    start = cursor.start
    owner = signatures.qualifier(cursor)
    if owner and cursor.at("NAME"):
        return tree.MethodName(owner, cursor.take(), start=start, end=cursor.end)
    if owner and cursor.at("{"):
        return _record(cursor, owner, start)
    if cursor.at("PACKAGE") and cursor.peek() == ".NAME" and not owner:
        return tree.Identifier(cursor.take()[1:], cursor.take()[1:], start=start, end=cursor.end)
    name = signatures.type_name(cursor)
    return tree.Constructor(owner, name.package, name.name, start=start, end=cursor.end)


def _parenthesised(cursor: Cursor) -> tree.Expression:
    start = cursor.start
    cursor.take()
    if cursor.accept(")"):
        return tree.Unit(start=start, end=cursor.end)
    first = expression(cursor)
    if cursor.accept(",") and not cursor.at(")"):
        return tree.Tuple([first, *cursor.items(expression, ",", ")")], start=start, end=cursor.end)
    declared = signatures.annotation(cursor)
    cursor.expect(")")
    if declared:
        return tree.Annotated(first, declared, start=start, end=cursor.end)
    return tree.Group(first, start=start, end=cursor.end)


def _array(cursor: Cursor) -> tree.Expression:
    start = cursor.start
    is_iter = cursor.take() == "[|"
    closer = "|]" if is_iter else "]"
    if cursor.at("for"):
        return control.comprehension(cursor, start, closer)
    return tree.Array(cursor.items(_array_item, ",", closer), is_iter, start=start, end=cursor.end)


def _array_item(cursor: Cursor) -> tree.Expression | tree.Spread:
    start = cursor.start
    if cursor.kind == "..":
        cursor.take()
        return tree.Spread(expression(cursor), start=start, end=cursor.end)
    return expression(cursor)


def _braces(cursor: Cursor) -> tree.Expression:
    start, first = cursor.start, cursor.peek()
    if first == ".." or (first == "NAME" and cursor.peek(2) in (":", ",", "}")):
        return _record(cursor, None, start)
    key = 2 if first == "-" else 1
    if first == "}" or (cursor.peek(key) in literals.CONSTANTS and cursor.peek(key + 1) == ":"):
        cursor.take()
        return tree.Map(cursor.items(_map_entry, ",", "}"), start=start, end=cursor.end)
    return control.block(cursor)


def _record(cursor: Cursor, owner: tree.NamedType | tree.ObjectType | None, start: int) -> tree.Record:
    cursor.take()
    base = expression(cursor) if cursor.accept("..") else None
    if base and not cursor.at("}"):
        cursor.expect(",")
    return tree.Record(owner, base, cursor.items(_field_value, ",", "}"), start=start, end=cursor.end)


def _field_value(cursor: Cursor) -> tree.FieldValue:
    start = cursor.start
    name = cursor.expect("NAME")
    value = expression(cursor) if cursor.accept(":") else tree.Identifier(None, name, start=start, end=cursor.end)
    return tree.FieldValue(name, value, start=start, end=cursor.end)


def _map_entry(cursor: Cursor) -> tree.MapEntry:
    key = literals.constant(cursor)
    cursor.expect(":")
    return tree.MapEntry(key, expression(cursor), start=key.start, end=cursor.end)


def _interpolation(cursor: Cursor) -> tree.Expression:
    start = cursor.start
    prefix = cursor.take()[:-1]
    return tree.Interpolation(_parts(cursor, has_escapes=prefix != "re"), prefix, start=start, end=cursor.end)


def _multiline_string(cursor: Cursor) -> tree.Expression:
    start = cursor.start
    parts: list[str | tree.Expression] = []
    while (kind := cursor.kind) in ("RAW_LINE", "LINE_START"):
        text = cursor.take()[2:]
        parts += ["\n", text] if kind == "RAW_LINE" else ["\n", *_parts(cursor, has_escapes=True)]
    return tree.MultilineString(parts[1:], start=start, end=cursor.end)


def _parts(cursor: Cursor, has_escapes: bool) -> list[str | tree.Expression]:
    parts: list[str | tree.Expression] = []
    while True:
        start = cursor.start
        if text := cursor.take():
            parts.append(literals.unescape(text, start) if has_escapes else text)
        if cursor.accept("STRING_END"):
            return parts
        cursor.take()
        parts.append(expression(cursor))
        cursor.expect("}")


def _quantifier(cursor: Cursor) -> tree.Expression:
    start = cursor.start
    universal = cursor.take() == "∀"
    binder = cursor.binder()
    cursor.expect(":")
    declared = signatures.type_(cursor)
    cursor.expect(",")
    body = expression(cursor)
    return tree.Quantifier("forall" if universal else "exists", binder, declared, body, start=start, end=cursor.end)


_PRIMARIES = {
    "CAPITAL": _qualified,
    "PACKAGE": _qualified,
    "&": _qualified,
    "(": _parenthesised,
    "[": _array,
    "[|": _array,
    "{": _braces,
    "_": _hole,
    "fn": _anonymous_function,
    "async": _anonymous_function,
    "STRING_START": _interpolation,
    "RAW_LINE": _multiline_string,
    "LINE_START": _multiline_string,
    "∀": _quantifier,
    "∃": _quantifier,
}
