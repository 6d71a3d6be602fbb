"""The Linux calls by which a keeper confines itself for good, and with that every command that it starts.

The keeper imports this in a bare interpreter: it may import only the standard library, and little of that.
"""

# Importing pathlib would delay each keeper's start.
# ruff: noqa: PTH103, PTH110, PTH112, PTH113, PTH118, PTH123, PTH208

import ctypes
import fcntl
import os
import socket
import stat
import struct

_PR_SET_DUMPABLE, _PR_SET_NO_NEW_PRIVS = 4, 38
_CLONE_NEWNS, _CLONE_NEWUSER, _CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
_MS_RDONLY, _MS_BIND, _MS_REC, _MS_SLAVE = 1, 1 << 12, 1 << 14, 1 << 19
_ATTR_RDONLY, _ATTR_NODEV = 1, 4
_AT_FDCWD, _AT_RECURSIVE = -100, 0x8000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
# The C library has no functions for these.
_MOUNT_SETATTR, _LANDLOCK_CREATE_RULESET, _LANDLOCK_ADD_RULE, _LANDLOCK_RESTRICT_SELF = 442, 444, 445, 446
_WRITE_FILE, _READ_FILE, _TRUNCATE = 1 << 1, 1 << 2, 1 << 14
_CHANGE_FOLDER = (1 << 14) - (1 << 4)  # the rights to remove, make, link and rename entries
_FILE_RIGHTS = _READ_FILE | _WRITE_FILE | _TRUNCATE
_RESOLVE_UNIX, _VERSION_WITH_SOCKETS, _ASK_VERSION = 1 << 16, 9, 1
_SHARED_MEMORY = "/dev/shm"
_CAPABILITIES_V3 = 0x20080522
# CAP_SYS_MODULE, SYS_RAWIO, SYS_PTRACE, SYS_ADMIN, MKNOD, PERFMON and BPF
_WAYS_AROUND_LANDLOCK = sum(1 << number for number in (16, 17, 19, 21, 27, 38, 39))


def close_memory() -> None:
    """Keep the user's other processes out of this one's memory and descriptors, and leave no core dump."""
    _call("prctl", _PR_SET_DUMPABLE, 0, 0, 0, 0)


def restrict(mechanism: str, guards: tuple[str, ...], hidden: list[str], scratch: str, agent: str | None) -> None:
    """Confine this process. After an OSError it is in no known state, and must start nothing."""
    hidden = [path for path in (*hidden, *_disks()) if os.path.exists(path)]
    if mechanism == "namespaces":
        _enter_namespaces(guards, [*hidden, agent] if agent else hidden, scratch)
    else:
        _enter_landlock(guards, hidden, scratch, shuts_sockets=agent is not None)
    close_memory()


def _call(function: str, *arguments: int | str | bytes | None) -> int:
    passed = [
        ctypes.c_long(each) if isinstance(each, int) else each if each is None else os.fsencode(each)
        for each in arguments
    ]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*passed)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _disks() -> list[str]:
    """The devices on which this user could find any file's bytes."""
    devices = (entry for entry in os.scandir("/dev") if stat.S_ISBLK(entry.stat(follow_symlinks=False).st_mode))
    return [device.path for device in devices if os.access(device, os.R_OK)]


def _folders_above(paths: list[str]) -> set[str]:
    return {path[:end] or "/" for path in paths for end, character in enumerate(path) if character == "/"}


def _enter_namespaces(guards: tuple[str, ...], hidden: list[str], scratch: str) -> None:
    """Processes outside a user namespace cannot be looked into from it, so covering the paths is all that is left."""
    processes = os.open("/proc", os.O_PATH)  # this view of it stays writable
    sockets = _named_sockets() if "network" in guards else []
    _enter_user_namespace(processes)
    _call("unshare", _CLONE_NEWNS | (_CLONE_NEWNET if "network" in guards else 0))
    _call("mount", None, "/", None, _MS_REC | _MS_SLAVE, None)
    _pin(_folders_above(hidden), f"{scratch}/pins")
    for path in (*hidden, *sockets):
        try:
            _cover(path)
        except OSError:
            if path in hidden and os.path.exists(path):
                raise
    if "network" in guards:
        with socket.socket(type=socket.SOCK_DGRAM) as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    if "writes" in guards:
        _call("mount", scratch, scratch, None, _MS_BIND | _MS_REC, None)
        _set_mount("/", add=_ATTR_RDONLY, flags=_AT_RECURSIVE)
        _set_mount(scratch, remove=_ATTR_RDONLY)
        if os.path.isdir(_SHARED_MEMORY) and not scratch.startswith(_SHARED_MEMORY):  # semaphores need it
            _call("mount", "tmpfs", _SHARED_MEMORY, "tmpfs", 0, None)
    _enter_user_namespace(processes)  # from a second one, not even root can undo the mounts of the first
    os.close(processes)


