import json

from hypothesis import given, settings
from hypothesis import strategies as st

from collectors.process.bounded import Capture
from collectors.process.masking import Mask
from collectors.process.spellings import possible_secrets
from profiles.model.requests import escape, expand


def test_the_longest_place_names_a_path_and_lookalikes_stay():
    mask = Mask({}, [("root", "/root/my dir"), ("source", "/root/my dir"), ("home", "/root"), ("top", "/")])
    text = b"/root/my dir/a file:///root/my%20dir/a /root/.cache /rootfs pkg/root/a.mbt"
    assert mask.apply(text) == b"{root}/a file://{root}/a {home}/.cache /rootfs pkg/root/a.mbt"


def test_a_secret_is_masked_inside_json_too_but_flags_are_not():
    mask = Mask({"KEY": 'pä"ss\nword\n', "CI": "1", "DEBUG": "true"}, [])
    masked = mask.apply(json.dumps(['pä"ss\nword', 1, True]).encode())
    assert json.loads(masked) == ["{env:KEY}", 1, True]


def test_any_long_value_may_be_a_secret():
    environment = {"ACME_DEPLOY": "canary-7f3a", "DB_PASS": "abcde", "MODE": "fast", "LANG": "en_GB.UTF-8"}
    assert list(possible_secrets(environment)) == ["ACME_DEPLOY", "DB_PASS"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([b"SECRETSECRETS", b"WXYZ", b"-", b"------"])), st.integers(0, 80), st.integers(1, 20))
def test_no_cut_leaves_a_piece_of_a_secret_or_passes_the_limit(pieces, limit, chunk):
    data = b"".join(pieces)
    capture = Capture(limit, Mask({"a": "SECRETSECRETS", "b": "WXYZ"}, []))
    for start in range(0, len(data), chunk):
        capture.add(data[start : start + chunk])
    kept, dropped = capture.stored()
    assert kept == kept.lower()
    assert len(kept) <= limit
    assert dropped > 0 or len(data) <= limit


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["{", "}", "root", "x", " "])).map("".join))
def test_escaped_text_comes_back_unchanged(text):
    assert expand(escape(text), {"root": "/r"}) == text


def test_only_known_names_are_expanded():
    text = '{root} {{root}} {print} {{.Name}} {} {"a":{root}}'
    assert expand(text, {"root": "/{root}"}) == '/{root} {root} {print} {{.Name}} {} {"a":/{root}}'
