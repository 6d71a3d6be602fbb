"""Survivors that only the project's own tests show the way to, on the real compiler."""

import re

import pytest

from tests.support.running import campaign, write_module

SOURCE = """pub struct Account { priv mut cents : Int; priv mut is_open : Bool }
pub fn Account::new() -> Account { { cents: 0, is_open: false } }
pub fn Account::open(self : Account, word : String) -> Unit { self.is_open = checksum(word) == 1635 }
pub fn Account::pay(self : Account, cents : Int) -> Int {
  guard self.is_open else { return 0 }
  self.cents += cents
  self.cents + 7
}
fn checksum(word : String) -> Int { word.iter().fold(init=0, (sum, letter) => sum + letter.to_int()) }

pub(open) trait Weighed { grams(Self) -> Int }
pub(all) struct Stone(Int)
pub impl Weighed for Stone with grams(self) { self.0 }
pub fn[T : Weighed] both(one : T, other : T) -> Int { one.grams() + other.grams() }
pub fn doubled(thing : &Weighed) -> Int { thing.grams() * 2 }
pub fn tagged(name : String, label : (String) -> Bytes) -> Int { label(name).length() - 5 }

pub fn version(packet : Bytes) -> Int {
  guard packet.length() == 40 && packet[0:8] == b"\\x89PKT\\r\\n\\x1a\\n"[:] else { return -1 }
  let number = (packet[29].to_int() ^ 0x5a) >> 2
  if number > 22 { 2 } else { 1 }
}

pub fn fee(cents : Int) -> Int { if cents < 0 { 0 } else { share(cents) } }
fn share(cents : Int) -> Int { if cents < 0 { abort("negative") }; cents / 4 }
pub fn quiet(n : Int) -> Int { let hidden = [n + 3]; println(hidden[0]); n }
"""
TESTS = """test {
  let account = @module.Account::new()
  account.open(["open", "sesame", "now"].join("_") + "!")
  ignore(account.pay(5))
}
test { ignore(@module.both(@module.Stone(1), @module.Stone(2))) }
test { ignore(@module.doubled(@module.Stone(1))) }
test { ignore(@module.tagged("a", _ => b"xyz")) }
test {
  let packet = Bytes::makei(40, at => if at < 8 { b"\\x89PKT\\r\\n\\x1a\\n"[at] } else { 0x5a })
  assert_eq(@module.version(packet), 1)
}
test { assert_eq(@module.fee(8), 2); assert_eq(@module.fee(-1), 0); ignore(@module.quiet(1)) }
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return campaign(write_module(tmp_path_factory.mktemp("seeds") / "m", {"a.mbt": SOURCE, "a_test.mbt": TESTS}))


def written(run, *mutant):
    found = run.mutant(*mutant)
    assert found["triage"] == "KILLABLE", found["triage_reason"]
    return found, (run.folder / found["test"]).read_text()


@pytest.mark.parametrize(
    ("mutant", "expected"),
    [
        (("Account::pay", "+", "-"), r'account\.open\("open_sesame_now!"\)\n  inspect\(account\.pay\('),
        (("both", "+", "-"), r"@module\.both\(.*Stone|Stone.*\n.*@module\.both"),
        (("doubled", "*", "/"), r"@module\.doubled\("),
        (("tagged", "-", "+"), r'@module\.tagged\("", _ => b"xyz"\), content="-2"'),
        (("version", ">", ">="), r'@module\.version\(b"\\x89PKT'),
    ],
)
def test_the_public_interface_is_enough(run, mutant, expected):
    found, text = written(run, *mutant)
    assert "It uses the public interface." in found["triage_reason"]
    assert re.search(expected, text), text


def test_a_private_call_that_no_caller_can_make_is_marked(run):
    found, text = written(run, "share", "cents < 0", "false")
    assert "arguments to which no public call led" in found["triage_reason"]
    assert "they may be impossible" in text


def test_an_unknown_survivor_gives_the_values_that_differ_inside(run):
    reason = run.mutant("quiet", "+", "-")["triage_reason"]
    call, mutated, original = map(
        int, re.search(r"`quiet\((-?\d+)\)` it gives (-?\d+) where .* (-?\d+)\.", reason).groups()
    )
    assert (mutated, original) == (call - 3, call + 3)
