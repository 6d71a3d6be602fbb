"""A mutant under which one test hangs, and a later one fails."""

HANGS_THEN_FAILS = {
    "proofmark.toml": 'operators = ["arithmetic"]\ntimeout_seconds = 3',
    "a.mbt": """pub fn grown(n : Int, by : Int) -> Int { n * by }
        test "hangs" { let mut n = 1; while n < 9 { n = grown(n, 3) } }
        test "passes" { assert_eq(grown(0, 3), 0) }
        test "fails" { assert_eq(grown(2, 2), 4) }""",
}
