"""The top-level values of a linked program that can change, and what acts on them as the program starts.

In doubt a value can change, which only costs time. The standard library keeps no state that a test could notice.
"""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from profiles.moonbit.effects.host import host_statements
from profiles.moonbit.effects.javascript import ASSIGNED
from profiles.moonbit.effects.linked import SWITCH, LinkedProgram, Statement, is_local

# What the test driver finds in each value once the program has started: `.name` for each field at any depth, TABLE if
# the value is an array, and other words for an array within it, a function or a foreign object.
Parts = Mapping[str, Collection[str]]
TABLE = "table"

# The library's values, and what the compiler makes: tables of methods, constructors without fields, literal bytes.
_NOT_THE_USERS = re.compile(rf"_M0(?:FP[BC0]|MPB|D)|\$|.*{SWITCH}$")
_HOISTED = re.compile(r"(.*)N(6constr|5tuple)S\d+")  # a constant part of a function, or any part of a value
_SCALAR = re.compile(r"const \S+ = (?:[-+\s;]|\d[\w.]*|true|false|undefined|NaN|Infinity)*+$")
# Its items may be tuples, which cannot change. Any other object takes a call to make.
_LITERAL_TABLE = re.compile(r"const \S+ = (?:(?:new Uint8Array\()?\[[^\[(]*\]\)?|\$bytes_literal\$\d+);\s*$")
_FIELD_STORE = re.compile(rf"(\.[\w$]+)(?={ASSIGNED})")
_ELEMENT_STORE = re.compile(rf"\]{ASSIGNED}|\+\+|--|\.(?:push|pop|fill|splice)\(")
_READER = re.compile(
    r"_M0MP(?:C15array|B)(?:13ReadOnlyArray\d+(?!unsafe__reinterpret)\w+|(?:5Array|10FixedArray)\d+"
    r"(?:at|get|length|is__empty|contains|search|binary__search|copy|eachi?|iter2?|mapi?|fold|all|any)G\w+)\($"
    r"|_M0MPC15bytes5Bytes\d+(?:at|get|length)\($"
)
_COPIED_NAME = re.compile(r"^ +const ([\w$]+) = $")


@lru_cache(maxsize=128)
def watched_values(program: LinkedProgram) -> tuple[Statement, ...]:
    """The values that are not fixed on their face."""
    values = (each for each in program.statements if each.is_value or each.kind == "lambda")
    return tuple(each for each in values if not _is_plainly_fixed(program, each))


def _is_plainly_fixed(program: LinkedProgram, value: Statement) -> bool:
    if hoisted := _HOISTED.fullmatch(value.name):
        owner = program.declared.get(hoisted[1])
        is_flat_tuple = hoisted[2] == "5tuple" and "[" not in value.code and not value.names & program.declared.keys()
        if is_flat_tuple or (owner and owner.kind == "function"):
            return True
    return bool(_NOT_THE_USERS.match(value.name) or _SCALAR.match(value.code))


@lru_cache(maxsize=128)
def watched_functions(program: LinkedProgram) -> tuple[Statement, ...]:
    """The functions that name a watched value. A test that enters none of them touches no top-level state."""
    names = {value.name for value in watched_values(program)}
    functions = (each for each in program.statements if each.kind == "function")
    return tuple(each for each in functions if not names.isdisjoint(each.names)) if names else ()


def changeable_values(program: LinkedProgram, parts: Parts) -> set[str]:
    """The names of the values that some code of the program could change."""
    stored = _stored_fields(program) if parts else None
    changeable: set[str] = set()
    borrowing: dict[str, set[str]] = {}  # values that can change only if one that they are made from can
    watched = {value.name for value in watched_values(program)}
    for value in watched_values(program):
        is_flat_table = _LITERAL_TABLE.match(value.code) and watched.isdisjoint(value.names)
        found = {TABLE} if is_flat_table else set(parts.get(value.name, ["unknown"]))
        if value.kind == "lambda":
            borrowing[value.name] = set(value.names)
        elif any(not part.startswith(".") or stored is None or part in stored for part in found - {TABLE}):
            changeable.add(value.name)
        elif TABLE in found:
            users = (each for each in program.statements if value.name in each.names)
            borrowing[value.name] = {each.name for each in program.reached([value])}
            if not all(_only_reads(user.code, value.name) for user in users):
                changeable.add(value.name)
    while more := {name for name, used in borrowing.items() if not used.isdisjoint(changeable)} - changeable:
        changeable |= more
    return changeable


def is_seen_whole(value: Statement, parts: Parts) -> bool:
    """Whether the driver would see any change of this value: a constant that holds only arrays and records."""
    found = parts.get(value.name, ["unknown"])
    return value.kind == "const" and all(part.startswith(".") or part in (TABLE, "array") for part in found)


def acting_at_start(program: LinkedProgram, changeable: Collection[str] | None = None) -> list[Statement]:
    """What the linker may drop or move, although it takes part in changing another value or the host at the start.

    That is a value with a name, or a statement that is left of a value whose result nothing needs.
    """
    shared = {
        program.declared[name]
        for name in (changeable_values(program, {}) if changeable is None else changeable)
        if name in program.declared and not is_local(name)
    }
    host = host_statements(program)
    starting = [each for each in program.statements if each.is_value or each.kind in ("", "init", "unread")]
    starting = [each for each in starting if not _is_plainly_fixed(program, each)] if shared or host else []
    reached = {each: program.reached([each]) for each in starting}
    touching = [each for each, used in reached.items() if (used - {each}) & (shared | host) or each.kind == "unread"]
    if not any(used in host or _stores(used) for used in program.reached(touching)):
        return []
    named = [each for each in touching if not is_local(each.name)]
    within_named = program.reached(named)
    return [each for each in touching if each.kind != "init" and (each in named or each not in within_named)]


def _stores(statement: Statement) -> bool:
    if _is_constructor(statement) or statement.name.endswith(SWITCH):  # no test can see what a switch notes
        return False
    return bool(_FIELD_STORE.search(statement.code) or _ELEMENT_STORE.search(statement.code))


def _is_constructor(statement: Statement) -> bool:
    return statement.kind == "prototype" or (
        statement.kind == "function" and statement.name.startswith(("_M0T", "_M0D"))
    )


@lru_cache(maxsize=128)
def _stored_fields(program: LinkedProgram) -> set[str] | None:
    """The fields that any code assigns to. None if an `extern` may choose the field as it runs."""
    if any(each.kind == "lambda" and _ELEMENT_STORE.search(each.code) for each in watched_values(program)):
        return None
    code = "".join(each.code for each in program.statements if not _is_constructor(each))
    return set(_FIELD_STORE.findall(code))


def _only_reads(code: str, name: str) -> bool:
    """Whether the code takes only the length and the items of the array with this name."""
    for use in re.finditer(rf"{re.escape(name)}(?![\w$])", code):
        before = code[code.rfind("\n", 0, use.start()) + 1 : use.start()]
        after = code[use.end() : code.find("\n", use.end())]
        if re.search(r"(?:[\w$.]|const )$", before[-6:]):  # another name, or the declaration of this one
            continue
        if after.startswith(("[", ".length")):
            is_read = not re.match(rf"(?:\[.*\]|\.length){ASSIGNED}", after)
        elif after == ";" and (copy := _COPIED_NAME.match(before)):
            is_read = copy[1] != name and _only_reads(code, copy[1])
        else:
            is_read = after.startswith((",", ")")) and bool(_READER.search(before))
        if not is_read:
            return False
    return True
