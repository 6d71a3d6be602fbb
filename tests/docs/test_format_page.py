"""docs/format.md says enough to derive verdicts: it has every field and rule, and a reader of it gets our results."""

import json
import re
import zipfile
import zlib

import msgspec
import pytest
from msgspec import inspect

import auditor.verdicts
from ledger.archive import write_archive
from ledger.standards.bagit import TAG_FILES
from ledger.verify import open_ledger
from profiles.model.blob import Blob
from profiles.model.citations import Legend
from profiles.model.events import BODIES
from profiles.moonbit.reviewed.pilots import PILOTS
from tests.support.format_reader.output import Archive
from tests.support.format_reader.rules import derive
from tests.support.golden import GOLDEN, audit
from tests.support.ledgers import write_rows
from tests.support.pages import BLOBS, FORMAT, section, vector
from tests.support.reference_verifier import parse_events
from tests.support.running import campaign, write_module
from tests.support.runs.honest import LIBRARY

PLAIN = {inspect.StrType: "string", inspect.IntType: "int", inspect.FloatType: "number", inspect.BoolType: "bool"}


def notation(shape, records):
    """A type as the page writes it. The records that it names are put into `records`, each with its fields."""
    match shape:
        case inspect.Metadata(type=inner):
            return notation(inner, records)
        case inspect.StructType(cls=cls):
            assert records.setdefault(cls.__name__, shape).cls is cls, "two records have one name"
            fields_of(shape, records)
            return cls.__name__
        case inspect.UnionType(types=types):
            named = " or ".join(notation(each, records) for each in types if not isinstance(each, inspect.NoneType))
            return f"{named} or null" if shape.includes_none else named
        case inspect.LiteralType(values=values):
            return " or ".join(map(json.dumps, values))
        case inspect.VarTupleType(item_type=item):
            return f"[{notation(item, records)}]"
        case inspect.DictType(value_type=value):
            return f"{{{notation(value, records)}}}"
        case inspect.CustomType(cls=cls) if cls is Blob:
            return "blob"
    return PLAIN[type(shape)]


def fields_of(shape, records):
    written = [f'`{shape.tag_field}`: "{shape.tag}"'] if shape.tag else []
    for field, declared in zip(shape.fields, msgspec.structs.fields(shape.cls), strict=True):
        default = declared.default if declared.default_factory is msgspec.NODEFAULT else declared.default_factory()
        text = f"`{field.encode_name}`: {notation(field.type, records)}"
        if not field.required:
            text += " = absent" if default is msgspec.UNSET else f" = {json.dumps(default)}"
        written.append(text)
    return ("An array: " if shape.array_like else "") + "; ".join(written)


def expected_fields():
    """By event kind, and by the name of each record that can stand in a body or a legend."""
    records = {}
    notation(inspect.type_info(Legend), records)
    bodies = {kind: fields_of(inspect.type_info(body), records) for kind, body in BODIES.items()}
    return bodies | {name: fields_of(shape, {}) for name, shape in records.items()}


def test_every_field_is_on_the_page_with_its_type_and_default():
    tables = section(FORMAT, "Event kinds") + section(FORMAT, "Records")
    listed = dict(re.findall(r"^\| `([\w.]+)` \| (.*?) \|", tables, re.MULTILINE))
    del listed["run.sealed"]
    assert listed == expected_fields()


def test_the_rules_have_the_checkers_numbers():
    numbers = re.compile(r"^ ?(\d+)\. ", re.MULTILINE).findall
    assert numbers(section(FORMAT, "The rules")) == numbers(auditor.verdicts.__doc__) != []


def test_the_pilots_controls_are_on_the_page():
    for control in (control for pilot in PILOTS.values() for control in pilot.procedure.controls):
        assert f"| `{control.name}` | `{control.helper}` | `` {control.message} `` |" in FORMAT


def test_the_page_links_only_to_itself():
    anchors = {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"\n#+ (.*)", FORMAT)}
    assert set(re.findall(r"\]\(([^)]*)\)", FORMAT)) <= {f"#{anchor}" for anchor in anchors}


