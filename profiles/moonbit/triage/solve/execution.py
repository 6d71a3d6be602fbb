"""The state of a symbolic execution, and the control flow that all its rules share.

All paths are followed at once. A state holds under its guard; where paths meet again, their states are merged, and a
path that jumps away waits in `exits` until whatever it jumps to takes it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from profiles.moonbit.triage.solve import values
from profiles.moonbit.triage.solve.alignment import Numbering
from profiles.moonbit.triage.solve.arithmetic import sort_of
from profiles.moonbit.triage.solve.formulas import BOOLEAN, OBJECT, CannotAsk, SmtBuilder, SmtTerm, Sort
from profiles.moonbit.triage.solve.heap import CELL, Heap, Place
from profiles.moonbit.typed import form
from profiles.moonbit.typed.form import Expression, Function, Node, Variable
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import DataType, Type

# Ways to leave an expression; `break` and `continue` are pairs with their loop's label.
NEXT, RETURN, RAISE = "next", "return", "raise"
STOP = "stop"  # a panic, or no end at all
CUT = "cut"  # the search for a witness went no further

INLINING_NODES = 3_000  # until then, calls are inlined and loops unrolled
INLINING_TERMS = 4_000
INLINING_DEPTH = 40
MAX_NODES = 30_000
MAX_TERMS = 12_000


@dataclass(frozen=True)
class State:
    """The variables and the world, on the paths where `guard` holds."""

    guard: SmtTerm
    variables: dict[int, SmtTerm]  # by their `Numbering`; never changed in place
    world: SmtTerm
    values: tuple[SmtTerm, ...] = ()  # what a path that leaves takes along


@dataclass(frozen=True)
class CallFrame:
    package: str
    context: Hashable  # with a span, it tells a piece of code and all the types in it from any other
    types: dict[str, Type] = field(default_factory=dict)
    stack: tuple[str, ...] = ()


class Execution:
    def __init__(
        self,
        program: Program,
        numbering: Numbering,
        subject: Function,
        rule: Callable[[Execution, Expression], SmtTerm],
        *,
        seeks_witness: bool,
        sees_identity: bool = False,
    ) -> None:
        """Starts at the entry of `subject`.

        An execution that seeks a witness may guess and leave paths out. Any other covers every behaviour.
        """
        self.program = program
        self.numbering = numbering
        self.subject = subject  # the version of the mutated function that is being run
        self.seeks_witness = seeks_witness
        self.sees_identity = sees_identity  # of immutable values
        self.smt = SmtBuilder()
        self.heap = Heap(self.smt, is_optimistic=seeks_witness)
        self.state = State(self.smt.true, {}, self.smt.symbol(("world",), OBJECT))
        self.exits: list[tuple[Hashable, State]] = []
        self.frame = CallFrame(subject.signature.package, subject.signature.name, stack=(subject.signature.name,))
        self.watchers: dict[Node, Callable[[], SmtTerm]] = {}  # each is called in place of evaluating its node
        self.globals: dict[str, SmtTerm] = {}
        self.evaluated = self.terms_before = self.depth = self.guesses = 0
        self.is_logic = False  # inside a contract
        self.is_constant = False  # inside the initialiser of a top-level value
        self.rule = rule

    def begin(self) -> None:
        """Starts on a version of the code, with a budget of its own."""
        self.exits, self.evaluated, self.terms_before = [], 0, len(self.smt)
        self.smt.allow(MAX_TERMS)

    def type(self, node: Node) -> Type:
        return node.type.substituted(self.frame.types) if self.frame.types else node.type

    def sort(self, node: Node) -> Sort:
        return sort_of(self.type(node))

    def data(self, node: Node) -> DataType:
        data = self.program.data(node.type)
        if data is None:
            raise CannotAsk(f"the type {node.type} is not known")
        return data

    def location(self, node: Node) -> Hashable:
        return self.frame.context, self.numbering.span(node)

    @property
    def is_live(self) -> bool:
        return self.state.guard is not self.smt.false

    @property
    def may_inline(self) -> bool:
        made = len(self.smt) - self.terms_before
        return self.evaluated < INLINING_NODES and made < INLINING_TERMS and self.depth < INLINING_DEPTH

    def evaluate(self, node: Expression) -> SmtTerm:
        type = self.type(node)
        if not self.is_live:
            return self.smt.anything(sort_of(type))
        self.evaluated += 1
        if self.evaluated > MAX_NODES:
            raise CannotAsk("the function is too large")
        self.depth += 1
        value = self.watchers[node]() if node in self.watchers else self.rule(self, node)
        self.depth -= 1
        if type.name == "Unit" or not self.is_live:
            return self.smt.anything(sort_of(type))
        return values.coerced(self.smt, value, sort_of(type))

    def test(self, node: Expression) -> SmtTerm:
        return values.coerced(self.smt, self.evaluate(node), BOOLEAN)

    def assume(self, condition: SmtTerm) -> None:
        state = self.state
        self.state = State(self.smt.both(state.guard, condition), state.variables, state.world)

    def enter_world(self, world: SmtTerm) -> None:
        self.state = State(self.state.guard, self.state.variables, world)

    def with_variables(self, variables: dict[int, SmtTerm]) -> None:
        self.state = State(self.state.guard, variables, self.state.world)

    def leave(self, way: Hashable, *taken: SmtTerm, when: SmtTerm | None = None) -> SmtTerm:
        state, condition = self.state, when or self.smt.true
        guard = self.smt.both(state.guard, condition)
        if guard is not self.smt.false:
            self.exits.append((way, State(guard, state.variables, state.world, taken)))
        self.assume(self.smt.negated(condition))
        return self.smt.unit

    def take(self, way: Hashable, since: int) -> list[State]:
        """Removes the paths that left this way since `exits` had the length `since`."""
        recent = self.exits[since:]
        self.exits[since:] = [exit for exit in recent if exit[0] != way]
        return [state for each, state in recent if each == way]

    def here(self, *carried: SmtTerm) -> State:
        return State(self.state.guard, self.state.variables, self.state.world, carried)

    def join(self, states: list[State]) -> tuple[SmtTerm, ...]:
        """Goes on from wherever these paths are, and gives what they carry."""
        self.state = self.merged(states)
        return self.state.values

    def merged(self, states: list[State]) -> State:
        result = states[-1] if states else State(self.smt.false, self.state.variables, self.state.world)
        for state in reversed(states[:-1]):
            result = self._chosen(state.guard, state, result)
        return result

    def branch(self, condition: SmtTerm, then: Callable[[], SmtTerm], otherwise: Callable[[], SmtTerm]) -> SmtTerm:
        before, ends = self.state, []
        for holds, side in ((condition, then), (self.smt.negated(condition), otherwise)):
            self.state = before
            self.assume(holds)
            value = side()
            ends.append(self.here(value))
        self.state = self._chosen(condition, *ends)
        return self.state.values[0]

    def _chosen(self, condition: SmtTerm, first: State, second: State) -> State:
        smt = self.smt
        if first.guard is smt.false or second.guard is smt.false:
            return second if first.guard is smt.false else first

        def choose(then: SmtTerm, otherwise: SmtTerm) -> SmtTerm:
            return smt.choice(condition, then, values.coerced(smt, otherwise, then.sort))

        variables = first.variables
        if variables is not second.variables:
            variables = second.variables | {
                key: choose(value, second.variables.get(key, value)) for key, value in variables.items()
            }
        world = self.heap.chosen(condition, first.world, second.world)
        carried = tuple(map(choose, first.values, second.values))
        return State(smt.either(first.guard, second.guard), variables, world, carried)

    def read(self, place: Place, sort: Sort) -> SmtTerm:
        return self.heap.read(self.state.world, place, sort)

    def write(self, place: Place, value: SmtTerm) -> SmtTerm:
        self.enter_world(self.heap.written(self.state.world, place, value))
        return self.smt.unit

    def allocate(self) -> SmtTerm:
        world, identity = self.heap.allocated(self.state.world)
        self.enter_world(world)
        return identity

    def bind(self, variable: Variable, value: SmtTerm) -> None:
        """Gives a variable its value. One that a closure shares lives in the world, where calls may change it."""
        value = values.coerced(self.smt, value, self.sort(variable))
        if variable.captured:
            cell = self.allocate()
            self.write(Place(CELL, cell), value)
            value = cell
        self.with_variables(self.state.variables | {self.numbering.of(variable): value})

    def load(self, variable: Variable) -> SmtTerm:
        held = self._held(variable)
        return self.read(Place(CELL, held), self.sort(variable)) if variable.captured else held

    def store(self, variable: Variable, value: SmtTerm) -> None:
        if variable.captured:
            self.write(Place(CELL, self._held(variable)), value)
        else:
            self.bind(variable, value)

    def _held(self, variable: Variable) -> SmtTerm:
        held = self.state.variables.get(self.numbering.of(variable))
        if held is None:
            raise CannotAsk("a variable is used where it has no value")
        return held

    def mentioned(self, nodes: list[Node]) -> list[int]:
        """The variables that this code uses or binds."""
        found = (inner for node in nodes for inner in form.walk(node) if isinstance(inner, Variable))
        return list(dict.fromkeys(map(self.numbering.of, found)))

    def used_by(self, nodes: list[Node]) -> dict[int, SmtTerm]:
        """The present values of the variables that this code mentions."""
        return {key: self.state.variables[key] for key in self.mentioned(nodes) if key in self.state.variables}

    def guess(self, name: tuple[Hashable, ...], sort: Sort, *arguments: SmtTerm) -> SmtTerm:
        """A symbol for a value that cannot be computed, of which only the arguments are known."""
        self.guesses += 1
        return self.smt.symbol(name, sort, *arguments)
