"""Replays a ledger, applies every rule and derives the report."""
