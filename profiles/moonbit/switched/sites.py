"""Finds the code that each mutant's switch wraps."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

from profiles.model.facts.mutation import Mutant
from profiles.moonbit.module import Module
from profiles.moonbit.switched.branches import self_contained_branches
from profiles.moonbit.switched.context import widened
from profiles.moonbit.syntax import tree


@dataclass(frozen=True, eq=False)
class Site:
    """A mutant's place in the syntax tree, and the code that its switch wraps."""

    mutant: Mutant
    declaration: tree.Declaration
    region: tree.Node  # the whole body, value or default argument that holds the mutant
    copied: tree.Node  # `region`, or a branch in it whose copy is enough to tell whether the mutant compiles
    changed: tree.Node  # the expression or block that the edit changes
    switched: tree.Node  # `changed`, or as much around it as its precedence, its bindings and its `context` affect
    is_else_if: bool  # `switched` follows an `else`
    binds: bool  # the edit may change which names a pattern makes visible
    is_branched_on: bool  # `switched` is a Bool that decides what runs next

    @property
    def deletes(self) -> bool:
        return self.mutant.group in ("condition", "body")

    @property
    def may_unlink(self) -> bool:
        """Whether the edit can change which code is linked. Behind a switch, all of it always is."""
        is_constant = not any(isinstance(node, tree.Identifier) for node in tree.walk(self.changed))
        # A constant is folded only within its function, and a parameter's default is passed to that as any argument is.
        is_a_default = self.changed is self.region and not isinstance(self.declaration, tree.Value)
        return self.deletes or self.mutant.group == "boolean" or (is_constant and not is_a_default)

    @property
    def const(self) -> tree.Value | None:
        return self.declaration if isinstance(self.declaration, tree.Value) and self.declaration.is_const else None


def find_site(module: Module, mutant: Mutant) -> Site:
    declarations = module.partial_tree(mutant.path).declarations
    declaration = declarations[bisect_right(declarations, mutant.offset, key=lambda node: node.start) - 1]
    path = _path_to(declaration, mutant)
    changed = path[-1]
    while mutant.group == "boolean" and _is_logical(path[-2]):  # `&&` and `||` differ in precedence
        path.pop()
    binds = _lets_bindings_out(path[-1])
    if binds:
        _widen_to_the_bindings_scope(path)
    is_bool = mutant.group in ("condition", "boolean") and (path[-1] is changed or _passes_bindings_on(path[-1]))
    if (wider := widened(path)) != path:
        path, is_bool = wider, False
    region = next(node for node in path if isinstance(node, tree.Expression))
    branches = self_contained_branches(module.files[mutant.path], declaration)
    copied = next((node for node in reversed(path) if node in branches), region)
    is_else_if = isinstance(path[-2], tree.If) and path[-2].otherwise is path[-1]
    is_branched_on = is_bool and _is_branched_on(path)
    return Site(mutant, declaration, region, copied, changed, path[-1], is_else_if, binds, is_branched_on)


def _is_branched_on(path: list[tree.Node]) -> bool:
    """Whether the last node of `path` decides what runs next.

    A last operand does so only if the whole does: a call there must stay a tail call.
    """
    whole = len(path) - 1
    while isinstance(parent := path[whole - 1], tree.Group) or (
        _is_logical(parent) and tree.children(parent)[-1] is path[whole]
    ):
        whole -= 1
    return _passes_bindings_on(path[whole - 1]) or any(
        child in (getattr(parent, "condition", None), getattr(parent, "guard", None))
        for parent, child in pairwise(path)
    )


def _path_to(declaration: tree.Declaration, mutant: Mutant) -> list[tree.Node]:
    path: list[tree.Node] = [declaration]
    while True:
        inside = (node for node in tree.children(path[-1]) if node.start <= mutant.offset and mutant.end <= node.end)
        node = next(inside, None)
        if node is None or isinstance(node, tree.Operator):
            return path
        path.append(node)
        if (mutant.group == "body" and isinstance(node, tree.Block)) or (
            mutant.group == "condition" and (node.start, node.end) == (mutant.offset, mutant.end)
        ):
            return path


def _is_logical(node: tree.Node) -> bool:
    return isinstance(node, tree.Binary) and node.operator.text in ("&&", "||")


def _passes_bindings_on(node: tree.Node) -> bool:
    return _is_logical(node) or isinstance(node, tree.Group | tree.Unary)


def _lets_bindings_out(condition: tree.Node) -> bool:
    """Whether a pattern in the condition binds a name that code after it can see."""
    pending = [condition]
    while pending:
        node = pending.pop()
        if _passes_bindings_on(node):
            pending += tree.children(node)
        elif isinstance(node, tree.Is | tree.RegexMatch) and any(
            isinstance(part, tree.Binder) for part in tree.walk(node.pattern)
        ):
            return True
    return False


def _widen_to_the_bindings_scope(path: list[tree.Node]) -> None:
    while _passes_bindings_on(path[-2]):
        path.pop()
    match path[-2]:
        case tree.If() | tree.While() | tree.For() | tree.Comprehension():
            path.pop()
        case tree.Guard():
            del path[-2:]
        case tree.Case(guard=guard) if guard is path[-1]:
            del path[-2:]
