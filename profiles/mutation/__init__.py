"""Mutation testing in any language: the inventory, the baseline, the verdict rules and shards."""
