import os
import select
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from profiles.model.blob import Blob
from tests.support.collecting import PYTHON, command, is_running, site_of, write
from tests.support.waiting import eventually, writer_of

# Runs the Python text that it finds in {tmp}/job.
WORKER = """
import json, os, sys, time
for line in sys.stdin:
    request = json.loads(line)
    answer = "done " + request["request"]
    print(os.getpid(), flush=True)
    exec(open(request["tmp"] + "/job").read())
    print(answer, flush=True)
"""


def job(text="", **fields):
    return command(*PYTHON, WORKER, warm=True, inputs={"job": Blob.of(text.encode())}, **fields)


def worker_of(result):
    return int(result.stdout.text.split()[0])


@pytest.fixture
def site(tmp_path):
    with site_of(write(tmp_path, {"a.mbt": "one"})) as site:
        yield site


def test_one_worker_serves_many_requests_and_ends_with_the_site(tmp_path):
    text = (
        "print(request['root'], 'x' * 200_000, file=sys.stderr, flush=True)\n"
        "with open(request['tmp'] + '/out', 'w') as out:\n"
        "    print(request['request'], open(request['root'] + '/a.mbt').read(), file=out)"
    )
    asked = job(text, checkout="restored", collect=("{tmp}/out",))
    with site_of(write(tmp_path, {"a.mbt": "one"})) as site:
        first, second = site.run(asked), site.run(job())
    assert first.succeeded and second.succeeded
    assert first.stdout.text == second.stdout.text == f"{worker_of(first)}\n"
    assert first.files["{tmp}/out"].text == f"{asked.hash} one\n"
    assert (first.stderr.text, second.stderr.text) == ("{root} " + "x" * 200_000 + "\n", "")
    assert not is_running(worker_of(first))


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        (job("answer += ' retire'"), (0, None, True)),
        (job("sys.exit(3)"), (3, None, False)),
        (job("sys.exit(0)"), (0, None, False)),
        (job("time.sleep(60)", seconds=0.3), (None, "time", False)),
        (job("answer = 'done ' + '0' * 64", seconds=0.3), (None, "time", False)),
        (job("held = b'x' * (80 << 20); time.sleep(60)", memory_mib=60), (None, "memory", False)),
    ],
    ids=["retires", "dies", "exits unanswered", "hangs", "answers another request", "grows"],
)
def test_a_worker_that_fails_or_retires_is_replaced(site, asked, expected):
    worker = worker_of(site.run(job()))
    result = site.run(asked)
    assert (result.exit_code, result.limit, result.succeeded) == expected
    assert not is_running(worker)
    assert site.run(job()).succeeded


def test_a_worker_that_died_while_idle_costs_no_request(site):
    os.kill(worker_of(site.run(job())), signal.SIGKILL)
    [[idle]] = site._workers._idle.values()
    assert select.select([idle._keeper._channel], [], [], 20)[0]  # its keeper tells of the death a moment later
    assert site.run(job()).succeeded


def test_busy_workers_are_not_shared_and_the_latest_idle_one_is_reused(site, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(site.run, job(f"open({str(pipe)!r}).read()"))
        with eventually(lambda: writer_of(pipe)):
            quick = site.run(job())
    assert worker_of(quick) != worker_of(slow.result()) == worker_of(site.run(job()))
