"""A linked program as its top-level statements, in which every name is resolved and nothing unused is left."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from profiles.model.blob import Blob
from profiles.model.tests import Test
from profiles.moonbit.effects.javascript import names_in, without_literals
from profiles.moonbit.traversal import reachable

MANGLED = "_M0"  # starts the name of everything that the source declares

SWITCH = "13proofmark__on"  # ends the name of the function that every switch calls
SWITCH_CALL = re.compile(r"proofmark__on\((\d+)\)")  # with the switch's number
MOONS_DRIVER = re.compile(r"(?i)moonbit_*test_*driver")  # in the name of each part of it

_TEST = re.compile(r"\d____test__([0-9a-f]+)__(\d+)$")  # with its file's name in hexadecimal, and its index
_LINE_AT_THE_MARGIN = re.compile(r"\n(?=[^\s}\])])")
_HEAD = re.compile(r"(function|class|const|let) ([\w$]+)|(export|import) |[\w$]+\.(prototype)\.\$tag = |\(\(\) => \{\n")
_LAMBDA = re.compile(r"const \S+ = (?:\([\w$, ]*\)\s*=>|function\b.*\}\s*;\s*$)", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Statement:
    """One top-level statement. Those that are no function run as the program starts."""

    kind: str  # its keyword; "lambda" for a constant function such as an `extern`, "init" for `fn init`, or else ""
    name: str  # that it declares, if any
    start: int
    code: str  # without literals

    @cached_property
    def names(self) -> frozenset[str]:
        return names_in(self.code) - {self.name}

    @property
    def is_value(self) -> bool:
        return self.kind in ("const", "let")


class LinkedProgram:
    """Which statement uses which."""

    def __init__(self, text: str) -> None:
        self.statements = _without_moons_start(list(_statements(without_literals(text))))
        self.declared = {statement.name: statement for statement in self.statements if statement.name}
        self.roots = [statement for statement in self.statements if statement.kind in ("export", "init")]
        if any(MOONS_DRIVER.search(name) for name in self.declared):
            tests = [each for functions in self.tests.values() for each in functions]
            self.roots += tests
            # The user's own compiler may spell its programs in a way that is not known here.
            self.is_understood = bool(tests) and "_M0FP" in text and "while (true) {" in text
        else:
            self.is_understood = any(each.kind == "export" for each in self.statements)
        # The compiler spreads the computation of a value over several statements, which share its local variables.
        self._filling: dict[str, list[Statement]] = {}
        for statement in self.statements:
            for name in statement.names & self.declared.keys() if not statement.kind else ():
                if self.declared[name].kind == "let" or (self.declared[name].is_value and is_local(name)):
                    self._filling.setdefault(name, []).append(statement)

    def reached(self, roots: Iterable[Statement], without: Collection[Statement] = ()) -> set[Statement]:
        """The roots and all that they lead to, other than through the statements in `without`."""
        return set(reachable(roots, lambda statement: () if statement in without else self.used_by(statement)))

    def leading_to(self, targets: Iterable[Statement]) -> set[Statement]:
        """The targets and all that leads to one of them."""
        return set(reachable(targets, self.users.__getitem__))

    @cached_property
    def users(self) -> Mapping[Statement, list[Statement]]:
        users: dict[Statement, list[Statement]] = defaultdict(list)
        for statement in self.statements:
            for used in self.used_by(statement):
                users[used].append(statement)
        return users

    @cached_property
    def holders(self) -> Mapping[int, list[Statement]]:
        """By a switch's number, the statements that hold it. Dead code holds none."""
        holders: dict[int, list[Statement]] = {}
        for statement in self.statements:
            for number in dict.fromkeys(map(int, SWITCH_CALL.findall(statement.code))):
                holders.setdefault(number, []).append(statement)
        return holders

    @cached_property
    def tests(self) -> Mapping[tuple[str, int], list[Statement]]:
        """The functions of the tests, by file name and index. A file's doc tests are counted apart from its others."""
        found: dict[tuple[str, int], list[Statement]] = {}
        for each in self.statements:
            if each.kind == "function" and (name := _TEST.search(each.name)):
                found.setdefault((name[1], int(name[2])), []).append(each)
        return found

    def functions_of(self, test: Test) -> list[Statement]:
        return self.tests.get((posixpath.basename(test.path).encode().hex(), test.index), [])

    def used_by(self, statement: Statement) -> list[Statement]:
        named = [self.declared[name] for name in statement.names if name in self.declared]
        return named + self._filling.get(statement.name, [])


def is_local(name: str) -> bool:
    """Whether a top-level name is only a variable within the computation of some value."""
    return not name.startswith((MANGLED, "$"))


@lru_cache(maxsize=128)
def read_program(program: Blob) -> LinkedProgram:
    return LinkedProgram(program.text)


def _without_moons_start(statements: list[Statement]) -> list[Statement]:
    """Leaves out what moon's test driver does as a program starts. Its tables lead to all tests, but are no state."""
    running = [each for each in statements if each.kind in ("const", "let", "init", "")]
    temporaries = {each.name: each for each in running if each.name and is_local(each.name)}
    moons = (each for each in running if MOONS_DRIVER.search(each.code))
    dropped = set(reachable(moons, lambda each: (temporaries[name] for name in each.names if name in temporaries)))
    return [each for each in statements if each not in dropped]


def _statements(code: str) -> Iterator[Statement]:
    """Splits where a line starts at the margin outside all brackets. An `extern` may have lines there too."""
    start = depth = 0
    for begin, end in pairwise([0, *(found.end() for found in _LINE_AT_THE_MARGIN.finditer(code)), len(code)]):
        line = code[begin:end]
        depth += sum(map(line.count, "({[")) - sum(map(line.count, ")}]"))
        if depth == 0 and (line.rstrip().endswith((";", "}")) or end == len(code)):
            yield _statement(start, code[start:end])
            start = end
    if start < len(code):
        yield Statement("unread", "", start, code[start:])


def _statement(start: int, code: str) -> Statement:
    head = _HEAD.match(code)
    if head is None:
        return Statement("", "", start, code)
    kind = "lambda" if _LAMBDA.match(code) else head[1] or head[3] or head[4] or "init"
    return Statement(kind, head[2] or "", start, code)
