async test "awaited" { assert_eq(awaited(1), 2) }
test "with a parameter" (_it : @test.Test) { }
test "a \"quoted\" name" { assert_eq(quoted(1), 2) }
test "a \"failing\" one" { assert_eq(quoted(1), 3) }
