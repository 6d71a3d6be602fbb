"""Derives a campaign's results from an archive by docs/format.md alone, with nothing of Proofmark's.

It takes a claim's citations, and never its result. It reads ordinary campaigns on the embedded toolchain.
"""
