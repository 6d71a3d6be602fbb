"""The kinds of option that several commands have."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

Jobs = Annotated[
    int | None,
    Parameter(
        validator=validators.Number(gte=1, lte=4096),
        help="How many commands run at once; by default one for each core.",
    ),
]
Seconds = Annotated[float | None, Parameter(validator=validators.Number(gt=0, lte=86_400))]
Percent = Annotated[float | None, Parameter(validator=validators.Number(gte=0, lte=100))]
Words = Annotated[tuple[str, ...], Parameter(consume_multiple=True)]
Run = Annotated[
    Path | None, Parameter(help="A run folder, a ledger file or an archive; by default the latest run here.")
]
Key = Annotated[
    Path | None,
    Parameter(
        help="The key to sign with: a private key file, or the .pub file of a key in ssh-agent. "
        "By default your own, which is made on first use."
    ),
]
History = Annotated[
    Path | None,
    Parameter(help="Note this run in the log in this folder, so that `audit --history` can list all your runs."),
]
