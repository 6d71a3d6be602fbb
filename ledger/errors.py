"""The root of every error that is shown to a user as one message."""


class ProofmarkError(Exception):
    """Bad input or a missing tool. The message names the cause and, where there is one, the remedy."""
