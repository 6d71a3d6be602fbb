"""A sound module to spoil, and what every refusal of bad input must look like."""

GOOD = {"a.mbt": "pub fn next(n : Int) -> Int { n + 1 }\ntest { assert_eq(next(1), 2) }\n"}


def assert_refused(process, *words):
    assert process.returncode == 2, process.stdout + process.stderr
    assert "Traceback" not in process.stderr
    for word in words:
        assert word in process.stdout + process.stderr
