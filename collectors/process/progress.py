"""What is seen of a command while it runs, and the result that is recorded for it."""

from dataclasses import dataclass, field

from collectors.process.bounded import Capture, Ending
from collectors.process.masking import Mask
from profiles.model.blob import Blob
from profiles.model.confinement import Confinement
from profiles.model.requests import Command, Executable, Result
from profiles.model.source import File, Probe


@dataclass
class Progress:
    """What is known of a command so far. It makes a `Result` however early the command fails."""

    request: str
    mask: Mask
    confinement: Confinement
    ending: Ending = field(default_factory=lambda: Ending(None))
    input_tree: str = ""
    executable: Executable | None = None
    seconds: float = 0
    captures: tuple[Capture, ...] = ()
    files: dict[str, Blob] = field(default_factory=dict)
    changes: dict[str, File | None] = field(default_factory=dict)
    measured: dict[str, File] = field(default_factory=dict)
    made: dict[str, File] = field(default_factory=dict)
    probes: list[Probe] = field(default_factory=list)
    errors: list[str | None] = field(default_factory=list)
    unmasked: dict[str, bytes] = field(default_factory=dict)  # of `files`

    def result(self, command: Command) -> Result:
        (stdout, dropped), (stderr, also_dropped) = [capture.stored() for capture in self.captures] or [(b"", 0)] * 2
        status = self.ending.status
        error = next(filter(None, (self.ending.error, *self.errors)), None)
        return Result(
            step=command.step,
            request=self.request,
            executable=self.executable,
            input_tree=self.input_tree,
            exit_code=status if status is not None and status >= 0 else None,
            signal=-status if status is not None and status < 0 else None,
            limit=self.ending.limit,
            error=error and self.mask.text(error),
            seconds=round(self.seconds, 6),
            stdout=Blob.of(stdout),
            stderr=Blob.of(stderr),
            dropped_bytes=dropped + also_dropped,
            files=self.files,
            changes=self.changes,
            measured=self.measured,
            made=self.made,
            probes=tuple(self.probes),
            confinement=self.confinement,
        )
