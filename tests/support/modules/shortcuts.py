"""Mutants that the default mode could misjudge by running fewer tests."""

HANGS_THEN_FAILS = {
    "proofmark.toml": 'operators = ["arithmetic"]\ntimeout_seconds = 3',
    "a.mbt": """pub fn grown(n : Int, by : Int) -> Int { n * by }
        test "hangs" { let mut n = 1; while n < 9 { n = grown(n, 3) } }
        test "passes" { assert_eq(grown(0, 3), 0) }
        test "fails" { assert_eq(grown(2, 2), 4) }""",
}
# No test changes the table, unless a mutant makes `scratch` write to it. Only a test that reaches no mutant notices.
DISTURBS = """let table : FixedArray[Int] = [1, 2, 3]
    fn either(own : FixedArray[Int], is_own : Bool) -> FixedArray[Int] { [table, own][is_own.to_int()] }
    pub fn scratch(n : Int) -> Unit { either([0], (n - 1) is 0)[0] = 9 }
    pub fn first() -> Int { table[0] }
    test "writes" { scratch(1) }
    test "reads" { assert_eq(first(), 1) }"""
