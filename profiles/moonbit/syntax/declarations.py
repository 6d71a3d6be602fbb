"""Reads a file's top level."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, cast, get_args

from profiles.moonbit.syntax import control, expressions, literals, signatures, tree
from profiles.moonbit.syntax.cursor import TOO_DEEP, Cursor
from profiles.moonbit.syntax.errors import ParseError
from profiles.moonbit.syntax.lexer import tokenize
from profiles.moonbit.syntax.recovery import skip_declaration

_ATTRIBUTE = re.compile(r"#([\w.]+)(.*)")

# Attributes and visibility: the first fields of every declaration.
_Head = tuple[list[tree.Attribute], tree.Visibility]


def parse(source: bytes) -> tree.SourceFile:
    """The tree of a .mbt or .mbtp file, or a `ParseError`.

    Whether a program is valid is the compiler's decision: a few forms that it refuses still get a tree here.
    """
    file, faults = parse_partly(source)
    if faults:
        raise faults[0]
    return file


def parse_partly(source: bytes) -> tuple[tree.SourceFile, list[ParseError]]:
    """The tree with an `Opaque` for each declaration that does not parse, and why. Raises if it is not UTF-8."""
    faults: list[ParseError] = []
    tokens, comments = tokenize(source, faults)
    cursor = Cursor(tokens)
    declarations: list[tree.Declaration] = []
    while not cursor.at("END"):
        place = cursor.place
        try:
            declarations.append(_whole_declaration(cursor))
        except ParseError as error:
            faults.append(error)
            cursor.return_to(place)
            declarations.append(_opaque(cursor))
        cursor.accept(";")
    return tree.SourceFile(declarations, comments, start=0, end=len(source)), faults


def _whole_declaration(cursor: Cursor) -> tree.Declaration:
    try:
        declaration = _declaration(cursor)
    except RecursionError:  # the caller had used up much of the stack already
        raise ParseError(cursor.start, TOO_DEEP) from None
    if cursor.kind not in (";", "END"):
        raise cursor.unexpected("a new line")
    return declaration


def _opaque(cursor: Cursor) -> tree.Opaque:
    start = cursor.start
    head: _Head = _attributes(cursor), "default"
    test = None
    is_test = _is_at_test(cursor)
    if is_test:
        with suppress(ParseError):
            test = _test(cursor, head, start, _empty_body)
    is_rest = not skip_declaration(cursor)
    while is_test and test is None and not cursor.at("END"):  # it cannot be called, so what follows cannot be numbered
        is_rest = True
        cursor.take()
    return tree.Opaque(*head, None if is_rest else test, is_rest, start=start, end=cursor.end)


def _empty_body(cursor: Cursor) -> tree.Block:
    if not cursor.at("{"):
        raise cursor.unexpected("`{`")
    return tree.Block([], start=cursor.start, end=cursor.start)


def _is_at_test(cursor: Cursor) -> bool:
    return cursor.at("test") or (cursor.at("async") and cursor.peek() == "test")


def _declaration(cursor: Cursor) -> tree.Declaration:
    start = cursor.start
    attributes = _attributes(cursor)
    declared = cursor.accept("declare")
    head = attributes, _visibility(cursor)
    if cursor.at("extern") and cursor.peek() == "type":
        cursor.take()
    if _is_at_test(cursor):
        return _test(cursor, head, start, control.block)
    # `extend`, `predicate` and `lemma` are keywords only here.
    match cursor.text:
        case "fn" | "async" | "extern" | "predicate" | "lemma":
            return _function(cursor, head, start, has_body=not declared)
        case "let" | "const":
            return _value(cursor, head, start, has_value=not declared)
        case "impl":
            return _impl(cursor, head, start)
        case "struct" | "enum" | "extenum" | "suberror" | "type":
            return _type_declaration(cursor, head, start)
        case "trait":
            cursor.take()
            name, supertraits = cursor.expect("CAPITAL"), signatures.bounds(cursor)
            methods = cursor.items(_trait_method, ";", "}") if cursor.accept("{") else []
            return tree.Trait(*head, name, supertraits, methods, start=start, end=cursor.end)
        case "using":
            cursor.take()
            return tree.Using(*head, cursor.expect("PACKAGE")[1:], _names(cursor), start=start, end=cursor.end)
        case "extend":
            cursor.take()
            extended = signatures.owner(cursor)
            cursor.expect("with")
            trait = signatures.owner(cursor)
            cursor.expect("::")
            return tree.Extend(*head, extended, trait, _names(cursor), start=start, end=cursor.end)
    raise cursor.unexpected("a declaration")


def _attributes(cursor: Cursor) -> list[tree.Attribute]:
    found = []
    while cursor.at("ATTRIBUTE") and (parts := _ATTRIBUTE.match(cursor.text)):
        start = cursor.start
        cursor.take()
        found.append(tree.Attribute(parts[1], parts[2].strip(), start=start, end=cursor.end))
    return found


def _visibility(cursor: Cursor) -> tree.Visibility:
    if cursor.accept("priv"):
        return "priv"
    if not cursor.accept("pub"):
        return "default"
    if not cursor.accept("("):
        return "pub"
    written = f"pub({cursor.text})"
    if written not in get_args(tree.Visibility):
        raise cursor.unexpected("`all`, `open` or `readonly`")
    cursor.take()
    cursor.expect(")")
    return cast(tree.Visibility, written)


def _test(cursor: Cursor, head: _Head, start: int, body: Callable[[Cursor], tree.Block]) -> tree.Test:
    is_async = cursor.accept("async")
    cursor.take()
    spelling = cursor.text[1:-1] if cursor.at("STRING") else ""
    name = literals.string(cursor) if cursor.at("STRING") else None
    parameters = signatures.parameters(cursor) if cursor.at("(") else None
    return tree.Test(*head, is_async, name, spelling, parameters, body(cursor), start=start, end=cursor.end)


def _value(cursor: Cursor, head: _Head, start: int, has_value: bool) -> tree.Value:
    is_const = cursor.take() == "const"
    name = cursor.expect("CAPITAL" if is_const else "NAME")
    declared = signatures.annotation(cursor)
    value = expressions.expression(cursor) if has_value and cursor.expect("=") else None
    return tree.Value(*head, is_const, name, declared, value, start=start, end=cursor.end)


def _function(cursor: Cursor, head: _Head, start: int, has_body: bool) -> tree.Function:
    """Reads a function, or the method of a trait or an `impl`, where `fn` may be left out."""
    is_async = cursor.accept("async")
    language = literals.string(cursor) if cursor.accept("extern") else None
    is_async = cursor.accept("async") or is_async
    kind: Literal["fn", "predicate", "lemma"] = "fn"
    if not cursor.accept("fn") and cursor.text in ("predicate", "lemma") and cursor.peek() != "(":
        kind = "lemma" if cursor.take() == "lemma" else "predicate"
    type_parameters = signatures.type_parameters(cursor)
    owner = signatures.qualifier(cursor)
    name = cursor.take() if owner and cursor.at("CAPITAL") else cursor.expect("NAME")
    cursor.accept("!")
    parameters = signatures.parameters(cursor) if cursor.at("(") else None
    result, raises = signatures.result_and_raises(cursor)
    where = control.where(cursor)
    body = (_stub(cursor) if cursor.accept("=") else control.block(cursor)) if has_body else None
    signature = *head, kind, language, is_async, type_parameters, owner, name, parameters, result, raises
    return tree.Function(*signature, where, body, start=start, end=cursor.end)


def _stub(cursor: Cursor) -> tree.Stub:
    start = cursor.start
    lines = []
    while cursor.at("RAW_LINE"):
        lines.append(cursor.take()[2:])
    strings = ["\n".join(lines) if lines else literals.string(cursor)]
    if cursor.at("STRING"):
        strings.append(literals.string(cursor))
    return tree.Stub(strings, start=start, end=cursor.end)


def _trait_method(cursor: Cursor) -> tree.Function:
    start = cursor.start
    method = _function(cursor, (_attributes(cursor), "default"), start, has_body=False)
    if cursor.accept("="):
        cursor.expect("_")
    return method


def _impl(cursor: Cursor, head: _Head, start: int) -> tree.Impl:
    cursor.take()
    type_parameters = signatures.type_parameters(cursor)
    trait = signatures.type_name(cursor)
    implementer = signatures.type_(cursor) if cursor.accept("for") else None
    method = _function(cursor, ([], head[1]), cursor.start, has_body=True) if cursor.accept("with") else None
    return tree.Impl(*head, type_parameters, trait, implementer, method, start=start, end=cursor.end)


def _type_declaration(cursor: Cursor, head: _Head, start: int) -> tree.TypeDeclaration:
    keyword = cursor.take()
    name = signatures.type_name(cursor)
    parameters = signatures.type_parameters(cursor)
    found = tree.TypeDeclaration(
        *head, "abstract", name.package, name.name, parameters, [], [], [], None, [], start=start, end=start
    )
    if keyword == "type":
        if cursor.accept("="):
            found.kind, found.aliased = "alias", signatures.type_(cursor)
    elif keyword != "struct":
        found.kind = cast(Literal["enum", "extenum", "suberror"], keyword)
        cursor.accept("+=")
        if keyword == "enum" or cursor.at("{"):
            cursor.expect("{")
            found.variants = cursor.items(_variant, ";", "}")
    elif cursor.accept("("):
        found.kind, found.fields = "tuple_struct", cursor.items(_field, ",", ")")
    else:
        cursor.expect("{")
        members = cursor.items(_member, ";", "}")
        found.kind = "struct"
        found.fields = [member for member in members if isinstance(member, tree.FieldDeclaration)]
        found.constructors = [member for member in members if isinstance(member, tree.Function)]
    if cursor.accept("derive"):
        cursor.expect("(")
        found.derives = cursor.items(_derive, ",", ")")
    found.end = cursor.end
    return found


def _member(cursor: Cursor) -> tree.FieldDeclaration | tree.Function:
    return _trait_method(cursor) if cursor.at("fn") else _field(cursor)


def _field(cursor: Cursor) -> tree.FieldDeclaration:
    start = cursor.start
    head = _attributes(cursor), _visibility(cursor)
    mutable = cursor.accept("mut")
    name = cursor.label() if cursor.kind in ("NAME", "LABEL") else None
    if name:
        cursor.expect(":")
    return tree.FieldDeclaration(*head, mutable, name, signatures.type_(cursor), start=start, end=cursor.end)


def _variant(cursor: Cursor) -> tree.Variant:
    start = cursor.start
    attributes = _attributes(cursor)
    name = cursor.expect("CAPITAL")
    fields = cursor.items(_field, ",", ")") if cursor.accept("(") else []
    if cursor.accept("="):
        literals.constant(cursor)
    return tree.Variant(attributes, name, fields, start=start, end=cursor.end)


def _derive(cursor: Cursor) -> tree.Derive:
    trait = signatures.type_name(cursor)
    arguments = cursor.items(expressions.argument, ",", ")") if cursor.accept("(") else []
    return tree.Derive(trait, arguments, start=trait.start, end=cursor.end)


def _names(cursor: Cursor) -> list[tree.ImportedName]:
    cursor.expect("{")
    return cursor.items(_imported_name, ",", "}")


def _imported_name(cursor: Cursor) -> tree.ImportedName:
    def name() -> str:
        return cursor.take() if cursor.at("CAPITAL") else cursor.expect("NAME")

    start = cursor.start
    if cursor.kind in ("type", "trait"):
        cursor.take()
    return tree.ImportedName(name(), name() if cursor.accept("as") else None, start=start, end=cursor.end)
