"""Signs an edited copy of an honest ledger with the same key."""

import json
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from unittest.mock import patch

from msgspec.structs import replace

from auditor.audit import Terms, audited
from auditor.evidence import read_evidence
from ledger.chain import Entry
from ledger.keys import default_key_path, load_private_key, public_bytes
from ledger.store import Writer
from ledger.verify import open_ledger
from profiles import release
from profiles.kinds import plan_of
from profiles.model.blob import Blob
from profiles.model.body import Fact, to_entry
from profiles.model.events import RunStarted
from profiles.model.facts.leads import Lead
from profiles.model.facts.mutation import Verdict
from profiles.model.plan import Walk
from profiles.model.requests import Command, Executable, Identified, Identify, Result
from profiles.model.source import tree_identity, written
from profiles.moonbit.toolchains.embedded.compiling import RESULTS
from tests.support.running import PROJECT

# The lies that only a replay catches, in the words of docs/audit-reference.md.
OTHER_SOURCE = "Other generated source than the plan's"
OTHER_SETTINGS = "Other settings for a command"
OTHER_GOALS = "A weaker goal"
UNCITED = "A false record that no result cites"


@dataclass(frozen=True)
class Lie:
    name: str
    code: str  # the finding that refuses it
    tell: Callable  # edits the Events in place
    only_replay: str | None = None  # if the checker cannot see it, the words under which the manual lists it

    def __str__(self):
        return self.name


def lie(table, code, only_replay=None):
    """Adds the decorated function to `table`."""

    def add(tell):
        table.append(Lie(tell.__name__, code, tell, only_replay))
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
        """Also makes the result name the changed command and its checkout, as a careful liar would."""
        command = self.change(self.find(Command, lambda command: command.step == step), **fields)
        result = self.change(self.result_of(step), request=command.hash, files=_echoing(self.result_of(step), command))
        if command.checkout not in ("shared", "in_place"):
            self.change(result, input_tree=_tree_of(command, self[1]))
        return command

    def drop_step(self, step):
        self[:] = [body for body in self if getattr(body, "step", None) != step]

    def verdict(self, outcome):
        return self.find(Verdict, lambda verdict: verdict.outcome == outcome)

    def retell(self, invent=lambda command, result: result):
        """Writes the run again around invented answers, so that every request and claim follows from them.

        `invent` gets each planned command with a result that would be accepted: the step's old output, if it had any.
        """
        started, source, closing = self[0], self[1], self[-2:]
        answers = {body.step: body for body in self if isinstance(body, Result | Identified)}
        tools = {name: tool for body in self if isinstance(body, Identified) for name, tool in body.tools.items()}
        walk, told = Walk(plan_of(started, source)), []
        while step := walk.next():
            branch, body = step
            answer = None
            if isinstance(body, Command):
                answer = invent(body, _fitted(body, answers.get(body.step), source, tools))
            elif isinstance(body, Identify):
                answer = Identified(body.step, {name: tools[name] for name in body.names})
            told += [body, answer] if answer else [body]
            walk.resume(branch, answer)
        self[:] = [started, source, *told, *closing]


def _fitted(command, old, source, tools):
    if command.checkout == "shared":
        return old
    program = command.argv[0]
    return Result(
        step=command.step,
        request=command.hash,
        executable=Executable(program, tools[program[1:-1]].digest),
        input_tree=_tree_of(command, source),
        exit_code=0,
        seconds=0.1,
        stdout=old.stdout if old else Blob.of(b""),
        stderr=Blob.of(b""),
        files=_echoing(old, command) if old else {},
    )


def _tree_of(command, source):
    return tree_identity(None if command.checkout == "empty" else source, written(command.overlay))


def _echoing(result, command):
    """The files of `result`, as `command` would have had them written."""
    old, new = result.request.encode(), command.hash.encode()
    return {path: Blob.of(blob.data.replace(old, new)) for path, blob in result.files.items()}


def with_rows(result, *rows):
    """`result` as if the driver had written these rows, under the right request's hash."""
    lines = [result.request, *map(json.dumps, rows)]
    return replace(result, files=result.files | {RESULTS: Blob.of("".join(f"{line}\n" for line in lines).encode())})


def change_rows(events, step, edit):
    result = events.result_of(step)
    rows = [json.loads(line) for line in result.files[RESULTS].text.splitlines()[1:]]
    events[events.index(result)] = with_rows(result, *edit(rows))


def forge(honest_folder, tell, path, *, sealed=True):
    key = load_private_key(default_key_path())
    with open_ledger(honest_folder / "ledger.sqlite") as ledger:
        honest = [event.body for event in read_evidence(ledger).events]
        stored = {id(body): event.body for body, event in zip(honest, ledger.events(), strict=False)}
        events = Events(honest)
        tell(events)

        def entry(body):
            """What was not edited keeps its bytes, and so a request keeps its hash."""
            made = body if isinstance(body, Entry) else to_entry(body)
            return replace(made, body=stored.get(id(body), made.body))

        with Writer.create(path, key, ledger.run_id) as writer:
            writer.append(list(map(entry, events)))
            if sealed:
                writer.seal()
    return path


def audit(path):
    with audited(path, Terms({public_bytes(load_private_key(default_key_path()))})) as result:
        return result.report


@contextmanager
def in_a_later_release():
    """Every generator's version is raised, so that no ledger is replayed."""
    with ExitStack() as stack:
        for versions in (release.MOONBIT_GENERATORS, release.CHECKS_GENERATORS, release.GENERATORS):
            stack.enter_context(patch.dict(versions, {name: version + 1 for name, version in versions.items()}))
        yield


def as_released_first(events):
    """A signer's way to the lower level. The audit then recovers legends and citations, and ignores recorded ones."""
    if isinstance(started := events[0], RunStarted):
        events.change(started, release="0.1.0", generators=dict.fromkeys(started.generators, 1))


def without_claims(events):
    return [body for body in events if isinstance(body, Lead) or not isinstance(body, Fact)]


def is_refused(report):
    return not report.ok and report.summary.runtime_score is None


def assert_refused(honest_folder, told, scratch):
    """At the level `replayed`, and in both ways of coming to the level `supported`."""
    edits_more_than_claims = []

    def tell(events):
        before = without_claims(events)
        told.tell(events)
        edits_more_than_claims.append(without_claims(events) != before)

    path = forge(honest_folder, tell, scratch / "forged.sqlite")
    report = audit(path)
    assert is_refused(report)
    assert told.code in [finding.code for finding in report.findings], report.findings
    with in_a_later_release():
        later = audit(path)
    old = audit(forge(honest_folder, lambda events: (tell(events), as_released_first(events)), scratch / "old"))
    if told.only_replay:
        assert edits_more_than_claims[0]
        assert told.only_replay in (PROJECT / "docs/audit-reference.md").read_text().partition("### Only a replay")[2]
        assert later.ok or old.ok, "the checker catches it, so the manual need not list it"
    else:
        # Under another lowering, what a proof's claim hides may be that lowering's fault. It is marked.
        for each in (old, later):
            assert is_refused(each) or any("today's lowering" in mark.fault for mark in each.marks), each.reason
