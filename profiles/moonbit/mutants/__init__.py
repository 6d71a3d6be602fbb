"""Finds the mutants and the tests of a MoonBit module."""
