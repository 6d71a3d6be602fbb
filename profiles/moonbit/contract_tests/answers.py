"""Reads what the searcher says of one function or mutant."""

from typing import Literal

import msgspec

from profiles.model.facts.mutation import shorten
from profiles.model.facts.proof import ContractTest
from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.triage.search.job import LIST, LITERAL, Term
from profiles.moonbit.triage.search.spelling import PACKAGE_PREFIX, literal
from profiles.moonbit.typed.types import UNIT, UNKNOWN, Type

_LONGEST_CALL = 400
_WHY_NONE = {
    "uncalled": "no arguments could be made for it",
    "unmet": "no generated input was seen to meet the precondition",
    "undecided": "no call gave a result on which the contract could be evaluated",
}
_FAILURES = {"postcondition": "breaks the postcondition", "panic": "panics", "endless": "never ends"}


class _Row(msgspec.Struct):
    inputs: int
    nearest: Literal["uncalled", "unmet", "undecided"] = "undecided"
    failure: Literal["postcondition", "panic", "endless"] | None = None
    term: Term | None = None
    result: str = ""  # if it is a number or a truth value
    difference: Term | None = None


def read_answer(catalogue: Catalogue, step: str, written: bytes) -> ContractTest:
    try:
        return _test(catalogue, step, msgspec.json.decode(written, type=_Row))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return ContractTest(why_none="the test did not finish", step=step)


def _test(catalogue: Catalogue, step: str, row: _Row) -> ContractTest:
    return ContractTest(
        inputs=row.inputs,
        why_none="" if row.inputs else _WHY_NONE[row.nearest],
        failure=f"{_call(catalogue, row.term, row.result)} {_FAILURES[row.failure]}" if row.failure else "",
        difference=f"{_call(catalogue, row.difference)} tells it from the original" if row.difference else "",
        step=step,
    )


def _call(catalogue: Catalogue, term: Term | None, result: str = "") -> str:
    if term is None or not catalogue.can_write(term):
        return "a call"
    text = f"`{shorten(_spelled(catalogue, term, UNKNOWN).replace(PACKAGE_PREFIX, ''), _LONGEST_CALL)}`"
    has_result = result and catalogue.operations[term.operation].result != UNIT
    return f"{text} returns {shorten(result, _LONGEST_CALL)}, which" if has_result else text


def _spelled(catalogue: Catalogue, term: Term, type: Type) -> str:
    if term.operation == LITERAL:
        return literal(type, term.value)
    if term.operation == LIST:
        return f"[{', '.join(_spelled(catalogue, item, type.arguments[0]) for item in term.arguments)}]"
    operation = catalogue.operations[term.operation]
    arguments = [_spelled(catalogue, *each) for each in zip(term.arguments, operation.parameters, strict=True)]
    if term.keep >= 0:
        kept, arguments[term.keep] = arguments[term.keep], "it"
        return f"{{ let it = {kept}; ignore({operation.code.format(*arguments)}); it }}"
    return arguments[0] if operation.is_implicit else operation.code.format(*arguments)
