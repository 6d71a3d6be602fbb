"""The typed form: a small tree with every name resolved and the sugar gone.

`guard`, `|>`, `+=`, cascades, `try?`, `{ ..base }` and all the kinds of loop are spelled with the nodes below. Children
are evaluated in the order of their fields. Spans are bytes of the file; a node made by desugaring has the span of what
it came from. Nodes compare by identity.
"""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import astuple

from ledger.errors import ProofmarkError
from profiles.moonbit.syntax.tree import Passing, Visibility
from profiles.moonbit.traversal import depth_first
from profiles.moonbit.typed.types import Type

COUNTER = "$index"


class Unsupported(ProofmarkError):
    def __init__(self, construct: str, path: str, offset: int) -> None:
        super().__init__(f"{path}, byte {offset}: cannot reason about {construct}")
        self.construct = construct
        self.path = path
        self.offset = offset


class Node(Struct, kw_only=True, eq=False):
    start: int
    end: int
    type: Type  # of an expression's value, of a variable, or of what a pattern matches


class Variable(Node):
    """One binding of a name, so shadowing is gone. Names repeat; those made by desugaring start with `$`."""

    name: str
    mutable: bool = False
    captured: bool = False  # it is mutable, and shared with a `Lambda` or an `Opaque`


class Expression(Node):
    pass


class Pattern(Node):
    pass


# Patterns


class Wildcard(Pattern):
    pass


class Bind(Pattern):
    variable: Variable
    inner: Pattern | None = None  # `inner as variable`


class Between(Pattern):
    """A literal or a `const` (then `low is high`), or a range. An open end is None."""

    low: Expression | None
    high: Expression | None
    inclusive: bool


class Destructure(Pattern):
    """A tuple, a struct or an enum's variant, with a pattern for every member in declared order."""

    variant: int
    members: list[Pattern]


class Either(Pattern):
    alternatives: list[Pattern]  # which bind the same `Variable`s


class Defaulted(Pattern):
    """`(inner with variable = value)`"""

    inner: Pattern
    variables: list[Variable]
    values: list[Expression]


class OpaquePattern(Pattern):
    """A pattern whose test is not modelled. It takes parts out of the subject, and `parts` must match those."""

    construct: str
    text: str
    parts: list[Pattern]


class Items(OpaquePattern):
    """An array pattern, with a part for each item. A reader that does not model its test takes it as opaque."""

    rest: int | None  # the part that stands for `..`, and matches a view of the items between the others


# Expressions


class Literal(Expression):
    """A constant: an `int` for the integer types and `Char`, None for unit. Its type may be unknown."""

    value: bool | int | float | str | bytes | None


class Local(Expression):
    variable: Variable


class Global(Expression):
    """A top-level `let` or `const` of this module: `Program.function(name)` has its initialiser as the body."""

    name: str


class Primitive(Expression):
    """An operation that the language defines; the first operand's type says on what.

    On integers: `+ - * / % neg & | ^ << >> lnot abs min max compare`, and `convert` (to the node's type, wrapping).
    On integers, `Char` and `Bool`: `== != < <= > >=`. On `Bool`: `!`.
    On `Double` and `BigInt`: `+ - * / neg` and the comparisons; `%` on `BigInt`; `==` and `!=` on `String`.
    On arrays, `Bytes`, `String` and their views: `length`, and `get` (array, index), which checks the index.
    On `Array` and `FixedArray`: `set` (array, index, value), which does too.
    `make` (length, value) makes an array, and `push` (array, value) extends one.
    """

    operator: str
    operands: list[Expression]


class Logical(Expression):
    operator: str  # "&&", "||" or "→"
    left: Expression
    right: Expression


class Call(Expression):
    """A function of this module, with an argument for each parameter in declared order; None asks for the default."""

    function: str
    arguments: list[Expression | None]
    type_arguments: list[Type]


class External(Expression):
    """Any other call: the standard library, a dependency, a closure (`apply`), or a trait's method.

    Names look like `String::length`, `@moonbitlang/core/math.pow` or, on a receiver of unknown type, `?::length`. An
    operator on a type parameter, or one that is derived, keeps its symbol (`<`, `==`) as the name.
    """

    name: str
    arguments: list[Expression]
    labels: list[str | None]
    # "pure": a total function of its arguments. "partial": it may also panic or raise. "reads": partial, and it may
    # look into mutable arguments. "writes": it may do anything. "unknown": so may this, and its signature is unknown.
    effect: str
    raises: bool


class Opaque(Expression):
    """A construct out of reach. It may use `variables`, do anything, raise and, if `returns`, return."""

    construct: str
    text: str
    variables: list[Variable]
    returns: bool


class Construct(Expression):
    """A tuple, a struct or an enum's variant (see `Program.data`), with its members in declared order."""

    variant: int
    members: list[Expression]


class ArrayLiteral(Expression):
    items: list[Expression]


class Field(Expression):
    subject: Expression  # a tuple or a struct
    index: int


