"""What a generated test could leave behind for other tests, or find left behind, as the linked program tells."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from profiles.model.blob import Blob
from profiles.model.results import Built
from profiles.model.tests import Test
from profiles.moonbit.effects.host import host_statements
from profiles.moonbit.effects.linked import LinkedProgram, Statement, read_program
from profiles.moonbit.effects.state import acting_at_start, changeable_values
from profiles.moonbit.triage.search.reach import run_at_the_start


@dataclass(frozen=True)
class Traces:
    """Which generated tests are not independent of the others."""

    using_state: frozenset[Test]  # they may use a top-level value that can change
    changing_the_start: frozenset[Test]  # they link a value that acts on one, and that the user's tests do not link
    leaving: frozenset[Test] = frozenset()  # they may reach the host, if only through a function that other code stored


def find_traces(built: Built, generated: Collection[Test]) -> Traces:
    @cache
    def read(blob: Blob) -> tuple[LinkedProgram, set[str], set[Statement]]:
        """The program, its values that can change, and what only generated tests may have added to its start."""
        program = read_program(blob)
        own = {each for each in program.statements if each.kind == "init"}.union(*program.tests.values())
        own -= {function for test in generated for function in program.functions_of(test)}
        return program, changeable_values(program, {}), set(acting_at_start(program)) - program.reached(own)

    @cache
    def hooks(blob: Blob) -> set[Statement]:
        """The host, and the values in which the user's tests or the start could leave a way to it."""
        program, changeable, _ = read(blob)
        host = host_statements(program)
        running = (each for functions in program.tests.values() for each in functions) if host else ()
        reached = (program.reached([each]) for each in (*running, *(run_at_the_start(program) if host else ())))
        return {*host, *(each for used in reached if used & host for each in used if each.name in changeable)}

    using_state, changing_the_start, leaving = set(), set(), set()
    for test in generated:
        program, changeable, added = read(built.programs[test.package, test.suite])
        reached = program.reached(program.functions_of(test) or program.statements)
        if any(each.name in changeable for each in reached):
            using_state.add(test)
        if any(each in reached or not each.name for each in added):  # one without a name could be any test's
            changing_the_start.add(test)
        if reached & hooks(built.programs[test.package, test.suite]):
            leaving.add(test)
    return Traces(frozenset(using_state), frozenset(changing_the_start), frozenset(leaving))
