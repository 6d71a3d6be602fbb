"""Runs an unchanged SMT-LIB file on Z3, and reads the output strictly."""

from dataclasses import dataclass

from profiles.model.blob import Blob
from profiles.model.facts.proof import Answer
from profiles.model.plan import Plan, execute
from profiles.model.requests import Command, Limits

# `rlimit` bounds the search, the same on any machine. The clock only catches what Z3 fails to count.
_LIMITS = Limits(seconds=120, memory_mib=2048)


@dataclass(frozen=True)
class Transcript:
    """What Z3 printed for a script. `text` is empty unless the whole run was clean."""

    text: str
    fault: Answer | None = None


def run_script(step: str, script: Blob, *settings: str) -> Plan[Transcript]:
    """Runs Z3, which must have been identified, on a script, with settings such as "rlimit=1000000"."""
    # Z3 repeats the step and the file's hash last, so that output which is cut short, or is another goal's, is void.
    receipt = f"{Blob.of(step.encode()).digest[:16]} {script.digest}"
    asking = f'(include "task.smt2")\n(echo "{receipt}")\n'
    result = yield from execute(
        Command(
            step=step,
            argv=("{z3}", "-smt2", *settings, "ask.smt2"),
            limits=_LIMITS,
            overlay={"task.smt2": script, "ask.smt2": Blob.of(asking.encode())},
        )
    )
    if result.limit == "time":
        return Transcript("", "timeout")
    lines = result.stdout.text.splitlines()
    # After an error Z3 goes on answering, and those answers mean nothing.
    complained = any(line.lstrip().startswith(("(error", "unsupported")) for line in lines)
    if not result.succeeded or result.dropped_bytes or complained or lines[-1:] != [receipt]:
        return Transcript("", "error")
    return Transcript("\n".join(lines[:-1]))


def solve(step: str, task: Blob, *settings: str) -> Plan[Answer]:
    """The answer to a file with one `check-sat`."""
    transcript = yield from run_script(step, task, *settings)
    answers: dict[str, Answer] = {"unsat": "unsat", "sat": "sat", "unknown": "unknown"}
    return transcript.fault or answers.get(transcript.text, "error")
