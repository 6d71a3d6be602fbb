"""Going on with an unsealed ledger that the auditor has found sound."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

from collectors.collection import Collection, Observer, finish, recording
from collectors.head_note import HeadNote
from collectors.runner import Earlier
from collectors.tools import Toolbox
from ledger.errors import ProofmarkError
from ledger.store import Writer
from ledger.verify import Ledger
from profiles.model.body import Body, Fact
from profiles.model.continuity import Digests, RunResumed
from profiles.model.phrases import some
from profiles.model.requests import Answer, Identified, Identify, Request, ToolsRechecked
from profiles.model.source import Source


def take_up(collection: Collection, path: Path, audited: Ledger, bodies: list[Body], observe: Observer) -> None:
    """Continue an interrupted run in its own ledger.

    `audited` is a verified copy of the ledger at `path`, and `bodies` are its events.
    """
    source, note = bodies[1], collection.note
    assert isinstance(source, Source)
    assert note
    earlier = Earlier(
        {body.step for body in bodies if isinstance(body, Request)},
        {body.step: body for body in bodies if isinstance(body, Answer)},
        {(body.kind, body.subject) for body in bodies if isinstance(body, Fact)},
    )
    now = collection.snapshot.source
    _require_same_source(source, now, collection.snapshot.given_root)
    tools = _same_tools(bodies, collection.toolbox)
    with Writer.reopen(path, collection.key) as writer:
        if writer.head != audited.head:
            raise ProofmarkError(f"Another process has just written to {path}. Wait for it to end, or stop it.")
        _require_whole(audited, path, note)
        note.write(writer.head)
        if note.failed:  # left as it is, it would let this run be resumed from here again and again
            raise ProofmarkError(f"{note.path} cannot be written to. Make it and its folder writable, then resume.")
        for body in bodies:
            observe(body)
        with recording(writer, note, observe) as commit:
            unfinished = tuple(sorted(step for step in earlier.started if step not in earlier.answers))
            commit([RunResumed(now.listing.digest, now.ignored, tools, unfinished)])
            if not any(isinstance(body, ToolsRechecked) for body in bodies):  # else only the seal is missing
                finish(replace(collection, snapshot=replace(collection.snapshot, source=source)), commit, earlier)


def _require_whole(ledger: Ledger, path: Path, note: HeadNote) -> None:
    noted = note.read()
    if noted is None:
        raise ProofmarkError(
            f"There is no note of this run's last event at {note.path}, so nothing shows that {path} is whole. "
            "The run was sealed once, or began with a key in another or a read-only folder. Start a new run."
        )
    event = next(islice(ledger.events(), max(noted.size - 1, 0), None), None)
    if event is None or event.hash != noted.hash:
        raise ProofmarkError(
            f"{path} lacks events that were signed for this run, which had {noted.size}: its tail was cut off, its "
            "-wal file was lost, or it is an older copy. It will not be signed again. Start a new run."
        )


def _require_same_source(recorded: Source, now: Source, root: Path) -> None:
    changed = [
        path
        for path in sorted(recorded.files | now.files)
        if (recorded.files.get(path), recorded.contents.get(path)) != (now.files.get(path), now.contents.get(path))
    ]
    if changed or recorded.ignored != now.ignored:
        raise ProofmarkError(
            f"The source in {root} is not the one that the run began with. They differ in "
            f"{some(changed) or 'a file that git ignores'}. "
            "Undo the change, name the right source root, or start a new run."
        )


def _same_tools(bodies: list[Body], toolbox: Toolbox) -> Digests:
    recorded = {name: tool for body in bodies if isinstance(body, Identified) for name, tool in body.tools.items()}
    found = toolbox.identify(Identify("resume", tuple(recorded)))
    for message in found.missing.values():
        raise ProofmarkError(f"The run needs the tools that it began with. {message}")
    if other := [name for name, tool in recorded.items() if found.tools[name].digest != tool.digest]:
        raise ProofmarkError(
            f"These tools are not those that the run began with: {', '.join(other)}. Restore them, or start a new run."
        )
    return {name: tool.digest for name, tool in found.tools.items()}
