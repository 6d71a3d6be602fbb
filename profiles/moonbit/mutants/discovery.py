"""Finds a file's mutants, with the spans, order and ids that turtles gives them.

Unlike turtles, it leaves `test` blocks, contracts, proofs, `derive` options and inactive declarations alone.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Container, Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct

from profiles.model.facts.mutation import Mutant
from profiles.model.plan import Blocked
from profiles.moonbit.mutants import operators
from profiles.moonbit.syntax import tree as syntax
from profiles.moonbit.syntax.cfg import is_active
from profiles.moonbit.syntax.positions import Positions
from profiles.mutation.inventory import SKIPPED

INACTIVE = "inactive under #cfg"
MAX_IN_DECLARATION = 5000  # placing the switches takes time that grows with the square of this

_FNV_BASIS, _FNV_PRIME, _MASK = 0xCBF29CE484222325, 0x100000001B3, 2**64 - 1
# Turtles' parser leaves the holes of a string unread, so they have no mutants.
_NEVER_ENTERED = frozenset(
    {syntax.Where, syntax.ProofAssert, syntax.ProofLet, syntax.LiteralPattern, syntax.RegexPattern}
    | {syntax.Interpolation, syntax.MultilineString}
)
# For that parser, the minus sign of a literal with one of these suffixes is an operator.
_SUFFIXES_WITH_OPERATOR = ("U", "UL", "N", "F")


_TraitMethods = Mapping[tuple[str, str], syntax.Function]  # by the trait's name and the method's


class Discovery(Struct, frozen=True):
    mutants: list[Mutant]
    left_out: dict[str, int]  # how many more there would be, by reason: SKIPPED or INACTIVE
    skipped: list[str]  # what each skip marker takes


class Edit(NamedTuple):
    start: int
    end: int
    group: str
    replacement: str


def mutant_id(path: str, offset: int, end: int, original: str, replacement: str, group: str) -> str:
    return "m-" + fnv1a(f"{path}\0{offset}\0{end}\0{original}\0{replacement}\0{group}".encode())


def fnv1a(data: bytes) -> str:
    """The 64-bit hash that turtles uses, in hexadecimal."""
    value = _FNV_BASIS
    for byte in data:
        value = (value ^ byte) * _FNV_PRIME & _MASK
    return f"{value:016x}"


def discover(
    path: str,
    source: bytes,
    tree: syntax.SourceFile,
    groups: Collection[str],
    target: str,
    platform: str,
    unmarked_lines: Container[float] = (),
) -> Discovery:
    """The mutants of a source file, outer nodes first. Telling source from test and proof files is the caller's job.

    A skip marker on one of `unmarked_lines` has no effect.
    """
    positions, markers = Positions(source), _skip_markers(tree)
    lines = ((index, positions.locate(start)[0]) for index, start in markers)
    marked = {index: line for index, line in lines if line not in unmarked_lines}
    ever_marked = {index for index, _ in markers}
    trait_methods = _trait_methods(tree)
    mutants, skipped = [], []
    left_out: Counter[str] = Counter()
    for index, declaration in enumerate(tree.declarations):
        edits = _distinct(_edits(declaration, trait_methods, source), groups, source)
        if not edits:
            continue
        if not is_active(declaration, target, platform):
            left_out[INACTIVE] += len(edits)
        elif index in marked:
            left_out[SKIPPED] += len(edits)
            skipped.append(f"{path}:{marked[index]} takes {len(edits)} from {name_of(declaration, source)}")
        else:
            function = name_of(declaration, source)
            if len(edits) > MAX_IN_DECLARATION and index not in ever_marked:
                raise Blocked(
                    f"{path}: {function} has {len(edits):,} mutants, and the limit for one declaration is "
                    f"{MAX_IN_DECLARATION:,}. Split it, or mark it #turtles.skip."
                )
            for start, end, group, replacement in edits:
                original = source[start:end].decode()
                identity = mutant_id(path, start, end, original, replacement, group)
                line, column = positions.locate(start)
                mutants.append(Mutant(identity, path, start, end, line, column, group, original, replacement, function))
    return Discovery(mutants, dict(left_out), skipped)


def edits_by_declaration(file: syntax.SourceFile, source: bytes) -> Iterator[tuple[syntax.Declaration, list[Edit]]]:
    """The edits of every group, with those that are inactive or skipped."""
    trait_methods = _trait_methods(file)
    for declaration in file.declarations:
        if edits := list(_edits(declaration, trait_methods, source)):
            yield declaration, edits


def _skip_markers(file: syntax.SourceFile) -> list[tuple[int, int]]:
    """For each skip comment or attribute: the index of the declaration that it stands in or before, and its offset."""
    ends = [declaration.end for declaration in file.declarations]
    comments = (comment for comment in file.comments if comment.text[2:].strip() == "turtles: skip")
    return [(bisect_right(ends, comment.start), comment.start) for comment in comments] + [
        (index, attribute.start)
        for index, declaration in enumerate(file.declarations)
        for attribute in declaration.attributes
        if (attribute.name, attribute.payload) == ("turtles.skip", "")
    ]


def _distinct(edits: Iterator[Edit], groups: Collection[str], source: bytes) -> list[Edit]:
    """The edits of the chosen groups that change something. Of two that do the same, the first stays."""
    kept: dict[tuple[int, int, str], Edit] = {}
    for edit in edits:
        if edit.group in groups and source[edit.start : edit.end] != edit.replacement.encode():
            kept.setdefault((edit.start, edit.end, edit.replacement), edit)
    return list(kept.values())


def name_of(declaration: syntax.Declaration, source: bytes) -> str:
    def text(owner: syntax.Type) -> str:
        if isinstance(owner, syntax.NamedType | syntax.ObjectType):
            return owner.name
        return " ".join(source[owner.start : owner.end].decode().split())

    match declaration:
        case syntax.Impl(trait=trait, type=implementer, method=syntax.Function(name=name)):
            return f"{text(implementer or trait)}::{name}"
        case syntax.Function(owner=syntax.Type() as owner, name=name):
            return f"{text(owner)}::{name}"
    assert isinstance(declaration, syntax.Function | syntax.Value), "nothing else has edits"
    return declaration.name


def _edits(declaration: syntax.Declaration, trait_methods: _TraitMethods, source: bytes) -> Iterator[Edit]:
    match declaration:
        case syntax.Function(kind="fn"):
            yield from _body_edits(declaration, declaration, source)
        case syntax.Impl(trait=trait, method=syntax.Function() as method):
            # A method that states no result has its trait's, if the trait is in the same file.
            signature = method if method.result else trait_methods.get((trait.name, method.name), method)
            yield from _body_edits(method, signature, source)
        case syntax.Value():
            pass
        case _:
            return
    yield from _expression_edits(declaration, source)


def _trait_methods(file: syntax.SourceFile) -> _TraitMethods:
    traits = (found for found in reversed(file.declarations) if isinstance(found, syntax.Trait))  # the first counts
    return {(trait.name, method.name): method for trait in traits for method in trait.methods}


def _body_edits(function: syntax.Function, signature: syntax.Function, source: bytes) -> Iterator[Edit]:
    if signature.is_async or not isinstance(function.body, syntax.Block):
        return
    match statements := function.body.statements:
        case [syntax.Constant() as only] if _has_minus_operator(only, source):
            pass
        case [] | [syntax.Constant() | syntax.Unit() | syntax.Constructor() | syntax.MultilineString()]:
            return
        case [syntax.Array([]) | syntax.Map([])]:
            return
    for replacement in operators.bodies(signature.result):
        yield Edit(statements[0].start, statements[-1].end, "body", replacement)


def _expression_edits(declaration: syntax.Declaration, source: bytes) -> Iterator[Edit]:
    pending: list[syntax.Node] = [declaration]
    while pending:
        node = pending.pop()
        match node:
            case syntax.Identifier():
                continue
            case syntax.Binary(_, operator) | syntax.Unary(syntax.Operator("-") as operator):
                yield from _swaps(operator.start, operator.text)
            case syntax.BoolLiteral(value):
                yield from _swaps(node.start, "true" if value else "false")
            case syntax.Constant() if _has_minus_operator(node, source):
                yield from _swaps(node.start, "-")
            case syntax.If(condition):
                yield from (Edit(condition.start, condition.end, "condition", new) for new in operators.CONDITIONS)
            case syntax.MapEntry(_, inner) | syntax.EntryPattern(_, inner):
                pending.append(inner)  # a key is no expression
                continue
        if type(node) not in _NEVER_ENTERED:
            pending += reversed(syntax.children(node))


def _has_minus_operator(literal: syntax.Constant, source: bytes) -> bool:
    return (
        isinstance(literal, syntax.IntLiteral | syntax.FloatLiteral)
        and literal.suffix in _SUFFIXES_WITH_OPERATOR
        and source.startswith(b"-", literal.start)
    )


def _swaps(start: int, original: str) -> Iterator[Edit]:
    for group, swaps in operators.SWAPS.items():
        if original in swaps:
            yield Edit(start, start + len(original), group, swaps[original])
