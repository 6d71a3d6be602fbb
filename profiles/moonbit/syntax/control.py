"""Reads blocks, statements and the expressions that start with a keyword."""

from __future__ import annotations

from collections.abc import Callable

from profiles.moonbit.syntax import expressions, patterns, signatures, tree
from profiles.moonbit.syntax.cursor import Cursor

KEYWORDS = frozenset({"if", "match", "lexmatch", "lexscan", "try", "try?", "try!", "while", "for", "loop", "LABEL"})

_STATEMENTS = frozenset({"let", "letrec", "guard", "guard!", "defer", "errdefer", "proof_assert", "proof_let"})
_JUMPS = frozenset({"return", "raise", "break", "continue", "..."})
_ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%="})
_ENDS_JUMP = frozenset({";", "}", ")", "]", ","})

# Patterns, iterable, bindings, condition and updates: what stands between `for` and the body.
_Header = tuple[
    list[tree.Pattern], tree.Expression | None, list[tree.Binding], tree.Expression | None, list[tree.Binding]
]


def block(cursor: Cursor) -> tree.Block:
    start = cursor.start
    cursor.expect("{")
    return tree.Block(cursor.items(_statement, ";", "}"), start=start, end=cursor.end)


def _statement(cursor: Cursor) -> tree.Statement:
    kind = cursor.kind
    is_function = kind in ("fn", "async") and cursor.peek(1 if kind == "fn" else 2) == "NAME"
    if not is_function and kind not in _STATEMENTS:
        return action(cursor)
    cursor.descend()
    found = _local_function(cursor) if is_function else _keyword_statement(cursor)
    cursor.depth -= 1
    return found


def _keyword_statement(cursor: Cursor) -> tree.Statement:
    start = cursor.start
    match cursor.take():
        case "let":
            return _let(cursor, start)
        case "letrec":
            return tree.LetRec(cursor.joined(lambda at: _let(at, at.start), "and"), start=start, end=cursor.end)
        case "guard" | "guard!":
            condition = expressions.infix(cursor)
            return tree.Guard(condition, block(cursor) if cursor.accept("else") else None, start=start, end=cursor.end)
        case "proof_assert":
            return tree.ProofAssert(expressions.expression(cursor), start=start, end=cursor.end)
        case "proof_let":
            bound = binding(cursor)
            return tree.ProofLet(bound.binder, bound.value, start=start, end=cursor.end)
    return tree.Defer(expressions.expression(cursor), start=start, end=cursor.end)


def _let(cursor: Cursor, start: int) -> tree.Let:
    mutable = cursor.accept("mut")
    pattern = patterns.pattern(cursor)
    declared = signatures.annotation(cursor)
    cursor.expect("=")
    return tree.Let(mutable, pattern, declared, expressions.expression(cursor), start=start, end=cursor.end)


def _local_function(cursor: Cursor) -> tree.LocalFunction:
    start = cursor.start
    is_async = cursor.accept("async")
    cursor.expect("fn")
    binder = cursor.binder()
    cursor.accept("!")
    return tree.LocalFunction(binder, function_literal(cursor, is_async, cursor.start), start=start, end=cursor.end)


def function_literal(cursor: Cursor, is_async: bool, start: int) -> tree.Lambda:
    """Reads a local or anonymous function from its parameters on."""
    parameters = signatures.parameters(cursor)
    result, raises = signatures.result_and_raises(cursor)
    return tree.Lambda(is_async, parameters, result, raises, block(cursor), start=start, end=cursor.end)


def action(cursor: Cursor) -> tree.Expression:
    """An expression, a jump or an assignment: what a statement, a case or an arrow function may be."""
    if cursor.kind in _JUMPS:
        return _jump(cursor)
    found = expressions.expression(cursor)
    if cursor.kind in _ASSIGNMENTS and isinstance(found, tree.Identifier | tree.Field | tree.Index):
        return tree.Assign(found, cursor.operator(), expressions.expression(cursor), start=found.start, end=cursor.end)
    return found


def _jump(cursor: Cursor) -> tree.Expression:
    start = cursor.start
    keyword = cursor.take()
    if keyword == "...":
        return tree.Todo(start=start, end=cursor.end)
    if keyword == "raise":
        return tree.Raise(expressions.expression(cursor), start=start, end=cursor.end)
    label = cursor.label() if keyword != "return" and cursor.at("LABEL") and cursor.peek() != ":" else None
    bare = cursor.kind in _ENDS_JUMP
    if keyword == "continue":
        values = [] if bare else cursor.joined(expressions.expression, ",")
        return tree.Continue(label, values, start=start, end=cursor.end)
    value = None if bare else expressions.expression(cursor)
    if keyword == "break":
        return tree.Break(label, value, start=start, end=cursor.end)
    return tree.Return(value, start=start, end=cursor.end)


