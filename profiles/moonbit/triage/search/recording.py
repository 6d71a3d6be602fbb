"""Which of the project's own tests the search runs, to start from their calls with the real arguments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from profiles.model.blob import Blob
from profiles.model.plan import Plan
from profiles.model.results import Build, Built
from profiles.model.tests import Test
from profiles.moonbit.effects.host import cut_off_from_the_host
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains import building
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.trials import index_in_program
from profiles.moonbit.triage.search.spelling import spread

_FOR_A_SURVIVOR = 8
_MOST_TESTS = 200  # beyond which only those that reach a survivor are taken
_MOST_SUITES = 6


@dataclass(frozen=True)
class Recordable:
    """Test programs on JS, each with the tests to run in it."""

    tests: Mapping[Blob, list[int | tuple[str, int]]] = field(default_factory=dict)

    @property
    def files(self) -> dict[str, Blob]:
        return {f"tests-{number}.js": _confined(program) for number, program in enumerate(self.tests)}

    @property
    def job(self) -> dict[str, list[int | tuple[str, int]]]:
        return dict(zip(self.files, self.tests.values(), strict=True))


def recordable(
    on_js: Bench, step: str, baseline: Built | None, linking: Sequence[Test], reaching: Sequence[Sequence[Test]]
) -> Plan[Recordable]:
    """Chooses the tests to record for a package's survivors, and builds them for js if need be.

    `linking` are all tests that link a package, and `reaching` has those that reach each of its survivors. `baseline`
    is their build, if that has programs for JS.
    """
    wanted = dict.fromkeys(test for tests in reaching for test in spread(list(tests), _FOR_A_SURVIVOR))
    wanted |= dict.fromkeys(spread(list(linking), max(_MOST_TESTS - len(wanted), 1)))
    suites = list(dict.fromkeys((test.package, test.suite) for test in wanted))[:_MOST_SUITES]
    declared = (
        each for name in dict.fromkeys(name for name, _ in suites) for each in declared_tests(on_js.module, name)
    )
    tests = [each.test for each in declared if each.test in wanted and not each.node.is_async]
    tests = [test for test in tests if (test.package, test.suite) in suites]
    built: Build | None = baseline
    if tests and baseline is None:
        built = yield from building.build(on_js, step, {}, [], tests, merge=True)
    if not isinstance(built, Built):
        return Recordable()
    found: dict[Blob, list[int | tuple[str, int]]] = {}
    for test in tests:
        found.setdefault(built.programs[test.package, test.suite], []).append(index_in_program(on_js, test))
    return Recordable(found)


@lru_cache(maxsize=32)
def _confined(program: Blob) -> Blob:
    return Blob.of(cut_off_from_the_host(program).encode())
