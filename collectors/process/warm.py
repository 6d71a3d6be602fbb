"""Long-lived workers that take one request at a time.

A request is one JSON line on stdin: `{"root": ..., "tmp": ..., "request": HASH}`. The worker answers with the line
`done HASH` on stdout, or `done HASH retire` if it should not be used again, and ends when stdin does.
"""

import json
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress

from collectors.process.bounded import Capture, Child, Ending, Launcher
from collectors.process.programs import Launch
from profiles.model.requests import Limits


class _Answer:
    """Passes a worker's stdout on, up to the line that ends the request."""

    def __init__(self, request: str, sink: Callable[[bytes], None]) -> None:
        self.given = self.retires = False
        self._line = re.compile(rb"done %b( retire)?\r?\n" % request.encode())
        self._held = b""  # may be the start of that line
        self._longest = len(f"done {request} retire\r\n")
        self._sink = sink

    def add(self, data: bytes) -> None:
        if self.given:
            return
        data = self._held + data
        if match := self._line.search(data):
            self.given, self.retires, self._held = True, bool(match[1]), data[: match.start()]
        else:
            self._sink(data[: -self._longest])
            self._held = data[-self._longest :]

    def flush(self) -> None:
        self._sink(self._held)


class WarmPool:
    """Keeps started programs for later requests, to save their start-up time."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher = launcher
        self._lock = threading.Lock()
        self._idle: defaultdict[Hashable, list[Child]] = defaultdict(list)

    def ask(
        self, launch: Launch, digest: str, request: Mapping[str, str], limits: Limits, stdout: Capture, stderr: Capture
    ) -> Ending:
        """Hand one request to an idle worker, or to a new one.

        `digest` is the program's: a worker that started from other bytes is not used.
        """
        kind = (digest, tuple(launch.argv), frozenset(launch.environment.items()))
        worker = self._take(kind) or Child(self._launcher, launch)
        answer = _Answer(request["request"], stdout.add)
        reusable = False
        try:
            with suppress(BrokenPipeError):  # a worker that has died shows in its status
                worker.tell(json.dumps(request).encode() + b"\n")
            ending = worker.watch(limits, (answer.add, stderr.add), answered=lambda: answer.given)
            answer.flush()
            reusable = worker.alive and not answer.retires
        finally:
            if reusable:
                with self._lock:
                    self._idle[kind].append(worker)
            else:
                worker.close()
        if answer.given and not ending.limit and not ending.error:
            return Ending(0)
        if ending == Ending(0):
            return Ending(0, error="The worker ended without answering.")
        return ending

    def _take(self, kind: Hashable) -> Child | None:
        while True:
            with self._lock:
                if not self._idle[kind]:
                    return None
                worker = self._idle[kind].pop()
            worker.drain([lambda _: None] * 2)  # what it printed while idle belongs to no request
            if worker.alive:
                return worker
            worker.close()

    def close(self) -> None:
        for workers in self._idle.values():
            while workers:
                workers.pop().close()
