"""The rules for every profile: the tools' identity, and the source's pristineness."""

from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate

import msgspec

from auditor.evidence import Evidence, Recorded
from auditor.findings import Finding, Rejection, Unauditable
from profiles.blob import Blob
from profiles.campaigns import is_moonbit, read_by
from profiles.checks.schema import RecordProfile
from profiles.moonbit.embedded.known import KNOWN_DIGESTS
from profiles.phrases import some
from profiles.requests import Command, Identified, Request, Result, Tool
from profiles.source import MAX_LISTING_BYTES, MAX_SOURCE_BYTES, File, Source

PROVERS = ("why3", "z3")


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
