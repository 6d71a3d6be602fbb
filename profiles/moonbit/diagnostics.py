"""What the compiler said, and which of it stops a build under a package's warning list."""

import re

from msgspec import Struct

UNUSED_VARIABLE = 2

_SETTING = re.compile(r"([-+@])(?:(\d+)(?:\.\.(\d+))?|(\w+))")
_WARNING_NAME = re.compile(r"Warning \((\w+)\)")


class Diagnostic(Struct, frozen=True):
    level: str
    error_code: int
    path: str
    loc: str  # line:column-line:column
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.loc.partition('-')[0]}: {' '.join(self.message.split())}"

    @property
    def start(self) -> tuple[int, int]:
        """The line and column; (0, 0) for a diagnostic with no place."""
        found = re.match(r"(\d+):(\d+)", self.loc)
        return (int(found[1]), int(found[2])) if found else (0, 0)


def is_fatal(diagnostic: Diagnostic, warn_list: str) -> bool:
    """Whether moon would stop here. `--deny-warn` is `@a` at the end of the list."""
    warning = _WARNING_NAME.search(diagnostic.message.partition(":")[0])
    enabled, fatal = True, diagnostic.level == "error"
    for sign, low, high, name in _SETTING.findall(warn_list) if warning else ():
        assert warning
        by_name = name in ("a", warning[1]) or (name == "alert" and warning[1].startswith("alert_"))
        if by_name or (low and int(low) <= diagnostic.error_code <= int(high or low)):
            enabled, fatal = (enabled, True) if sign == "@" else (sign == "+", fatal)
    return enabled and fatal
