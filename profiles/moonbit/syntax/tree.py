"""The syntax tree of a MoonBit file (.mbt or .mbtp).

`source[node.start : node.end]` is a node's text: offsets count the bytes of the raw file, a BOM included. Nodes compare
and hash by identity, so they can key a table. Fields are declared in source order, and a `package` is an import's alias
without its `@`. Operator and `else if` chains may be thousands of nodes deep; `walk` does not recurse.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple

from profiles.moonbit.traversal import depth_first

Visibility = Literal["default", "priv", "pub", "pub(all)", "pub(open)", "pub(readonly)"]
# Written `x`, `x~` (or `x=value` in a call) and `x?` (or `x?=value`).
Passing = Literal["positional", "labelled", "optional"]


class Node(Struct, kw_only=True, eq=False):
    start: int
    end: int


class Type(Node):
    """A type as it is written. Parentheses around it leave no node."""


class Pattern(Node):
    """A pattern as it is written. Parentheses around it leave no node."""


class Statement(Node):
    """What a block holds: an expression, or a form that is allowed only there."""


class Expression(Statement):
    pass


class Comment(Node):
    text: str  # from the first slash, without the line ending

    @property
    def is_doc(self) -> bool:
        return self.text.startswith("///")


class Attribute(Node):
    name: str  # "cfg", "turtles.skip"
    payload: str  # the rest of the line, stripped: '(target="js")'


class Operator(Node):
    text: str


class Binder(Pattern):
    """A name being introduced; as a pattern it matches anything."""

    name: str


# Types


class NamedType(Type):
    """`Int`, `@list.List[T]`; also the name of a trait."""

    package: str | None
    name: str
    arguments: list[Type]


class ObjectType(Type):
    """`&Show`"""

    package: str | None
    name: str


class OptionType(Type):
    inner: Type


class TupleType(Type):
    items: list[Type]


class InferredType(Type):
    """`_`"""


class Raises(Node):
    kind: Literal["raise", "raise?", "noraise"]
    type: Type | None


class FunctionType(Type):
    is_async: bool
    parameters: list[Type]
    result: Type
    raises: Raises | None


class TypeParameter(Node):
    name: str
    bounds: list[NamedType]


# Literals. As in the compiler, a minus sign directly before a number is part of the literal.


class Constant(Expression):
    pass


class BoolLiteral(Constant):
    value: bool


class IntLiteral(Constant):
    value: int
    suffix: str  # "", "U", "L", "UL" or "N"


class FloatLiteral(Constant):
    value: float
    suffix: str  # "" or "F"; the value is not rounded to single precision


class CharLiteral(Constant):
    value: int  # the code point


class ByteLiteral(Constant):
    value: int


class StringLiteral(Constant):
    value: str


class BytesLiteral(Constant):
    value: bytes


class RegexLiteral(Constant):
    text: str  # as written between the quotes


class Interpolation(Expression):
    """A string with `\\{...}` in it. Each hole is parsed in place; the text between holes is decoded."""

    parts: list[str | Expression]
    prefix: str  # "", "b" or "re"


class MultilineString(Expression):
    """A run of `#|` and `$|` lines, with "\\n" between them. It extends to the end of its last line."""

    parts: list[str | Expression]


# Expressions


class Unit(Expression):
    """`()`"""


class Hole(Expression):
    """`_`, an argument left open."""


class Todo(Expression):
    """`...`"""


class Identifier(Expression):
    """`x`, `@pkg.f`: a name that does not start with a capital."""

    package: str | None
    name: str


class Constructor(Expression):
    """`None`, `Color::Red`, `@pkg.MAX`: a capitalised name, so also a `const`. Arguments make a `Call` around it."""

    owner: NamedType | ObjectType | None
    package: str | None
    name: str


class MethodName(Expression):
    """`Type::name`, `Trait::name`"""

    owner: NamedType | ObjectType
    name: str


class Group(Expression):
    """`(inner)`"""

    inner: Expression


class Annotated(Expression):
    """`(inner : Type)`, parentheses included."""

    inner: Expression
    type: Type


class Tuple(Expression):
    items: list[Expression]


class Spread(Node):
    """`..inner` in an array."""

    inner: Expression


class Array(Expression):
    items: list[Expression | Spread]
    is_iter: bool  # `[| ... |]`


class FieldValue(Node):
    name: str
    value: Expression


class Record(Expression):
    """`Type::{ ..base, field: value }`. Where an expression is expected, even `{ x }` is a record, not a block."""

    type: NamedType | ObjectType | None
    base: Expression | None
    fields: list[FieldValue]


class MapEntry(Node):
    key: Constant
    value: Expression


class Map(Expression):
    """`{ "key": value }`; also `{}`, except where only a block can stand."""

    entries: list[MapEntry]


class Unary(Expression):
    operator: Operator  # "-", "+" or "!"
    operand: Expression


class Binary(Expression):
    """Arithmetic, bitwise, comparison, `&&`, `||`, and `→` (implication)."""

    left: Expression
    operator: Operator
    right: Expression


class Range(Expression):
    left: Expression
    operator: Operator  # "..<", "..=", "..<=", ">.." or ">=.."
    right: Expression


class Pipe(Expression):
    left: Expression
    operator: Operator  # "|>" or "<|"
    right: Expression


class Argument(Node):
    passing: Passing
    label: str | None
    value: Expression


class Call(Expression):
    callee: Expression
    arguments: list[Argument]


class MethodCall(Expression):
    receiver: Expression
    name: str
    arguments: list[Argument]
    cascade: bool  # `receiver..name()`, whose value is the receiver


class Field(Expression):
    receiver: Expression
    name: str  # digits for a tuple's item


class Index(Expression):
    receiver: Expression
    index: Expression


class Slice(Expression):
    receiver: Expression
    low: Expression | None
    high: Expression | None


class Assign(Expression):
    target: Expression  # an Identifier, a Field or an Index
    operator: Operator  # "=", "+=", ...
    value: Expression


class TemplateWrite(Expression):
    target: Expression
    operator: Operator  # "<+" or "<?"
    template: Expression


class Is(Expression):
    subject: Expression
    pattern: Pattern


class RegexMatch(Expression):
    """`subject =~ pattern`"""

    subject: Expression
    pattern: RegexPattern


class As(Expression):
    subject: Expression
    type: Type


class Block(Expression):
    """Braces included. Its value is that of its last statement if that is an expression, else unit."""

    statements: list[Statement]


class LabelledBlock(Expression):
    label: str
    body: Block


class If(Expression):
    condition: Expression
    then: Block
    otherwise: Block | If | None


class Case(Node):
    pattern: Pattern
    guard: Expression | None
    body: Expression


class Match(Expression):
    subject: Expression
    cases: list[Case]


class LexMatch(Expression):
    """`lexmatch` or `lexscan`; each case has a `RegexPattern`."""

    subject: Expression
    cases: list[Case]


class Try(Expression):
    """`try body catch { ... } noraise { ... }`, or `body catch { ... }`."""

    body: Expression
    catches: list[Case]
    successes: list[Case] | None


class TryOperator(Expression):
    operator: Operator  # "try?" or "try!"
    body: Expression


class Binding(Node):
    """`name = value` in a loop's header."""

    binder: Binder
    value: Expression


