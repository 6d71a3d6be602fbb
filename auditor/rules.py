"""The rules for every profile: the tools' identity, the source's pristineness, and whose output is whose."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import msgspec

from auditor.evidence import Evidence, Recorded
from auditor.findings import Finding, Rejection
from profiles.campaigns import is_moonbit, read_by
from profiles.checks.schema import RecordProfile
from profiles.moonbit.embedded.known import KNOWN_DIGESTS
from profiles.requests import Answer, Command, Identified, Identify, Request, Result, Tool
from profiles.source import File, Source, overlaid, tree_identity

_MOST_NAMED = 5


def identified_tools(evidence: Evidence) -> dict[str, Recorded[Tool]]:
    """Each tool as it was first identified."""
    tools: dict[str, Recorded[Tool]] = {}
    for event in evidence.answers.values():
        for name, tool in event.body.tools.items() if isinstance(event.body, Identified) else ():
            tools.setdefault(name, Recorded(event.seq, event.time, tool))
    return tools


def check_stored_source(evidence: Evidence, source: Source) -> Iterator[Finding]:
    """The bytes that the plan reads are those of the listed tree, with none left out or slipped in."""
    try:
        files = source.files
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Rejection("malformed-event", 1, f"The source listing is malformed: {error}.") from error
    is_read = read_by(evidence.started.profile)
    if withheld := [
        path for path, file in files.items() if not file.link and path not in source.contents and is_read(path)
    ]:
        yield Finding("source-withheld", 1, f"The ledger lacks the bytes of {_some(withheld)}.")
    if foreign := [
        path
        for path, blob in source.contents.items()
        if path not in files or not is_read(path) or (not files[path].link and files[path].digest != blob.digest)
    ]:
        yield Finding("source-mismatch", 1, f"The stored bytes of {_some(foreign)} are not those of the listed tree.")


def check_known_tools(evidence: Evidence, allowed: Mapping[str, Collection[str]]) -> Iterator[Finding]:
    """Verdicts rest on what the embedded tools print, so the signer's word is not enough for them."""
    for name, tool in identified_tools(evidence).items() if is_moonbit(evidence.started.profile) else ():
        if name in KNOWN_DIGESTS and tool.body.digest not in (*KNOWN_DIGESTS[name], *allowed.get(name, ())):
            message = (
                f"The {name} has the hash {tool.body.digest[:64]}, which is neither known nor allowed by a policy."
            )
            yield Finding("tool-unknown", tool.seq, message)


def check_unchanged(evidence: Evidence) -> Iterator[Finding]:
    """An honest run can break these rules, so they block it and do not reject it."""
    source, after, tools_after = evidence.source, evidence.source_after, evidence.tools_after
    if source and after and not isinstance(evidence.started.profile, RecordProfile):
        changed = _some(after.body.changes) or "a file that git ignores" * (after.body.ignored != source.ignored)
        if changed:
            yield Finding("source-changed", after.seq, f"The source changed during the run: {changed}. Run it again.")
    for name, tool in identified_tools(evidence).items():
        if tools_after and tools_after.body.digests.get(name) != tool.body.digest:
            yield Finding("tool-changed", tools_after.seq, f"The tool {name} changed during the run. Run it again.")


@dataclass
class AnswerRules:
    """Judges answers in the plan's order, which is also the order of the commands in a lasting checkout."""

    source: Source
    tools: Mapping[str, Recorded[Tool]]
    _accumulated: dict[str, dict[str, File | None]] = field(default_factory=dict)

    def objection(self, request: Request, answer: Recorded[Answer]) -> Finding | None:
        match request, answer.body:
            case Command(), Result() as result:
                found = self._to_result(request, result, answer.seq)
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

    def _to_result(self, command: Command, result: Result, seq: int) -> tuple[str, str] | None:
        request = command.hash
        if result.request != request:
            return "answer-mismatch", "belongs to another request"
        if command.echo in result.files:
            first_line, complete, _ = result.files[command.echo].data.partition(b"\n")
            if complete and first_line.strip() != request.encode():
                return "output-borrowed", "holds the output of another request"
        tool = self.tools.get(command.argv[0][1:-1]) if command.argv[0].startswith("{") else None
        ran = result.executable or result.exit_code is not None or result.signal is not None or result.files
        if ran and (result.executable is None or (tool and result.executable.digest != tool.body.digest)):
            return "tool-swapped", "comes from another program than the one that was identified"
        if result.input_tree != self._expected_tree(command, result) and (ran or result.input_tree):
            return (
                "checkout-polluted",
                "comes from a checkout that differs from the recorded source and the planned edit",
            )
        return None

    def _expected_tree(self, command: Command, result: Result) -> str:
        base = None if command.checkout == "empty" else self.source
        if command.checkout not in ("shared", "in_place"):
            return tree_identity(base, overlaid(base, command.overlay))
        changes = self._accumulated.setdefault(command.checkout, {})
        changes |= overlaid(base, command.overlay)
        expected = tree_identity(base, changes)
        changes |= result.changes
        return expected


def _some(paths: Collection[str]) -> str:
    named = list(paths)[:_MOST_NAMED]
    return ", ".join(named) + f" and {len(paths) - len(named)} more" * (len(paths) > len(named))
