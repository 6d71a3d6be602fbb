"""Steps over a declaration that does not parse, so that the rest of its file can be read."""

from profiles.moonbit.syntax.cursor import Cursor

_OPENERS = frozenset({"(", "[", "[|", "{", "\\{"})
_CLOSERS = frozenset({")", "]", "|]", "}"})
_ONLY_FIRST = frozenset({"ATTRIBUTE", "pub", "priv", "test"})  # outside brackets, these always start a declaration
_KEYWORDS = "fn async extern declare let const impl trait using struct enum extenum suberror type"
_FIRST = _ONLY_FIRST.union(_KEYWORDS.split())


def skip_declaration(cursor: Cursor) -> bool:
    """Takes a token, and all up to the next declaration. If brackets do not match, takes all and returns False."""
    depth = 0
    while not cursor.at("END"):
        depth += (cursor.kind in _OPENERS) - (cursor.kind in _CLOSERS)
        if depth < 0 or cursor.at("UNREAD"):
            break
        cursor.take()
        if depth == 0 and _is_at_boundary(cursor):
            return True
    while not cursor.at("END"):
        cursor.take()
    return False


def _is_at_boundary(cursor: Cursor) -> bool:
    if cursor.at(";"):
        return cursor.peek() in _FIRST or cursor.peek() == "END"
    return cursor.kind in _ONLY_FIRST or cursor.at("END") or (cursor.at("async") and cursor.peek() == "test")
