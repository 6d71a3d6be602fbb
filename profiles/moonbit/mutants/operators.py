"""The edits that make a mutant, in turtles' groups."""

from profiles.model.settings.mutation import TURTLES_DEFAULT_GROUPS
from profiles.moonbit.syntax import tree

GROUPS = (*TURTLES_DEFAULT_GROUPS, "body", "boundary")

# What replaces an operator or a truth value, in the order of the mutants.
SWAPS = {
    "comparison": {"==": "!=", "!=": "==", "<": ">", ">": "<", "<=": ">", ">=": "<"},
    "boolean": {"&&": "||", "||": "&&"},
    "arithmetic": {"+": "-", "-": "+", "*": "/", "/": "*"},
    "literal": {"true": "false", "false": "true"},
    "boundary": {"<": "<=", "<=": "<", ">": ">=", ">=": ">"},
}
CONDITIONS = ("true", "false")

_PLAIN_BODIES: dict[str, tuple[str, ...]] = {
    "Unit": ("()",),
    "Bool": ("true", "false"),
    "String": ('""', '"xyzzy"'),
    **dict.fromkeys(("Int", "Int16", "Int64"), ("0", "1", "-1")),
    **dict.fromkeys(("UInt", "UInt16", "UInt64", "Byte"), ("0", "1")),
    **dict.fromkeys(("Double", "Float"), ("0.0", "1.0")),
}
_GENERIC_BODIES = {"Option": ("None",), "Array": ("[]",), "FixedArray": ("[]",), "Map": ("{}",)}


def bodies(result: tree.Type | None) -> tuple[str, ...]:
    """What replaces the whole body of a function with this result type."""
    match result:
        case None:
            return _PLAIN_BODIES["Unit"]
        case tree.OptionType():
            return _GENERIC_BODIES["Option"]
        case tree.NamedType(None, name, arguments):
            return _GENERIC_BODIES.get(name, ()) if arguments else _PLAIN_BODIES.get(name, ())
    return ()
