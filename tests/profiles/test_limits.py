"""Input past a limit is refused by name, and the manual's table has the limits that the code has."""

import pkgutil
import re

import pytest

from collectors.source import snapshot
from ledger.errors import ProofmarkError
from profiles.model.reading import MAX_KEY_PARTS
from profiles.moonbit import manifests
from profiles.moonbit.module import MAX_IMPORT_DEPTH
from profiles.moonbit.mutants import scope
from profiles.moonbit.mutants.discovery import MAX_IN_DECLARATION
from profiles.moonbit.syntax.cursor import MAX_NESTING
from profiles.moonbit.toolchains.diagnostics import LAST_LINE
from profiles.moonbit.toolchains.embedded.toolchain import require_buildable
from tests.support.inventories import campaign_of
from tests.support.running import PROJECT, write_tree
from tests.support.solving import is_proved, questions

UNITS = {"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}


def module(files):
    files = {"moon.mod": 'name = "u/m"', "moon.pkg": ""} | files
    return campaign_of({path: text.encode() for path, text in files.items()})


def import_chain(length):
    return {f"p{n}/moon.pkg": f'import {{ "u/m/p{n + 1}" }}' * (n < length) for n in range(length + 1)}


def test_the_table_has_the_values_of_the_constants():
    table = (PROJECT / "docs/limits.md").read_text().partition("## Sizes")[2]
    rows = re.findall(r"^\|.*\| ([\d,]+) ?(\w*) \| `([\w.]+)` \|$", table, re.MULTILINE)
    assert len(rows) == table.count("\n| ") - table.count("\n| What |") > 0
    stated = {name: int(number.replace(",", "")) * UNITS[unit] for number, unit, name in rows}
    assert stated == {name: pkgutil.resolve_name(name) for name in stated}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.mbt": f"let table = [{'true,' * (MAX_IN_DECLARATION + 1)}]"}, "a.mbt: table has 5,001 mutants"),
        ({"moon.pkg": " " * (manifests.MAX_BYTES + 1)}, "moon.pkg is larger than 1 MiB"),
        ({"moon.pkg": "a = " + "[" * 1000}, f"at most {manifests.MAX_NESTING} levels"),
        ({"moon.pkg": "/* " * 300_000}, "moon.pkg:1: expected a name, found `/* /*"),
        ({"moon.pkg": '"' + '\\"' * 300_000}, "moon.pkg:1: expected a name"),
        ({"turtles.toml": "a." * 300_000 + "a = 1"}, f"more than {MAX_KEY_PARTS} parts"),
        (import_chain(2000), f"deeper than the limit of {MAX_IMPORT_DEPTH}"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_past_a_limit_the_refusal_names_it(files, message):
    with pytest.raises(ProofmarkError, match=re.escape(message)):
        module(files)


def test_a_declaration_that_nests_too_deeply_is_left_out():
    def nested(name, depth):
        return f"let {name} : Bool = {'(' * depth}true{')' * depth}\n"

    source = nested("deep", MAX_NESTING + 1) + nested("shallow", 1) + "let open = " + "(" * 100_000
    assert [mutant.function for mutant in module({"a.mbt": source}).mutants] == ["shallow"]


def test_at_the_limits_nothing_is_refused():
    files = import_chain(MAX_IMPORT_DEPTH) | {"a.mbt": f"let table = [{'true,' * MAX_IN_DECLARATION}]"}
    assert len(module(files).mutants) == MAX_IN_DECLARATION


@pytest.mark.parametrize(("count", "form"), [(3, "NEXT"), (2000, "NEXT"), (30, "(NEXT, NEXT)")])
def test_a_type_behind_too_many_aliases_is_unknown(count, form):
    aliases = "".join(f"type T{n} = {form.replace('NEXT', f'T{n + 1}')}\n" for n in range(count))
    asked = questions(aliases + f"type T{count} = Int\nfn f(a : T0) -> T0 {{ a «+ ⇒ -» 0 }}")
    assert is_proved(asked) == asked.signature.result.is_known == (count == 3)


def test_too_many_mutants_are_refused_with_a_way_out(monkeypatch):
    monkeypatch.setattr(scope, "MAX_MUTANTS", 1)
    with pytest.raises(ProofmarkError, match="--package"):
        module({"a.mbt": "let v = [true, false]"})


@pytest.mark.parametrize("limit", ["MAX_SOURCE_BYTES", "MAX_LISTING_BYTES"])
def test_a_source_that_no_audit_would_read_is_refused_before_the_run(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(snapshot, limit, 15)
    root = write_tree(tmp_path, {"a": "0123456789", "b": "0123456789"})
    with pytest.raises(ProofmarkError, match="which no audit reads"):
        snapshot.take_snapshot(root, lambda path: True, b"")


def test_tests_that_the_compiler_would_mix_up_are_refused():
    def require(blank_lines):
        campaign = module({"a.mbt": "\n" * blank_lines + "test { }\ntest { }\n"})
        require_buildable(campaign.module, campaign.packages, campaign.tested_packages)

    require(LAST_LINE - 2)
    with pytest.raises(ProofmarkError, match=r"a\.mbt has tests past line 16,384"):
        require(LAST_LINE - 1)
