"""Which of the compiler's diagnostics stop a build under a package's warning list."""

import re

from profiles.model.results import Diagnostic
from profiles.moonbit.module import Package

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


def warn_list_of(package: Package, *, deny_warnings: bool, is_embedded: bool) -> str:
    """The list by which a compiler's diagnostics about the package are judged.

    moon spares a package with proofs some warnings, since only its specification may use a name. The embedded compiler
    prints them all the same.
    """
    spared = "-1-2-3-29" if is_embedded and package.manifest.proof_enabled else ""
    return package.warn_list + spared + ("@a" if deny_warnings else "")
