"""A program of its own that looks for inputs on which a mutant differs. It needs only the standard library.

What it finds is only a candidate until it is replayed, so an auditor does not run it.
"""
