"""A key that stands twice would let two readers see two different documents."""

import json
import tracemalloc
from base64 import b64decode, b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger.attestations.excerpt import check_excerpt, export_excerpt
from ledger.chain import Entry
from ledger.errors import IntegrityError, ProofmarkError
from ledger.keys import public_bytes
from ledger.standards import dsse
from ledger.strict_json import require_strict_json
from ledger.verify import open_ledger
from tests.support.ledgers import KEY, write_ledger


@pytest.mark.parametrize(
    "text",
    [
        '{"a":1,"a":1}',
        '{"":1,"":2}',
        '{"a" : 1, "a"\t:2}',
        r'{"a":1,"\u0061":2}',
        r'{"/":1,"\/":2}',
        r'{"😀":1,"\ud83d\uDE00":2}',
        r'{"a":"\\","b":{"c":"}"},"a":2}',
        '[1,{"x":[{"a":1e999,"a":2}]}]',
    ],
)
def test_a_repeated_key_is_found(text):
    with pytest.raises(ValueError, match="twice"):
        require_strict_json(text.encode())


@pytest.mark.parametrize("document", [b"", b"{", b'"\xff"', b"NaN", b"{} {}", b"[" * 100_000])
def test_what_is_not_json_is_refused(document):
    with pytest.raises(ValueError, match="not JSON in UTF-8"):
        require_strict_json(document)


TEXTS = st.sampled_from(['"a"', r'"\u0061"', '"A"', '"{"', '"}"', r'"\\"', r'"\":"', '"é"', r'"\u00e9"', r'"e\u0301"'])
DOCUMENTS = st.recursive(
    TEXTS | st.sampled_from(["1", "1.50", "1e999", "null"]),
    lambda values: (
        st.lists(values).map(lambda items: f"[{','.join(items)}]")
        | st.lists(st.tuples(TEXTS, st.sampled_from([":", " : "]), values).map("".join), max_size=4).map(
            lambda members: f"{{{','.join(members)}}}"
        )
    ),
)


@given(DOCUMENTS)
def test_it_agrees_with_another_parser(text):
    repeats = []
    json.loads(text, object_pairs_hook=lambda pairs: repeats.append(len(dict(pairs)) < len(pairs)))
    if any(repeats):
        with pytest.raises(ValueError, match="twice"):
            require_strict_json(text.encode())
    else:
        require_strict_json(text.encode())


def test_a_long_document_is_searched_without_being_built():
    document = b"[" + b"[]," * 2**21 + b'{"a":1,"a":2}]'
    tracemalloc.start()
    with pytest.raises(ValueError, match="twice"):
        require_strict_json(document)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3 * len(document)


def test_the_writer_refuses_a_repeated_key(tmp_path):
    with pytest.raises(ProofmarkError, match="the key 'a' twice"):
        write_ledger(tmp_path / "ledger", [Entry("thing.happened", b'{"a":1,"a":2}')])


def test_an_excerpt_with_a_second_body_is_refused(tmp_path):
    with open_ledger(write_ledger(tmp_path / "ledger")) as ledger:
        honest = export_excerpt(ledger, 1)
    assert check_excerpt(honest).event.seq == 1
    with pytest.raises(IntegrityError, match="twice") as caught:
        check_excerpt(b'{"body":"another",' + honest[1:])
    assert caught.value.code == "bad-excerpt"


def test_an_envelope_or_a_statement_with_a_repeated_key_is_refused():
    honest = dsse.sign_statement(
        KEY, dsse.InTotoStatement(dsse.STATEMENT_TYPE, [dsse.InTotoSubject({})], "type", {"ok": False})
    )
    envelope = json.loads(honest)
    payload = b64decode(envelope["payload"]).replace(b'"ok"', b'"ok":true,"ok"')
    signature = {"sig": b64encode(KEY.sign(dsse._signed_bytes(payload))).decode()}
    resigned = json.dumps(envelope | {"payload": b64encode(payload).decode(), "signatures": [signature]}).encode()
    for document in (b'{"payload":"",' + honest[1:], resigned):
        with pytest.raises(IntegrityError, match="twice") as caught:
            dsse.open_statement(document, [public_bytes(KEY)])
        assert caught.value.code == "bad-countersignature"
