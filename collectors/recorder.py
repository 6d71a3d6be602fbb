"""The recorder: carries out the one command of `proofmark record`, in the current folder."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from collectors.checkout.outputs import Outputs
from collectors.checkout.shelter import sheltered
from collectors.checkout.workspace import Workspace
from collectors.process.bounded import Capture
from collectors.process.foreground import run_in_foreground
from collectors.process.masking import Mask
from collectors.process.programs import file_digest, find_program
from collectors.process.safeguards import UNCONFINED, Safeguards, passable_environment
from collectors.process.signals import Signals
from collectors.process.spellings import argument_secrets, possible_secrets
from collectors.scan import printable
from collectors.source.snapshot import Snapshot
from profiles.model.blob import Blob
from profiles.model.requests import Command, Executable, Result
from profiles.model.source import Probe


@dataclass
class Recorder:
    """Has the true arguments, which no event holds. Afterwards it tells how the command ended."""

    argv: Sequence[str]
    secrets: Mapping[str, str]  # besides those in the environment and the arguments
    evidence: Sequence[Path]  # the folders that must outlast the command
    status: int | None = None  # negative for a signal; None if the command did not start
    lost_output: OSError | None = None
    signals: Signals = field(default_factory=Signals)
    _snapshot: Snapshot = field(init=False)
    _safeguards: Safeguards = field(init=False)

    @property
    def stored_argv(self) -> tuple[str, ...]:
        """A variable that only names a file or a folder is left in, or it could not be told which program ran."""
        variables = {name: value for name, value in possible_secrets(os.environ).items() if not os.path.lexists(value)}
        mask = Mask({**variables, **argument_secrets(self.argv), **self.secrets}, [])
        return tuple(_masked(word, mask) for word in self.argv)

    @contextmanager
    def open(self, safeguards: Safeguards, snapshot: Snapshot, *_: object) -> Iterator[Self]:
        """Within this, signals are the command's, so none cuts short the recording of its result."""
        self._snapshot, self._safeguards = snapshot, safeguards
        with self.signals.caught():
            yield self

    def cancel(self) -> None:
        """Nothing but a signal ends a recorded command."""

    def run(self, command: Command) -> Result:
        snapshot, mask = self._snapshot, self._mask()
        captures = Capture(command.limits.output_bytes, mask, 1), Capture(command.limits.output_bytes, mask, 2)
        environment = passable_environment(self._safeguards.agent)
        executable, error, seconds, probes = None, None, 0.0, list[Probe]()
        with closing(Workspace.in_place(snapshot)) as workspace:
            input_tree = workspace.prepare({})
            outputs = Outputs(command, {"root": snapshot.root}, self._safeguards.run_folder, self.evidence)
            with sheltered(self.evidence, snapshot.git.top or snapshot.root):
                try:
                    program = self._program()
                    executable, started = _identified(program, snapshot.root, mask), time.monotonic()
                    self.status, self.lost_output = run_in_foreground(
                        program, self.argv, environment, captures, self.signals
                    )
                    seconds = time.monotonic() - started
                except OSError as problem:
                    error = f"{self.argv[0]} could not be run: {problem.strerror or problem}"
            stopped_by = self.signals.stopped_by
            changes = workspace.changes(mask, probes)
            made, not_kept = outputs.gather()
            error = error or not_kept
        if self.lost_output:
            error = f"Its output could not be written: {self.lost_output.strerror}."
        (stdout, dropped), (stderr, also_dropped) = (capture.stored() for capture in captures)
        return Result(
            step=command.step,
            request=command.hash,
            executable=executable,
            input_tree=input_tree,
            exit_code=self.status if self.status is not None and self.status >= 0 else None,
            signal=-self.status if self.status is not None and self.status < 0 else None,
            error=error and _masked(error, mask),
            seconds=round(seconds, 6),
            stdout=Blob.of(stdout),
            stderr=Blob.of(stderr),
            dropped_bytes=dropped + also_dropped,
            changes=changes,
            made=made,
            inherited=tuple(map(printable, sorted(environment))),
            stopped_by=stopped_by,
            probes=tuple(probes),
            confinement=UNCONFINED,
        )

    def _mask(self) -> Mask:
        home = os.path.expanduser("~")  # noqa: PTH111  pathlib raises for a user who has none
        places = [("root", str(self._snapshot.root)), ("source", str(self._snapshot.given_root))]
        secrets = {**argument_secrets(self.argv), **possible_secrets(os.environ), **self.secrets}
        return Mask(secrets, [*places, ("home", "" if home == "~" else home)])

    def _program(self) -> str:
        if self.signals.stopped_by:
            raise OSError("Proofmark was interrupted before it started")
        return find_program(self.argv[0])


def _identified(program: str, root: Path, mask: Mask) -> Executable:
    path, digest = root / program, ""
    with suppress(OSError):  # some programs may be run and not read
        digest = file_digest(path)
    if path.is_relative_to(root):
        return Executable(f"{{root}}/{_masked(path.relative_to(root).as_posix(), mask)}", digest)
    return Executable(_masked(path.name, mask), digest)


def _masked(text: str, mask: Mask) -> str:
    return printable(os.fsdecode(mask.apply(os.fsencode(text))))
