"""A secret is masked in whatever form a program usually prints it."""

import base64
import json
import shlex
import textwrap
from urllib.parse import quote, quote_plus
from xml.sax.saxutils import quoteattr

import pytest

from collectors.process.bounded import Capture
from collectors.process.masking import Mask
from collectors.process.spellings import possible_secrets

TOKEN = "".join(f"Zq{number}/+?" for number in range(20))
ODD = "pä ss&<w/rd>é"
PEM = "-----BEGIN KEY-----\nfirstLineOfTheKey\nlast==\n-----END KEY-----\n"
MASK = Mask(
    possible_secrets(
        {
            "MYSQL_PWD": "hunter2",
            "DB_PASSWORD": "xq",
            "KEYTIMEOUT": "20",
            "DATABASE_URL": "postgres://bob:p%40zz@db.invalid/x",
            "CONNECTION": "Server=db;Password=inside;Port=5",
            "ACCOUNT": '{"user": "bob", "private_key": "opensesame"}',
            "DEPLOY": TOKEN,
            "ODD": ODD,
            "TLS_KEY": PEM,
            "LEFT": "overlapping-one",
            "RIGHT": "ping-one-and-two",
        }
    ),
    [],
)


@pytest.mark.parametrize(
    ("printed", "stored"),
    [
        ("-phunter2", "-p{env:MYSQL_PWD}"),
        ("xq, not axq, in 20 s", "{env:DB_PASSWORD}, not axq, in 20 s"),
        ("bob:p%40zz@db p@zz", "bob:{env:DATABASE_URL}@db {env:DATABASE_URL}"),
        ("inside opensesame", "{env:CONNECTION} {env:ACCOUNT}"),
        (textwrap.indent(PEM, "    "), "    {env:TLS_KEY}\n"),
        ("> firstLineOfTheKey\n> last==", "> {env:TLS_KEY}\n> {env:TLS_KEY}"),
        (f"\x1b[31m{TOKEN[:5]}\x1b[m\x1b[K{TOKEN[5:]}", "\x1b[31m{env:DEPLOY}"),
        (textwrap.fill(TOKEN.encode().hex(), 60), "{env:DEPLOY}"),
        (base64.b64encode(b"hunter2\n").decode(), "{env:MYSQL_PWD}"),
        (f"{quote(ODD)} {quote_plus(ODD).lower()}", "{env:ODD} {env:ODD}"),
        (json.dumps(ODD).replace("/", "\\/"), '"{env:ODD}"'),
        (f"{quoteattr(ODD)} {shlex.quote(ODD)}", "\"{env:ODD}\" '{env:ODD}'"),
        ("overlapping-one-and-two", "{env:LEFT}{env:RIGHT}"),
    ],
)
def test_each_form_is_masked(printed, stored):
    assert MASK.apply(printed.encode()).decode() == stored


@pytest.mark.parametrize("encode", [base64.encodebytes, base64.urlsafe_b64encode])
@pytest.mark.parametrize("before", [b"", b"a", b"ab"])
@pytest.mark.parametrize("secret", ["hunter2", TOKEN])
def test_base64_is_masked_at_any_alignment_and_over_lines(encode, before, secret):
    left, _, right = MASK.apply(encode(before + secret.encode() + b"z")).partition(b"{env:")
    assert len(left) <= 3
    assert len(right.partition(b"}")[2].strip().rstrip(b"=")) <= 3


def test_no_cut_or_chunk_leaves_a_piece_of_a_folded_secret():
    folded = base64.encodebytes(TOKEN.encode())
    for limit in range(0, 500, 7):
        capture = Capture(limit, Mask({"t": TOKEN}, []))
        for byte in (b"." * 30 + folded) * 6:
            capture.add(bytes([byte]))
        assert set(capture.stored()[0]) <= set(b".\n[]{env:t}")
