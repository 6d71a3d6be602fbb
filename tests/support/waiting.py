"""Waiting for what has no pipe or process to wait on."""

import errno
import os
import sqlite3
import time
from contextlib import closing

DEADLINE_SECONDS = 120  # only a failing test waits this long


def eventually(condition):
    """Asks `condition` until it gives something true, and returns that."""
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def writer_of(pipe):
    """The writing end of a named pipe, or None while nobody reads it. The reader waits until it is closed."""
    try:
        return os.fdopen(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "wb")
    except OSError as error:
        if error.errno != errno.ENXIO:
            raise
        return None


def while_running(process, condition):
    """Waits for something that `process` must bring about before it ends."""
    eventually(lambda: process.poll() is not None or condition())
    assert process.poll() is None, process.communicate()


def has_a_kill(ledger):
    if not ledger.with_name("ledger.sqlite-wal").exists():
        return False
    with closing(sqlite3.connect(f"file:{ledger}?mode=ro", uri=True)) as database:
        is_set_up = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'events'").fetchone()
        return is_set_up and any(b'"KILLED"' in body for (body,) in database.execute("SELECT body FROM events"))
