"""One WhyML module while it is being written, and one function's place in it."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from ledger.errors import ProofmarkError
from profiles.moonbit.module import positions
from profiles.moonbit.proof.whyml.effects import instance
from profiles.moonbit.proof.whyml.names import Names
from profiles.moonbit.proof.whyml.reach import leads_to
from profiles.moonbit.proof.whyml.shapes import Refusal, Shapes
from profiles.moonbit.proof.whyml.sorts import Sorts
from profiles.moonbit.typed import form
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import Type

# Counted here, so that a refusal does not depend on how deep Python's stack already is.
_MAX_DEPTH = 120
_MAX_NODES = 50_000


class OutOfReach(ProofmarkError):
    """Proofs do not cover some construct. The message names it and its position."""


class Theory:
    def __init__(self, program: Program, *, folded: bool = False) -> None:
        self.program = program
        # The solver expands a definition at once, unless it is folded into an axiom. Then the name survives to match
        # a lemma, but a false goal seldom comes back SAT.
        self.folded = folded
        self.names = Names()
        self.shapes = Shapes(program)
        self.imports = {"use int.Int": None, "use proofmark.Prelude as P": None}
        self.definitions: list[str] = []  # each after those that it uses
        self.defined: dict[tuple[str, tuple[Type, ...]], str | None] = {}  # None while being defined
        self.sorts = Sorts(self.shapes, self.names, self.definitions, self.assume)
        self.assumptions: dict[str, None] = {}
        self.unshared: list[tuple[Type, str]] = []  # types that nothing may assign to, each with the message if it does
        self.depth = 0
        self.nodes = 0

    def assume(self, statement: str) -> None:
        """Notes, for the report, something that the proof takes on trust."""
        self.assumptions[statement] = None

    def preamble(self) -> str:
        for type, message in self.unshared:
            if self.sorts.is_written(type):
                raise OutOfReach(message)
        return "\n".join([*self.imports, *self.sorts.declarations(), *self.definitions])


@dataclass
class Frame:
    theory: Theory
    function: form.Function
    types: Mapping[str, Type] = field(default_factory=dict)  # what its type parameters stand for
    source: bytes | None = None  # of its file, where that is not pristine
    values: dict[form.Variable, str] = field(default_factory=dict)
    recursion: Callable[[list[str]], str] | None = None  # spells a call of the function being defined

    def type(self, node: form.Node) -> Type:
        return self.theory.shapes.canonical(node.type.substituted(self.types))

    def sort(self, node: form.Node) -> str:
        return self.theory.sorts.name(self.type(node))

    @property
    def result(self) -> Type:
        return self.theory.shapes.canonical(self.function.signature.result.substituted(self.types))

    def declare(self, variable: form.Variable) -> str:
        self.values[variable] = self.theory.names.lower(variable.name)
        return self.values[variable]

    def parameters(self) -> list[str]:
        """Declares them anew, and gives each with its type."""
        return [f"{self.declare(parameter)}: {self.sort(parameter)}" for parameter in self.function.parameters]

    def callee(self, node: form.Call | form.Global) -> "Frame":
        """The frame of the called function, which is always the pristine one."""
        if isinstance(node, form.Global):
            value = Frame(self.theory, self.theory.program.function(node.name))
            if not value.is_constant(value.function.body or node):
                raise Refusal("a top-level value that can change")
            return value
        function = self.theory.program.function(node.function)
        if self.theory.program.is_replaceable(function.signature):
            raise Refusal("a call into a virtual package")
        return Frame(self.theory, function, instance(function.signature, node.type_arguments, self.types))

    def is_constant(self, value: form.Expression) -> bool:
        """Whether nothing in it can ever change. A `ReadOnlyArray` that is written out is no other array's alias."""
        if isinstance(value, form.ArrayLiteral) and value.type.name == "ReadOnlyArray":
            return all(map(self.is_constant, value.items))
        return not self.theory.shapes.changeable_parts(self.type(value))

    def shared_in_result(self) -> list[Type]:
        """The types of the objects in the result that may be an argument's too, or be there twice."""
        returned = Counter(self.theory.shapes.objects(self.result))
        passed = {part for each in self.function.parameters for part in self.theory.shapes.parts(self.type(each))}
        return [type for type, count in returned.items() if count > 1 or type in passed]

    def leads_to(self) -> list[str]:
        return leads_to(self.theory.program, self.function.signature.name)

    def place(self, offset: int) -> str:
        path = self.function.signature.path
        line, column = positions(self.source or self.theory.program.module.files[path]).locate(offset)
        return f"{path}:{line}:{column}"

    def refusal(self, construct: str, offset: int) -> str:
        return f"proofs do not cover {construct} at {self.place(offset)}"

    def require_unshared(self, type: Type, construct: str, offset: int) -> None:
        """Notes that Why3 could miss an alias of this type here. The proof is refused if one is assigned to."""
        self.theory.unshared.append((type, self.refusal(construct, offset)))

    @contextmanager
    def at(self, offset: int) -> Iterator[None]:
        self.theory.depth += 1
        self.theory.nodes += 1
        try:
            if self.theory.depth > _MAX_DEPTH or self.theory.nodes > _MAX_NODES:
                raise Refusal("code that is this large or this deeply nested")
            yield
        except Refusal as refusal:
            raise OutOfReach(self.refusal(str(refusal), offset)) from None
        finally:
            self.theory.depth -= 1
