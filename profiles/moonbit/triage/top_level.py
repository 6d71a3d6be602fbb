"""Which code may come to a top-level value. It chooses what gets a build or a run of its own, and errs towards that."""

from collections.abc import Collection

from profiles.moonbit.effects.callgraph import CallGraph
from profiles.moonbit.syntax import tree
from profiles.moonbit.triage.search.spelling import LITERALS
from profiles.moonbit.typed.program import Program
from profiles.moonbit.typed.types import TUPLE, Type

_INERT = tree.Value | tree.Attribute | tree.Type | tree.Constant | tree.Array | tree.Tuple | tree.Constructor
_FIXED = LITERALS | {TUPLE, "Unit", "Option", "Result", "ReadOnlyArray", "StringView", "BytesView"}


def near_computed_values(graph: CallGraph) -> Collection[tree.Declaration]:
    """All that may bring a value into a program which is computed as the program starts."""
    return graph.leading_to(each.name for each in _computed(graph.declarations))


def near_state(program: Program, graph: CallGraph, package: str) -> Collection[tree.Declaration]:
    """The top-level values that can change, and all that may use one."""
    namespaces = (program.declarations.package(each.name) for each in program.module.linked_by_tests([package]))
    values = [
        declaration
        for namespace in namespaces
        for signature, declaration in (namespace.functions.values() if namespace else ())
        if isinstance(declaration, tree.Value) and not declaration.is_const
        if not (isinstance(declaration.value, tree.Constant) or _is_fixed(program, signature.result))
    ]
    return {*values, *graph.leading_to(each.name for each in values)}


def near_acting_values(graph: CallGraph, stateful: Collection[tree.Declaration]) -> Collection[tree.Declaration]:
    """The values whose computation may use another that can change, and all that may bring one into a program."""
    using = graph.leading_to(each.name for each in stateful if isinstance(each, tree.Value))
    acting = _computed(using)
    return {*acting, *graph.leading_to(each.name for each in acting)}


def _computed(declarations: Collection[tree.Declaration]) -> list[tree.Value]:
    values = (each for each in declarations if isinstance(each, tree.Value) and not each.is_const)
    return [each for each in values if not all(isinstance(node, _INERT) for node in tree.walk(each))]


def _is_fixed(program: Program, type: Type, around: tuple[str, ...] = ()) -> bool:
    """Whether nothing in a value of this type can change. A function or an unknown type may hide anything."""
    if type.name in around or type.name in _FIXED:
        return all(_is_fixed(program, each, around) for each in type.arguments)
    data = program.data(type)
    if data is None or data.is_mutable or not data.variants:
        return False
    members = (member for number in range(len(data.variants)) for member in data.member_types(type, number))
    return all(_is_fixed(program, member, (*around, type.name)) for member in members)
