"""The state of inference inside one declaration, and the operations that all its rules share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from profiles.moonbit.syntax import tree
from profiles.moonbit.typed import form, library
from profiles.moonbit.typed.declarations import Generics, Namespace
from profiles.moonbit.typed.form import Expression, Signature, Unsupported, Variable
from profiles.moonbit.typed.types import UNIT, UNKNOWN, DataType, Type
from profiles.moonbit.typed.unify import Unifier

N = TypeVar("N", bound=form.Node)
Spanned = tree.Node | form.Node | Signature
MAX_DEPTH = 70  # keeps every reader of the typed form well inside Python's stack


@dataclass
class OpenLoop:
    """A loop around the code being typed, which `break` and `continue` may name."""

    name: str | None
    type: Type
    carried: list[Variable]  # what `continue` gives values to
    counter_updates: list[Expression] = field(default_factory=list)  # the next values of the variables before those
    is_block: bool = False  # a labelled block, which only its label can name


class TypingScope:
    def __init__(
        self,
        namespace: Namespace,
        signature: Signature,
        generics: Generics,
        text: Callable[[Spanned], str],
        rule: Callable[[TypingScope, tree.Expression, Type], Expression],
        value_type: Callable[[Signature], Type],
    ) -> None:
        self.namespace = namespace
        self.signature = signature
        self.generics = generics
        self.text = text
        self.value_type = value_type
        self.types = Unifier()
        self.names: dict[str, tuple[Variable, int]] = {}  # replaced, never changed; with the number of lambdas around
        self.loops: list[OpenLoop] = []
        self.results: list[Type] = []  # of the function, then of each lambda around
        self.depth = 0
        self._rule = rule
        self._nodes: list[form.Node] = []

    def make(self, kind: type[N], at: Spanned, type: Type, *fields: Any) -> N:
        node = kind(*fields, start=at.start, end=at.end, type=type)
        self._nodes.append(node)
        return node

    def finish(self) -> None:
        for node in self._nodes:
            node.type = self.types.final(node.type)
            if isinstance(node, form.Call):
                node.type_arguments = [self.types.final(argument) for argument in node.type_arguments]

    def refuse(self, construct: str, at: Spanned) -> Unsupported:
        return Unsupported(construct, self.signature.path, at.start)

    def written(self, type: tree.Type | None) -> Type:
        return self.types.fresh() if type is None else self.namespace.type(type, self.generics)

    def instance(self, type: Type) -> Type:
        """A type that was named without its arguments, with a variable for each."""
        return Type(type.name, tuple(self.types.fresh() if each == UNKNOWN else each for each in type.arguments))

    def data(self, type: Type) -> DataType | None:
        return self.namespace.declarations.data(self.types.head(type))

    def descend(self, at: Spanned) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.refuse(f"code nested more than {MAX_DEPTH} deep", at)

    def check(self, node: tree.Expression, expected: Type) -> Expression:
        """Types an expression where a value of the `expected` type is wanted."""
        names = self.names
        self.descend(node)
        found = self.fit(self._rule(self, node, self.types.head(expected)), expected)
        self.depth -= 1
        self.names = names
        return found

    def infer(self, node: tree.Expression) -> Expression:
        return self.check(node, self.types.fresh())

    def converts_to(self, wanted: Type) -> bool:
        """Whether a value of another type may stand where this one is wanted."""
        return wanted.name in library.CONVERTED or wanted.name[0] == "&" or self.wrapped(wanted) is not None

    def wrapped(self, type: Type) -> Type | None:
        """What a `struct Name(Inner)` holds."""
        data = self.data(type)
        is_wrapper = data and data.kind == "tuple_struct" and len(data.variants[0].members) == 1
        return data.member_types(type)[0] if data and is_wrapper else None

    def fit(self, found: Expression, expected: Type) -> Expression:
        """Gives a typed expression the expected type, adding the conversion that the compiler would."""
        have, wanted = self.types.head(found.type), self.types.head(expected)
        if have.name != wanted.name and wanted.name[0] != "?":
            if not self.converts_to(wanted):
                found.type = wanted if have == UNKNOWN else have
            elif inner := self.wrapped(wanted) if have.name[0] != "?" else None:
                self.agree(have, inner, found)
                return self.make(form.Construct, found, wanted, 0, [found])
            elif not self.types.is_open(have):  # a value of unknown type may or may not be converted
                if wanted.arguments and have.arguments:
                    self.agree(have.arguments[0], wanted.arguments[0], found)
                effect = "reads" if wanted.arguments else "pure"  # a view takes the array's present length
                return self.external(found, wanted, f"as {wanted.name}", [found], effect)
        self.agree(found.type, wanted, found)
        return found

    def agree(self, left: Type, right: Type, at: Spanned) -> None:
        """Unifies two types, or refuses the code: it compiles, so a disagreement is an unknown conversion."""
        if not self.types.unify(left, right):
            raise self.refuse(f"{self.types.final(left)} used as {self.types.final(right)}", at)

    def bind(self, name: str, at: Spanned, type: Type) -> Variable:
        variable = self.make(Variable, at, type, name)
        self.declare(variable)
        return variable

    def declare(self, variable: Variable) -> None:
        self.names = self.names | {variable.name: (variable, len(self.results))}

    def lookup(self, name: str) -> Variable | None:
        if name not in self.names:
            return None
        variable, lambdas = self.names[name]
        variable.captured |= variable.mutable and lambdas != len(self.results)
        return variable

    def local(self, variable: Variable, at: Spanned) -> Expression:
        return self.make(form.Local, at, variable.type, variable)

    def literal(
        self, at: Spanned, type: Type = UNIT, value: bool | int | float | str | bytes | None = None
    ) -> Expression:
        return self.make(form.Literal, at, type, value)

    def let(self, variable: Variable, value: Expression) -> Expression:
        return self.make(form.Let, value, UNIT, value, self.make(form.Bind, variable, variable.type, variable))

    def hold(self, value: Expression, statements: list[Expression]) -> Variable:
        """Adds a statement that evaluates `value` once, for desugared code that uses it twice."""
        variable = self.make(Variable, value, value.type, f"${len(statements)}")
        statements.append(self.let(variable, value))
        return variable

    def external(
        self,
        at: Spanned,
        type: Type,
        name: str,
        arguments: list[Expression],
        effect: str = "unknown",
        labels: list[str | None] | None = None,
        raises: bool = False,
    ) -> Expression:
        labels = labels or [None] * len(arguments)
        return self.make(form.External, at, type, name, arguments, labels, effect, raises or effect == "unknown")

    def mention(self, node: tree.Node, type: Type = UNKNOWN) -> Expression:
        """A constant that we know only by how it is written."""
        return self.external(node, type, f"`{self.text(node)}`", [], "pure")

    def opaque(self, construct: str, nodes: Sequence[tree.Node]) -> Expression:
        inside = [inner for node in nodes for inner in tree.walk(node)]
        if self.loops and any(isinstance(node, tree.Break | tree.Continue) for node in inside):
            raise self.refuse(f"a jump inside {construct}", nodes[0])
        mentioned = (node.name for node in inside if isinstance(node, tree.Identifier) and node.package is None)
        variables = [self.names[name][0] for name in dict.fromkeys(mentioned) if name in self.names]
        for variable in variables:
            variable.captured = variable.mutable
            self.types.unify(variable.type, UNKNOWN)
        returns = any(isinstance(node, tree.Return | tree.Guard) for node in inside)
        span = tree.Node(start=nodes[0].start, end=nodes[-1].end)
        return self.make(form.Opaque, span, UNKNOWN, construct, self.text(span), variables, returns)
