"""What the auditor holds against a ledger."""

from msgspec import Struct

MOST_FINDINGS = 100


class Finding(Struct, frozen=True):
    code: str  # stable; docs/audit-reference.md lists them
    event: int | None
    message: str


class Rejection(Exception):
    """A finding after which nothing more can be checked."""

    def __init__(self, code: str, event: int | None, message: str) -> None:
        super().__init__(message)
        self.finding = Finding(code, event, message)


class Unauditable(Rejection):
    """The ledger is larger than an audit reads. That is no forgery."""
