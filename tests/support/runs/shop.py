"""One real campaign whose survivors need every label and every kind of test."""

from functools import cache

import pytest

from tests.support.running import campaign, write_module

LIBRARY = """
pub fn grows(n : Int) -> Int {
  if n + 1 > n { 1 } else { 0 }
}

pub fn larger(a : Int, b : Int) -> Int {
  if a > b { a } else { b }
}

pub fn room(capacity : Int, stocked : Int) -> Int where {
  proof_require: 0 <= stocked && stocked <= capacity,
  proof_ensure: result => result == capacity - stocked,
} {
  if stocked <= capacity { capacity - stocked } else { 0 }
}

pub fn share(total : Int, parts : Int) -> Int where {
  proof_require: 0 <= total && total + parts == 1000,
  proof_ensure: result => result == result,
} {
  if total > parts { total } else { 7 }
}

pub fn rare(x : Int) -> Int {
  if x * 7919 == 1234567891 { 1 } else { 0 }
}

pub fn is_label(text : String) -> Bool {
  text.has_prefix("sku-") && text.length() < 9
}

pub fn sorted(items : Array[Int]) -> Array[Int] {
  let copy = items.copy()
  if copy.length() > 1 { copy.sort() }
  copy
}

struct Shelf[T] {
  items : Array[T]
}

pub fn[T] Shelf::new() -> Shelf[T] {
  { items: [] }
}

pub fn[T] Shelf::put(self : Shelf[T], item : T) -> Unit {
  if self.items.length() < 3 { self.items.push(item) }
}

pub fn[T] Shelf::size(self : Shelf[T]) -> Int {
  self.items.length()
}

pub suberror SoldOut

pub fn take(stock : Int64, wanted? : Int64 = 1) -> Int64 raise SoldOut {
  if stock < wanted { raise SoldOut }
  stock
}

pub fn checked(letter : Char) -> Char {
  if letter == '?' { abort("no letter") }
  letter
}

let limit : Int = 2 + 3

pub fn capped(n : Int) -> Int {
  n.min(limit)
}

fn depth(n : Int) -> Int {
  if n <= 0 { 0 } else { depth(n / 2).max(depth(n / 2)).max(n) }
}

pub(open) trait Named {
  fn code() -> Int
}

pub impl[T] Named for Shelf[T] with fn code() {
  4 + 4
}

extern "js" fn send(amount : Int) -> Int =
  "(amount) => { require('node:fs').appendFileSync('sent.txt', amount + ' '); return amount; }"

fn fee(amount : Int) -> Int {
  amount / 50
}

pub fn pay(amount : Int) -> Int {
  send(amount + 1) | fee(depth(amount))
}
"""
TESTS = """test {
  assert_eq(@module.grows(1), 1)
  assert_eq(@module.larger(1, 2), 2)
  assert_eq(@module.larger(2, 1), 2)
}
"""
FILES = {
    "shop.mbt": LIBRARY,
    "shop_test.mbt": TESTS,
    "moon.pkg": 'options("proof-enabled": true)\n',
}


@cache
def _run(base):
    run = campaign(write_module(base / "triaged" / "shop", FILES))
    assert run.process.returncode == 0, run.process.stdout + run.process.stderr
    return run


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """Made once, whichever folder's tests ask first."""
    return _run(tmp_path_factory.getbasetemp())
