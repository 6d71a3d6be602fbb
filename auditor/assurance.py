"""What an audit checked, and what it leaves open."""

from msgspec import Struct


class Assurance(Struct, frozen=True):
    checked: tuple[str, ...]
    not_checked: tuple[str, ...]
    does_not_prove: tuple[str, ...]


class OwnFindings(Struct, frozen=True):
    """Whatever depends on the auditor's own options."""
