"""What went wrong in a check, what is in doubt and what was measured, and the outcome that follows."""

from dataclasses import dataclass, field

from profiles.model.confinement import possible_cause
from profiles.model.facts.checks import CheckOutcome
from profiles.model.phrases import plural
from profiles.model.requests import Limits, Result

_MAX_REASONS = 8


@dataclass
class CheckJudgement:
    """The reasons against a check so far, and its figures. It passes only when all three lists stay empty."""

    limits: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    figures: dict[str, int | float | str] = field(default_factory=dict)

    @property
    def outcome(self) -> CheckOutcome:
        return "TIMEOUT" if self.limits else "FAILED" if self.faults else "UNEVALUATED" if self.doubts else "PASSED"

    @property
    def reason(self) -> str:
        reasons = list(dict.fromkeys([*self.limits, *self.faults, *self.doubts]))
        if len(reasons) > _MAX_REASONS:
            reasons[_MAX_REASONS:] = [f"And {len(reasons) - _MAX_REASONS} more."]
        return " ".join(reasons) or "Every rule held."

    def absorb(self, part: "CheckJudgement", title: str) -> None:
        """Takes over what went wrong in one of a check's several commands."""
        for mine, theirs in ((self.limits, part.limits), (self.faults, part.faults), (self.doubts, part.doubts)):
            mine += [f"{title}: {reason}" for reason in theirs]


def judge_ending(result: Result, limits: Limits, exit_code: int = 0) -> CheckJudgement:
    """Judges how a command ended. A check's other rules apply only if this passes."""
    judgement = CheckJudgement()
    if result.limit == "time":
        judgement.limits.append(f"It ran out of time, after {plural(limits.seconds or 0, 'second')}.")
    elif result.limit == "memory":
        judgement.limits.append(f"It ran out of memory, at {limits.memory_mib} MiB.")
    elif result.limit is not None:
        judgement.doubts.append("It was stopped for writing too much to its stdout file.")
    elif result.executable is None or (result.exit_code is None and result.signal is None):
        # A missing program says nothing about the project, so it is no evidence of a failure either.
        judgement.doubts.append(f"{(result.error or 'It did not start').rstrip('.')}.")
    elif result.signal is not None:
        judgement.faults.append(f"It was ended by signal {result.signal}.")
    elif result.exit_code != exit_code:
        cause = possible_cause(result.confinement, result.stderr.text + result.stdout.text)
        judgement.faults.append(f"It exited with status {result.exit_code}, not {exit_code}.{cause}")
    elif result.error is not None:
        judgement.doubts.append(f"Its results could not be collected: {result.error}")
    elif result.stopped_by is not None:
        judgement.doubts.append(f"It was interrupted by signal {result.stopped_by}, so it may not have done its work.")
    return judgement
