"""Splits a file into tokens, and adds the semicolons that line ends imply.

The text scanned here is the file read as Latin-1, so that an index is a byte offset.
"""

import re

from profiles.moonbit.syntax.errors import ParseError
from profiles.moonbit.syntax.tree import Comment

# Kind, text, start, end. A keyword or symbol is its own kind; the other kinds are in capitals.
Token = tuple[str, str, int, int]

_KEYWORDS = """
    _ and as async break catch const continue declare defer derive else enum errdefer extenum extern false fn for guard
    guard! if impl in is let letrec lexmatch lexscan loop match mut nobreak nocancel noraise priv proof_assert proof_let
    pub raise return struct suberror test trait true try try! try? type using where while with
"""
_SYMBOLS = """
    ( ) [ ] { } [| |] , ; : :: ? ! = += -= *= /= %= => -> + - * / % & | ^ << >> && || == != < > <= >= =~ |> <| <+ <?
    .. ... ..< ..= ..<= >.. >=.. ∀ ∃ →
"""
_ENDS_STATEMENT = """
    NAME CAPITAL .NAME .CAPITAL .INDEX LABEL INT FLOAT CHAR BYTE STRING BYTES REGEX RAW_LINE STRING_END true false _
    ) ] |] } ? ! ... break continue return raise noraise nocancel
"""
_CONTINUES_STATEMENT = """
    .NAME .CAPITAL .INDEX :: ) ] |] } ; , : => -> |> <| | = += -= *= /= %= ? .. ..< ..= ..<= >.. >=.. =~ →
    and as catch derive else in is nobreak noraise where with
"""


def _as_bytes(text: str) -> str:
    return text.encode().decode("latin-1")


def _as_text(raw: str) -> str:
    return raw if raw.isascii() else raw.encode("latin-1").decode()


def _any_of(words: list[str] | str) -> str:
    return "|".join(re.escape(_as_bytes(word)) for word in sorted(words, key=len, reverse=True))


