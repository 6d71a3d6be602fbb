"""python -m tests.support.real_moon MOON HOME [MODULE...]"""

import argparse
from pathlib import Path

from tests.support.real_moon import install, register_dependencies

parser = argparse.ArgumentParser("python -m tests.support.real_moon", description=install.__doc__)
parser.add_argument("moon", type=Path, help="the real moon executable")
parser.add_argument("home", type=Path, help="the folder to make, unless it is there")
parser.add_argument("modules", type=Path, nargs="*", help="modules whose .mooncakes this moon is to know")
options = parser.parse_args()
if not options.home.exists():
    install(options.moon, options.home.absolute())
for module in options.modules:
    register_dependencies(module, options.home)
