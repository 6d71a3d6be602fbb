"""Which answers a command can have, and the edges of the other rules."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from auditor import tools
from auditor.evidence import Recorded
from auditor.replay import walk
from auditor.rules import source
from auditor.rules.answers import AnswerRules
from profiles.model.blob import Blob
from profiles.model.body import encode
from profiles.model.facts.mutation import Inventory, Verdict
from profiles.model.phrases import some
from profiles.model.requests import Command, Executable, Identified, Identify, Limits, Result, Tool
from profiles.model.settings.checks import RecordProfile
from profiles.model.source import File, Source, tree_identity, written
from tests.support.retold import again, codes, started

EMPTY, OTHER = Blob.of(b""), "f" * 64
SOURCE = Source(Blob.of(b"{}"), {}, None, None)
TOOLS = {"node": Recorded(0, "", Tool("hash", "1"))}
COMMAND = Command(step="s", argv=("{node}",), limits=Limits(10))
NEVER_RAN = Result(
    step="s", request="asked", executable=None, input_tree="", exit_code=None, seconds=0, stdout=EMPTY, stderr=EMPTY
)
RAN = replace(NEVER_RAN, executable=Executable("{node}", "hash"), input_tree=tree_identity(None, {}), exit_code=0)
KILLED = replace(RAN, exit_code=None, signal=9)
ECHOING = replace(COMMAND, collect=("out",), echo="out")


def code(request, answer, judge=None):
    finding = (judge or AnswerRules(SOURCE, TOOLS)).objection(request, "asked", Recorded(1, "", answer))
    return finding and finding.code


@pytest.mark.parametrize(
    ("request_", "answer", "expected"),
    [
        (COMMAND, NEVER_RAN, None),
        (COMMAND, KILLED, None),
        (COMMAND, replace(NEVER_RAN, input_tree=OTHER), "checkout-polluted"),
        (COMMAND, replace(RAN, input_tree=""), "checkout-polluted"),
        (COMMAND, replace(NEVER_RAN, executable=Executable("{node}", OTHER)), "tool-swapped"),
        (replace(COMMAND, argv=("_node_",)), replace(RAN, executable=Executable("_node_", OTHER)), None),
        (ECHOING, replace(NEVER_RAN, files={"out": EMPTY}), "tool-swapped"),
        (COMMAND, replace(NEVER_RAN, measured={"out": File(OTHER, 1, 0)}), "tool-swapped"),
        (ECHOING, replace(KILLED, files={"out": Blob.of(b"ask")}), None),  # cut short in its first line
        (COMMAND, replace(RAN, files={"out": EMPTY}), "result-impossible"),
        (COMMAND, replace(RAN, seconds=-1), "result-impossible"),
        (replace(COMMAND, limits=Limits(None)), replace(KILLED, limit="time"), "result-impossible"),
        (COMMAND, replace(KILLED, limit="time", seconds=9.99), None),
        (COMMAND, replace(KILLED, limit="memory"), "result-impossible"),
        (replace(COMMAND, limits=Limits(10, 100)), replace(KILLED, limit="memory"), None),
        (replace(COMMAND, stdout_file="out"), replace(KILLED, limit="output"), None),
        (Identify("s", ("node",)), Identified("s", {"node": Tool(OTHER, "1")}), "tool-swapped"),
    ],
)
def test_an_answer(request_, answer, expected):
    assert code(request_, answer) == expected


def test_a_program_that_is_no_identified_tool_is_listed_under_its_own_name():
    ran = {"{node}": RAN, "_node_": RAN, "{built}": RAN, "absent": NEVER_RAN}
    evidence = SimpleNamespace(
        requests={name: Recorded(0, "", replace(COMMAND, argv=(name,))) for name in (*ran, "tools")},
        answers={name: Recorded(1, "", result) for name, result in ran.items()},
    )
    evidence.answers["tools"] = Recorded(2, "", Identified("tools", {"node": TOOLS["node"].body}))
    assert sorted(tools.programs(evidence)) == ["_node_", "node", "{built}"]


def test_a_shared_checkout_keeps_what_was_written_over_it():
    judge, shared = AnswerRules(SOURCE, TOOLS), replace(COMMAND, checkout="shared")
    answer = replace(RAN, input_tree=tree_identity(SOURCE, written({"a": EMPTY})))
    assert [code(command, answer, judge) for command in (replace(shared, overlay={"a": EMPTY}), shared)] == [None] * 2


def listing(path, file, stored=None):
    def edit(events):
        contents = events[1].contents | ({path: stored} if stored else {})
        events.change(events[1], listing=Blob.of(encode(events[1].files | {path: file})), contents=contents)

    return edit


LINK = File(OTHER, 1, 0o777, link=True)


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (listing("a\0", LINK), ["source-path-unsafe"]),
        (listing("notes", File(EMPTY.digest, 0, 0o644), EMPTY), ["source-mismatch"]),  # nothing reads it
        (listing("dangling.mbt", LINK), []),
        (listing("linked.mbt", LINK, EMPTY), []),
    ],
)
def test_the_stored_source(exact, told, edit, expected):
    assert codes(told(exact, edit, again)) == expected


@pytest.mark.parametrize("limit", ["MAX_LISTING_BYTES", "MAX_SOURCE_BYTES"])
def test_the_source_may_be_as_large_as_the_limit(exact, told, monkeypatch, limit):
    sizes = {}

    def measure(events):
        sizes["MAX_LISTING_BYTES"] = len(events[1].listing.data)
        sizes["MAX_SOURCE_BYTES"] = sum(len(blob.data) for blob in events[1].contents.values())

    told(exact, measure)
    for allowed, expected in ((sizes[limit], []), (sizes[limit] - 1, ["source-too-large"])):
        monkeypatch.setattr(source, limit, allowed)
        assert codes(told(exact)) == expected


def swapped_compiler(events):
    found = events.find(Identified, lambda body: "compiler" in body.tools)
    events.change(found, tools=found.tools | {"compiler": Tool(OTHER, "")})


def test_only_a_campaigns_compiler_must_be_known(exact, checked, told):
    def pin(events):
        events.change(events[0], profile=replace(events[0].profile, pins={"compiler": OTHER}))
        events.change(events[-1], digests=events[-1].digests | {"compiler": OTHER})
        events.insert(2, Identified("", {"compiler": Tool(OTHER, "")}))
        events.retell()

    assert "tool-unknown" in codes(told(exact, swapped_compiler))
    assert codes(told(checked, pin)) == []


def test_only_a_recorded_command_may_change_the_source(checked, told):
    def change(events):
        events.change(events[-2], changes={"a": None})

    assert "source-changed" in codes(told(checked, change))
    assert "source-changed" not in codes(told(checked, change, started(profile=RecordProfile(("true",)))))


def without(kind):
    def edit(events):
        events[:] = [body for body in events if not isinstance(body, kind)]

    return edit


def test_the_replay_goes_on_after_a_missing_claim_up_to_its_limit(exact, told, monkeypatch):
    assert codes(told(exact, without(Inventory | Verdict))) == ["inventory-missing", *["verdict-missing"] * 4]
    monkeypatch.setattr(walk, "MOST_FINDINGS", 2)
    assert len(codes(told(exact, without(Verdict)))) == 2


def test_a_request_cannot_come_before_the_answer_that_it_depends_on(exact, told):
    def early(events):
        events.insert(2, events.pop(events.index(events.find(Command, lambda body: body.step.endswith("/repeat")))))

    assert codes(told(exact, early)) == ["out-of-order"]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"outcome": "KILLED"}, "its outcome is 'KILLED', and should be 'SURVIVED'."),
        ({"reason": "long " * 40}, "it differs in its reason."),
        ({"steps": ()}, "it differs in its steps."),
    ],
)
def test_a_false_claim_is_told_by_its_first_difference(exact, told, fields, words):
    assert told(exact, lambda events: events.change(events.verdict("SURVIVED"), **fields)).report.reason.endswith(words)


def test_a_request_of_another_kind_is_named(exact, told):
    def swap(events):
        command = events.find(Command)
        events[events.index(command)] = Identify(command.step, ())

    assert told(exact, swap).report.findings[-1].message.endswith("it is a tools.requested.")


def test_only_a_few_names_are_listed():
    assert (some("abcde"), some("abcdef")) == ("a, b, c, d, e", "a, b, c, d, e and 1 more")
