"""Names in WhyML."""

import re

from profiles.moonbit.typed.form import Signature

_KEYWORDS = re.compile(
    "abstract|absurd|alias|any|as|assert|assume|at|axiom|begin|break|by|check|clone|coinductive|constant|continue"
    "|diverges|do|done|downto|else|end|ensures|epsilon|exception|exists|export|false|float|for|forall|fun|function"
    "|ghost|goal|if|import|in|inductive|invariant|label|lemma|let|match|meta|module|mutable|not|old|partial|predicate"
    "|private|pure|raise|raises|range|reads|rec|ref|requires|return|returns|scope|so|then|theory|to|true|try|type|use"
    "|val|variant|while|with|writes"
)


def official_name(signature: Signature) -> str:
    """What the official prover calls a function or a lemma. Its goal is this name and `'vc`."""
    name = signature.short_name
    if signature.owner is None and re.fullmatch(r"[a-z]\w*", name, re.ASCII) and not _KEYWORDS.fullmatch(name):
        return name
    return "mbtp__" + re.sub(rb"\W", lambda byte: b"_%02x" % byte[0][0], f"@{signature.name}".encode()).decode()


def short(name: str) -> str:
    """A key of the typed form without its package."""
    return name.rpartition(".")[2]


class Names:
    """Makes names that end in a quote and a number, so that they meet no keyword and no official name."""

    def __init__(self) -> None:
        self._count = 0

    def lower(self, hint: str) -> str:
        self._count += 1
        letters = re.sub(r"\W", "_", short(hint), flags=re.ASCII).lstrip("_0123456789")[:40] or "x"
        return f"{letters[0].lower()}{letters[1:]}'{self._count}"

    def upper(self, hint: str) -> str:
        return self.lower(hint).capitalize()
