"""Which mutants could change the values that a program starts with, as the linked JavaScript tells. See `start_up`.

The compiler folds constants within a function and inlines nothing. So a value stays linked, whatever happens to one
function, if the entry point reaches it without that function.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

from profiles.moonbit.traversal import reachable

_STATEMENT = re.compile(r"^(?=[^\s}\])])", re.MULTILINE)
_DECLARED = re.compile(r"(?:function|class|const) ([\w$]+)|(export) |[\w$]+\.prototype\.|_M0FPB12random__seed\(\);")
_NAME = re.compile(r"\b_M0\w+")
_COMPUTED_VALUE = re.compile(r"const .*(?<!new )\b_M0\w+\(", re.DOTALL)
_SWITCH = re.compile(r"proofmark__on\((\d+)\)")


@dataclass(frozen=True)
class _LinkedProgram:
    texts: dict[str, str]  # of the top-level statements, by the name that each declares
    nameless: int  # statements that run at the start: `fn init`, and values whose results nothing needs


def may_change_the_start(
    pristine: str, switched: str, acting: Iterable[str], numbers: Collection[int]
) -> set[int] | None:
    """The switches among `numbers` whose mutants could change the values that the program starts with.

    `acting` names the top-level values that act on shared state. The answer is None if the switches themselves have
    changed the start.
    """
    before, after = _read(pristine), _read(switched)
    endings = tuple(map(_mangled, acting))
    values = [name for name in before.texts if name.endswith(endings)]
    if (values, before.nameless) != ([name for name in after.texts if name.endswith(endings)], after.nameless):
        return None
    uses = {name: _NAME.findall(text) for name, text in before.texts.items()}
    at_start = _reached(uses, values, without=())  # an edit there may change the order of the values
    holders: dict[int, list[str]] = {}
    for name, text in after.texts.items():
        for number in dict.fromkeys(map(int, _SWITCH.findall(text))):
            holders.setdefault(number, []).append(name)

    @cache
    def is_harmless(functions: tuple[str, ...]) -> bool:
        is_known = not before.nameless and all(name in uses and name not in at_start for name in functions)
        return is_known and _reached(uses, ["export"], without=functions).issuperset(values)

    return {number for number in numbers if number in holders and not is_harmless(tuple(holders[number]))}


def computes_more(pristine: str, switched: str) -> bool:
    """Whether code that is dead without the switches has brought a computed value into the program."""
    before, after = _read(pristine), _read(switched)
    added = (text for name, text in after.texts.items() if name not in before.texts and "proofmark__" not in name)
    return after.nameless > before.nameless or any(map(_COMPUTED_VALUE.match, added))


@lru_cache(maxsize=64)  # suites share a program, and both questions above are asked of it
def _read(linked: str) -> _LinkedProgram:
    found = [(_DECLARED.match(text), text) for text in _STATEMENT.split(linked) if text.strip()]
    texts = {match[match.lastindex]: text for match, text in found if match and match.lastindex}
    return _LinkedProgram(texts, sum(match is None for match, _ in found))


def _mangled(name: str) -> str:
    """How the JavaScript name of a top-level value ends."""
    escaped = re.sub(rb"[^A-Za-z0-9]", lambda byte: b"__" if byte[0] == b"_" else b"_%x" % byte[0][0], name.encode())
    return f"{len(escaped)}{escaped.decode()}"


def _reached(uses: Mapping[str, list[str]], roots: Iterable[str], without: Collection[str]) -> set[str]:
    return set(reachable(roots, lambda name: () if name in without else uses.get(name, ())))
