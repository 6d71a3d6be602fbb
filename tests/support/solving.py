"""Puts questions about small sources to the real Z3."""

import subprocess
import sys
from pathlib import Path

from profiles.model.facts.mutation import Mutant
from profiles.moonbit.module import load_module
from profiles.moonbit.triage.solve import ask
from profiles.moonbit.typed.program import Program

PACKAGE = "test/module"


def program_of(source, target="js", **others):
    files = {"moon.mod": f'name = "{PACKAGE}"', "moon.pkg": "", "a.mbt": source} | others
    return Program(load_module({path: text.encode() for path, text in files.items()}, target, ""))


def z3(script):
    command = [Path(sys.executable).with_name("z3"), "-smt2", "-in"]
    return subprocess.run(command, input=script, capture_output=True, text=True, check=True).stdout


def questions(marked, target="js", **others):
    """The source has its one edit written in place, as «original ⇒ replacement»."""
    before, _, rest = marked.partition("«")
    edit, _, after = rest.partition("»")
    original, replacement = edit.split(" ⇒ ")
    offset = len(before.encode())
    mutant = Mutant("m", "a.mbt", offset, offset + len(original.encode()), 1, 1, "", original, replacement, "f")
    return ask(program_of(before + original + after, target, **others), mutant)


def is_proved(asked):
    return asked.equivalence is not None and asked.is_equivalent(z3(asked.equivalence))


def witnesses(asked):
    return asked.inputs(z3(asked.witness)) if asked.witness else []
