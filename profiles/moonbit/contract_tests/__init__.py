"""Puts proofs to the test: runs each proved function and mutant on generated inputs, and evaluates its contract."""
