"""Signers' logs of their runs, in plain files. docs/history.md gives the format to the byte."""
