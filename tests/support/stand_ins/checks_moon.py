"""Answers the `moon` commands of the example profiles. A file `fault` in the project names what to get wrong."""

import json
import os
import re
import sys
from pathlib import Path

PROBE = Path("_build/native/debug/build/tools/process_probe/process_probe.exe")
TRACE = Path("_build/moonbit_coverage_1.txt")
ARGUMENTS = sys.argv[1:]
FAULTS = Path("fault").read_text().split() if Path("fault").exists() else []


def option(name):
    return ARGUMENTS[ARGUMENTS.index(name) + 1]


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def info():
    write("src/stats/pkg.generated.mbti", "pub fn mean()\n" + "pub fn median()\n" * ("interface" in FAULTS))


def build():
    write(PROBE, "#!/bin/sh\n")


def test():
    total, failed = (149 if option("--target") == "native" else 130), 0
    if (package := Path(ARGUMENTS[-1])).is_absolute():
        assert list(package.glob("moon.pkg*"))
        code = "".join(path.read_text() for path in package.glob("*_test.mbt"))
        total, failed = len(re.findall(r"^test ", code, re.MULTILINE)), code.count("fail(")
    if "MR_PROCESS_PROBE" in os.environ:
        assert Path(os.environ["MR_PROCESS_PROBE"]).samefile(PROBE)
    if "--enable-coverage" in ARGUMENTS:
        write(TRACE, "")
    print(f"Total tests: {total}, passed: {total - failed}, failed: {failed}.")
    sys.exit(2 if failed else 0)


def coverage():
    assert TRACE.exists()
    if option("-f") == "summary":
        print("engine/reduce.mbt: 17/20\nplatform/native.mbt: 0/30\nTotal: 17/50")
    elif option("-f") == "coveralls":
        files = {r"engine\reduce.mbt": [None, 0] + [1] * 9, r"platform\native.mbt": [0] * 5}
        entries = ", ".join(f'{{"name": "{name}", "coverage": {json.dumps(hits)}}}' for name, hits in files.items())
        write(option("-o"), f'{{"source_files": [{entries}]}}')
    else:
        lines = "".join(f'<line number="{n}" hits="{int(n > 360 + ("coverage" in FAULTS))}"/>' for n in range(1, 501))
        write(option("-o"), f'<coverage><class filename="src/stats/a.mbt"><lines>{lines}</lines></class></coverage>')


def run():
    if "--help" in ARGUMENTS:
        print("Usage: main FILE --out DIR")
    elif "report" in ARGUMENTS:
        write(ARGUMENTS[-1], '<p class="decision-faster">')
        print("Slower" if "table" in FAULTS else "Faster")
    elif "--out" in ARGUMENTS:
        original = Path(option("--")).read_text()
        write(f"{option('--out')}/reduced.mbt", original[: len(original) * 7 // 10])
        report = {"confirmations": {"baseline": 2, "final": 3}, "counters": {"tried": 41}, "process": os.getpid()}
        write(f"{option('--out')}/report.json", json.dumps(report))


COMMANDS = {"info": info, "build": build, "test": test, "coverage": coverage, "run": run}
COMMANDS.get(ARGUMENTS[0], lambda: None)()
