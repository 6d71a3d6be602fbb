"""The root of every error that is shown to a user as one message."""


class ProofmarkError(Exception):
    """Bad input or a missing tool. The message names the cause and, where there is one, the remedy."""


class CannotSign(ProofmarkError):
    """The agent that holds a key gave no signature."""


class IntegrityError(ProofmarkError):
    """Evidence that is not what it claims to be. `code` is stable; `seq` is the event at fault, where there is one."""

    def __init__(self, code: str, seq: int | None, message: str) -> None:
        super().__init__(code, seq, message)
        self.code = code
        self.seq = seq
        self.message = message
        self.nearby: dict[int, bytes] = {}  # by position, the start of each record around `seq`, unverified

    def __str__(self) -> str:
        return self.message
