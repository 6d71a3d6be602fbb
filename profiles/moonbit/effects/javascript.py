"""As much of JavaScript's syntax as it takes to see which names some code uses."""

import re
from functools import cache, lru_cache

NAME = re.compile(r"(?<![\w$])(?<![^.]\.)(?:[^\W\d]|\$)[\w$]*")  # of a variable, not of a property
ASSIGNED = r"\s*(?:(?:[-+*/%&|^?]{0,2}|<<|>>>?)=(?![=>])|\+\+|--)"  # what follows the target of an assignment

_LITERAL = (
    r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`|/(?:/.*|\*[\s\S]*?\*/"""
    r"|(?:(?<=return /)|(?<=[(,=]/)|(?<=[,=>] /))(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\])+/\w*)"
)
_TEMPLATE_TEXT = re.compile(r"(?:[^`\\$]|\\[\s\S]|\$(?!\{))*+(`|\$\{|)")
_DECLARED = re.compile(
    r"\b(?:const|let|var|class|break|continue) ([\w$]+)|\b(?:function|catch)\b([\w$ ]*\([\w$, .]*)\)"
    r"|\(([\w$, .]*)\)\s*=>|(?<![\w$])([\w$]++)\s*=>"
)
_KEY_OR_LABEL = re.compile(r"(?:^|[{,]) *[\w$]+:", re.MULTILINE)
_KEYWORDS = frozenset(
    {"break", "case", "catch", "class", "const", "continue", "default", "do", "else", "extends", "false", "finally"}
    | {"for", "function", "if", "in", "instanceof", "let", "new", "null", "of", "return", "switch", "this", "throw"}
    | {"true", "try", "typeof", "undefined", "var", "void", "while", "as", "export"}
)


def without_literals(text: str) -> str:
    """The text with blanks for its comments, strings and regular expressions. All else keeps its offset."""
    pieces, position = [], 0
    opened: list[str] = []  # the braces within templates that are not closed yet
    while found := _next_literal(in_template=bool(opened)).search(text, position):
        pieces.append(text[position : found.start()])
        token, position = found[0], found.end()
        if token == "{":
            opened.append(token)
        elif token == "`" or (token == "}" and opened.pop() == "${"):
            words = _TEMPLATE_TEXT.match(text, position)
            assert words
            position = words.end()
            if words[1] == "${":
                opened.append(words[1])
            token = "0"
        mark = " " if token.startswith(("//", "/*")) else token if token in "{}" else " 0"
        pieces.append(mark.ljust(position - found.start()))
    return "".join(pieces) + text[position:]


@cache
def _next_literal(*, in_template: bool) -> re.Pattern[str]:
    return re.compile(f"{_LITERAL}|[{{}}]" if in_template else _LITERAL)


@lru_cache(maxsize=1 << 14)  # a module's programs have most of their statements in common
def names_in(code: str) -> frozenset[str]:
    return frozenset(NAME.findall(code))


def free_names(code: str) -> set[str]:
    """The variables that code without literals uses and does not declare."""
    declared = NAME.findall(" ".join(map(" ".join, _DECLARED.findall(code))))
    return set(NAME.findall(_KEY_OR_LABEL.sub(" ", code))).difference(declared, _KEYWORDS)
