test "contracts" { assert_eq((second(1), wrong(1), count(2), trusting(0), at_most_size(End)), (3, 0, 2, 2, 0)) }
test "most" { assert_eq((most(1, 2), most(2, 1)), (2, 2)) }
test "plain" { assert_eq((same(1), is_small(1), sorted([2, 1])), (1, true, [1, 2])) }
