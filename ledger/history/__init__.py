"""Signers' logs of their runs, in plain files. docs/audit-reference.md gives the format to the byte."""
