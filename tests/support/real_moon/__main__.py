"""python -m tests.support.real_moon MOON HOME"""

import argparse
from pathlib import Path

from tests.support.real_moon import install

parser = argparse.ArgumentParser("python -m tests.support.real_moon", description=install.__doc__)
parser.add_argument("moon", type=Path, help="the real moon executable")
parser.add_argument("home", type=Path, help="the folder to make")
options = parser.parse_args()
install(options.moon, options.home.absolute())
