"""The rules for the source: the stored bytes are those of the listed tree, which did not change during the run."""

from collections.abc import Iterator
from itertools import accumulate

import msgspec

from auditor.evidence import Evidence
from auditor.findings import Finding, Rejection, Unauditable
from profiles.kinds import kind_of, narrowing_of, read_by
from profiles.model.blob import Blob
from profiles.model.phrases import some
from profiles.model.source import MAX_LISTING_BYTES, MAX_SOURCE_BYTES, File, Source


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
    needed = set(filter(is_read, files))
    if evidence.started.generators.get("inventory") == 1:  # 0.1.0 read no virtual package's interface
        needed = {path for path in needed if not path.endswith(".mbti") or path in source.contents}
    if narrow := narrowing_of(evidence.started.profile):
        narrowed = narrow(needed, lambda path: source.contents[path].data if path in source.contents else b"")
        # 0.1.0 stored every file with such a name. With only some of the rest, a module could look like another.
        if source.contents.keys() <= narrowed:
            needed = narrowed
    if withheld := sorted(path for path in needed - source.contents.keys() if not files[path].link):
        yield Finding("source-withheld", 1, f"The ledger lacks the bytes of {some(withheld)}.")
    if foreign := [
        path
        for path, blob in source.contents.items()
        if path not in files or not is_read(path) or not _is_listed(blob, files[path])
    ]:
        yield Finding("source-mismatch", 1, f"The stored bytes of {some(foreign)} are not those of the listed tree.")


def _is_listed(blob: Blob, file: File) -> bool:
    """Whether stored bytes are those of the listed file. A link is stored as the bytes that it leads to."""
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


def check_source_unchanged(evidence: Evidence) -> Iterator[Finding]:
    """Finds a source that changed during the run. That can happen to an honest run, so it is only blocked."""
    source, after = evidence.source, evidence.source_after
    if source is None or after is None or kind_of(evidence.started.profile).runs_in_place:
        return
    if after.body.changes or after.body.ignored != source.ignored:
        changed = some(after.body.changes) or "a file that git ignores"
        yield Finding("source-changed", after.seq, f"The source changed during the run: {changed}. Run it again.")
