"""The keeper: a small process that runs one command at a time and leaves none of its descendants alive.

On Linux it is a subreaper, so every orphan of its command becomes its own child, and "no children" proves that the
whole tree has ended. When Proofmark closes the channel or dies, even by `kill -9`, the keeper ends the tree and exits.

Asked to confine its commands, it confines itself once, so that a command costs nothing more.

It runs as a script in a bare interpreter: it may import only the standard library, and little of that.
"""

# Importing pathlib would delay each keeper's start.
# ruff: noqa: PTH123, PTH208

import marshal
import os
import select
import signal
import socket
import sys

ADOPTS_ORPHANS = sys.platform == "linux"
_PR_SET_CHILD_SUBREAPER = 36


def send(channel: socket.socket, message: tuple[object, ...], descriptors: list[int] | None = None) -> None:
    payload = marshal.dumps(message)  # type: ignore[arg-type]
    socket.send_fds(channel, [len(payload).to_bytes(4)], descriptors or [])
    channel.sendall(payload)


def receive(channel: socket.socket) -> tuple[bytes, list[int]]:
    """A marshalled message and its descriptors. Raises EOFError once the other side has gone."""
    header, descriptors, _, _ = socket.recv_fds(channel, 4, 3)
    payload = bytearray()
    while not payload or len(payload) < int.from_bytes(header):
        chunk = channel.recv(int.from_bytes(header) - len(payload)) if header else b""
        if not chunk:
            raise EOFError
        payload += chunk
    return bytes(payload), descriptors


def _children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc") if ADOPTS_ORPHANS else []):
        try:
            with open(f"/proc/{name}/stat", "rb") as status:
                if int(status.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(name))
        except (OSError, IndexError):
            continue
    return found


def kill(target: int) -> bool:
    """Kill a process or, for a negative number, a group. False if it is gone or belongs to another user."""
    try:
        os.kill(target, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _end_orphans() -> bool:
    """Kill generation after generation. False if some cannot be killed."""
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                killed = [child for child in _children() if kill(child)]
                if not killed:
                    return False
                for child in killed:
                    os.waitpid(child, 0)
    except ChildProcessError:
        return True


def _start(payload: bytes, descriptors: list[int]) -> int:
    program, argv, directory, environment = marshal.loads(payload)
    try:
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        os.chdir(directory)
        return os.posix_spawn(
            program,
            argv,
            environment,
            file_actions=[(os.POSIX_SPAWN_DUP2, source, target) for target, source in enumerate(descriptors)],
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),  # Python ignores these, and children would inherit that
            setsid=True,
        )
    finally:
        os.chdir("/")
        for descriptor in descriptors:
            os.close(descriptor)


def _wait(child: int, channel: socket.socket, wakeup: int, owner: int) -> int | None:
    """The child's wait status; None when it must be ended instead."""
    while True:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == child:
            return status
        if ended == 0:
            ready = select.select([channel.fileno(), wakeup], [], [], 1)[0]
            # A fork of the owner may hold the channel open after the owner's death.
            if channel.fileno() in ready or os.getppid() != owner:
                return None
            if ready:
                os.read(wakeup, 4096)


def _confine(channel: socket.socket) -> None:
    """Take on the confinement that the first message asks for, and answer it. Ends the keeper if that fails."""
    asked = marshal.loads(receive(channel)[0])
    try:
        sys.path.append(os.path.dirname(__file__))  # noqa: PTH120
        __import__("restriction").restrict(*asked)
    except OSError as error:
        send(channel, (error.strerror or str(error),))
        os._exit(0)
    send(channel, (None,))


def _serve(channel: socket.socket) -> None:
    owner = os.getppid()
    if sys.argv[2] == "confined":
        _confine(channel)
    if ADOPTS_ORPHANS:
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    wakeup, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number == signal.SIGCHLD or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    while True:
        request = receive(channel)
        try:
            child = _start(*request)
        except (OSError, ValueError) as error:
            send(channel, (None, error.strerror if isinstance(error, OSError) else str(error)))
            continue
        status = None
        try:
            send(channel, (child, None))
            status = _wait(child, channel, wakeup, owner)
        finally:
            kill(-child)
            if status is None:
                status = os.waitpid(child, 0)[1] if kill(child) else signal.SIGKILL.value
            clean = _end_orphans()
        send(channel, (os.waitstatus_to_exitcode(status), clean))


if __name__ == "__main__":
    os.set_inheritable(int(sys.argv[1]), False)  # the scratch folder stays until this descriptor is closed
    try:
        _serve(socket.socket(fileno=0))
    except (EOFError, ConnectionError):
        os._exit(0)
