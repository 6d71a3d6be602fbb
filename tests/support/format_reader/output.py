"""The page's "Raw output": an archive's commands, their runs of tests, and what the solver said."""

import json
import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from hashlib import sha256

from tests.support.reference_verifier import read_archive, verify

RESULTS = "{tmp}/results.jsonl"
DEFAULTS = {"overlay": {}, "inputs": {}, "files": {}, "legend": None, "limit": None, "error": None, "dropped_bytes": 0}
TEST_FIELDS = ("package", "suite", "path", "index", "line", "name")
CLAIMED_RESULTS = ("outcome", "killed_by", "triage", "proof", "goals", "reason")
EXHAUSTED = re.compile(
    "RangeError: (Maximum call stack size exceeded|Invalid string length|Array buffer allocation failed"
    "|Maximum BigInt size exceeded)"
)


class Archive:
    def __init__(self, path):
        events, self.blobs = read_archive(path)
        assert verify(events, self.blobs)[1], "it has no seal"
        self.bodies = defaultdict(list)
        for header, body, _ in events:
            fields = {key: value for key, value in json.loads(body).items() if key not in CLAIMED_RESULTS}
            self.bodies[header.decode().split(" ")[6]].append(fields)
        requests = {each["step"]: each for each in self.bodies["command.started"]}
        self.steps = {
            each["step"]: DEFAULTS | requests[each["step"]] | each for each in self.bodies["command.finished"]
        }
        [self.started], [source], [inventory] = map(
            self.bodies.get, ("run.started", "source.recorded", "inventory.fixed")
        )
        self.source = {path: self.blobs[digest] for path, digest in source["contents"].items()}
        self.mutants = {mutant["id"]: mutant for mutant in inventory["mutants"]}
        self.tests = list(map(as_test, self.bodies["baseline.passed"][0]["tests"]))

    def job(self, step):
        return json.loads(self.blobs[step["inputs"]["job.json"]])

    def rows(self, step):
        lines = self.blobs[step["files"][RESULTS]].split(b"\n") if RESULTS in step["files"] else []
        return list(map(json.loads, lines[1:-1]))


def as_test(record):
    return tuple(record[key] for key in TEST_FIELDS)


def succeeded(step):
    return (step["exit_code"], step["limit"], step["error"]) == (0, None, None)


def drives(step, script):
    return step["argv"][0] == "{node}" and f"{{driver}}/{script}.cjs" in step["argv"]


@dataclass(eq=False)
class Run:
    step: dict
    tests: list
    switch: str | None
    failures: set = field(default_factory=set)
    halt: str | None = None
    halted_in: tuple | None = None
    differed_in: dict = field(default_factory=dict)  # the tests, by mutant

    @property
    def passed(self):
        return not (self.failures or self.halt)


def read_runs(archive, legends):
    runs, built = {}, set()
    for name, step in archive.steps.items():
        if drives(step, "compile") and succeeded(step):
            built |= {(step["input_tree"], digest) for digest in step["files"].values()}
        elif legends[name].get("tests") or legends[name].get("switches"):
            job, switches = archive.job(step), legends[name].get("switches", {})
            tests = {int(number): as_test(test) for number, test in legends[name].get("tests", {}).items()}
            assert not step["error"]
            assert all((step["input_tree"], step["inputs"][program]) in built for program in job["programs"])
            written = archive.rows(step)
            for number, trial in enumerate(job["trials"]):
                rows = [row for row in written if row["trial"] == number]
                switch = None if trial["mutant"] == -1 else switches[str(trial["mutant"])]
                run = runs[name, number] = Run(step, [tests[each] for each in trial["tests"]], switch)
                ran = next((row["ran"] for row in rows if row["type"] == "finished"), None)
                ends = {tests[row["test"]]: row for row in rows if row["type"] == "end"}
                run.halt = read_trial(archive, run, ends, ran, number)
                if job["coverage"] and run.passed:
                    run.differed_in = {mutant: set() for mutant in switches.values()}
                    for row in (row for row in rows if row["type"] == "coverage"):
                        own = tests[row["test"]]
                        came = [test for test in run.tests if test[:2] == own[:2]] if row["starting"] else [own]
                        for probe in switches.keys() & map(str, set(row["probes"]).difference(row.get("alike", ()))):
                            run.differed_in[switches[probe]].update(came)
                if ran is None:
                    break
    return runs


def read_trial(archive, run, ends, ran, number):
    started = run.tests if ran is None else run.tests[: ran + any(end.get("starting") for end in ends.values())]
    for test in started:
        must_panic = test[-1].startswith("panic")
        if test not in ends:
            assert not must_panic or ran is None
            continue
        how, message = ends[test]["how"], ends[test].get("message", "")
        is_limit = how == "steps" or (how in ("threw", "died") and EXHAUSTED.match(message))
        is_denied = how == "threw" and message.startswith("ERR_ACCESS_DENIED")
        if is_limit or ends[test].get("starting") or how == "died" or is_denied:
            run.halted_in = test
            return "limit" if is_limit else "crash"
        if (how == "returned") == must_panic and not (how == "raised" and is_kept_snapshot(archive, test, message)):
            run.failures.add(test)
    if ran is not None:
        return None if run.failures or ran == len(run.tests) else "unclear"
    is_out_of_heap = run.step["exit_code"] != 0 and b"heap out of memory" in archive.blobs[run.step["stderr"]]
    if number == 0 and (run.step["limit"] in ("time", "memory") or is_out_of_heap):
        return "limit"
    return "crash" if number == 0 and RESULTS in run.step["files"] else "unclear"


def is_kept_snapshot(archive, test, message):
    if not message.startswith("@SNAPSHOT_TESTING "):
        return False
    seen = json.loads(message.partition(" ")[2])
    kept = archive.source.get(posixpath.join(posixpath.dirname(test[2]), "__snapshot__", seen["expect"]), b"")
    return kept.replace(b"\r", b"") == seen["actual"].encode().replace(b"\r", b"")


def said(archive, step):
    *lines, last = archive.blobs[step["stdout"]].decode().splitlines() or [""]
    receipt = f"{sha256(step['step'].encode()).hexdigest()[:16]} {step['overlay']['task.smt2']}"
    return lines if succeeded(step) and not step["dropped_bytes"] and last == receipt else []
