"""Signs an edited copy of an honest ledger with the same key."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from auditor.audit import Terms, audited
from auditor.evidence import read_evidence
from ledger.chain import Entry
from ledger.keys import default_key_path, load_private_key, public_bytes
from ledger.store import Writer
from ledger.verify import open_ledger
from profiles.body import to_entry
from profiles.requests import Command, Result


@dataclass(frozen=True)
class Lie:
    name: str
    code: str  # the finding that refuses it
    tell: Callable  # edits the Events in place

    def __str__(self):
        return self.name


def lie(table, code):
    """Adds the decorated function to `table`."""

    def add(tell):
        table.append(Lie(tell.__name__, code, tell))
        return tell

    return add


class Events(list):
    """The bodies of a ledger's events, without the seal. A raw `Entry` may stand among them."""

    def find(self, kind, where=lambda body: True):
        return next(body for body in self if isinstance(body, kind) and where(body))

    def change(self, body, **fields):
        changed = replace(body, **fields)
        self[self.index(body)] = changed
        return changed

    def result_of(self, step):
        return self.find(Result, lambda result: result.step == step)

    def change_command(self, step, **fields):
        """Also makes the result name the changed command, as a careful liar would."""
        command = self.change(self.find(Command, lambda command: command.step == step), **fields)
        self.change(self.result_of(step), request=command.hash)
        return command


def forge(honest_folder, tell, path):
    key = load_private_key(default_key_path())
    with open_ledger(honest_folder / "ledger.sqlite") as ledger:
        events = Events(event.body for event in read_evidence(ledger).events)
        tell(events)
        with Writer.create(path, key, ledger.run_id) as writer:
            writer.append([body if isinstance(body, Entry) else to_entry(body) for body in events])
            writer.seal()
    return path


def audit(path):
    with audited(path, Terms({public_bytes(load_private_key(default_key_path()))})) as result:
        return result.report


def assert_refused(honest_folder, told, scratch):
    report = audit(forge(honest_folder, told.tell, scratch / "forged.sqlite"))
    assert not report.ok
    assert told.code in [finding.code for finding in report.findings], report.findings
    assert report.summary.runtime_score is None