class Clause(Node):
    """`name: value` in a `where { ... }`. In `proof_ensure: result => ...` the value is a `Lambda`."""

    name: str
    value: Expression


class Where(Node):
    clauses: list[Clause]


class While(Expression):
    label: str | None
    condition: Expression
    body: Block
    otherwise: Block | None  # `nobreak` or `else`
    where: Where | None


class For(Expression):
    """`for bindings; condition; updates { body } nobreak { otherwise } where { ... }`"""

    label: str | None
    bindings: list[Binding]
    condition: Expression | None
    updates: list[Binding]
    body: Block
    otherwise: Block | None
    where: Where | None


class ForIn(Expression):
    """`for patterns in iterable; bindings; updates { body } nobreak { otherwise } where { ... }`"""

    label: str | None
    patterns: list[Pattern]
    iterable: Expression
    bindings: list[Binding]
    updates: list[Binding]
    body: Block
    otherwise: Block | None
    where: Where | None


class Loop(Expression):
    """`loop subject { cases }`"""

    label: str | None
    subject: Expression
    cases: list[Case]


class Comprehension(Expression):
    """`[for ... if guard => body]`, with the header of a `ForIn` or, when `iterable` is None, of a `For`."""

    patterns: list[Pattern]
    iterable: Expression | None
    bindings: list[Binding]
    condition: Expression | None
    updates: list[Binding]
    guard: Expression | None
    body: Expression


