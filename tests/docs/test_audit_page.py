"""The pages on audits, and docs/format.md, against the code."""

import re
import tomllib

import msgspec

from auditor.policy.file import Key, Written
from auditor.second_runs.reproduction import least_caught
from ledger.chain import digest
from profiles.model.body import Fact
from profiles.model.events import BODIES
from profiles.model.source import File, tree_identity
from tests.support.pages import AUDIT, FORMAT, section
from tests.support.running import PROJECT

REFERENCE = (PROJECT / "docs" / "audit-reference.md").read_text(encoding="utf-8")


def rows(text):
    """For each row of a table, each cell's words in backquotes."""
    lines = (line for line in text.splitlines() if line.startswith("| `"))
    return [[re.findall(r"`([^`]+)`", cell) for cell in line.split("|")[1:-1]] for line in lines]


def codes_in_the_source():
    source = "".join(
        path.read_text(encoding="utf-8") for path in (PROJECT / "auditor").rglob("*.py") if "render" not in path.parts
    )
    source += (PROJECT / "cli" / "wiring" / "audits.py").read_text(encoding="utf-8")
    facts = [body for body in BODIES.values() if issubclass(body, Fact)]
    quoted = set(re.findall(r'"([a-z]+(?:-[a-z]+)+)"', source))
    return quoted - {"wasm-gc", "cert-authority", "valid-after", "valid-before"} | {
        code for fact in facts for code in (fact.if_false, fact.if_missing)
    }


def test_every_finding_code_is_listed():
    listed = {code for row in rows(section(REFERENCE, "Finding codes")) for cell in row[:-1] for code in cell}
    refusals = {row[0][0] for row in rows(section(FORMAT, "Refusals"))}
    assert listed - refusals == codes_in_the_source() - refusals
    named = set(re.findall(r"`([a-z]+(?:-[a-z]+)+)`", section(REFERENCE, "What catches which lie")))
    assert named
    assert named <= listed | refusals


def test_every_policy_key_is_listed_and_the_example_reads():
    text = section(REFERENCE, "The policy file")
    assert [row[0][0] for row in rows(text)] == [*Written.__struct_fields__, *Key.__struct_fields__]
    example = msgspec.convert(tomllib.loads(re.search(r"```toml\n(.*?)```", text, re.DOTALL)[1]), Written)
    assert example.key[0].valid_until.isoformat() == "2026-12-31T23:59:59.999999+00:00"


def test_the_short_policy_reads():
    example = re.search(r"```toml\n(.*?)```", section(AUDIT, "Your terms"), re.DOTALL)[1]
    assert msgspec.convert(tomllib.loads(example), Written).least_score == 80


def test_the_detection_bound_in_the_text():
    assert f"Of 1,000 mutants, a sample of 60 catches {least_caught(1000, 60)} or more" in " ".join(AUDIT.split())


def test_every_event_kind_is_listed_with_its_fields():
    listed = {row[0][0]: row[1] for row in rows(section(FORMAT, "Event kinds"))}
    del listed["run.sealed"]
    assert listed == {kind: list(body.__struct_encode_fields__) for kind, body in BODIES.items()}


def test_a_checkouts_identity_is_as_the_format_says():
    changes = {"\u00e9": File("e", 2, 0o777, link=True), "a": File("d", 1, 0o644)}
    assert tree_identity(None, changes) == digest('[null,{"a":["d",1,420,false],"\u00e9":["e",2,511,true]}]'.encode())
