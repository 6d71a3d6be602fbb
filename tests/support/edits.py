"""Edits of a ledger's events that several tests make."""

import json

from msgspec.structs import replace

from ledger.chain import Entry
from profiles.model.blob import Blob
from profiles.model.body import to_entry
from profiles.model.requests import Command, Identified, ToolsRechecked

OTHER_HASH = "f" * 64


def step(events, outcome, name):
    return f"mutant/{events.verdict(outcome).mutant}/{name}"


def change_job(events, name, edit):
    inputs = events.find(Command, lambda command: command.step == name).inputs
    job = json.loads(inputs["job.json"].data)
    edit(job)
    events.change_command(name, inputs=inputs | {"job.json": Blob.of(json.dumps(job).encode())})


def swap_tool(events, name):
    """Wherever it is named, so that the records agree with each other."""
    for found in [body for body in events if isinstance(body, Identified) and name in body.tools]:
        events.change(found, tools=found.tools | {name: replace(found.tools[name], digest=OTHER_HASH)})
    after = events.find(ToolsRechecked)
    events.change(after, digests=after.digests | {name: OTHER_HASH})


def change_raw(events, body, **fields):
    entry = to_entry(body)
    events[events.index(body)] = Entry(entry.kind, json.dumps(json.loads(entry.body) | fields).encode(), entry.blobs)
