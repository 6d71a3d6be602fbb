"""The error that every part of the parser raises."""

from ledger.errors import ProofmarkError


class ParseError(ProofmarkError):
    """Source that is not MoonBit. The caller, who knows the file's name, says where `offset` (in bytes) is."""

    def __init__(self, offset: int, message: str) -> None:
        super().__init__(offset, message)
        self.offset = offset
        self.message = message

    def __str__(self) -> str:
        return self.message