class Break(Expression):
    label: str | None
    value: Expression | None


class Continue(Expression):
    label: str | None
    values: list[Expression]


class Return(Expression):
    value: Expression | None


class Raise(Expression):
    value: Expression


class Parameter(Node):
    passing: Passing
    name: str  # "_" when discarded or, in a trait's method, given by its type alone
    type: Type | None
    default: Expression | None


class Lambda(Expression):
    """`fn(x) { ... }`, whose body is a `Block`, or `x => ...`."""

    is_async: bool
    parameters: list[Parameter]
    result: Type | None
    raises: Raises | None
    body: Expression


class Quantifier(Expression):
    kind: Literal["forall", "exists"]
    binder: Binder
    type: Type
    body: Expression


# Statements


class Let(Statement):
    mutable: bool
    pattern: Pattern
    type: Type | None
    value: Expression


class LocalFunction(Statement):
    """`fn name(...) { ... }` in a block; the lambda's span starts at its parameters."""

    binder: Binder
    function: Lambda


class LetRec(Statement):
    bindings: list[Let]


class Guard(Statement):
    condition: Expression
    otherwise: Block | None


class Defer(Statement):
    """`defer` or `errdefer`"""

    body: Expression


class ProofAssert(Statement):
    formula: Expression


class ProofLet(Statement):
    binder: Binder
    value: Expression


# Patterns (and `Binder`, above)


class WildcardPattern(Pattern):
    pass


class LiteralPattern(Pattern):
    literal: Constant


class RangePattern(Pattern):
    low: Pattern
    high: Pattern
    inclusive: bool


class PatternArgument(Node):
    label: str | None
    pattern: Pattern


class ConstructorPattern(Pattern):
    """`Some(x)`, `T::C(a, label~, ..)`, a `const`, or a bit field such as `u8be(x)`. `T::_` has the name "_"."""

    owner: NamedType | ObjectType | None
    package: str | None
    name: str
    arguments: list[PatternArgument] | None


class TuplePattern(Pattern):
    """`(a, b)`, or `()` when it has no items."""

    items: list[Pattern]


class RestPattern(Pattern):
    """`..` in an array pattern: alone, binding the rest, or spreading a string, bytes or `const`."""

    inner: Pattern | None


class ArrayPattern(Pattern):
    items: list[Pattern]


class FieldPattern(Node):
    name: str
    pattern: Pattern


class RecordPattern(Pattern):
    fields: list[FieldPattern]


class EntryPattern(Node):
    key: Constant
    pattern: Pattern


class MapPattern(Pattern):
    entries: list[EntryPattern]


class OrPattern(Pattern):
    alternatives: list[Pattern]


class AliasPattern(Pattern):
    inner: Pattern
    binder: Binder


class AnnotatedPattern(Pattern):
    inner: Pattern
    type: Type


class DefaultsPattern(Pattern):
    """`(inner with name = value)`"""

    inner: Pattern
    bindings: list[Binding]


class RegexPattern(Pattern):
    """The regular expressions, constants and binders of a lexical pattern, without its structure."""

    parts: list[Expression | Binder]


# Declarations. A span starts at the first attribute and leaves out the doc comment.


class Declaration(Node):
    attributes: list[Attribute]
    visibility: Visibility


class Stub(Node):
    """The foreign or built-in body after `=`: its code, or a module and a name."""

    strings: list[str]


