import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from profiles.model.reading import MAX_BYTES, SettingsError, read_settings
from profiles.model.settings.checks import Check, ChecksProfile
from profiles.model.settings.mutation import MutationProfile

SMALLEST = 'profile = "checks"\n[[check]]\nname = "unit tests"\nargv = ["pytest", "-q"]\ntimeout_seconds = 300\n'
EXPECTED = ChecksProfile((Check("unit tests", ("pytest", "-q"), timeout_seconds=300),))


def read(data, name="p.toml"):
    data = data.encode() if isinstance(data, str) else data
    return read_settings(data, name, ChecksProfile | MutationProfile, {"profile": "mutation"})


def refusal(data, name="p.toml"):
    with pytest.raises(SettingsError) as caught:
        read(data, name)
    return str(caught.value)


@pytest.mark.parametrize("text", [SMALLEST, "\ufeff" + SMALLEST, SMALLEST.replace("\n", "\r\n"), SMALLEST.rstrip()])
def test_a_file_reads_the_same_however_it_was_saved(text):
    assert read(text) == EXPECTED


def test_json_is_chosen_by_the_suffix():
    assert read(b"\xef\xbb\xbf" + msgspec.json.encode(EXPECTED), "P.JSON") == EXPECTED


def test_a_default_stands_in_for_a_missing_key():
    assert read("deny_warnings = true") == MutationProfile(deny_warnings=True)
    assert read("") == MutationProfile()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("timeout_seconds", "timeout_secs", 'check[0].timeout_secs: unknown key. Did you mean "timeout_seconds"?'),
        ("timeout_seconds", "timeout", 'check[0].timeout: unknown key. Did you mean "timeout_seconds"?'),
        ('"checks"', '"check"', 'profile: unknown value "check". Did you mean "checks"?'),
        ('"checks"', "[1]", "profile: unknown value a list. Valid here: checks, mutation."),
        ("[[check]]", "[[checks]]", 'checks: unknown key. Did you mean "check"?'),
        ("[[check]]", "[check]", "check: expected a list that is not empty, not a table."),
        ('profile = "checks"', "", 'check: unknown key. It belongs to profile = "checks".'),
        ("profile =", "profil =", 'profil: unknown key. Did you mean "profile"?'),
        ('["pytest", "-q"]', '"pytest -q"', 'check[0].argv: expected a list that is not empty, not "pytest -q".'),
        ('"-q"', "1", "check[0].argv[1]: expected a string, not 1."),
        ("300", "0", "check[0].timeout_seconds: expected a number that is above 0 and at most 86400, not 0."),
        ("300", "true", "check[0].timeout_seconds: expected a number that is above 0 and at most 86400, not true."),
        ("300", '3\ntests.format = "junt"', 'check[0].tests.format: unknown value "junt". Did you mean "junit"?'),
        ("300", '3\nenvironment."A B" = "c"', 'check[0].environment."A B": expected a name of letters, digits and _'),
        ("300", '3\n"\\u001b[2J" = 1', 'check[0]."\\u001b[2J": unknown key. Valid here: name, argv'),
        ('name = "unit tests"', "", "check[0].name: this key is required."),
        ("[[check]]", 'pins.moon = "abc"\n[[check]]', "pins.moon: expected a SHA-256 hash of 64 hex digits"),
    ],
)
def test_a_mistake_is_reported_with_its_key(old, new, message):
    assert f"p.toml: {message}" in refusal(SMALLEST.replace(old, new))


def test_all_mistakes_are_reported_at_once():
    lines = refusal(SMALLEST.replace("argv", "args").replace("300", '"long"')).splitlines()
    assert [line.split(": ")[1] for line in lines] == ["check[0].args", "check[0].timeout_seconds", "check[0].argv"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("p.toml", b"a = 1\nb = = 2\n", "line 2"),
        ("p.toml", b"a = 1\nb = [1,\n", "line 2, the end of the file"),
        ("p.toml", b"a = 1\na = 2\n", "line 2"),
        ("p.toml", b"timeout_seconds = nan", "nan is not a finite number"),
        ("p.toml", b"\xef\xbb\xbfa = 1\n# caf\xe9\n", "line 2 is not UTF-8"),
        ("p.toml", SMALLEST.encode("utf-16"), "Save the file as UTF-8"),
        ("p.toml", b"a = " + b"[" * 5000, "nested too deeply"),
        ("p.toml", b" " * (MAX_BYTES + 1), "limit of 1 MiB"),
        ("p.json", b'{\n"a": 1,\n"b"}', "line 3"),
        ("p.json", b"", "line 1"),
        ("p.json", b'{"deny_warnings": true, "deny_warnings": false}', '"deny_warnings" is given twice'),
        ("p.json", b'{"timeout_seconds": 1e999}', "not a finite number"),
        ("p.json", b'{"packages": ["\\ud800"]}', "surrogate"),
        ("p.json", b"[" * 100_000, "nested too deeply"),
        ("p.json", b"[1]", "expected a table of keys"),
        ("p.yaml", b"", "must end in .toml or .json"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_refused_by_name(name, data, message):
    text = refusal(data, name)
    assert text.startswith(f"{name}: ")
    assert message in text


KEYS = st.sampled_from([*Check.__struct_fields__, "path", "format", "at", "runs", "equals", "other"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 300) | st.sampled_from(["", "a", "/a", "moon", 0.5]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(KEYS, VALUES)
def test_whatever_is_refused_is_explained_by_key(key, value):
    document = {"profile": "checks", "check": [{"name": "a", "argv": ["a"], key: value}]}
    try:
        assert isinstance(read(json.dumps(document), "p.json"), ChecksProfile)
    except SettingsError as error:
        assert str(error).startswith(f"p.json: check[0].{key}")