class SetField(Expression):
    subject: Expression
    index: int
    value: Expression


class Assign(Expression):
    variable: Variable
    value: Expression


class Let(Expression):
    """Binds a pattern's variables to the end of its `Block`. It panics if the pattern does not match."""

    value: Expression
    pattern: Pattern


class Block(Expression):
    statements: list[Expression]
    result: Expression


class If(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression


class Is(Expression):
    """`subject is pattern`. The pattern's variables are bound wherever it is known to be true."""

    subject: Expression
    pattern: Pattern


class Case(Node):
    pattern: Pattern
    guard: Expression | None
    body: Expression


class Match(Expression):
    """Takes the first case that matches, and panics if none does."""

    subject: Expression
    cases: list[Case]


class Postcondition(Node):
    """`result => formula`, or a bare formula."""

    result: Pattern
    formula: Expression


class Loop(Expression):
    """`for variables = initial; condition; variables = updates { body } nobreak { otherwise }`"""

    label: int  # what `Break` and `Continue` name: the number of loops around this one
    variables: list[Variable]
    initial: list[Expression]
    condition: Expression | None  # None: only a jump ends the loop
    body: Expression
    updates: list[Expression]  # one for each variable, assigned together
    otherwise: Expression  # the value when the condition fails; it sees the variables
    invariants: list[Expression]
    yields: list[Postcondition]
    decreases: list[Expression]

    @property
    def counter(self) -> Variable | None:
        """Of `for ... in` over a range or an array: the first variable, which the condition compares with its end."""
        return self.variables[0] if self.variables and self.variables[0].name == COUNTER else None


class Break(Expression):
    label: int
    value: Expression


class Continue(Expression):
    label: int
    values: list[Expression] | None  # None: go on with the loop's `updates`


class Return(Expression):
    value: Expression


class Raise(Expression):
    value: Expression


class Panic(Expression):
    """`abort(message)`, `panic()`, or a `guard` that has no `else`."""

    message: Expression | None


class Try(Expression):
    """Evaluates `body` and handles its errors. One that no case of `catches` matches is raised again."""

    body: Expression
    catches: list[Case]
    successes: list[Case] | None


class Lambda(Expression):
    parameters: list[Variable]
    body: Expression


class Assert(Expression):
    """`proof_assert`, which does nothing at run time."""

    formula: Expression


class Quantifier(Expression):
    kind: str  # "forall" or "exists"
    variable: Variable
    body: Expression


# Declarations


class Parameter(Struct, frozen=True):
    name: str
    type: Type  # as the body sees it: `x? : Int` with no default is an `Option[Int]`
    passing: Passing = "positional"
    has_default: bool = False


class Signature(Struct, frozen=True):
    name: str  # the key: `user/module/package.f`, `user/module/package.Type::f`, `user/module/package.Type::Trait::f`
    package: str
    path: str
    start: int
    end: int
    kind: str  # "fn", "predicate", "lemma", or "value" for a top-level `let` or `const`
    short_name: str  # `f`
    owner: Type | None  # the type of a method or of an `impl`
    trait: str | None  # of an `impl`, as it is written there: `Show`, `@json.FromJson`
    visibility: Visibility
    type_parameters: dict[str, tuple[str, ...]]  # "'T" and its bounds
    parameters: tuple[Parameter, ...]
    result: Type
    raises: Type | None
    is_async: bool
    stub: tuple[str, ...]  # the strings that stand in place of a body: `= "symbol"`
    attributes: dict[str, str]  # such as "proof_pure" and "proof_import", with what follows the name

    @property
    def is_logic(self) -> bool:
        return self.path.endswith(".mbtp")


class Function(Struct, eq=False):
    """A typed function or top-level value, with its contract.

    A body or a clause that cannot be typed at all is one `Opaque`, with the span of what is at fault.
    """

    signature: Signature
    parameters: list[Variable]
    defaults: list[Expression | None]  # each sees the parameters before it
    body: Expression | None
    requires: list[Expression]
    ensures: list[Postcondition]
    decreases: list[Expression]
    axiomatized: bool


def children(node: Node) -> list[Node]:
    """The nodes directly inside `node`, with the variables that it binds or uses."""
    found: list[Node] = []
    for value in astuple(node):
        if type(value) is list:
            found += [item for item in value if isinstance(item, Node)]
        elif isinstance(value, Node):
            found.append(value)
    return found


def walk(node: Node) -> Iterator[Node]:
    return depth_first(node, children)


def walk_code(function: Function) -> Iterator[Node]:
    """All the nodes that a call may run: those of the body and of the default arguments."""
    return (node for root in (function.body, *function.defaults) if root for node in walk(root))


def may_write(code: Expression) -> bool:
    """Whether it could change an array or a mutable field, judged without looking into what it calls."""
    return any(
        isinstance(node, Call | SetField | Opaque)
        or (isinstance(node, Primitive) and node.operator in ("set", "push"))
        or (isinstance(node, External) and node.effect in ("writes", "unknown"))
        for node in walk(code)
    )
