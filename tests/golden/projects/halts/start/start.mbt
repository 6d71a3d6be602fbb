fn positive(n : Int) -> Int { guard n > 0; n }

let size : Int = positive(1 + 2)

pub fn read() -> Int { size }

test "start" { assert_eq(read(), 3) }
