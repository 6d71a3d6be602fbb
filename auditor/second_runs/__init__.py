"""Compares the evidence with what the auditor's own tools give: `--recheck` and `--reproduce`."""
