"""Code as bare words, for the analyses that resolve no names and so may only err towards doubt."""

import re

from profiles.moonbit.syntax import tree

_COMMENT_LINE = re.compile(r"^[ \t]*//.*", re.MULTILINE)
WORD = re.compile(r"\w+")


def words_in(code: bytes) -> set[str]:
    """The words outside the lines that hold only a comment."""
    return set(WORD.findall(_COMMENT_LINE.sub("", code.decode(errors="replace"))))


def declared_words(declaration: tree.Declaration) -> set[str]:
    """The names that a declaration adds to its package: its own, its aliases, and a type's variants and fields."""
    words = set()
    match declaration:
        case tree.Function(owner=None, name=name) | tree.Value(name=name):
            words.add(name)
        case tree.TypeDeclaration(name=name, variants=variants, fields=fields):
            words.update([name, *(each.name for each in variants), *(each.name for each in fields if each.name)])
    function = tree.function_of(declaration)
    for attribute in declaration.attributes:
        if attribute.name in ("alias", "as_free_fn"):
            words.update(WORD.findall(attribute.payload), [function.name] if function else [])
    return words
