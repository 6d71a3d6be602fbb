"""Runs a mutant beside the original on generated inputs. What it finds is only a candidate until it is replayed."""
