"""What each operation and each switch of the search's program may lead to, as its linked JavaScript tells."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from profiles.moonbit.effects.host import host_statements
from profiles.moonbit.effects.linked import LinkedProgram, Statement
from profiles.moonbit.effects.state import acting_at_start

OPERATION = "proofmark_operation_"  # with its number, the name of each operation's function

_OPERATION = re.compile(r"proofmark__operation__(\d+)$")
_CALL = re.compile(r"(?<![\w$])(?<!new )[\w$]+\(|[)\]]\(")
_ONLY_DECLARING = ("function", "lambda", "class", "prototype", "import", "export")
_NOT_THE_USERS = re.compile(r"_M0(?:FP[BC0]|MPB|D)|\$|.*\dproofmark__")


def run_at_the_start(program: LinkedProgram) -> Iterator[Statement]:
    """The statements that do something as the program starts. A value that calls nothing is a literal."""
    running = (each for each in program.statements if each.kind not in _ONLY_DECLARING)
    return (each for each in running if not each.is_value or _CALL.search(each.code))


class Reach:
    """Who leads to whom in one linked program. A place in it is the statements that hold some code."""

    def __init__(self, program: LinkedProgram) -> None:
        self._program = program
        self._numbers = {each: int(found[1]) for each in program.statements if (found := _OPERATION.search(each.name))}
        self._operations = {number: statement for statement, number in self._numbers.items()}

    def place(self, switch: int | None, operations: Iterable[int]) -> list[Statement]:
        """The code around a switch, and the operations that call its function."""
        calls = [self._operations[number] for number in operations if number in self._operations]
        return calls if switch is None else [*self._program.holders.get(switch, ()), *calls]

    def callers(self, place: Iterable[Statement]) -> dict[int, int]:
        """The operations that may lead to a place, each with the number of calls between."""
        distances = self._leading_to(place).items()
        return {self._numbers[each]: distance for each, distance in distances if each in self._numbers}

    def may_leave(self, place: Iterable[Statement]) -> bool:
        """Whether it could reach an `extern`, a file, the clock or the network. The start counts for all."""
        return self._starts_outside or any(each in self._outside for each in place)

    def may_link_a_value(self, place: Iterable[Statement]) -> bool:
        """Whether it could be the reason why some top-level value is computed."""
        return self._hides_a_use or any(each in self._near_values for each in place)

    def _leading_to(self, place: Iterable[Statement]) -> dict[Statement, int]:
        distances = dict.fromkeys(place, 0)
        pending = list(distances)
        for statement in pending:  # which grows meanwhile
            fresh = [user for user in self._program.users[statement] if user not in distances]
            distances |= dict.fromkeys(fresh, distances[statement] + 1)
            pending += fresh
        return distances

    @cached_property
    def _outside(self) -> dict[Statement, int]:
        return self._leading_to(host_statements(self._program))

    @cached_property
    def _starts_outside(self) -> bool:
        return any(each in self._outside for each in self._computed)

    @cached_property
    def _computed(self) -> list[Statement]:
        return [each for each in run_at_the_start(self._program) if not _NOT_THE_USERS.match(each.name)]

    @cached_property
    def _near_values(self) -> dict[Statement, int]:
        return self._leading_to(self._computed)

    @cached_property
    def _hides_a_use(self) -> bool:
        """Whether any function may be why a value is linked, as after `ignore(value)`, which leaves no trace."""
        named = self._program.reached(self._program.roots)
        return not named.issuperset(self._computed) or bool(acting_at_start(self._program))
