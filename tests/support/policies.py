"""Pieces of an auditor's policy file."""

import json

from ledger.keys import default_key_path, public_key_path


def own_key(*lines):
    return "\n".join(["[[key]]", f"file = {json.dumps(str(public_key_path(default_key_path())))}", *lines, ""])
