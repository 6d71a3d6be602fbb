"""`proofmark keygen`."""

from pathlib import Path

from ledger.keys import fingerprint, generate_key, public_bytes, public_key_path


def keygen(file: Path, /) -> None:
    """Make a signing key. An existing file is never overwritten.

    Parameters
    ----------
    file
        Where to write the private key. The public key, which auditors need, goes to FILE.pub.
    """
    key = generate_key(file)
    print(f"Wrote {file} and {public_key_path(file)}, with the fingerprint {fingerprint(public_bytes(key))}.")