class Function(Declaration):
    """A function (`main` and `init` too), a method, an `extern`, a predicate or a lemma."""

    kind: Literal["fn", "predicate", "lemma"]
    language: str | None  # of an `extern`
    is_async: bool
    type_parameters: list[TypeParameter]
    owner: NamedType | ObjectType | None  # `fn Owner::name`; a method known only by its `self` parameter has none
    name: str
    parameters: list[Parameter] | None  # None for `fn main { ... }` and `fn init { ... }`
    result: Type | None
    raises: Raises | None
    where: Where | None
    body: Block | Stub | None  # None after `declare`, and for a trait's method


class Impl(Declaration):
    """`impl[T] Trait for Type with method(...) { ... }`. A default method has no `type`."""

    type_parameters: list[TypeParameter]
    trait: NamedType
    type: Type | None
    method: Function | None


class Value(Declaration):
    """A top-level `let` or `const`."""

    is_const: bool
    name: str
    type: Type | None
    value: Expression | None  # None after `declare`


class Test(Declaration):
    __test__ = False  # not a class for pytest to collect

    is_async: bool
    name: str | None
    spelling: str  # the name as it stands between its quotes, which is how moon prints it
    parameters: list[Parameter] | None
    body: Block


class FieldDeclaration(Node):
    """A struct's field or a constructor's argument; the name is None where it goes by position."""

    attributes: list[Attribute]
    visibility: Visibility
    mutable: bool
    name: str | None
    type: Type


class Variant(Node):
    attributes: list[Attribute]
    name: str
    fields: list[FieldDeclaration]


class Derive(Node):
    trait: NamedType
    arguments: list[Argument]


class TypeDeclaration(Declaration):
    kind: Literal["struct", "tuple_struct", "enum", "extenum", "suberror", "abstract", "alias"]
    package: str | None  # of an `extenum` that is extended here
    name: str
    type_parameters: list[TypeParameter]
    fields: list[FieldDeclaration]
    constructors: list[Function]  # signatures declared among a struct's fields
    variants: list[Variant]
    aliased: Type | None
    derives: list[Derive]


class Trait(Declaration):
    name: str
    supertraits: list[NamedType]
    methods: list[Function]


class ImportedName(Node):
    name: str
    alias: str | None


class Using(Declaration):
    package: str
    names: list[ImportedName]


class Extend(Declaration):
    """`extend Type with Trait::{ names }`"""

    type: NamedType | ObjectType
    trait: NamedType | ObjectType
    names: list[ImportedName]


class Opaque(Declaration):
    """A declaration that does not parse. It may declare, use and do anything."""

    test: Test | None  # if it is a test: its heading, with an empty body
    is_rest: bool  # its end is not known, so it takes the rest of the file, with any tests there


class SourceFile(Node):
    declarations: list[Declaration]
    comments: list[Comment]


def function_of(declaration: Declaration) -> Function | None:
    """The function that it is, or the method that it implements."""
    found = declaration.method if isinstance(declaration, Impl) else declaration
    return found if isinstance(found, Function) else None


def children(node: Node) -> list[Node]:
    """The nodes directly inside `node`, in source order. A file's comments are not among them."""
    if isinstance(node, SourceFile):
        return list(node.declarations)
    found: list[Node] = []
    for value in astuple(node):
        if type(value) is list:
            found += [item for item in value if type(item) is not str]
        elif isinstance(value, Node):
            found.append(value)
    return found


def walk(node: Node) -> Iterator[Node]:
    """`node` and everything inside it: outer nodes first, then in order."""
    if isinstance(node, SourceFile):
        return chain([node], *map(_nodes_of, node.declarations))
    return iter(_nodes_of(node)) if isinstance(node, Declaration) else depth_first(node, children)


def bound_names(*nodes: Node) -> set[str]:
    """The names of all binders in these nodes, wherever each is visible."""
    return {part.name for node in nodes for part in walk(node) if isinstance(part, Binder)}


@lru_cache(maxsize=1 << 15)
def _nodes_of(declaration: Declaration) -> tuple[Node, ...]:
    """All nodes of a declaration. They are cached, because several analyses each go through all the code."""
    return tuple(depth_first(declaration, children))