def keyword_expression(cursor: Cursor) -> tree.Expression:
    start = cursor.start
    match cursor.kind:
        case "if":
            return _if(cursor)
        case "match":
            cursor.take()
            return tree.Match(expressions.infix(cursor), _cases(cursor), start=start, end=cursor.end)
        case "lexmatch" | "lexscan":
            cursor.take()
            subject = expressions.infix(cursor)
            if cursor.accept("with"):
                cursor.expect("NAME")
            return tree.LexMatch(subject, _cases(cursor, patterns.regex_pattern), start=start, end=cursor.end)
        case "try":
            cursor.take()
            return handlers(cursor, expressions.pipeline(cursor), start)
        case "try?" | "try!":
            return tree.TryOperator(cursor.operator(), expressions.pipeline(cursor), start=start, end=cursor.end)
        case "LABEL":
            label = cursor.label()
            cursor.expect(":")
            if cursor.at("{"):
                return tree.LabelledBlock(label, block(cursor), start=start, end=cursor.end)
            return _loop(cursor, label, start)
    return _loop(cursor, None, start)


def _if(cursor: Cursor) -> tree.If:
    """Reads an `if`. An `else if` chain is read in a loop, so its length is not nesting."""
    arms: list[tree.If] = []
    otherwise: tree.Block | tree.If | None = None
    while otherwise is None:
        start = cursor.start
        cursor.take()
        arms.append(tree.If(expressions.infix(cursor), block(cursor), None, start=start, end=cursor.end))
        if not cursor.accept("else"):
            break
        if not cursor.at("if"):
            otherwise = block(cursor)
    for arm in reversed(arms):
        arm.otherwise, arm.end = otherwise, cursor.end
        otherwise = arm
    return arms[0]


def handlers(cursor: Cursor, body: tree.Expression, start: int) -> tree.Try:
    cursor.expect("catch")
    cursor.accept("!")
    catches = _cases(cursor)
    successes = _cases(cursor) if cursor.accept("noraise") or cursor.accept("else") else None
    return tree.Try(body, catches, successes, start=start, end=cursor.end)


def _cases(cursor: Cursor, read_pattern: Callable[[Cursor], tree.Pattern] | None = None) -> list[tree.Case]:
    def case(cursor: Cursor) -> tree.Case:
        start = cursor.start
        if cursor.at("..."):
            todo = _jump(cursor)
            return tree.Case(tree.WildcardPattern(start=start, end=start), None, todo, start=start, end=cursor.end)
        pattern = (read_pattern or patterns.pattern)(cursor)
        guard = expressions.infix(cursor) if cursor.accept("if") else None
        cursor.expect("=>")
        return tree.Case(pattern, guard, action(cursor), start=start, end=cursor.end)

    cursor.expect("{")
    return cursor.items(case, ";", "}")


def _loop(cursor: Cursor, label: str | None, start: int) -> tree.Expression:
    if cursor.accept("loop"):
        return tree.Loop(label, expressions.infix(cursor), _cases(cursor), start=start, end=cursor.end)
    if cursor.accept("while"):
        return tree.While(label, expressions.infix(cursor), block(cursor), *_tail(cursor), start=start, end=cursor.end)
    binders, iterable, bindings, condition, updates = _header(cursor, arrows=True)
    body = block(cursor)
    if iterable:
        return tree.ForIn(
            label, binders, iterable, bindings, updates, body, *_tail(cursor), start=start, end=cursor.end
        )
    return tree.For(label, bindings, condition, updates, body, *_tail(cursor), start=start, end=cursor.end)


def _tail(cursor: Cursor) -> tuple[tree.Block | None, tree.Where | None]:
    return block(cursor) if cursor.accept("nobreak") or cursor.accept("else") else None, where(cursor)


def _header(cursor: Cursor, arrows: bool) -> _Header:
    def bindings() -> list[tree.Binding]:
        return cursor.joined(lambda at: binding(at, arrows), ",") if cursor.at("NAME") else []

    cursor.expect("for")
    at_body = cursor.at("{") and cursor.peek(cursor.past_brackets()) not in ("in", ",")
    if at_body or cursor.at(";") or cursor.peek() == "=":
        initial = bindings()
        has_condition = cursor.accept(";") and cursor.kind not in (";", "{")
        condition = expressions.infix(cursor) if has_condition else None
        return [], None, initial, condition, bindings() if cursor.accept(";") else []
    binders = cursor.items(patterns.pattern, ",", "in")
    iterable = expressions.expression(cursor, arrows)
    initial = bindings() if cursor.accept(";") else []
    return binders, iterable, initial, None, bindings() if cursor.accept(";") else []


def binding(cursor: Cursor, arrows: bool = True) -> tree.Binding:
    binder = cursor.binder()
    cursor.expect("=")
    return tree.Binding(binder, expressions.expression(cursor, arrows), start=binder.start, end=cursor.end)


def comprehension(cursor: Cursor, start: int, closer: str) -> tree.Comprehension:
    cursor.descend()
    header = _header(cursor, arrows=False)
    if cursor.at(";") and cursor.peek() == "if":
        cursor.take()
    guard = expressions.infix(cursor) if cursor.accept("if") else None
    cursor.expect("=>")
    body = action(cursor)
    cursor.expect(closer)
    cursor.depth -= 1
    return tree.Comprehension(*header, guard, body, start=start, end=cursor.end)


def where(cursor: Cursor) -> tree.Where | None:
    start = cursor.start
    if not cursor.accept("where"):
        return None
    cursor.expect("{")
    return tree.Where(cursor.items(_clause, ",", "}"), start=start, end=cursor.end)


def _clause(cursor: Cursor) -> tree.Clause:
    start = cursor.start
    name = cursor.expect("NAME")
    cursor.expect(":")
    return tree.Clause(name, expressions.expression(cursor), start=start, end=cursor.end)