_WIDE_SPACE = _any_of("\u00a0\u1680\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B))))
_WIDE_NEWLINE = _any_of("\u2028\u2029")
_WIDE = r"[\xc2-\xf4][\x80-\xbf]++"
_WIDE_LETTER = rf"(?=[\xc2-\xf4])(?!{_WIDE_SPACE}|{_WIDE_NEWLINE}|{_any_of('∀∃→')}){_WIDE}"
_REST_OF_NAME = rf"\w*+(?:{_WIDE_LETTER}\w*+)*+"
_STRING_TEXT = r'(?:[^"\\\r\n]++|\\[^{\r\n])*+'
_LINE_TEXT = r"(?:[^\\\r\n]++|\\(?!\{)[^\r\n]?)*+"
_CHARACTER = rf"'(?:[^'\\\r\n\x80-\xff]|{_WIDE}|\\[^\r\n][^'\r\n]*+)'"
_HEX = r"0[xX][0-9a-fA-F][0-9a-fA-F_]*+"
_EXPONENT = r"[+-]?\d[\d_]*+"

# The first rule that matches wins.
_RULES = {
    "NEWLINE": rf"[\r\n][ \r\n]*+|{_WIDE_NEWLINE}",
    "BYTES": rf'b"{_STRING_TEXT}"',
    "BYTE": f"b{_CHARACTER}",
    "REGEX": rf're"{_STRING_TEXT}"',
    "STRING": f'"{_STRING_TEXT}"',
    "STRING_START": r'(?:b|re)?"',
    "KEYWORD": r"try[?!]|guard!",
    "NAME": rf"(?:[a-z_]|{_WIDE_LETTER}){_REST_OF_NAME}~{{0,2}}",
    "CAPITAL": f"[A-Z]{_REST_OF_NAME}",
    "COMMENT": r"//[^\r\n]*+",
    "SYMBOL": _any_of(_SYMBOLS.split()),
    ".NAME": rf"\.(?:[a-z_]|{_WIDE_LETTER}){_REST_OF_NAME}",
    ".CAPITAL": rf"\.[A-Z]{_REST_OF_NAME}",
    ".INDEX": r"\.\d++",
    "FLOAT": rf"(?:{_HEX}\.(?!\.)[0-9a-fA-F_]*+(?:[pP]{_EXPONENT})?|\d[\d_]*+\.(?!\.)[\d_]*+(?:[eE]{_EXPONENT})?)F?",
    "INT": rf"(?:{_HEX}|0[oO][0-7][0-7_]*+|0[bB][01][01_]*+|\d[\d_]*+)(?:UL|U|L|N)?",
    "CHAR": _CHARACTER,
    "PACKAGE": r"@[\w/-]++",
    "RAW_LINE": r"#\|[^\r\n]*+",
    "LINE_START": r"\$\|",
    "ATTRIBUTE": r"#[A-Za-z_][^\r\n]*+",
    "SPACE": _WIDE_SPACE,
    "END": r"\Z",
    "STRAY": rf"{_WIDE}|.",
}
_NEXT_TOKEN = re.compile(r"[ \t\v\f]*+(?:" + "|".join(f"({rule})" for rule in _RULES.values()) + ")", re.ASCII)
_KIND_OF_GROUP = ["", *_RULES]
_TEXT_IN = {"STRING_START": re.compile(_STRING_TEXT), "LINE_START": re.compile(_LINE_TEXT)}
_OWN_KIND = frozenset((_KEYWORDS + _SYMBOLS).split())
_BEFORE_SEMICOLON = frozenset(_ENDS_STATEMENT.split())
_NEVER_AFTER_SEMICOLON = frozenset(_CONTINUES_STATEMENT.split())
_NEEDS_CARE = frozenset({"NEWLINE", "COMMENT", "SPACE", "STRAY"})
_STRING_LINES = ("RAW_LINE", "LINE_START")


def decode(source: bytes) -> str:
    try:
        return source.decode()
    except UnicodeDecodeError as error:
        raise ParseError(error.start, "the file is not valid UTF-8; save it in that encoding") from None


def tokenize(source: bytes, faults: list[ParseError] | None = None) -> tuple[list[Token], list[Comment]]:
    """The tokens, closed by END, and the comments.

    With `faults`, an error is put there instead of being raised, and one UNREAD token stands for the rest of the file.

    A string with holes comes as STRING_START (LINE_START for a `$|` line), then TEXT and `\\{` tokens `}` in turn, then
    STRING_END.
    """
    decode(source)
    tokens: list[Token] = []
    comments: list[Comment] = []
    try:
        _scan(source.decode("latin-1"), tokens, comments)
    except ParseError as error:
        if faults is None:
            raise
        faults.append(error)
        tokens += [("UNREAD", "", error.offset, len(source)), ("END", "", len(source), len(source))]
    return tokens, comments


def _scan(raw: str, tokens: list[Token], comments: list[Comment]) -> None:
    # The strings whose holes we are in, each with the braces open in that hole above it.
    enclosing: list[str] = []
    position = 0
    new_line = False
    while True:
        for found in _NEXT_TOKEN.finditer(raw, position):
            group = found.lastindex or 0
            kind, text = _KIND_OF_GROUP[group], found[group]
            start, position = found.span(group)
            if not text.isascii():
                text = _as_text(text)
            if text in _OWN_KIND:
                kind = text
            elif kind == "NAME":
                if text[-1] == "~":
                    kind = "LABEL"
            elif kind in _NEEDS_CARE:
                if kind == "STRAY":
                    raise ParseError(start, f"unexpected character {text!r}")
                if enclosing and kind != "SPACE":
                    raise ParseError(start, "the `\\{` in this string is not closed on its line")
                if kind == "COMMENT":
                    comments.append(Comment(text, start=start, end=position))
                new_line = new_line or kind == "NEWLINE"
                continue
            if new_line:
                new_line = False
                if tokens and _ends_statement(tokens[-1], kind):
                    tokens.append((";", "", tokens[-1][3], tokens[-1][3]))
            tokens.append((kind, text, start, position))
            if kind in _TEXT_IN:
                enclosing.append(kind)
                break
            if kind == "END":
                return
            if enclosing:
                if kind == "{":
                    enclosing.append(kind)
                elif kind == "}":
                    if enclosing[-1] != "{":
                        break
                    enclosing.pop()
        position = _scan_text(raw, position, enclosing, tokens)


def _ends_statement(last: Token, following: str) -> bool:
    kind, text = last[:2]
    if following in _STRING_LINES and (kind == "RAW_LINE" or (kind, text) == ("STRING_END", "")):
        return False
    return kind in _BEFORE_SEMICOLON and following not in _NEVER_AFTER_SEMICOLON


def _scan_text(raw: str, start: int, enclosing: list[str], tokens: list[Token]) -> int:
    """Reads the innermost string up to its next hole or its end, and returns where code resumes."""
    found = _TEXT_IN[enclosing[-1]].match(raw, start)
    assert found, "the text may be empty"
    end = found.end()
    tokens.append(("TEXT", _as_text(found[0]), start, end))
    if raw.startswith("\\{", end):
        kind, text = "\\{", "\\{"
    else:
        kind, text = "STRING_END", '"' if enclosing.pop() == "STRING_START" else ""
        if not raw.startswith(text, end):
            raise ParseError(end, "the string is not closed on its line")
    tokens.append((kind, text, end, end + len(text)))
    return end + len(text)
