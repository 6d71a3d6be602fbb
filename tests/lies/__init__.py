"""The table of lies: ledgers that are validly signed, but false."""
