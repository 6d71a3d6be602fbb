"""MoonBit modules that both the tests and the golden ledgers are made from."""