def _named_sockets() -> list[str]:
    """The sockets that have a path. A network namespace leaves them in reach."""
    with open("/proc/net/unix", "rb") as table:
        names = {os.fsdecode(line.rstrip(b"\n").split(maxsplit=7)[-1]) for line in table}
    return [name for name in names if name.startswith("/") and not (os.path.isdir(name) or os.path.isfile(name))]


def _enter_user_namespace(processes: int) -> None:
    """Enter a user namespace as the same user. Root keeps all users' ids, which only a process outside can grant."""
    files = {} if os.geteuid() == 0 else {"setgroups": "deny"}
    for name, own in (("uid_map", os.geteuid()), ("gid_map", os.getegid())):
        with open(f"/proc/self/{name}") as known:
            ranges = [line.split()[::2] for line in known] if os.geteuid() == 0 else [[str(own), "1"]]
        files[name] = "".join(f"{first} {first} {count}\n" for first, count in ranges)
    entered, tell = os.pipe()
    folder = os.open("self", os.O_PATH, dir_fd=processes)
    if (helper := os.fork()) == 0:
        try:
            os.close(tell)
            os.read(entered, 1)
            for name, text in files.items():
                os.write(os.open(name, os.O_WRONLY, dir_fd=folder), text.encode())
            os._exit(0)
        finally:
            os._exit(1)
    try:
        _call("unshare", _CLONE_NEWUSER)
    finally:
        for descriptor in (entered, tell, folder):
            os.close(descriptor)
        status = os.waitpid(helper, 0)[1]
    if status:
        raise OSError("the user's id cannot be mapped")


def _pin(folders: set[str], place: str) -> None:
    """Stop these folders from being renamed, which would move a hidden file away from the next keeper's cover.

    A folder cannot be renamed while anything is mounted on it. A mount in its own place would make renames into it
    fail, so the folders are mounted on each other, out of sight.
    """
    os.makedirs(place, exist_ok=True)
    for folder in sorted(folders):
        if not os.path.ismount(folder):
            _call("mount", folder, place, None, _MS_BIND | _MS_REC, None)
    _cover(place)


def _cover(path: str) -> None:
    """Put an empty folder over a folder, and over a file a device that nobody may open."""
    if os.path.isdir(path):
        _call("mount", "tmpfs", path, "tmpfs", _MS_RDONLY, "mode=000")
    else:
        _call("mount", os.devnull, path, None, _MS_BIND, None)
        _set_mount(path, add=_ATTR_RDONLY | _ATTR_NODEV)


def _set_mount(path: str, add: int = 0, remove: int = 0, flags: int = 0) -> None:
    attributes = struct.pack("4Q", add, remove, 0, 0)
    _call("syscall", _MOUNT_SETATTR, _AT_FDCWD, path, flags, attributes, len(attributes))


def _enter_landlock(guards: tuple[str, ...], hidden: list[str], scratch: str, *, shuts_sockets: bool) -> None:
    """Landlock only allows, so a path is hidden by allowing all else in the folders above it. It needs Linux 6.2.

    With an agent, all sockets of outside processes that have a path are shut: a command could rename a single one.
    """
    everything = _FILE_RIGHTS | _CHANGE_FOLDER
    if shuts_sockets and _call("syscall", _LANDLOCK_CREATE_RULESET, None, 0, _ASK_VERSION) < _VERSION_WITH_SOCKETS:
        raise OSError("before Linux 7.1 it cannot keep a command from the ssh-agent that holds the key")
    handled = everything | (_RESOLVE_UNIX if shuts_sockets else 0)
    rules = _call("syscall", _LANDLOCK_CREATE_RULESET, struct.pack("Q", handled), 8, 0)
    above = _folders_above(hidden)
    others = {os.path.join(folder, name) for folder in above for name in os.listdir(folder)} if above else {"/"}
    for path in others.difference(above, hidden):
        _allow(rules, path, _READ_FILE if "writes" in guards else everything)
    for path in (scratch, _SHARED_MEMORY, os.devnull, "/dev/zero", "/dev/full", "/dev/ptmx", "/dev/pts"):
        if path not in above:
            _allow(rules, path, everything)
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("syscall", _LANDLOCK_RESTRICT_SELF, rules, 0)
    os.close(rules)
    _drop_capabilities(_WAYS_AROUND_LANDLOCK)


def _drop_capabilities(unwanted: int) -> None:
    header, sets = struct.pack("Ii", _CAPABILITIES_V3, 0), (ctypes.c_uint32 * 6)()
    _call("capget", header, ctypes.addressof(sets))
    for index in range(6):  # three sets' low halves, then their high ones
        sets[index] &= ~(unwanted >> 32 * (index // 3))
    _call("capset", header, ctypes.addressof(sets))


def _allow(rules: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except (FileNotFoundError, PermissionError):
        return
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        rights &= _FILE_RIGHTS
    _call("syscall", _LANDLOCK_ADD_RULE, rules, 1, struct.pack("=Qi", rights, descriptor), 0)
    os.close(descriptor)
