///|
/// How many more items fit. The contract allows one result, and rules out overflow.
pub fn room(
  capacity : Int,
  stocked : Int,
) -> Int where {
  proof_require: 0 <= stocked && 0 <= capacity,
  proof_ensure: result => is_room(capacity, stocked, result),
} {
  if stocked < capacity {
    capacity - stocked
  } else {
    0
  }
}

///|
/// How many crates hold the items. Near the largest `Int`, the sum overflows.
pub fn crates(
  items : Int,
  size : Int,
) -> Int where {
  proof_require: 0 <= items && 0 < size,
  proof_ensure: result => items <= result * size && (result - 1) * size < items,
} {
  (items + size - 1) / size
}

///|
/// How much to order. The contract is loose: ordering nothing would keep it.
pub fn order(
  wanted : Int,
  capacity : Int,
  stocked : Int,
) -> Int where {
  proof_require: 0 <= wanted && 0 <= stocked && 0 <= capacity,
  proof_ensure: result => 0 <= result && result <= capacity,
} {
  let free = room(capacity, stocked)
  if wanted < free {
    wanted
  } else {
    free
  }
}

///|
/// The first shelf with nothing on it.
pub fn first_empty(
  shelves : FixedArray[Int],
) -> Int? where {
  proof_ensure: result => is_first_empty(shelves, result),
} {
  for i = 0; i < shelves.length(); i = i + 1 {
    if shelves[i] == 0 {
      break Some(i)
    }
  } nobreak {
    None
  } where {
    proof_invariant: 0 <= i && i <= shelves.length(),
    proof_invariant: stocked_before(shelves, i),
  }
}
