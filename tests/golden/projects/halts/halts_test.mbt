test "constant" { assert_eq(width(), 8) }
test "loop" { assert_eq(count(3L), 3L) }
test "recursion" { assert_eq(depth(3), 1) }
test "panic on a negative number" { ignore(checked(-1)) }
test "snapshot" { inspect(label(1), content="2") }
test "twins" { assert_eq(twins(1, 2), "3 12") }
