"""The code that campaigns are measured on, and a campaign on it."""

import os
import re
import resource
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from auditor.evidence import read_evidence
from cli.wiring.conduct import PLATFORM, Order, conduct
from cli.wiring.toolchains import ToolPaths, moonbit_locators
from collectors.moonbit.embedded import LIBRARY, SOURCES, toolchain_folder
from ledger.verify import open_ledger
from profiles.model.options import Options
from profiles.model.settings.mutation import MutationProfile

PROOFMARK = (sys.executable, "-P", "-m", "cli")
SUBJECT_HELP = "a package of the standard library, such as `deque`, or MODULE_FOLDER:PACKAGE"


@dataclass(frozen=True)
class MeasuredCode:
    name: str
    root: Path
    packages: tuple[str, ...]


def copy_library_package(name, destination):
    """Copies a standard-library package as a module, with a new alias, since the old one names the original."""
    alias = name.rpartition("/")[2]
    destination.mkdir(parents=True)
    mentioned = set()
    for path in (toolchain_folder() / SOURCES / name).glob("*.mbt"):
        if not path.stem.endswith(("bench_test", "_nonjs")):
            text = re.sub(rf"@({re.escape(name)}|{alias})\.", "@copy.", path.read_text(encoding="utf-8"))
            # These tests need random values of the package's type, which another package defines for the original.
            text = "///|".join(block for block in text.split("///|") if "@quickcheck.samples" not in block)
            (destination / path.name).write_text(text, encoding="utf-8")
            mentioned.update(re.findall(r"@(\w+)\.", text))
    # The library comes with no manifests. A nested package needs an import to go by its short name.
    bundle = toolchain_folder() / LIBRARY
    nested = {path.parent.name: path.parent for path in sorted(bundle.glob("*/**/*/*.mi"), reverse=True)}
    imports = [
        f'"moonbitlang/core/{nested[short].relative_to(bundle).as_posix()}"'
        for short in sorted(mentioned)
        if short in nested and not (bundle / short / f"{short}.mi").exists()
    ]
    (destination / "moon.mod").write_text('name = "library/copy"\n')
    (destination / "moon.pkg").write_text(f"import {{ {', '.join(imports)} }}\n")
    return destination


def subject(text, scratch):
    folder, colon, package = text.rpartition(":")
    if colon:
        return MeasuredCode(f"{Path(folder).name}/{package}", Path(folder), (package,))
    return MeasuredCode(text, copy_library_package(text, scratch / "sources" / text.replace("/", "-")), ())


def timed_command(chosen, folder, *arguments, release=None):
    """The wall-clock seconds of the whole `proofmark run`, with its audit. `release` is another checkout to run."""
    shutil.rmtree(folder, ignore_errors=True)
    packages = ("--package", *chosen.packages) if chosen.packages else ()
    started = time.perf_counter()
    done = subprocess.run(
        [*PROOFMARK, "run", chosen.root, "--artifact-dir", folder, *packages, *arguments],
        env=os.environ | ({"PYTHONPATH": str(release)} if release else {}),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{chosen.name}: {done.stdout}{done.stderr}")
    return time.perf_counter() - started


def exact_report(chosen, ids, folder, jobs=None):
    options = Options(platform=PLATFORM, packages=chosen.packages, exact=True, triage=False, only=tuple(ids))
    locators = moonbit_locators(ToolPaths())
    return conduct(Order(MutationProfile(), chosen.root, options, artifact_dir=folder, jobs=jobs, locators=locators))[0]


@contextmanager
def largest_process():
    """Yields a list whose one item ends up as the peak resident MiB of any one descendant."""
    peak, over = [0], threading.Event()

    def watch():
        while not over.wait(0.1):
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    peak[0] = max(peak[0], child.memory_info().rss >> 20)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield peak
    finally:
        over.set()
        thread.join()


def children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cold_seconds(chosen, folder):
    """Wall-clock seconds; and CPU seconds, which also hold the baseline's second run of the tests."""
    before = children_cpu()
    exact_report(chosen, [], folder, jobs=1)
    with open_ledger(folder / "ledger.sqlite") as ledger:
        answers = read_evidence(ledger).answers
    return sum(answers[step].body.seconds for step in ("baseline/build", "baseline/test/1")), children_cpu() - before
