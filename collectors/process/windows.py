"""Process trees on Windows: a suspended start inside a Job Object that kills its members when its handle closes."""

# The assertion tells mypy to read this file only for Windows.
# ruff: noqa: E402

import sys

assert sys.platform == "win32"

import _winapi
import ctypes
import msvcrt
import subprocess
import time
from collections.abc import Collection
from ctypes import wintypes

import psutil

from collectors.process.programs import Launch, Restriction, resident_bytes_below

_CREATE_SUSPENDED = 0x4
_KILL_ON_JOB_CLOSE = 0x2000
_EXTENDED_LIMIT_INFORMATION = 9
_SET_QUOTA_AND_TERMINATE = 0x0101
_POLL_SECONDS = 0.002  # anonymous pipes cannot be waited for

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = wintypes.HANDLE


class _ExtendedLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with the fields that stay zero in groups."""

    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set_sizes", ctypes.c_size_t * 2),
        ("active_process_limit", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("priority_and_scheduling", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def _readable(pipe: int) -> bool:
    try:
        return bool(_winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))[0])
    except BrokenPipeError:
        return True


class Keeper:
    """The counterpart of `posix.Keeper`. A job serves one command, and ends with Proofmark."""

    def __init__(self, lifeline: int, restriction: Restriction | None = None) -> None:
        assert restriction is None, "only Linux is offered one"
        self.status: int | None = None
        self.reusable = True
        self.lost = False
        self._stopped = False
        self._job = wintypes.HANDLE(_checked(_kernel.CreateJobObjectW(None, None)))
        limits = _ExtendedLimits(flags=_KILL_ON_JOB_CLOSE)
        _checked(
            _kernel.SetInformationJobObject(
                self._job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), ctypes.sizeof(limits)
            )
        )

    def start(self, launch: Launch, streams: list[int]) -> None:
        self.reusable = False
        self._process = subprocess.Popen(
            [launch.program, *launch.argv[1:]],
            cwd=launch.directory,
            env=launch.environment,
            stdin=streams[0],
            stdout=streams[1],
            stderr=streams[2],
            creationflags=_CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP,
        )
        try:
            handle = _winapi.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, self._process.pid)
            try:
                _checked(_kernel.AssignProcessToJobObject(self._job, wintypes.HANDLE(handle)))
            finally:
                _winapi.CloseHandle(handle)
            if self._stopped:
                raise OSError("it was stopped")
            psutil.Process(self._process.pid).resume()
        except (OSError, psutil.Error) as error:
            self._process.kill()
            raise OSError(str(error)) from error

    def wait(self, pipes: Collection[int], seconds: float | None) -> list[int]:
        if self.status is None and self._process.poll() is not None:
            self.stop()
            self.status = self._process.returncode
        ready = [pipe for pipe in pipes if _readable(pipe)]
        if not ready and self.status is None and seconds != 0:
            time.sleep(_POLL_SECONDS)
        return ready

    def resident_bytes(self) -> int:
        return resident_bytes_below(self._process.pid, with_itself=True)

    def stop(self) -> None:
        self.reusable, self._stopped = False, True
        _kernel.TerminateJobObject(self._job, 1)

    def close(self) -> None:
        _kernel.CloseHandle(self._job)
