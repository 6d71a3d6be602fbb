"""Learning from Linux which entries of a tree were touched, so that the rest need not be looked at again.

Each file has a watch of its own: a folder's would miss a write through a hard link that lies elsewhere.
"""

import ctypes
import os
import struct
from collections.abc import Collection
from pathlib import Path

# From <sys/inotify.h>. Its wrappers for Python either watch only folders or start a subprocess to find the C library.
_CHANGES = 0xFCE  # MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE, DELETE_SELF and MOVE_SELF
_DONT_FOLLOW = 0x2000000
_OVERFLOW = 0x4000
_REMOVED = 0x8000
_OPEN_FLAGS = sum(getattr(os, flag, 0) for flag in ("O_NONBLOCK", "O_CLOEXEC"))
_EVENT = struct.Struct("iIII")  # the watch, what happened, a cookie, and the length of the name that follows
_USERS_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")  # on any other system, reading it fails

_taken: dict["Watch", int] = {}


class Watch:
    """Reports which entries of a tree were touched.

    Raises OSError wherever it cannot vouch for the whole tree, and must then be closed.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._limit = int(_USERS_LIMIT.read_text()) // 2  # the user's editor needs some too
        self._library = ctypes.CDLL(None)
        self._paths: dict[int, tuple[str, ...]] = {}  # by watch: the names that its file has or once had
        self._descriptor = _checked(self._library.inotify_init1(_OPEN_FLAGS))
        _taken[self] = 0

    def add(self, paths: Collection[str]) -> None:
        """Watch these paths too. They start at the root, which is itself the empty path."""
        _taken[self] = len(self._paths) + len(paths)
        if sum(_taken.copy().values()) > self._limit:
            raise OSError("too many files are watched")
        for path in paths:
            place = os.fsencode(f"{self._root}/{path}")
            watch = _checked(self._library.inotify_add_watch(self._descriptor, place, _CHANGES | _DONT_FOLLOW))
            if path not in (names := self._paths.get(watch, ())):
                self._paths[watch] = (*names, path)

    def touched(self) -> set[str]:
        """The paths touched since the last call. The kernel queues an event before the call that caused it returns."""
        touched: set[str] = set()
        while events := self._read():
            offset = 0
            while offset < len(events):
                watch, happened, _, length = _EVENT.unpack_from(events, offset)
                offset += _EVENT.size + length
                if happened & _OVERFLOW:
                    raise OSError("events were lost")
                name = os.fsdecode(events[offset - length : offset].rstrip(b"\0"))
                touched.update(f"{path}/{name}".strip("/") for path in self._paths.get(watch, ()))
                if happened & _REMOVED:
                    self._paths.pop(watch, None)
        return touched

    def close(self) -> None:
        del _taken[self]
        os.close(self._descriptor)

    def _read(self) -> bytes:
        try:
            return os.read(self._descriptor, 1 << 16)
        except BlockingIOError:
            return b""


def _checked(result: int) -> int:
    if result < 0:
        raise OSError("the kernel refused a watch")
    return result
