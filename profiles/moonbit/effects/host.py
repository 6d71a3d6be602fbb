"""Which code can act outside its program: on files, the clock, the environment or JavaScript's globals.

It has to name something that the program does not declare, and that is not known only to compute.
"""

import re
from collections.abc import Container
from functools import lru_cache
from typing import Literal

from profiles.model.blob import Blob
from profiles.moonbit.effects.javascript import ASSIGNED, free_names
from profiles.moonbit.effects.linked import MOONS_DRIVER, LinkedProgram, Statement, read_program

# The clock leaves no trace for another test to find, but what reads it may go another way in each run.
HostUse = Literal["none", "clock", "any"]

_WASM = b"\0asm"
# A wasm program has no other way out than its imports, and the driver answers no others that do more than compute.
_WASM_IMPORTS: dict[bytes, HostUse] = {
    b"__moonbit_fs_unstable": "any",
    b"__moonbit_sys_unstable": "any",
    b"wasi_snapshot_preview1": "any",
    b"__moonbit_time_unstable": "clock",
}
_CLOCK = re.compile(r"(?<![\w$.])(?:setTimeout|clearTimeout|Date\.now)\(")
_TIMER_METHOD = re.compile(r"\.(?:ref|unref|hasRef|refresh)\(")  # of Node's timers, which the driver's own lack
_COMPUTING = frozenset(
    {"Array", "ArrayBuffer", "BigInt", "Boolean", "DataView", "Error", "Infinity", "Math", "NaN", "Number", "String"}
    | {"TextDecoder", "TextEncoder", "Uint8Array", "console", "isFinite", "isNaN", "parseFloat", "parseInt"}
)
_FIXED_FACT = re.compile(r"\btypeof [\w$]+(?![\w$]|\s*[.(\[?])|\bprocess\.(?:platform|arch)\b")
_WAY_AROUND = re.compile(
    rf"\.(?:random|constructor|prototype|__proto__)\b|\b(?:{'|'.join(sorted(_COMPUTING))})(?:\.\w+)+{ASSIGNED}"
)
# The drivers fix the seed of hashes, and supply the names that Proofmark's own externs use.
_SUPPLIED = re.compile(r"_M0FPB12random__seed$|.*\dproofmark__")
# The compiler puts foreign code into constants, and calls an imported function from a short one of its own.
_LONGEST_WRAPPER = 4


def _names_the_host(code: str, declared: Container[str]) -> bool:
    """Whether JavaScript without literals may itself act on the host, or depend on it."""
    free, has_way_around = _outward(code)
    return has_way_around or any(name not in declared for name in free)


@lru_cache(maxsize=1 << 14)  # a module's programs have most of their statements in common
def _outward(code: str) -> tuple[set[str], bool]:
    return free_names(_FIXED_FACT.sub("0", code)) - _COMPUTING, bool(_WAY_AROUND.search(code))


@lru_cache(maxsize=128)
def host_statements(program: LinkedProgram) -> frozenset[Statement]:
    """The statements through which the program reaches the host. One that could not be read counts."""

    def is_one(statement: Statement) -> bool:
        is_short = statement.kind == "function" and statement.code.count("\n") <= _LONGEST_WRAPPER
        is_a_drivers = _SUPPLIED.match(statement.name) or MOONS_DRIVER.search(statement.name)
        may_be_foreign = (is_short or statement.kind in ("const", "lambda")) and not is_a_drivers
        return statement.kind == "unread" or (may_be_foreign and _names_the_host(statement.code, program.declared))

    return frozenset(filter(is_one, program.statements))


@lru_cache(maxsize=128)
def host_use(program: Blob) -> HostUse:
    if program.data.startswith(_WASM):
        return next((use for name, use in _WASM_IMPORTS.items() if name in program.data), "none")
    linked = read_program(program)
    statements = host_statements(linked)
    beyond_the_clock = (
        each.kind == "unread" or _names_the_host(_CLOCK.sub("(", each.code), linked.declared) for each in statements
    )
    if any(beyond_the_clock) or (statements and _TIMER_METHOD.search(program.text)):
        return "any"
    return "clock" if statements else "none"


def cut_off_from_the_host(program: Blob) -> str:
    """The program's text, in which a call that would reach the host refuses its input. For generated inputs."""
    text, refusal = program.text, '{ throw { how: "refused" }; }'
    for statement in sorted(host_statements(read_program(program)), key=lambda statement: -statement.start):
        stand_in = f"function {statement.name}() {refusal}" if statement.name else refusal
        text = f"{text[: statement.start]}{stand_in}\n{text[statement.start + len(statement.code) :]}"
    return text
