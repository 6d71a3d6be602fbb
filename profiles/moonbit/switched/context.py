"""Where the compiler's JS for an expression depends on the code around it, so that a switch must wrap that too.

The JS departs from the language in three ways, and a switch in the middle of any would change what happens:

- It folds arithmetic on constants, writes a folded -0.0 as 0, and drops `+ 0.0`. Nothing is folded through a switch.
- It runs the statements that a variant's arguments need first, and the rest of each argument afterwards. Likewise, what
  remains of a 64-bit dividend comes after the divisor. A switch makes statements of all that it wraps, if any part
  needs one.
- It makes `x` of `x + next() - next()`, and so drops the effects.

Each branch of a switch around the whole is compiled as in a plain build. Wrapping too much only makes the build larger
and runs more tests, so types are not consulted.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from profiles.moonbit.module import Module, Package
from profiles.moonbit.switched import constants
from profiles.moonbit.syntax import tree

_FOLDED = ("+", "-", "*", "/", "+=", "-=", "*=", "/=", "add", "sub", "mul", "div", "neg")
_SUMS = ("+", "-", "+=", "-=", "add", "sub")
_DIVISIONS = ("/", "%", "/=", "%=", "div", "mod")
_FOLDED_FAITHFULLY = (b"Bool", b"Byte", b"Char", b"Int", b"UInt", b"UInt16", b"Int64", b"UInt64", b"String", b"Bytes")
_MAX_BRANCHES = 500  # of one switch: each is a copy of all that it wraps, and takes some of the compiler's stack

_Choice = tree.If | tree.Match | tree.Guard
_Container = tree.Group | tree.Annotated | tree.Tuple | tree.Array | tree.Record | tree.FieldValue


class _Operation(NamedTuple):
    name: str  # of the operator, function or constructor; empty if that is computed
    operands: list[tree.Expression]


class _Facts(NamedTuple):
    """What is known of the nodes of one declaration. It holds for each of its mutants too."""

    foldable: set[tree.Node]  # may be folded to a constant
    inert: set[tree.Node]  # neither has an effect nor can see one
    cancelling: set[tree.Node]  # sums in which two terms may be taken for the same


def widened(path: list[tree.Node]) -> list[tree.Node]:
    """`path`, which leads from a declaration to an expression, cut at the node that a switch there must wrap."""
    return path[: min([len(path), *_folding(path), *_reordering(path), *_cancelling(path)])]


def crowded(wrapped: Iterable[tree.Node]) -> set[tree.Node]:
    """The nodes that too many switches wrap."""
    return {node for node, count in Counter(wrapped).items() if count > _MAX_BRANCHES}


def needed_as_constants(module: Module, package: Package) -> set[str]:
    """The constants that a twin cannot stand for, since nothing is folded through a twin either."""
    declared = constants.constants(module, package)
    needed = {
        name
        for name, (path, value) in declared.items()
        if constants.twin_type(module.files[path], value) not in _FOLDED_FAITHFULLY
    }
    for file in package.sources + package.whitebox:
        for declaration in module.partial_tree(file).declarations:
            for use in constants.uses(declaration, declared):
                path = _path_to(declaration, use)
                # It is no zero with a sign, but it may choose the branch that is one.
                chooses = any(isinstance(node, _Choice) for node in path[min(_folding(path), default=len(path)) :])
                if chooses or any(_reordering(path)) or any(_cancelling(path)):
                    needed.add(use.name)
    return needed


def _path_to(declaration: tree.Declaration, inner: tree.Node) -> list[tree.Node]:
    path: list[tree.Node] = [declaration]
    while path[-1] is not inner:
        path.append(next(node for node in tree.children(path[-1]) if _holds(node, inner)))
    return path


def _folding(path: list[tree.Node]) -> Iterator[int]:
    """The lengths of the path up to each operation that may be folded with the operand in which it ends."""
    for length, (name, _), operand in _operations_around(path):
        if name in _FOLDED and operand in _facts(path[0]).foldable:
            yield length


def _reordering(path: list[tree.Node]) -> Iterator[int]:
    """The same, for each operation that may be seen to take that operand out of order."""
    for length, (name, operands), operand in _operations_around(path):
        if name[:1].isupper():
            is_seen = any(each is not operand and each not in _facts(path[0]).inert for each in operands)
        else:  # any divisor that could be zero has an effect: it panics
            is_safe = isinstance(operands[-1], tree.IntLiteral | tree.FloatLiteral) and operands[-1].value != 0
            is_seen = name in _DIVISIONS and operand is not operands[-1] and not is_safe
        if is_seen and operand not in _facts(path[0]).inert:
            yield length


def _cancelling(path: list[tree.Node]) -> Iterator[int]:
    """The same, for each sum that may lose two of its terms."""
    return (length for length, _, _ in _operations_around(path) if path[length - 1] in _facts(path[0]).cancelling)


def _operations_around(path: list[tree.Node]) -> Iterator[tuple[int, _Operation, tree.Expression]]:
    for index in reversed(range(len(path) - 1)):
        if operation := _operation(path[index]):
            for operand in (each for each in operation.operands if _holds(each, path[-1])):
                if operation.name and isinstance(operand, tree.Lambda):
                    return  # it stays a function of its own, while one that is called in place may not
                yield index + 1, operation, operand


def _holds(outer: tree.Node, inner: tree.Node) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _operation(node: tree.Node) -> _Operation | None:
    """What the node applies to which operands, however that is written."""
    match node:
        case tree.Binary(left, operator, right) | tree.Assign(left, operator, right):
            return _Operation(operator.text, [left, right])
        case tree.Unary(operator, operand):
            return _Operation(operator.text, [operand])
        case tree.MethodCall(receiver, name, arguments, cascade=False):
            return _Operation(name.removeprefix("op_"), [receiver, *_values(arguments)])
        case tree.Call():
            return _call(node)
        case tree.Pipe(left, tree.Operator("|>"), right):
            name, operands = _call(right)
            return _Operation(name, [left, *operands])
        case tree.Pipe(left, _, right):
            name, operands = _call(left)
            return _Operation(name, [*operands, right])
    return None


def _call(node: tree.Expression) -> _Operation:
    callee, operands = (node.callee, _values(node.arguments)) if isinstance(node, tree.Call) else (node, [])
    is_named = isinstance(callee, tree.Identifier | tree.Constructor | tree.MethodName)
    return _Operation(getattr(callee, "name", "").removeprefix("op_") if is_named else "", operands)


def _values(arguments: Sequence[tree.Argument]) -> list[tree.Expression]:
    return [argument.value for argument in arguments]


@lru_cache(maxsize=64)
def _facts(declaration: tree.Node) -> _Facts:
    nodes = list(tree.walk(declaration))
    patterns = (node.pattern for node in nodes if isinstance(node, tree.Let) and node.mutable)
    mutable = tree.bound_names(*patterns)
    facts = _Facts(set(), set(), set())
    mentions: dict[tree.Node, set[str]] = {}  # the names and operators within a node
    for node in reversed(nodes):  # inner ones first
        if _may_be_folded(node, facts.foldable):
            facts.foldable.add(node)
        if _is_inert(node, facts.inert, mutable):
            facts.inert.add(node)
        operation = _operation(node)
        if operation and _may_cancel(operation, facts.inert, mentions):
            facts.cancelling.add(node)
        own = {operation.name if operation else getattr(node, "name", "")}
        mentions[node] = own.union(*(mentions.get(each, ()) for each in tree.children(node)))
    return facts


def _may_cancel(operation: _Operation, inert: set[tree.Node], mentions: dict[tree.Node, set[str]]) -> bool:
    if operation.name not in _SUMS or len(operation.operands) != 2 or not inert.isdisjoint(operation.operands):
        return False
    left, right = (mentions[each] for each in operation.operands)
    return any(name.isidentifier() for name in left & right) and any(name in left or name in right for name in _SUMS)


def _may_be_folded(node: tree.Node, foldable: set[tree.Node]) -> bool:
    match node:
        case tree.Constant() | tree.Constructor():  # a variable never is, even if its value is a constant
            return True
        case tree.If(_, then, otherwise):
            return then in foldable or otherwise in foldable
        case tree.Block(statements):  # a `guard` may be folded to its `else`, and a local function into its call
            return any(each in foldable for each in statements if each is statements[-1] or _may_give_the_value(each))
    if (operation := _operation(node)) and operation.name:
        return all(each in foldable for each in operation.operands)
    return any(each in foldable for each in tree.children(node))


def _may_give_the_value(statement: tree.Statement) -> bool:
    is_function = isinstance(statement, tree.Let) and isinstance(statement.value, tree.Lambda)
    return is_function or isinstance(statement, tree.Guard | tree.LocalFunction | tree.LetRec)


def _is_inert(node: tree.Node, inert: set[tree.Node], mutable: set[str]) -> bool:
    if isinstance(node, tree.Identifier):
        return node.name not in mutable
    if isinstance(node, _Container):
        return all(each in inert or isinstance(each, tree.Type) for each in tree.children(node))
    return isinstance(node, tree.Constant | tree.Constructor | tree.Lambda | tree.Unit)
