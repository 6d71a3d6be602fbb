"""Stand-ins for moon, moonc, moonrun and turtles: their command lines and output, over the embedded compiler."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parents[3]

_LAUNCHER = """#!{python}
import os, sys
sys.path.insert(0, {project!r})
os.environ["XDG_DATA_HOME"] = {data!r}
from tests.support.stand_ins.{name} import main
sys.exit(main(sys.argv[1:]))
"""
# Why3 before 1.6 lacks remove_unused. All else is the real program's.
_WHY3 = """#!{python} -S
import os, sys
words = sys.argv[1:]
if "remove_unused" in words:
    at = words.index("remove_unused")
    del words[at - 1 : at + 1]
os.execv({why3!r}, [{why3!r}, *words])
"""


def on_node(call):
    """An executable that calls a function of runner.cjs."""
    from collectors.moonbit.embedded import locate_node

    return f"#!{locate_node().path}\nrequire({json.dumps(str(Path(__file__).with_name('runner.cjs')))}).{call};\n"


def install(home):
    """A folder for --moon-home, which also holds bin/turtles and bin/why3."""
    from collectors.moonbit.embedded import toolchain_folder

    places = {"python": sys.executable, "project": str(PROJECT), "data": str(toolchain_folder().parents[2])}
    files = {f"bin/{name}": _LAUNCHER.format(name=name, **places) for name in ("moon", "moonc", "turtles")} | {
        "bin/moonrun": on_node("moonrun()"),
        "bin/why3": _WHY3.format(python=sys.executable, why3=shutil.which("why3")),
        "lib/core/_build/wasm/release/bundle/prelude/prelude.mi": "interface\n",
        "lib/prelude_proof/moonbit_builtin_prelude.mlw": "module Builtin\n  use export int.Int\nend\n",
        "lib/why3/why3server": "server\n",
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
        (home / name).chmod(0o755)
    data = Path(subprocess.run(["why3", "--print-datadir"], capture_output=True, text=True, check=True).stdout.strip())
    shutil.copytree(data, home / "share/why3", ignore=shutil.ignore_patterns("images", "lang", "vim"))
    return home


def calls(home):
    """What the stand-in for moon has been asked so far."""
    log = home / "calls.jsonl"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
