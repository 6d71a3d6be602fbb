"""`moonc prove -emit-only`."""

import argparse
from pathlib import Path


def main(words):
    parser = argparse.ArgumentParser("moonc", allow_abbrev=False)
    parser.add_argument("-v", action="version", version="v0.10.14 (stand-in)")
    prove = parser.add_subparsers(required=True).add_parser("prove", allow_abbrev=False)
    prove.add_argument("files", nargs="+", type=Path)
    prove.add_argument("-emit-only", action="store_true", required=True)
    for option in ("-i", "-pkg", "-pkg-type", "-whyml-output-path", "-proof-report-output-path"):
        prove.add_argument(option, required=True)
    options = parser.parse_args(words)
    from profiles.moonbit.module import load_module
    from profiles.moonbit.proof.whyml.modules import lower_package
    from profiles.moonbit.typed.program import Program

    assert Path(options.i.removesuffix(":prelude")).is_file()
    files = {path.name: path.read_bytes() for path in options.files}
    module = load_module(files | {"moon.mod": f'name = "{options.pkg}"'.encode(), "moon.pkg": b""}, "wasm", "")
    whyml, _ = lower_package(Program(module), options.pkg)
    Path(options.whyml_output_path).write_text(whyml.replace("proofmark.Prelude", "moonbit_builtin_prelude.Builtin"))
    Path(options.proof_report_output_path).write_text("{}\n")
    return 0
