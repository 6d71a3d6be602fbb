"""Running a command as a shell would, with a copy kept of what it prints. It has no limits, and nothing is killed."""

import ctypes
import errno
import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial

from collectors.process.bounded import Capture
from collectors.process.signals import Signals

_CHUNK = 1 << 20  # as much as a pipe can hold
_LINGER_SECONDS = 0.2  # for what a filter such as `> >(tee log)` prints just after the command has ended
_MOST_UNWRITTEN = 16 << 20
_PR_SET_PDEATHSIG = 1


class _Stream:
    """Carries the command's output to one of Proofmark's own descriptors, and into a capture."""

    def __init__(self, target: int, capture: Capture) -> None:
        self.failure: OSError | None = None  # why the output did not arrive
        self._target, self._capture = target, capture
        self._unwritten = 0
        self.terminal = None
        if sys.platform != "win32" and os.isatty(target):
            from collectors.process.terminal import Terminal

            with suppress(OSError):  # the system may have none to spare
                self.terminal = Terminal(target)
        self._reader, self.writer = (self.terminal.reader, self.terminal.writer) if self.terminal else os.pipe()

    def carry(self, ended: int) -> None:
        """Until nobody writes any more, or shortly after `ended` can be read."""
        try:
            while ended not in (ready := self._wait(ended, None)):
                if self._reader in ready and self._copy() is None:
                    return
            deadline, left = time.monotonic() + _LINGER_SECONDS, _CHUNK
            while self._wait(None, max(0, deadline - time.monotonic())) and (left > 0 or time.monotonic() < deadline):
                if (size := self._copy()) is None:
                    return
                left -= size
            self._hand_over()
        finally:
            os.close(self._reader)

    def _wait(self, ended: int | None, seconds: float | None) -> list[int]:
        if sys.platform == "win32":  # it cannot wait for a pipe, so the stream is read to its end
            return [self._reader]
        keyboard = self.terminal.keyboard if self.terminal and ended is not None else None
        awaited = [each for each in (self._reader, ended, keyboard) if each is not None]
        ready = select.select(awaited, [], [], seconds)[0]
        if self.terminal and keyboard in ready:
            self.terminal.pass_keys()
        return ready

    def _copy(self) -> int | None:
        """The number of bytes copied. None once the stream is at its end, or the command should learn that it is."""
        try:
            data = os.read(self._reader, _CHUNK)
        except OSError:  # that is how a terminal ends
            data = b""
        if self.terminal:
            self.terminal.follow()
        try:
            self._capture.add(data)
        except BrokenPipeError:
            return None
        except OSError as error:  # a full disk kills no bare command, but one that never ends must hear of it
            self.failure, self._unwritten = error, self._unwritten + len(data)
        return len(data) if data and self._unwritten < _MOST_UNWRITTEN else None

    def _hand_over(self) -> None:
        """Something that the command left running can still write. It would die of a pipe that nobody reads."""
        with suppress(OSError):
            subprocess.Popen(
                ["cat"],
                stdin=self._reader,
                stdout=self._target,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
            )


def run_in_foreground(
    program: str,
    argv: Sequence[str],
    environment: Mapping[str, str],
    captures: tuple[Capture, Capture],
    signals: Signals,
) -> tuple[int, OSError | None]:
    """The command's status, and why any of its output did not arrive. The captures copy to descriptors 1 and 2.

    Where these are one file, the command gets one too, which keeps the order. The first capture then has it all.
    """
    targets = [target for target in (1, 2) if _is_inherited(target)]
    # Windows gives every pipe and console the number 0.
    is_merged = len(targets) == 2 and os.path.sameopenfile(1, 2) and os.fstat(1).st_ino != 0
    streams = {target: _Stream(target, captures[target - 1]) for target in ([1] if is_merged else targets)}
    writers = {target: streams[1 if is_merged else target].writer for target in targets}
    ended, end = os.pipe()
    with ExitStack() as after, ExitStack() as theirs:
        after.callback(os.close, ended)
        for stream in streams.values():
            theirs.callback(os.close, stream.writer)
            carrier = threading.Thread(target=stream.carry, args=(ended,))
            carrier.start()
            after.callback(carrier.join)
        after.callback(os.close, end)

        def start() -> subprocess.Popen[bytes]:
            with theirs:
                return _start(program, argv, environment, writers.get(1), writers.get(2))

        def resize() -> None:
            for stream in streams.values():
                if stream.terminal:
                    stream.terminal.resize()

        status = signals.wait_for(start, resize)
    return status, next((stream.failure for stream in streams.values() if stream.failure), None)


def _is_inherited(descriptor: int) -> bool:
    """False for one that was closed when Proofmark started, and may be one of its own files by now."""
    try:
        return os.get_inheritable(descriptor)
    except OSError:
        return False


def _start(
    program: str, argv: Sequence[str], environment: Mapping[str, str], stdout: int | None, stderr: int | None
) -> subprocess.Popen[bytes]:
    def start(words: Sequence[str], executable: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            words,
            executable=executable,
            env=environment,
            stdout=stdout,
            stderr=stderr,
            close_fds=False,
            preexec_fn=_dying_with_us(),
        )

    try:
        return start(argv, program)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
        return start(["sh", program, *argv[1:]], "/bin/sh")  # a script without a #! line


def _dying_with_us() -> Callable[[], object] | None:
    """`kill -9` cannot be passed on, so the system is asked to."""
    if sys.platform != "linux":
        return None
    return partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, *map(ctypes.c_ulong, (signal.SIGKILL, 0, 0, 0)))
