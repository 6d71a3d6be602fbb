"""Process trees on POSIX systems, each under a keeper."""

import marshal
import os
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from collectors.process import keeper
from collectors.process.keeper import ADOPTS_ORPHANS, kill, receive, send
from collectors.process.programs import Launch, Restriction, allowed_environment, resident_bytes_below

TAG = "PROOFMARK_TREE"
_LISTS_CHILDREN = Path("/proc/thread-self/children").exists()


class Keeper:
    """Holds one process tree at a time. Only `stop` may be called from another thread."""

    def __init__(self, lifeline: int, restriction: Restriction | None = None) -> None:
        """Raises OSError if the system refuses the restriction."""
        self.status: int | None = None  # of the last command, once its tree has ended; negative for a signal
        self.reusable = True
        self.lost = False  # something killed the keeper, so the command's status is unknown
        self._child = 0
        self._tag = os.urandom(16).hex()
        self._channel, theirs = socket.socketpair()
        with theirs:
            # In a group of its own, it outlives a signal that is sent to Proofmark's group.
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-I",
                    "-S",
                    "-B",
                    keeper.__file__,
                    str(lifeline),
                    "confined" if restriction else "free",
                ],
                env=allowed_environment(),
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                pass_fds=[lifeline],
                cwd="/",
                process_group=0,
            )
        try:
            if restriction:
                self._confine(restriction)
        except BaseException:
            self.close()
            raise

    def _confine(self, restriction: Restriction) -> None:
        from collectors.process.restriction import close_memory

        close_memory()  # this process may hold the key
        try:
            send(self._channel, tuple(restriction))
            [failure] = marshal.loads(receive(self._channel)[0])
        except (EOFError, ConnectionError):
            failure = "the process that asked for it was ended"
        if failure:
            raise OSError(f"confinement by {restriction.mechanism} failed: {failure}")

    def start(self, launch: Launch, streams: list[int]) -> None:
        self.status = None
        tagged = dict(launch.environment) if ADOPTS_ORPHANS else {**launch.environment, TAG: self._tag}
        try:
            send(self._channel, (launch.program, list(launch.argv), launch.directory, tagged), streams)
            child, reason = marshal.loads(receive(self._channel)[0])
        except (EOFError, ConnectionError):
            self.reusable = False
            raise OSError("the process that watches over it has ended") from None
        except BaseException:  # an interrupt: the reply is still on its way
            self.stop()
            raise
        if child is None:
            raise OSError(reason)
        self._child = child

    def wait(self, pipes: Collection[int], seconds: float | None) -> list[int]:
        """The pipes that can be read. Returns early when there is one, or when the tree has ended."""
        poll = select.poll()
        for descriptor in pipes if self.status is not None else (*pipes, self._channel.fileno()):
            poll.register(descriptor, select.POLLIN)
        ready = [descriptor for descriptor, _ in poll.poll(None if seconds is None else seconds * 1000)]
        if self._channel.fileno() in ready:
            ready.remove(self._channel.fileno())
            self._read_status()
        return ready

    def _read_status(self) -> None:
        try:
            self.status, clean = marshal.loads(receive(self._channel)[0])
        except (EOFError, ConnectionError):
            kill(-self._child)
            self.status, self.lost, clean = -signal.SIGKILL, True, False
        if not clean:
            self.reusable = False
        if not ADOPTS_ORPHANS:
            end_tagged(self._tag)

    def resident_bytes(self) -> int:
        if _LISTS_CHILDREN:
            return sum(_resident_pages(self._process.pid)) * os.sysconf("SC_PAGE_SIZE")
        return resident_bytes_below(self._process.pid, with_itself=False)

    def stop(self) -> None:
        self.reusable = False
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self.stop()
        self._process.wait()
        self._channel.close()


def _resident_pages(ancestor: int) -> Iterator[int]:
    parents = [ancestor]
    while parents:
        tasks = f"/proc/{parents.pop()}/task"
        with suppress(OSError):
            for task in os.listdir(tasks):  # noqa: PTH208
                with suppress(OSError):
                    for child in map(int, Path(tasks, task, "children").read_bytes().split()):
                        parents.append(child)
                        yield int(Path(f"/proc/{child}/statm").read_bytes().split()[1])


def end_tagged(tag: str) -> None:
    """Kill the processes that a command left behind.

    Where orphans cannot be adopted, those that left the group are known by the variable that they inherited.
    """
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(TAG) == tag:
                process.kill()
