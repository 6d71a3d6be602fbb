"""What `moon test --build-only` leaves behind: the embedded toolchain's programs, with moon's ways in and out."""

import json
import re
from pathlib import Path

from tests.support.stand_ins import on_node

# There is none for wasm-gc or llvm, so a campaign on those has to build each mutant alone.
COMPILED_FOR = {"js": "js", "wasm": "wasm", "native": "wasm"}


def write_all(module, tests, linked, target_dir):
    """Writes a program for each suite with one of these tests, and gives what moon prints of them."""
    from profiles.moonbit.testlist import declared_tests

    paths = []
    for name, suite in dict.fromkeys((test.package, test.suite) for test in tests):
        table = {
            f"{Path(each.test.path).name},{each.test.index}": [number, each.node.is_async, each.test.expects_panic]
            for number, each in enumerate(declared_tests(module, name))
            if each.test.suite == suite
        }
        extension, wrap = _FORMS[module.target]
        folder = target_dir / module.target / "debug/test" / name.removeprefix(module.name).lstrip("/")
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{Path(name).name}.{suite}_test.{extension}"
        path.write_bytes(wrap(linked[name, suite], json.dumps(table)))
        path.chmod(0o755)
        paths.append(str(path))
    return {"artifacts_path": paths}


def _script(linked, table):
    code, entry = re.fullmatch(r"(?s)(.*)^export \{ (\S+) as \w+ \}\s*", linked.decode(), re.MULTILINE).groups()
    driver = Path(__file__).with_name("driver.js").read_text().replace("ENTRY", entry).replace("TABLE", table)
    return (code.replace("$meter.settle(", "moonbit_test_driver_settle(") + driver).encode()


def _module(linked, table):
    """The table goes into a custom section, whose size is written in five bytes."""
    section = b"\x05tests" + table.encode()
    size = bytes(len(section) >> shift & 127 | (128 if shift < 28 else 0) for shift in range(0, 35, 7))
    return linked + b"\0" + size + section


def _executable(linked, table):
    return on_node(f'executable("{_module(linked, table).hex()}")').encode()


_FORMS = {"js": ("js", _script), "wasm": ("wasm", _module), "native": ("exe", _executable)}