def archive_of(ledger, folder):
    with open_ledger(ledger) as opened:
        write_archive(opened, folder / "archive.zip", {})
    return folder / "archive.zip"


def test_the_tag_files_are_as_shown(tmp_path):
    stored = [(address, zlib.compress(content)) for address, content in BLOBS.items()]
    ledger = write_rows(tmp_path / "ledger", parse_events(vector("events")), stored)
    with zipfile.ZipFile(archive_of(ledger, tmp_path)) as bag:
        assert [bag.read(f"evidence/{name}") for name in TAG_FILES] == [vector(name) for name in TAG_FILES]


def test_every_key_of_a_job_and_of_its_results_is_on_the_page(fast, tmp_path):
    archive, objects = Archive(archive_of(fast.folder / "ledger.sqlite", tmp_path)), []
    for step in archive.steps.values():
        job = archive.job(step)
        objects += job if isinstance(job, list) else [job, *job["tests"].values(), *job["trials"]]
        objects += archive.rows(step)
    keys = {key for each in objects for key in each}
    assert (
        {"probes", "output", "how", "diagnostics"} <= keys <= set(re.findall(r"`(\w+)`", section(FORMAT, "Raw output")))
    )


def results_in(report):
    mutants, summary = report["mutants"], report["summary"]
    proofs = {each["function"]: each["proof"] for each in report["proofs"]} | {m["id"]: m["proof"] for m in mutants}
    return {
        "outcomes": {each["id"]: each["outcome"] for each in mutants},
        "labels": {each["id"]: each["triage"] for each in mutants if each["triage"] in ("KILLABLE", "EQUIVALENT")},
        "proofs": {subject: label for subject, label in proofs.items() if label not in (None, "INCONCLUSIVE")},
        "scores": (summary["runtime_score"], summary["detection_score"]),
    }


@pytest.fixture
def triaged(tmp_path):
    return campaign(write_module(tmp_path / "module", {"lib.mbt": LIBRARY}))


@pytest.mark.parametrize(
    ("name", "part", "shown"),
    [
        ("fast", "outcomes", {"KILLED", "SURVIVED", "UNVIABLE"}),
        ("exact", "outcomes", {"KILLED", "SURVIVED", "UNVIABLE"}),
        ("proved", "proofs", {"PROVED", "COUNTEREXAMPLE"}),
        ("proved", "labels", {"EQUIVALENT"}),
        ("triaged", "labels", {"KILLABLE"}),
    ],
)
@pytest.mark.needs_tools
def test_a_reader_of_the_page_derives_the_results_of_a_new_run(name, part, shown, request, tmp_path):
    run = request.getfixturevalue(name)
    derived = derive(Archive(archive_of(run.folder / "ledger.sqlite", tmp_path)))
    assert derived == results_in(run.report)
    assert set(derived[part].values()) == shown


@pytest.mark.parametrize(
    "entry",
    [
        *(f"0.1.0/{name}.sqlite" for name in ("exact", "calendar", "contracts", "packages", "strict", "switches")),
        *(f"0.1.0-more/{name}.sqlite" for name in ("halts", "proofs", "resumed", "since")),
    ],
)
def test_a_reader_of_the_page_derives_the_results_of_the_first_release(entry, tmp_path):
    assert derive(Archive(archive_of(GOLDEN / entry, tmp_path))) == results_in(audit(entry)["report"])


def test_the_reader_goes_by_the_raw_output(fast, tmp_path):
    archive = Archive(archive_of(fast.folder / "ledger.sqlite", tmp_path))
    repeated = archive.steps["switched/trials/0/again"]["files"]["{tmp}/results.jsonl"]
    archive.blobs[repeated] = re.sub(rb'\{"type":"end".*\n', b"", archive.blobs[repeated])
    derived = derive(archive)
    assert set(derived["outcomes"].values()) == {"INCONCLUSIVE", "SURVIVED", "UNVIABLE"}
    assert derived["scores"] == (None, None)
