"""Passing the signals that Proofmark gets on to a command, so that each reaches it once."""

import os
import queue
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_STOPPING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]
_OTHERS = [getattr(signal, name) for name in ("SIGUSR1", "SIGUSR2", "SIGALRM", "SIGWINCH") if hasattr(signal, name)]


class _Witness:
    """An idle process in Proofmark's group, which tells a signal to the whole group from one to Proofmark alone.

    The command is in that group too, so Ctrl-C has reached it already, and a second one would cut its tidying short.
    """

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", "ulimit -c 0; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            cwd="/",
            env={"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])},
        )

    def close(self) -> int:
        """The signal that had reached it, or 0. One that is still on its way ends it before it can end by itself."""
        self._process.communicate()
        return max(0, -self._process.returncode)


class Signals:
    """Catches signals while `caught`, and hands them to the command while it is waited for."""

    def __init__(self) -> None:
        self.stopped_by: int | None = None  # the first signal that asked the command to end
        self._command: subprocess.Popen[bytes] | None = None
        self._waiting: queue.SimpleQueue[tuple[int, bool] | None] = queue.SimpleQueue()

    @contextmanager
    def caught(self) -> Iterator[None]:
        """For the main thread. An ignored signal stays so, for the command too, as under `nohup`."""

        def catch(number: int, _: object) -> None:
            if number in _STOPPING:
                self.stopped_by = self.stopped_by or number
            self._waiting.put((number, self._command is None))

        heeded = [number for number in (*_STOPPING, *_OTHERS) if signal.getsignal(number) != signal.SIG_IGN]
        before = {number: signal.signal(number, catch) for number in heeded}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _await_end(self, command: subprocess.Popen[bytes]) -> None:
        command.wait()
        self._waiting.put(None)

    def wait_for(self, start: Callable[[], subprocess.Popen[bytes]], resize: Callable[[], None]) -> int:
        """Starts the command, and gives its status once it has ended."""
        if os.name == "nt":  # the console gives Ctrl-C to every process
            return start().wait()
        witness = _Witness()
        try:
            command = self._command = start()
            threading.Thread(target=self._await_end, args=(command,)).start()
            reached_group: set[int] = set()
            for number, is_early in iter(self._waiting.get, None):
                if number == signal.SIGWINCH:  # a command that heard of it first has read the old size
                    resize()
                else:
                    earlier, witness = witness, _Witness()
                    reached_group.add(earlier.close())
                with suppress(ProcessLookupError, PermissionError):
                    if is_early or number not in reached_group or os.getpgid(command.pid) != os.getpgrp():
                        command.send_signal(number)
                reached_group.discard(number)
            return command.returncode
        finally:
            witness.close()
