"""Where the search starts: constants in the code, arguments in the package's tests, and the solver's witnesses."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from profiles.moonbit.syntax import tree
from profiles.moonbit.triage.search.catalogue import Catalogue
from profiles.moonbit.triage.search.job import LIST, LITERAL, Term
from profiles.moonbit.triage.search.spelling import LITERALS, spread
from profiles.moonbit.triage.solve import InputValue
from profiles.moonbit.typed.form import Signature
from profiles.moonbit.typed.machine import INTEGERS
from profiles.moonbit.typed.types import Type

_MOST_CONSTANTS = 200
_MOST_EXAMPLES = 30
_LONGEST_TEXT = 200
_Number = tree.IntLiteral | tree.CharLiteral | tree.ByteLiteral | tree.FloatLiteral
_Text = tree.CharLiteral | tree.StringLiteral | tree.BytesLiteral


class Constants(Struct):
    numbers: list[str]
    texts: list[str]


def constants_in(nodes: Iterable[tree.Node]) -> Constants:
    numbers: dict[str, None] = {}
    texts: dict[str, None] = {}
    for node in (part for whole in nodes for part in tree.walk(whole) if isinstance(part, tree.Constant)):
        if isinstance(node, _Number) and abs(node.value) < 1e300:
            numbers[str(node.value)] = None
        if isinstance(node, _Text):
            texts[chr(node.value) if isinstance(node.value, int) else _text(node.value)] = None
    return Constants(spread(list(numbers), _MOST_CONSTANTS), spread(list(filter(_is_usable, texts)), _MOST_CONSTANTS))


def examples(catalogue: Catalogue) -> list[list[list[Term | None]]]:
    """For each operation, the literal arguments of the calls to a function of that name. None is any other argument."""
    found = []
    for operation in catalogue.operations:
        rows: dict[tuple[Term | None, ...], None] = {}
        if signature := operation.signature:
            for _, by_number in catalogue.written.arguments(signature):
                pairs = zip(operation.passed, operation.parameters, strict=True)
                rows[tuple(_written(catalogue, type, by_number.get(number)) for number, type in pairs)] = None
        found.append(spread([list(row) for row in rows if any(row)], _MOST_EXAMPLES))
    return found


def witness(catalogue: Catalogue, signature: Signature, arguments: Sequence[InputValue]) -> Iterator[Term]:
    """The call with these arguments, if the catalogue can write it."""
    for number, operation in enumerate(catalogue.operations):
        is_whole = len(operation.passed) == len(arguments)
        if is_whole and operation.signature and operation.signature.name == signature.name:
            terms = tuple(term for argument in arguments if (term := _solved(catalogue, argument)))
            if len(terms) == len(arguments) and operation.takes_int:
                yield Term(number, terms, is_witness=True)


def _written(catalogue: Catalogue, type: Type, node: tree.Node | None) -> Term | None:
    match node:
        case tree.IntLiteral(number) | tree.CharLiteral(number) | tree.ByteLiteral(number):
            if type.name in (*INTEGERS, "BigInt", "Double") or (
                type.name == "Char" and isinstance(node, tree.CharLiteral)
            ):
                return Term(LITERAL, value=str(number))
        case tree.FloatLiteral(real) if type.name == "Double":
            return Term(LITERAL, value=str(real))
        case tree.StringLiteral(text) | tree.BytesLiteral(text) if _is_usable(_text(text), 20 * _LONGEST_TEXT):
            if type.name.startswith("String") or (type.name.startswith("Bytes") and isinstance(text, bytes)):
                return _converted(catalogue, type, Term(LITERAL, value=_text(text)))
        case tree.Array(items) if len(type.arguments) == 1 and type.name.endswith(("Array", "ArrayView")):
            terms = tuple(term for item in items if (term := _written(catalogue, type.arguments[0], item)))
            return _converted(catalogue, type, Term(LIST, terms)) if len(terms) == len(items) else None
    return None


def _solved(catalogue: Catalogue, value: InputValue) -> Term | None:
    if value.value is not None:
        text = _text(value.value) if isinstance(value.value, str | bytes) else str(value.value + 0)
        return _converted(catalogue, value.type, Term(LITERAL, value=text))
    members = tuple(term for member in value.members if (term := _solved(catalogue, member)))
    if len(members) < len(value.members):
        return None
    for number, operation in enumerate(catalogue.operations):
        if (operation.role, operation.result, operation.variant) == ("make", value.type, value.variant):
            return Term(number, members)
    return None if catalogue.program.data(value.type) else _converted(catalogue, value.type, Term(LIST, members))


def _converted(catalogue: Catalogue, type: Type, term: Term) -> Term | None:
    """A literal or a list as a value of the type, which may be a view or another kind of array."""
    if type.name in LITERALS or type.name == "Array":
        return term
    found = (n for n, each in enumerate(catalogue.operations) if (each.role, each.result) == ("convert", type))
    return next((Term(number, (term,)) for number in found), None)


def _text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode("latin-1")


def _is_usable(text: str, longest: int = _LONGEST_TEXT) -> bool:
    return len(text) <= longest and not any("\ud800" <= letter <= "\udfff" for letter in text)
