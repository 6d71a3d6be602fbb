"""Seeded damage to texts and JSON values."""

import re

_PIECE = re.compile(rb"\w+|\s+|.", re.DOTALL)
_SCRAPS = [
    *b"""( ) [ ] { } " ' \\ , : ; = - + * / /* // < > & | . @ # ? ! 0 -1 1e999 null true""".split(),
    *(b"\n", b"\r", b"\0", b"\xff", b"\\ud800", b"9" * 5000, "é\u2028😀".encode()),
]
_VALUES = [None, True, 0, -1, 2**31, 2**63 - 1, 1e308, 0.5, "", "x", "../x", "\0\x1b\n<&", "é" * 300, [], {}]


def damaged(data, random):
    """One to three words or marks deleted, repeated, or replaced by another of the text or by a scrap."""
    pieces = _PIECE.findall(data) or [b""]
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(pieces))
        pieces[at] = random.choice([b"", pieces[at] * 2, random.choice(pieces), random.choice(_SCRAPS)])
    return b"".join(pieces)


def with_words_swapped(data, random):
    """Names and numbers put in each other's places, which mostly still parses."""
    pieces = _PIECE.findall(data)
    for pattern in random.choices([rb"[a-z_]\w*|\d+", rb"[A-Z]\w*"], k=random.randint(1, 4)):
        if places := [at for at, piece in enumerate(pieces) if re.fullmatch(pattern, piece)]:
            pieces[random.choice(places)] = pieces[random.choice(places)]
    return b"".join(pieces)


def edited(value, random):
    """A JSON value with one part dropped, repeated or replaced, most often by one of its own type."""
    if not (isinstance(value, dict | list) and value) or random.random() < 0.1:
        alike = [other for other in _VALUES if type(other) is type(value)]
        return random.choice(alike if random.random() < 0.8 else _VALUES)
    copy = value.copy()
    key = random.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if random.random() < 0.1:
        del copy[key]
    elif isinstance(copy, list) and random.random() < 0.1:
        copy.append(copy[key])
    else:
        copy[key] = edited(copy[key], random)
    return copy
