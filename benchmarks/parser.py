"""CPU time to parse the MoonBit files under a folder, and to find their mutants."""

import argparse
import time
from pathlib import Path

from profiles.model.settings.mutation import DEFAULT_GROUPS
from profiles.moonbit.mutants.discovery import discover
from profiles.moonbit.syntax import parse


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    paths = sorted(path for path in parser.parse_args().folder.rglob("*") if path.suffix in (".mbt", ".mbtp"))
    if not paths:
        parser.error("the folder holds no .mbt or .mbtp file")
    size = mutants = 0
    parsing = discovering = 0.0
    for path in paths:
        source = path.read_bytes()
        started = time.process_time()
        tree = parse(source)
        parsed = time.process_time()
        mutants += len(discover(path.name, source, tree, DEFAULT_GROUPS, "js", "").mutants)
        discovering += time.process_time() - parsed
        parsing += parsed - started
        size += len(source)
    print(f"parsing    {parsing:6.2f} s  {len(paths)} files, {size / 1e6:.1f} MB")
    print(f"discovery  {discovering:6.2f} s  {mutants} mutants")


if __name__ == "__main__":
    main()
