"""Reads MoonBit source into the tree of `tree`.

The grammar is recursive, so `expressions`, `control`, `patterns` and `signatures` import one another as modules.
"""

from profiles.moonbit.syntax.declarations import parse, parse_partly
from profiles.moonbit.syntax.errors import ParseError

__all__ = ["ParseError", "parse", "parse_partly"]
