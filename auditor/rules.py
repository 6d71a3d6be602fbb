"""The rules for every profile: the tools' identity, the source's pristineness, and whose output is whose."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate

import msgspec

from auditor.evidence import Evidence, Recorded
from auditor.findings import Finding, Rejection, Unauditable
from profiles.blob import Blob
from profiles.campaigns import is_moonbit, read_by
from profiles.checks.schema import RecordProfile
from profiles.moonbit.embedded.known import KNOWN_DIGESTS
from profiles.phrases import some
from profiles.requests import Answer, Command, Identified, Identify, Request, Result, Tool
from profiles.source import MAX_LISTING_BYTES, MAX_SOURCE_BYTES, File, Source, tree_identity, written

PROVERS = ("why3", "z3")

_CLOCK_SLACK = 0.01  # seconds


def is_known(tool: str, digest: str) -> bool:
    return digest in KNOWN_DIGESTS.get(tool, ())


def is_prover_command(request: Request) -> bool:
    return isinstance(request, Command) and request.argv[:1] in [(f"{{{name}}}",) for name in PROVERS]


def identified_tools(evidence: Evidence) -> dict[str, Recorded[Tool]]:
    """Each tool as it was first identified."""
    tools: dict[str, Recorded[Tool]] = {}
    for event in evidence.answers.values():
        for name, tool in event.body.tools.items() if isinstance(event.body, Identified) else ():
            tools.setdefault(name, Recorded(event.seq, event.time, tool))
    return tools


def programs(evidence: Evidence) -> dict[str, dict[str, int]]:
    """The hashes, each with its first event, of the identified tools and of the programs that checks started."""
    tools = identified_tools(evidence)
    found = {name: {tool.body.digest: tool.seq} for name, tool in tools.items()}
    for step, answer in evidence.answers.items():
        command, result = evidence.requests[step].body, answer.body
        if isinstance(command, Command) and isinstance(result, Result) and result.executable:
            for name in (word for word in command.argv[:1] if not (word.startswith("{") and word[1:-1] in tools)):
                found.setdefault(name, {}).setdefault(result.executable.digest, answer.seq)
    return found


def differing_tools(evidence: Evidence, own: Mapping[str, Collection[str]]) -> tuple[str, ...]:
    """Those of the auditor's own tools, given with their hashes, that the run had with other hashes."""
    recorded = programs(evidence)
    return tuple(sorted(name for name in recorded.keys() & own.keys() if set(recorded[name]) != set(own[name])))


def check_stored_source(evidence: Evidence, source: Source) -> Iterator[Finding]:
    """The bytes that the plan reads are those of the listed tree, with none left out or slipped in."""
    _require_bounded(source)
    try:
        files = source.files
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Rejection("malformed-event", 1, f"The source listing is malformed: {error!s:.300}.") from error
    if unsafe := [path for path in files if "\0" in path or not {"", ".", "..", ".git"}.isdisjoint(path.split("/"))]:
        raise Rejection("source-path-unsafe", 1, f"The source lists {some(unsafe)}, which no source root can hold.")
    is_read = read_by(evidence.started.profile)
    if withheld := [
        path for path, file in files.items() if not file.link and path not in source.contents and is_read(path)
    ]:
        yield Finding("source-withheld", 1, f"The ledger lacks the bytes of {some(withheld)}.")
    if foreign := [
        path
        for path, blob in source.contents.items()
        if path not in files or not is_read(path) or not _is_listed(blob, files[path])
    ]:
        yield Finding("source-mismatch", 1, f"The stored bytes of {some(foreign)} are not those of the listed tree.")


def _is_listed(blob: Blob, file: File) -> bool:
    """A link is listed by its target's name, and stored as the bytes that it leads to."""
    return file.link or (file.digest, file.size) == (blob.digest, len(blob.data))


def _require_bounded(source: Source) -> None:
    totals = accumulate(len(blob.data) for blob in source.contents.values())
    if len(source.listing.data) > MAX_LISTING_BYTES or any(total > MAX_SOURCE_BYTES for total in totals):
        raise Unauditable(
            "source-too-large",
            1,
            f"The ledger is intact, but an audit reads at most {MAX_SOURCE_BYTES >> 20} MiB of stored source "
            f"and {MAX_LISTING_BYTES >> 20} MiB of file names.",
        )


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
        changed = some(after.body.changes) or "a file that git ignores" * (after.body.ignored != source.ignored)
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

    def objection(self, request: Request, digest: str, answer: Recorded[Answer]) -> Finding | None:
        """`digest` is of the bytes that were signed. Another version of a library may encode the request otherwise."""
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
        ran = result.executable or ending != (None, None, None) or result.files or result.measured
        if ran and (result.executable is None or (tool and result.executable.digest != tool.body.digest)):
            return "tool-swapped", "comes from another program than the one that was identified"
        if result.input_tree != self._expected_tree(command, result) and (ran or result.input_tree):
            return (
                "checkout-polluted",
                "comes from a checkout that differs from the recorded source and the planned edit",
            )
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
    return None
