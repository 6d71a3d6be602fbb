"""`proofmark adopt`: the fewest generated tests that kill the same mutants, as part of the module."""
