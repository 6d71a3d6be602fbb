"""How the command takes the signals that tell it to end."""

import subprocess
import sys

import pytest

SCRIPT = """
import signal, sys
from cli import main

def dispatch(names):
    for name in names:
        try:
            signal.raise_signal(signal.Signals[name])
            print("passed over")
        except KeyboardInterrupt:
            print("interrupted")

signal.signal(signal.SIGHUP, getattr(signal, sys.argv.pop(1)))
main.dispatch = dispatch
main.main()
"""


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("SIG_DFL SIGTERM SIGTERM SIGHUP SIGINT", ["interrupted", "passed over", "passed over", "interrupted"]),
        ("SIG_DFL SIGHUP SIGTERM", ["interrupted", "passed over"]),
        ("SIG_IGN SIGHUP SIGTERM", ["passed over", "interrupted"]),  # as under nohup
    ],
)
def test_only_ctrl_c_interrupts_twice(arguments, expected):
    process = subprocess.run([sys.executable, "-c", SCRIPT, *arguments.split()], capture_output=True, text=True)
    assert process.stdout.splitlines() == expected, process.stderr
