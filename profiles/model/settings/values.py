"""The kinds of value that several profiles, and policies, have keys for."""

from typing import Annotated

from msgspec import Meta

Text = Annotated[str, Meta(min_length=1)]
Argv = Annotated[tuple[str, ...], Meta(min_length=1)]
Count = Annotated[int, Meta(ge=0)]
Percent = Annotated[float, Meta(ge=0, le=100)]
# In either case, since PowerShell prints capitals. Compare it in lower case.
Sha256 = Annotated[str, Meta(pattern=r"\A[0-9a-fA-F]{64}\Z", description="a SHA-256 hash of 64 hex digits")]
