"""Writes small MoonBit functions from grammar.toml. The seed and the number decide each one."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from random import Random

PACKAGE = "generated/programs"
PROGRAMS = "programs.mbt"
PRELUDE = Path(__file__).with_name("prelude.mbt").read_text(encoding="utf-8")
INPUTS = ((3, -2), (-1, 0), (0, 5), (-2147483648, 33))  # each program is called on these, in this order

_GRAMMAR = tomllib.loads(Path(__file__).with_name("grammar.toml").read_text(encoding="utf-8"))
_HOLE = re.compile(r"\$(\w+)")
_FEATURES = 3  # with few in each program, they meet each other often
_DEPTH = 3


@dataclass(frozen=True)
class Generated:
    name: str
    values: str  # its top-level values
    body: str

    def source(self, contract=""):
        return f"{self.values}pub fn {self.name}(a : Int, b : Int) -> Int {contract}{{\n{self.body}\n}}\n"


def module_files(code):
    return {"moon.mod": f'name = "{PACKAGE}"\n', "moon.pkg": "", "prelude.mbt": PRELUDE, PROGRAMS: code}


def generate(seed, number, for_proof=False):
    random = Random(f"{seed}/{number}")
    choices = [name for name in _GRAMMAR["features"] if name != "core"]
    weights = [0.1 if for_proof and name in _GRAMMAR["unprovable"] else 1 for name in choices]
    features = random.choices(choices, weights, k=_FEATURES)

    def expanded(text, depth):
        return _HOLE.sub(lambda hole: expanded(_rule(random, hole[1], features, depth), depth - 1), text)

    code = expanded("$Do; $Do\n$Int", _DEPTH)
    if "errors" in features:
        code = f"try {{\n{code}\n}} catch {{ _ => 200 }}"
    variables, values = (_mentioned(_GRAMMAR[table], code) for table in ("variables", "values"))
    resets = [each["reset"] for each in values if "reset" in each and random.random() < 0.7]
    held = [f" + ({each['held']}) * {2 * index + 3}" for index, each in enumerate(variables) if "held" in each]
    lines = [*resets, *(each["declared"] for each in variables), f"let last = {{\n{code}\n}}", "last" + "".join(held)]

    def own(text):
        return re.sub("|".join(_GRAMMAR["values"]), lambda name: f"{name[0].lower()}_{number}", text)

    return Generated(
        f"program_{number}", own("".join(f"{each['declared']}\n" for each in values)), own("\n".join(lines))
    )


def _rule(random, name, features, depth):
    """A rule for this hole: of the program's features if they have one, and without holes once it is deep enough."""

    def rules_of(chosen):
        return [rule for feature in chosen for rule in _GRAMMAR["features"][feature].get(name, ())]

    rules = rules_of(["core", *features]) or rules_of(_GRAMMAR["features"])
    whole = [rule for rule in rules if "$" not in rule]
    return random.choice(whole if whole and depth <= 0 else rules)


def _mentioned(table, code):
    """The entries that the code needs, in the table's order. Each may need those before it."""
    found = []
    for name, entry in reversed(table.items()):
        if re.search(rf"\b{name}\b", code):
            found.insert(0, entry)
            code += f" {entry['declared']}"
    return found
