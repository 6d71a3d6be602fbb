"""The solver's own example of an input that meets a precondition. It is only a candidate, like any generated input."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from profiles.model.blob import Blob
from profiles.model.plan import Plan
from profiles.moonbit.proof.asking import MODELS_ONLY, SETTINGS
from profiles.moonbit.proof.attempts import ProofAttempt
from profiles.moonbit.proof.solver import run_script
from profiles.moonbit.triage.solve import InputValue
from profiles.moonbit.typed.machine import SCALARS
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import BYTES, INT, Type, element_type

_MOST_ITEMS = 64
_MOST_PARTS = 400
_DEEPEST = 4

# The goal as Why3 writes it: that for all parameters the precondition fails.
_PARAMETERS = re.compile(r"(?<=\(assert\n  \(not\n  )\(forall \(((?:\s*\(\w+ \w+\))+)\)(?![\s\S]*\(assert\b)")
_MEMBER = r"\((\w+) (\w+|\(Array Int \w+\))\)"
_CONSTRUCTOR = re.compile(rf"\((\w+)((?:\s*{_MEMBER})*)\)")
_DATATYPE = re.compile(r"^\(declare-datatypes \(\((\w+) 0\)\)\n((?: .*\n)+)", re.MULTILINE)
_NUMBER = re.compile(r"(\(- )?(?:\w+!val!)?(\d{1,40})\)?")  # a type parameter's values are numbered

_Reader = Callable[[Sequence[int]], InputValue | None]


@dataclass(frozen=True)
class SolverModel:
    arguments: Sequence[InputValue] = ()  # empty unless all of them could be read
    numbers: Sequence[int] = ()  # all that are in it


def model_of(program: Program, attempt: ProofAttempt) -> Plan[SolverModel]:
    """Asks again whether some input meets the precondition, and this time for its parts."""
    asked = (reply.task for reply in attempt.replies if (reply.goal.question, reply.answer) == ("no_input", "sat"))
    task = next(asked, None)
    if task is None or (goal := _PARAMETERS.search(task.text)) is None:
        return SolverModel()
    signature, bound = program.signature(attempt.function), re.findall(_MEMBER, goal[1])
    if len(bound) != len(signature.parameters):
        return SolverModel()
    parts = _Parts(program, _datatypes(task.text))
    types = (each.type.substituted(dict.fromkeys(signature.type_parameters, INT)) for each in signature.parameters)
    readers = [parts.reader(name, sort, type) for (name, sort), type in zip(bound, types, strict=True)]
    # A model has no values for bound variables, so the parameters become constants.
    opening, _, negation = task.text[: goal.start()].rpartition("(assert")
    constants = "".join(f"(declare-const {name} {sort})\n" for name, sort in bound)
    questions = "".join(f"(eval {part} :completion true)\n" for part in parts.asked)
    script = f"{opening}{constants}(assert{negation}(and true{task.text[goal.end() :]}\n{questions}"
    step = f"contracts/{attempt.function}/model"
    lines = (yield from run_script(step, Blob.of(script.encode()), *SETTINGS, *MODELS_ONLY)).text.splitlines()
    if lines[:1] != ["sat"] or len(lines) != 1 + len(parts.asked):
        return SolverModel()
    numbers = list(map(_number, lines[1:]))
    return SolverModel(_read_all(readers, numbers) or (), list(dict.fromkeys(numbers)))


def _datatypes(task: str) -> dict[str, list[tuple[str, list[tuple[str, str]]]]]:
    """For each sort, its constructors, each with the selectors and sorts of its members."""
    return {
        sort: [(found[1], re.findall(_MEMBER, found[2])) for found in _CONSTRUCTOR.finditer(text)]
        for sort, text in _DATATYPE.findall(task)
    }


def _number(line: str) -> int:
    found = _NUMBER.fullmatch(line)
    return int(line == "true") if found is None else -int(found[2]) if found[1] else int(found[2])


def _read_all(readers: Sequence[_Reader], numbers: Sequence[int]) -> tuple[InputValue, ...] | None:
    values = tuple(value for reader in readers if (value := reader(numbers)))
    return values if len(values) == len(readers) else None


@dataclass
class _Parts:
    """The numbers and truth values inside the parameters, as terms to ask the solver for."""

    program: Program
    datatypes: Mapping[str, Sequence[tuple[str, Sequence[tuple[str, str]]]]]
    asked: list[str] = field(default_factory=list)

    def reader(self, term: str, sort: str, type: Type, depth: int = 0) -> _Reader:
        """Gives what makes the term's value from the solver's answers."""
        constructors, data = self.datatypes.get(sort, ()), self.program.data(type)
        if len(self.asked) < _MOST_PARTS and depth <= _DEEPEST:
            if type.name in (*SCALARS, "Bool", "BigInt"):
                at = self._ask(term)
                return lambda numbers: InputValue(type, numbers[at])
            if (item := element_type(type)) and [len(members) for _, members in constructors] == [2]:
                return self._array(term, constructors[0][1], type, item, depth)
            if data and [len(each.members) for each in data.variants] == [len(each) for _, each in constructors]:
                variants = [
                    self._variant(term, *constructor, type, number, depth)
                    for number, constructor in enumerate(constructors)
                ]
                return lambda numbers: next(filter(None, (variant(numbers) for variant in variants)), None)
        return lambda _: None

    def _ask(self, term: str) -> int:
        self.asked.append(term)
        return len(self.asked) - 1

    def _variant(
        self, term: str, constructor: str, members: Sequence[tuple[str, str]], type: Type, number: int, depth: int
    ) -> _Reader:
        data, is_it = self.program.data(type), self._ask(f"((_ is {constructor}) {term})")
        assert data
        pairs = zip(members, data.member_types(type, number), strict=True)
        readers = [self.reader(f"({selector} {term})", sort, inner, depth + 1) for (selector, sort), inner in pairs]

        def read(numbers: Sequence[int]) -> InputValue | None:
            values = _read_all(readers, numbers) if numbers[is_it] else None
            return None if values is None else InputValue(type, None, number, values)

        return read

    def _array(self, term: str, members: Sequence[tuple[str, str]], type: Type, item: Type, depth: int) -> _Reader:
        (items, sort), (length, _) = members
        at, item_sort = self._ask(f"({length} {term})"), sort.split()[-1].rstrip(")")
        readers = [
            self.reader(f"(select ({items} {term}) {n})", item_sort, item, depth + 1) for n in range(_MOST_ITEMS)
        ]

        def read(numbers: Sequence[int]) -> InputValue | None:
            values = _read_all(readers[: numbers[at]], numbers) if 0 <= numbers[at] <= _MOST_ITEMS else None
            if values is not None and type == BYTES:
                return InputValue(type, bytes(int(each.value or 0) & 255 for each in values))
            return None if values is None else InputValue(type, members=values)

        return read
