"""Checks on finished runs that no mutant which a test killed, or which hung, is proved equivalent.

It exits 1 if one is. Survivors are counted too, to show that the check could have failed.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from profiles.model.facts.mutation import Mutant
from profiles.moonbit.module import is_compiler_input, load_module
from profiles.moonbit.triage.solve import Questions, ask
from profiles.moonbit.typed.program import Program

OUTCOMES = ("KILLED", "TIMEOUT", "CRASHED", "SURVIVED")
MEMORY_MIB = 2048  # as in a run


def is_proved(questions: Questions) -> bool:
    if questions.equivalence is None:
        return False
    command = [str(Path(sys.executable).with_name("z3")), "-smt2", f"-memory:{MEMORY_MIB}", "-in"]
    answer = subprocess.run(command, input=questions.equivalence, capture_output=True, text=True, check=False)
    return questions.is_equivalent(answer.stdout)


def false_proofs(run: Path, root: Path) -> int:
    report = json.loads((run / "verification-report.json").read_bytes())
    paths = (path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file())
    files = {path: (root / path).read_bytes() for path in paths if is_compiler_input(path)}
    program = Program(load_module(files, report["scope"]["target"], ""))
    rows = [row for row in report["mutants"] if row["outcome"] in OUTCOMES]
    mutants = [msgspec.convert({name: row[name] for name in Mutant.__struct_fields__}, Mutant) for row in rows]
    if any(files[each.path][each.offset : each.end] != each.original.encode() for each in mutants):
        sys.exit(f"{root} is not the source of {run}.")
    questions = [ask(program, mutant) for mutant in mutants]
    with ThreadPoolExecutor(2) as pool:
        proved = [row for row, holds in zip(rows, pool.map(is_proved, questions), strict=True) if holds]
    asked = Counter(row["outcome"] for row, each in zip(rows, questions, strict=True) if each.equivalence)
    for outcome, total in Counter(row["outcome"] for row in rows).items():
        count = sum(row["outcome"] == outcome for row in proved)
        print(f"{run.name}: {total} {outcome}, {asked[outcome]} put to the solver, {count} proved equivalent")
    false = [row for row in proved if row["outcome"] != "SURVIVED"]
    for row in false:
        print(f"FALSE PROOF {row['path']}:{row['line']}: {row['original']} -> {row['replacement']} ({row['outcome']})")
    return len(false)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="RUN_FOLDER SOURCE_ROOT")
    folders = parser.parse_args().folders
    if len(folders) % 2:
        parser.error("give a source root after each run's folder")
    sys.exit(1 if sum(map(false_proofs, folders[::2], folders[1::2])) else 0)
