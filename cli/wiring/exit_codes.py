"""Every exit status but that of `record`, which gives its command's."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0  # finished, and the evidence qualifies
    GATE_MISSED = 1  # the evidence qualifies, but the score is too low or a check did not pass
    OTHER = 2


def exit_code(*, qualifies: bool, gate_met: bool) -> Exit:
    return Exit.OTHER if not qualifies else Exit.OK if gate_met else Exit.GATE_MISSED
