"""A pseudo-terminal that stands for the user's own, so that a command whose output is copied still writes to one."""

import fcntl
import os
import stat
import termios
from contextlib import suppress
from pathlib import Path

_OUTPUT_MODES, _LOCAL_MODES = 1, 3  # in the list that termios gives


class Terminal:
    """Carries output only. The command's standard input and /dev/tty stay the user's terminal."""

    def __init__(self, real: int) -> None:
        self._real = real
        self.reader, both_ways = os.openpty()
        self._name = os.ttyname(both_ways)
        self.writer = os.open(self._name, os.O_WRONLY | os.O_NOCTTY)
        os.close(both_ways)
        self._modes = termios.tcgetattr(real)
        self._translates = self._modes[_OUTPUT_MODES] & termios.OPOST
        self._modes[_OUTPUT_MODES] &= ~termios.OPOST  # the real one will turn LF into CR LF
        termios.tcsetattr(self.writer, termios.TCSANOW, self._modes)
        self._modes = self._first_modes = termios.tcgetattr(self.reader)
        self.keyboard: int | None = None  # the real terminal, while a program waits for keys from this one
        self.resize()

    def resize(self) -> None:
        with suppress(OSError):
            fcntl.ioctl(self.reader, termios.TIOCSWINSZ, fcntl.ioctl(self._real, termios.TIOCGWINSZ, bytes(8)))

    def follow(self) -> None:
        """Gives the real terminal the modes that a program such as curses has set on its output."""
        with suppress(termios.error):
            modes = termios.tcgetattr(self.reader)
            if modes != self._modes:
                wants_keys = not modes[_LOCAL_MODES] & termios.ICANON and self._is_read()
                self.keyboard = self._real if wants_keys else None
            elif modes == self._first_modes:
                return
            self._modes = modes.copy()
            modes[_OUTPUT_MODES] |= self._translates
            if modes != termios.tcgetattr(self._real):  # also after Ctrl-Z, when the shell has put its own back
                termios.tcsetattr(self._real, termios.TCSADRAIN, modes)

    def pass_keys(self) -> None:
        try:
            keys = os.read(self._real, 1024)
            os.write(self.reader, keys)
        except OSError:
            keys = b""
        if not keys:
            self.keyboard = None

    def _is_read(self) -> bool:
        """Whether a program has opened this terminal by its name for reading, as the pager `less` does."""
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                links = (process / "fd").iterdir()
                if any(str(link.readlink()) == self._name and link.lstat().st_mode & stat.S_IRUSR for link in links):
                    return True
        return False
