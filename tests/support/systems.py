"""Starts a program as it would run on a system with less to offer: python systems.py NAME ARGV..."""

import ctypes
import os
import platform
import struct
import sys

UNSHARE = {"x86_64": 272, "aarch64": 97}[platform.machine()]
LANDLOCK_CREATE_RULESET = 444
LIBC = ctypes.CDLL(None)


def refuse(*calls):
    """Makes these system calls fail with EPERM, as a container's seccomp filter does."""
    steps = [(0x20, 0, 0, 0)]
    for number in calls:
        steps += [(0x15, 0, 1, number), (0x06, 0, 0, 0x50001)]
    steps.append((0x06, 0, 0, 0x7FFF0000))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    assert LIBC.prctl(38, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    assert LIBC.prctl(22, ctypes.c_ulong(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0


def become_ordinary_user():
    """The same files are this user's own, but it is not root and has no privileges."""
    maps = {"setgroups": "deny", "uid_map": f"1000 {os.geteuid()} 1", "gid_map": f"1000 {os.getegid()} 1"}
    assert LIBC.unshare(0x10000000) == 0
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "w") as file:  # noqa: PTH123
            file.write(text)


if __name__ == "__main__":
    {
        "this": lambda: None,
        "ordinary-user": become_ordinary_user,
        "container": lambda: refuse(UNSHARE),
        "bare": lambda: refuse(UNSHARE, LANDLOCK_CREATE_RULESET),
    }[sys.argv[1]]()
    os.execv(sys.argv[2], sys.argv[2:])
