"""Which of the compiler's diagnostics stop a build under a package's warning list."""

import re

from profiles.model.results import Diagnostic

UNUSED_VARIABLE = 2
LAST_LINE, LAST_COLUMN = 16_384, 65_536  # the compiler reports these for every later position too

_SETTING = re.compile(r"([-+@])(?:(\d+)(?:\.\.(\d+))?|(\w+))")
_WARNING_NAME = re.compile(r"Warning \((\w+)\)")


def is_fatal(diagnostic: Diagnostic, warn_list: str) -> bool:
    """Whether moon would stop at this diagnostic. `--deny-warn` is `@a` at the end of the list."""
    warning = _WARNING_NAME.search(diagnostic.message.partition(":")[0])
    enabled, fatal = True, diagnostic.level == "error"
    for sign, low, high, name in _SETTING.findall(warn_list) if warning else ():
        assert warning
        by_name = name in ("a", warning[1]) or (name == "alert" and warning[1].startswith("alert_"))
        if by_name or (low and int(low) <= diagnostic.error_code <= int(high or low)):
            enabled, fatal = (enabled, True) if sign == "@" else (sign == "+", fatal)
    return enabled and fatal
