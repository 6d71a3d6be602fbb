"""Reads types, and the parts of a function's signature."""

from __future__ import annotations

from profiles.moonbit.syntax import expressions, tree
from profiles.moonbit.syntax.cursor import Cursor


def type_(cursor: Cursor) -> tree.Type:
    cursor.descend()
    start = cursor.start
    found: tree.Type
    is_async = cursor.accept("async")
    if is_async or cursor.at("("):
        cursor.expect("(")
        items = cursor.items(type_, ",", ")")
        if is_async or not items or cursor.at("->"):
            cursor.expect("->")
            found = tree.FunctionType(is_async, items, type_(cursor), _raises(cursor), start=start, end=cursor.end)
        else:
            found = items[0] if len(items) == 1 else tree.TupleType(items, start=start, end=cursor.end)
    elif cursor.accept("_"):
        found = tree.InferredType(start=start, end=cursor.end)
    else:
        found = owner(cursor)
        if isinstance(found, tree.NamedType) and cursor.accept("["):
            found.arguments = cursor.items(type_, ",", "]")
            found.end = cursor.end
    while cursor.accept("?"):
        found = tree.OptionType(found, start=start, end=cursor.end)
    cursor.depth -= 1
    return found


def annotation(cursor: Cursor) -> tree.Type | None:
    return type_(cursor) if cursor.accept(":") else None


def type_name(cursor: Cursor) -> tree.NamedType:
    start = cursor.start
    if cursor.at("PACKAGE"):
        package = cursor.take()[1:]
        name = cursor.take() if cursor.at(".NAME") else cursor.expect(".CAPITAL")
        return tree.NamedType(package, name[1:], [], start=start, end=cursor.end)
    if not cursor.at("CAPITAL"):
        raise cursor.unexpected("a type")
    return tree.NamedType(None, cursor.take(), [], start=start, end=cursor.end)


def owner(cursor: Cursor) -> tree.NamedType | tree.ObjectType:
    """What can stand before `::`."""
    start = cursor.start
    if cursor.accept("&"):
        trait = type_name(cursor)
        return tree.ObjectType(trait.package, trait.name, start=start, end=cursor.end)
    return type_name(cursor)


def qualifier(cursor: Cursor) -> tree.NamedType | tree.ObjectType | None:
    """Reads `Owner::`, if that comes next."""
    if cursor.kind == "&" or cursor.peek(2 if cursor.kind == "PACKAGE" else 1) == "::":
        found = owner(cursor)
        cursor.expect("::")
        return found
    return None


def type_parameters(cursor: Cursor) -> list[tree.TypeParameter]:
    return cursor.items(_type_parameter, ",", "]") if cursor.accept("[") else []


def _type_parameter(cursor: Cursor) -> tree.TypeParameter:
    start = cursor.start
    name = cursor.take() if cursor.at("_") else cursor.expect("CAPITAL")
    return tree.TypeParameter(name, bounds(cursor), start=start, end=cursor.end)


def bounds(cursor: Cursor) -> list[tree.NamedType]:
    return cursor.joined(type_name, "+") if cursor.accept(":") else []


def parameters(cursor: Cursor) -> list[tree.Parameter]:
    cursor.expect("(")
    return cursor.items(parameter, ",", ")")


def parameter(cursor: Cursor) -> tree.Parameter:
    start = cursor.start
    passing: tree.Passing = "positional"
    if cursor.at("LABEL"):
        passing, name = "labelled", cursor.label()
    elif cursor.kind in ("NAME", "_"):
        name = cursor.take()
        if cursor.accept("?"):
            passing = "optional"
    else:
        return tree.Parameter(passing, "_", type_(cursor), None, start=start, end=cursor.end)
    declared = annotation(cursor)
    default = expressions.expression(cursor) if passing != "positional" and cursor.accept("=") else None
    return tree.Parameter(passing, name, declared, default, start=start, end=cursor.end)


def result_and_raises(cursor: Cursor) -> tuple[tree.Type | None, tree.Raises | None]:
    """What follows the parameters: `-> Result raise Error`."""
    return type_(cursor) if cursor.accept("->") else None, _raises(cursor)


def _raises(cursor: Cursor) -> tree.Raises | None:
    start = cursor.start
    found = None
    if cursor.accept("noraise"):
        found = tree.Raises("noraise", None, start=start, end=cursor.end)
    elif cursor.accept("raise") or cursor.accept("!"):
        if cursor.accept("?"):
            found = tree.Raises("raise?", None, start=start, end=cursor.end)
        else:
            error = type_(cursor) if cursor.kind in ("CAPITAL", "PACKAGE", "_") else None
            found = tree.Raises("raise", error, start=start, end=cursor.end)
    if cursor.at("+") and cursor.peek() == "nocancel":
        cursor.take()
    cursor.accept("nocancel")
    return found
