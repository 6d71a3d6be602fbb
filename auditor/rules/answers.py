"""Whose output is whose: each answer belongs to its request, its program and its checkout, and is possible."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from auditor.evidence import Evidence, Recorded
from auditor.findings import Finding
from auditor.tools import identified_tools
from profiles.checks.made import asks_for
from profiles.model.blob import Blob
from profiles.model.requests import FOLDER_MARK, MOST_MADE, Answer, Command, Identified, Identify, Request, Result, Tool
from profiles.model.source import File, Source, tree_identity, written

_CLOCK_SLACK = 0.01  # seconds


def unsound_answers(evidence: Evidence, source: Source) -> dict[str, Finding]:
    """The finding against each answer that breaks a rule, by step."""
    rules, requests = AnswerRules(source, identified_tools(evidence)), evidence.requests
    found = {
        step: rules.objection(requests[step].body, requests[step].digest, answer)
        for step, answer in evidence.answers.items()
    }
    return {step: finding for step, finding in found.items() if finding}


@dataclass
class AnswerRules:
    """Judges answers in the ledger's order, which is also that of the commands in a lasting checkout."""

    source: Source
    tools: Mapping[str, Recorded[Tool]]
    _accumulated: dict[str, dict[str, File | None]] = field(default_factory=dict)

    def objection(self, request: Request, digest: str, answer: Recorded[Answer]) -> Finding | None:
        """What is wrong with an answer, if anything.

        `digest` is of the bytes that were signed. Another version of a library may encode the request otherwise.
        """
        match request, answer.body:
            case Command(), Result() as result:
                found = self._to_result(request, digest, result)
            case Identify(), Identified() as identified:
                found = self._to_tools(request, identified)
            case _:
                found = "answer-mismatch", "is not of the kind that was asked for"
        return found and Finding(found[0], answer.seq, f"The answer to {request.step} {found[1]}.")

    def _to_tools(self, request: Identify, answer: Identified) -> tuple[str, str] | None:
        if answer.tools.keys() | answer.missing.keys() != set(request.names):
            return "answer-mismatch", "names other tools than were asked for"
        if any(tool.digest != self.tools[name].body.digest for name, tool in answer.tools.items()):
            return "tool-swapped", "gives a tool another hash than it had before"
        return None

    def _to_result(self, command: Command, request: str, result: Result) -> tuple[str, str] | None:
        if result.request != request:
            return "answer-mismatch", "belongs to another request"
        if command.echo in result.files:
            first_line, complete, _ = result.files[command.echo].data.partition(b"\n")
            if complete and first_line.strip() != request.encode():
                return "output-borrowed", "holds the output of another request"
        tool = self.tools.get(command.argv[0][1:-1]) if command.argv[0].startswith("{") else None
        ending = (result.exit_code, result.signal, result.limit)
        ran = result.executable or ending != (None, None, None) or result.files or result.measured or result.made
        if ran and (result.executable is None or (tool and result.executable.digest != tool.body.digest)):
            return "tool-swapped", "comes from another program than the one that was identified"
        if result.input_tree != self._expected_tree(command, result) and (ran or result.input_tree):
            return (
                "checkout-polluted",
                "comes from a checkout that differs from the recorded source and the planned edit",
            )
        if command.scaffolding and (
            command.argv[0] != "{moon}" or not all(map(_is_scaffold, command.scaffolding.items()))
        ):
            return "checkout-polluted", "comes from a checkout whose scaffolding is more than moon's manifests"
        if contradiction := _contradiction(command, result):
            return "result-impossible", contradiction
        return None

    def _expected_tree(self, command: Command, result: Result) -> str:
        base = None if command.checkout == "empty" else self.source
        if command.checkout not in ("shared", "in_place"):
            return tree_identity(base, written(command.overlay))
        changes = self._accumulated.setdefault(command.checkout, {})
        changes |= written(command.overlay)
        expected = tree_identity(base, changes)
        changes |= result.changes
        return expected


def _is_scaffold(file: tuple[str, Blob]) -> bool:
    """Whether a file need not count for the checkout's identity. Code and the packages' manifests always do."""
    path, blob = file
    name = path.rpartition("/")[2]
    return path == "moon.work" or name == "moon.mod.json" or (name == FOLDER_MARK and not blob.data)


def _could_be_made(command: Command, path: str, file: File) -> bool:
    is_plain = {"", ".", ".."}.isdisjoint(path.split("/")) and not file.link and file.size >= 0
    return is_plain and asks_for(command, path) and bool(re.fullmatch("[0-9a-f]{64}", file.digest))


def _contradiction(command: Command, result: Result) -> str | None:
    """What no collector could have seen of this command."""
    limits = command.limits
    if result.seconds < 0 or (result.exit_code is not None and result.signal is not None):
        return "has a negative time, or both an exit status and a signal"
    if result.limit == "time" and (limits.seconds is None or result.seconds + _CLOCK_SLACK < limits.seconds):
        return "claims a timeout before the time was up"
    if (result.limit == "memory" and limits.memory_mib is None) or (
        result.limit == "output" and not command.stdout_file
    ):
        return "claims a limit that the command did not have"
    if (result.files and not (command.collect or command.collect_exact)) or result.measured.keys() - command.measure:
        return "holds files that were not asked for"
    if len(result.made) > MOST_MADE or not all(_could_be_made(command, *each) for each in result.made.items()):
        return "tells of a made file that was not asked for, or that has no SHA-256"
    if not all(0 <= number < len(command.readings) for number in result.misread):
        return "tells of a reading that was not asked for"
    return None
