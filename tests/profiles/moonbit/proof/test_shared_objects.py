"""A write is seen by the caller, however the array got to where it is written."""

import pytest

from tests.support.proving import proved

SHARED = """
struct Cursor { buf : FixedArray[Int]; at : Int }
struct Mover { buf : FixedArray[Int]; mut at : Int }
struct Slot { mut buf : FixedArray[Int] }
struct Wrapped(FixedArray[Int])
enum Held { Nothing; Held(FixedArray[Int]) }
fn put(c : Cursor) -> Unit { c.buf[c.at] = 8 }
fn put_moving(m : Mover) -> Unit { m.buf[m.at] = 8; m.at += 1 }
fn put_slot(s : Slot) -> Unit { s.buf[0] = 8 }
fn put_pair(p : (FixedArray[Int], Int)) -> Unit { p.0[0] = 8 }
fn put_wrapped(w : Wrapped) -> Unit { w.0[0] = 8 }
fn put_option(o : FixedArray[Int]?) -> Unit { if o is Some(a) { a[0] = 8 } }
fn put_held(h : Held) -> Unit { if h is Held(a) { a[0] = 8 } }
fn put_row(t : FixedArray[FixedArray[Int]]) -> Unit { t[0][0] = 8 }
fn cursor(buf : FixedArray[Int]) -> Cursor { { buf, at: 0 } }
fn early(buf : FixedArray[Int]) -> FixedArray[Int] { return buf }
fn promised(buf : FixedArray[Int]) -> Cursor where { proof_ensure: c => c.at == 0 && c.buf == buf } { { buf, at: 0 } }
fn[T] put_last(a : FixedArray[T], x : T, b : FixedArray[Int], n : Int) -> Unit {
  if n == 0 { a[0] = x } else { put_last(b, 8, b, 0) }
}
fn advance(m : Mover) -> Unit { m.at = 1 }
fn own_cursor(other : Mover) -> Unit where { proof_ensure: _ => true } {
  let m = Mover::{ buf: other.buf, at: 0 }
  advance(m)
}
fn keeps_its_place(m : Mover) -> Int where { proof_require: m.at == 3, proof_ensure: r => r == 3 } {
  own_cursor(m)
  m.at
}
"""
# Each stores 8 in buf[0].
WAYS = {
    "in_struct": "let c = Cursor::{ buf, at: 0 }\nput(c)",
    "in_mutable_struct": "let m = Mover::{ buf, at: 0 }\nput_moving(m)",
    "stored_later": "let s = Slot::{ buf: [0] }\ns.buf = buf\nput_slot(s)",
    "in_tuple": "let p = (buf, 0)\nput_pair(p)",
    "in_newtype": "let w = Wrapped(buf)\nput_wrapped(w)",
    "in_option": "let o = Some(buf)\nput_option(o)",
    "in_enum": "let h = Held(buf)\nput_held(h)",
    "in_array": "let t : FixedArray[FixedArray[Int]] = [buf]\nput_row(t)",
    "in_made_array": "let t = FixedArray::make(1, buf)\nput_row(t)",
    "in_closure": "let f = fn() { buf[0] = 8 }\nf()",
    "returned": "let c = cursor(buf)\nput(c)",
    "returned_early": "let b = early(buf)\nb[0] = 8",
    "returned_by_contract": "let c = promised(buf)\nput(c)",
    "from_loop": "let b = for ;; { break buf }\nb[0] = 8",
    "at_another_type": "let flags = FixedArray::make(1, true)\nput_last(flags, false, buf, 1)",
}


def _pair(name, body):
    return f"""
fn {name}(buf : FixedArray[Int]) -> Unit where {{ proof_require: buf.length() > 0, proof_ensure: _ => true }} {{
{body}
}}
fn {name}_unseen() -> Int where {{ proof_ensure: r => r == 0 }} {{
  let buf = FixedArray::make(1, 0)
  {name}(buf)
  buf[0]
}}
"""


@pytest.fixture(scope="module")
def proofs(tmp_path_factory):
    return proved(tmp_path_factory.mktemp("shared"), SHARED + "".join(map(_pair, WAYS, WAYS.values())))


@pytest.mark.parametrize("way", WAYS)
def test_the_caller_cannot_prove_its_array_unchanged(proofs, way):
    assert proofs.function(f"{way}_unseen").proof == "INCONCLUSIVE"


@pytest.mark.parametrize("name", ["in_struct", "in_tuple", "returned", "keeps_its_place"])
def test_what_is_true_still_proves(proofs, name):
    assert proofs.function(name).proof == "PROVED", proofs.function(name).reason
