pub fn next(a : Int) -> Int where {
  proof_require: 0 <= a && a < 100,
  proof_ensure: result => result == a + 1,
} { a + 1 }

// Its callee stands for a contract.
pub fn second(a : Int) -> Int where {
  proof_require: 0 <= a && a < 50,
  proof_ensure: result => result == a + 2,
} { next(a) + 1 }

// The contract is false.
pub fn wrong(a : Int) -> Int where { proof_ensure: result => result > a } { a - 1 }

pub fn count(n : Int) -> Int where { proof_require: 0 <= n, proof_ensure: result => result == n } {
  for i = 0; i < n; { continue i + 1 } nobreak { i } where { proof_invariant: i <= n }
}

fn trusted(a : Int) -> Int where { proof_axiomatized: true, proof_ensure: result => result == 1 } { ignore(a); 1 }

// Proved on the assumption that `trusted` keeps its contract.
pub fn trusting(a : Int) -> Int where { proof_ensure: result => result == 2 } { trusted(a) + 1 }

pub(all) enum Chain { End; Link(Chain) }

// Proved only with the lemma.
pub fn at_most_size(chain : Chain) -> Int where { proof_ensure: result => result <= size(chain) } {
  let _ = chain
  1 - 1
}

// `>=` is equivalent under the contract.
pub fn most(a : Int, b : Int) -> Int where {
  proof_ensure: result => result >= a && result >= b && (result == a || result == b),
} { if a > b { a } else { b } }

// `a - 0` is equivalent for every input.
pub fn same(a : Int) -> Int { a + 0 }

// No test tries the boundary.
pub fn is_small(a : Int) -> Bool { a < 10 }

// No input tells `>=` apart, and the solver knows nothing of sorting.
pub fn sorted(items : Array[Int]) -> Array[Int] {
  let copy = items.copy()
  if copy.length() > 1 { copy.sort() }
  copy
}
