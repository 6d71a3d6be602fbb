"""Holds a ledger to this release's plan: all of it, or else what it lists before it runs anything."""
