"""What a generated test could leave behind for other tests, or find left behind, as the linked program tells."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from posixpath import basename

from profiles.model.blob import Blob
from profiles.model.results import Built
from profiles.model.tests import Test
from profiles.moonbit.effects.linked import LinkedProgram, Statement, read_program
from profiles.moonbit.effects.state import acting_at_start, changeable_values

_TEST = "____test__"  # in the name of each test's function, before its file's name in hexadecimal


@dataclass(frozen=True)
class Traces:
    """Which generated tests are not independent of the others."""

    using_state: frozenset[Test]  # they may use a top-level value that can change
    changing_the_start: frozenset[Test]  # they link a value that acts on one, and that the user's tests do not link


def find_traces(built: Built, generated: Collection[Test]) -> Traces:
    @cache
    def read(blob: Blob) -> tuple[LinkedProgram, set[str], set[Statement]]:
        """The program, its values that can change, and what only generated tests may have added to its start."""
        program = read_program(blob)
        own = {each for each in program.statements if each.kind == "init" or _TEST in each.name}
        own -= {function for test in generated for function in _functions(program, test)}
        return program, changeable_values(program, {}), set(acting_at_start(program)) - program.reached(own)

    using_state, changing_the_start = set(), set()
    for test in generated:
        program, changeable, added = read(built.programs[test.package, test.suite])
        reached = program.reached(_functions(program, test) or program.statements)
        if any(each.name in changeable for each in reached):
            using_state.add(test)
        if any(each in reached or not each.name for each in added):  # one without a name could be any test's
            changing_the_start.add(test)
    return Traces(frozenset(using_state), frozenset(changing_the_start))


def _functions(program: LinkedProgram, test: Test) -> list[Statement]:
    name = f"{_TEST}{basename(test.path).encode().hex()}__"
    return [each for each in program.statements if name in each.name]
