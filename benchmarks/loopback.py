"""A real Dask scheduler and workers, each a process with a temporary folder of its own, on 127.0.0.1 alone."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil

_HOST = "127.0.0.1"
_LOCAL = ("--host", _HOST, "--no-dashboard", "--dashboard-address", f"{_HOST}:0")  # its health check listens too
_START_SECONDS = 60


class Loopback:
    def __init__(self, scratch, python):
        self._python = python
        self.address = None
        self._scratch = scratch
        self._processes = []

    def start_scheduler(self):
        file = self._scratch / "scheduler.json"
        _, log = self._start("dask_scheduler", "--port", "0", "--scheduler-file", file)
        _wait_for(log, "Scheduler at:")
        while not (file.exists() and file.read_text().endswith("}")):
            time.sleep(0.02)
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, threads=1, environment=None):
        words = (self.address, "--nthreads", str(threads), "--no-nanny", "--memory-limit", "0")
        process, log = self._start("dask_worker", *words, environment=environment)
        _wait_for(log, "Registered to:")
        return process

    def _start(self, program, *arguments, environment=None):
        folder = self._scratch / str(len(self._processes))
        folder.mkdir(parents=True)
        with (folder / "log").open("wb") as log:
            process = psutil.Popen(
                [self._python, "-m", f"distributed.cli.{program}", *_LOCAL, *map(str, arguments)],
                cwd=folder,
                env=os.environ | {"TMPDIR": str(folder)} | (environment or {}),
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        self._processes.append(process)
        return process, folder / "log"

    def close(self):
        for process in self._processes:
            if process.poll() is None:
                process.kill()
            process.wait()


def _wait_for(log, text):
    deadline = time.monotonic() + _START_SECONDS
    while text not in log.read_text():
        if time.monotonic() > deadline:
            raise TimeoutError(log.read_text())
        time.sleep(0.02)


@contextmanager
def running_cluster(scratch, python=sys.executable):
    cluster = Loopback(scratch, python)
    try:
        cluster.start_scheduler()
        yield cluster
    finally:
        cluster.close()
