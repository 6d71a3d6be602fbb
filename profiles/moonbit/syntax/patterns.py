"""Reads patterns."""

from __future__ import annotations

from profiles.moonbit.syntax import control, literals, signatures, tree
from profiles.moonbit.syntax.cursor import Cursor

_RANGES = ("..<", "..=", "..<=")


def pattern(cursor: Cursor) -> tree.Pattern:
    cursor.descend()
    start = cursor.start
    found = range_pattern(cursor)
    if cursor.accept("|"):
        found = tree.OrPattern([found, *cursor.joined(range_pattern, "|")], start=start, end=cursor.end)
    while cursor.accept("as"):
        found = tree.AliasPattern(found, cursor.binder(), start=start, end=cursor.end)
    cursor.depth -= 1
    return found


def range_pattern(cursor: Cursor) -> tree.Pattern:
    """A pattern with no `|` or `as` outside parentheses."""
    start = cursor.start
    low = _simple(cursor)
    if cursor.kind not in _RANGES:
        return low
    inclusive = cursor.take() != "..<"
    return tree.RangePattern(low, _simple(cursor), inclusive, start=start, end=cursor.end)


def _simple(cursor: Cursor) -> tree.Pattern:
    start, kind = cursor.start, cursor.kind
    if kind == "NAME" and cursor.peek() != "(":
        return cursor.binder()
    if kind in ("CAPITAL", "PACKAGE", "NAME"):
        return _constructor(cursor)
    if kind in literals.CONSTANTS or kind == "-":
        return tree.LiteralPattern(literals.constant(cursor), start=start, end=cursor.end)
    if cursor.accept("_"):
        return tree.WildcardPattern(start=start, end=cursor.end)
    if cursor.accept("["):
        return tree.ArrayPattern(cursor.items(_array_item, ",", "]"), start=start, end=cursor.end)
    if cursor.accept("("):
        return _parenthesised(cursor, start)
    if not cursor.accept("{"):
        raise cursor.unexpected("a pattern")
    if cursor.kind in ("NAME", "..", "}"):
        fields = cursor.items(_field, ",", "}")
        return tree.RecordPattern([f for f in fields if f], start=start, end=cursor.end)
    entries = cursor.items(_entry, ",", "}")
    return tree.MapPattern([e for e in entries if e], start=start, end=cursor.end)


def _parenthesised(cursor: Cursor, start: int) -> tree.Pattern:
    first = pattern(cursor)
    if cursor.accept(","):
        return tree.TuplePattern([first, *cursor.items(pattern, ",", ")")], start=start, end=cursor.end)
    if cursor.accept("with"):
        return tree.DefaultsPattern(first, cursor.items(control.binding, ",", ")"), start=start, end=cursor.end)
    declared = signatures.annotation(cursor)
    cursor.expect(")")
    return tree.AnnotatedPattern(first, declared, start=start, end=cursor.end) if declared else first


def _constructor(cursor: Cursor) -> tree.ConstructorPattern:
    start = cursor.start
    owner = signatures.qualifier(cursor)
    if cursor.kind in ("NAME", "_", ".."):
        package, name = None, cursor.take()
    else:
        named = signatures.type_name(cursor)
        package, name = named.package, named.name
    arguments = [each for each in cursor.items(_argument, ",", ")") if each] if cursor.accept("(") else None
    return tree.ConstructorPattern(owner, package, name, arguments, start=start, end=cursor.end)


def _argument(cursor: Cursor) -> tree.PatternArgument | None:
    """Reads a constructor's argument. None stands for `..`, here and in `_field` and `_entry`."""
    start = cursor.start
    if cursor.accept(".."):
        return None
    if cursor.at("LABEL"):
        name = cursor.label()
        return tree.PatternArgument(
            name, tree.Binder(name, start=start, end=cursor.end - 1), start=start, end=cursor.end
        )
    label = None
    if cursor.at("NAME") and cursor.peek() == "=":
        label = cursor.take()
        cursor.take()
    return tree.PatternArgument(label, pattern(cursor), start=start, end=cursor.end)


def _field(cursor: Cursor) -> tree.FieldPattern | None:
    if cursor.accept(".."):
        return None
    name = cursor.binder()
    return tree.FieldPattern(
        name.name, pattern(cursor) if cursor.accept(":") else name, start=name.start, end=cursor.end
    )


def _entry(cursor: Cursor) -> tree.EntryPattern | None:
    if cursor.accept(".."):
        return None
    key = literals.constant(cursor)
    cursor.accept("?")
    cursor.expect(":")
    return tree.EntryPattern(key, pattern(cursor), start=key.start, end=cursor.end)


def _array_item(cursor: Cursor) -> tree.Pattern:
    start = cursor.start
    if not cursor.accept(".."):
        return pattern(cursor)
    cursor.accept("as")
    return tree.RestPattern(None if cursor.kind in (",", "]") else pattern(cursor), start=start, end=cursor.end)


def regex_pattern(cursor: Cursor) -> tree.RegexPattern:
    start = cursor.start
    return tree.RegexPattern(_regex_parts(cursor), start=start, end=cursor.end)


def _regex_parts(cursor: Cursor) -> list[tree.Expression | tree.Binder]:
    cursor.descend()
    parts: list[tree.Expression | tree.Binder] = []
    while True:
        if cursor.accept("("):
            parts += [part for item in cursor.items(_regex_item, ",", ")") for part in item]
        elif cursor.at("NAME"):
            parts.append(cursor.binder())
        elif cursor.kind in ("CAPITAL", "PACKAGE"):
            name = signatures.type_name(cursor)
            parts.append(tree.Constructor(None, name.package, name.name, start=name.start, end=name.end))
        elif not cursor.accept("_"):
            parts.append(literals.constant(cursor))
        if cursor.kind not in ("+", "|", "as"):
            cursor.depth -= 1
            return parts
        cursor.take()


def _regex_item(cursor: Cursor) -> list[tree.Expression | tree.Binder]:
    """A regular expression, or `before=name` or `after~` beside one."""
    start = cursor.start
    if cursor.at("LABEL"):
        return [tree.Binder(cursor.label(), start=start, end=cursor.end - 1)]
    if cursor.at("NAME") and cursor.peek() == "=":
        cursor.take()
        cursor.take()
    return _regex_parts(cursor)
