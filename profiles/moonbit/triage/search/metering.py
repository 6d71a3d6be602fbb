"""Changes the search's JavaScript so that a run tells how near it came: to a mutant, and to another value there."""

import json
import re
from collections.abc import Iterator
from itertools import count

from profiles.model.blob import Blob
from profiles.moonbit.effects.javascript import without_literals
from profiles.moonbit.effects.linked import SWITCH, SWITCH_CALL
from profiles.moonbit.switched.comparisons import choices_in

# The driver counts only the turns of loops. Generated input can also recurse for ever, or ask for gigabytes.
_PRELUDE = """const $spend = (size, price) => {
  if (typeof size !== "object" && size > 0 && ($meter.left -= Math.ceil(price * Number(size))) < 0) throw $meter;
  return size;
};
const $at = (number, value) => (number === $meter.site && $meter.gave(value), value);
const $left = (value) => ($meter.operand = value);
const $right = (number, value) => ($beside[number].includes($meter.site) && $meter.compared(number, value), value);
"""
_FUNCTION_START = re.compile(r"^(?:function _M0[FMI]\S*\(.*\)|.*\) =>) \{$", re.MULTILINE)
_LENGTH = re.compile(r"(new (?:Uint8)?Array\(|\.repeat\(|\.length = )([a-z_][\w$]*)(?=[);])")
_EXPONENT = re.compile(r"(=> x \*\* |=> x << BigInt\()([a-z_][\w$]*)(?=[);])")
_USERS_FUNCTION = re.compile(r"^function _M0[FMI]P(?![BC]).*\n(?: .*\n)*", re.MULTILINE)
_BRANCH = re.compile(r"^ +(?:if \(.*\)|\} else|case .*:) \{$", re.MULTILINE)
# A line with a switch or, where the switch is a statement, all of that.
_AROUND_A_SWITCH = re.compile(rf"^( +)(?:if \(\w+{SWITCH}\(\d+\)\) \{{\n(?:.*\n)*?\1\}}|.*{SWITCH}\(.*)$", re.MULTILINE)
_TOKEN = re.compile(r"[(\[{}\])]| (?:[<>]=?|[=!]==|&&|\|\||[?:=&|^]|=>) |[,;\n]|\breturn ")
_COMPARISONS = (" < ", " <= ", " > ", " >= ", " === ", " !== ")

_Insertion = tuple[int, int, str]  # where, its rank among those at that place, and what


def metered(text: str) -> Blob:
    """The program, which now reports its branches, the values at its switches and what is compared beside them.

    It also lets the evaluator choose the seed of hashes.
    """
    branches, beside = count(), list[list[int]]()

    def observed(function: re.Match[str]) -> str:
        code, insertions = function[0], []
        plain = without_literals(code) if SWITCH in code else ""
        switched = list(_AROUND_A_SWITCH.finditer(plain))
        for zone in switched:
            switches = sorted(set(map(int, SWITCH_CALL.findall(zone[0]))))
            for start, operator, end in _comparisons(plain, *zone.span()):
                insertions += _wrapped(start, operator.start(), "$left(")
                insertions += _wrapped(operator.end(), end, f"$right({len(beside)}, ")
                beside.append(switches)
        for start, choice in choices_in(plain):
            insertions += _wrapped(start, choice.end, f"$at({choice.switch}, ")
        # A switch's own branches always differ, and say nothing of what the mutant does.
        statements = [zone for zone in switched if "\n" in zone[0]]
        for branch in _BRANCH.finditer(code):
            if not any(zone.start() <= branch.start() < zone.end() for zone in statements):
                insertions.append((branch.end(), 0, f" $meter.took({next(branches)});"))
        pieces, done = [], 0
        for position, _, added in sorted(insertions):
            pieces += [code[done:position], added]
            done = position
        return "".join(pieces) + code[done:]

    text = _USERS_FUNCTION.sub(observed, text)
    text = _FUNCTION_START.sub(r"\g<0> if (--$meter.left < 0) throw $meter;", text)
    text = _EXPONENT.sub(r"\1$spend(\2, 8)", _LENGTH.sub(r"\1$spend(\2, 0.25)", text))
    text = re.sub(r"(?m)^const (_M0FPB4seed) = .*;$", r"let \1 = $meter.hashSeed;", text)
    return Blob.of(f"const $beside = {json.dumps(beside)};\n{_PRELUDE}{text}".encode())


def _wrapped(start: int, end: int, opening: str) -> list[_Insertion]:
    """The insertions that put a call around a span. Of two that open at one place, the longer comes first."""
    return [(start, -end, opening), (end, -(1 << 60), ")")]


def _comparisons(code: str, start: int, end: int) -> Iterator[tuple[int, re.Match[str], int]]:
    """Each comparison's start, operator and end. The compiler brackets one that is an operand of another."""
    operands: list[tuple[int, re.Match[str] | None]] = [(start, None)]  # one for each open bracket
    for token in _TOKEN.finditer(code, start, end):
        first, operator = operands[-1]
        if token[0] in "([{":
            operands.append((token.end(), None))
        elif token[0] in _COMPARISONS:
            operands[-1] = (first, token)
        else:
            if operator:
                yield first, operator, token.start()
            operands[-1] = (token.end(), None)
            if token[0] in ")]}" and len(operands) > 1:
                operands.pop()
