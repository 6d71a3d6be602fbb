"""The parser's place in the tokens."""

from collections.abc import Callable
from typing import TypeVar

from profiles.moonbit.syntax.errors import ParseError
from profiles.moonbit.syntax.lexer import Token
from profiles.moonbit.syntax.tree import Binder, Operator

# A level takes up to ten Python frames, of the thousand that there are.
MAX_NESTING = 80
TOO_DEEP = f"the code nests more than {MAX_NESTING} levels deep; move a part of it into a function or a `let`"

_DESCRIPTIONS = {
    "NAME": "a name",
    "CAPITAL": "a capitalised name",
    ".CAPITAL": "a capitalised name",
    "PACKAGE": "a package",
    "STRING": "a string",
    "INT": "an integer",
}
_CLOSERS = {"(": ")", "{": "}"}

Item = TypeVar("Item")


class Cursor:
    """Steps through tokens. `kind`, `text` and `start` describe the next one; `end` is where the last one ended."""

    __slots__ = ("_index", "_next_end", "_tokens", "depth", "end", "kind", "start", "text")

    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens + tokens[-1:] * 3  # looking ahead never runs off the end
        self._index = self.end = self.depth = 0
        self.kind, self.text, self.start, self._next_end = tokens[0]

    def take(self) -> str:
        text = self.text
        self.end = self._next_end
        self._index += 1
        self.kind, self.text, self.start, self._next_end = self._tokens[self._index]
        return text

    @property
    def place(self) -> int:
        return self._index

    def return_to(self, place: int) -> None:
        """Goes back to the start of a top-level declaration."""
        self._index, self.depth = place, 0
        self.kind, self.text, self.start, self._next_end = self._tokens[place]

    def at(self, kind: str) -> bool:
        return self.kind == kind

    def peek(self, ahead: int = 1) -> str:
        return self._tokens[self._index + ahead][0]

    def accept(self, kind: str) -> bool:
        if self.kind != kind:
            return False
        self.take()
        return True

    def expect(self, kind: str) -> str:
        if self.kind != kind:
            raise self.unexpected(_DESCRIPTIONS.get(kind, f"`{kind}`"))
        return self.take()

    def unexpected(self, expected: str) -> ParseError:
        found = repr(self.text[:40]) if self.text else f"the end of the {'file' if self.kind == 'END' else 'line'}"
        return ParseError(self.start, f"expected {expected}, found {found}")

    def descend(self) -> None:
        """Enters a level of nesting; the caller lowers `depth` again when it is done."""
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise ParseError(self.start, TOO_DEEP)

    def past_brackets(self) -> int:
        """How far ahead the token after the bracket that closes this one is."""
        opener, closer = self.kind, _CLOSERS[self.kind]
        ahead = unclosed = 1
        while unclosed and (kind := self.peek(ahead)) != "END":
            unclosed += (kind == opener) - (kind == closer)
            ahead += 1
        return ahead

    def operator(self) -> Operator:
        start = self.start
        return Operator(self.take(), start=start, end=self.end)

    def binder(self) -> Binder:
        start = self.start
        return Binder(self.expect("NAME"), start=start, end=self.end)

    def label(self) -> str:
        return self.take().rstrip("~")

    def items(self, item: Callable[["Cursor"], Item], separator: str, closer: str) -> list[Item]:
        """Reads items up to and including `closer`. A separator may follow the last."""
        found = []
        while self.kind != closer:
            found.append(item(self))
            if self.kind == separator:
                self.take()
            elif self.kind != closer:
                raise self.unexpected(
                    ("a new line" if separator == ";" else "`,`") + ("" if closer == "END" else f" or `{closer}`")
                )
        if closer != "END":
            self.take()
        return found

    def joined(self, item: Callable[["Cursor"], Item], separator: str) -> list[Item]:
        """Reads one item or more, with separators between them."""
        found = [item(self)]
        while self.accept(separator):
            found.append(item(self))
        return found
