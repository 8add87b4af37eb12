"""`python -m benchmarks SUITE ...`: each suite is a module with `add_arguments` and `run`."""

import argparse
import importlib
import pkgutil
from pathlib import Path

from benchmarks import __doc__ as description

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=description)
commands = parser.add_subparsers(required=True, metavar="SUITE")
for found in pkgutil.iter_modules([str(Path(__file__).parent / "suites")]):
    suite = importlib.import_module(f"benchmarks.suites.{found.name}")
    command = commands.add_parser(found.name, help=suite.__doc__, description=suite.__doc__)
    command.add_argument("--rounds", type=int, default=3, help="runs of each program (default 3)")
    command.add_argument("--workers", type=int, default=2, help="threads for each (default 2)")
    suite.add_arguments(command)
    command.set_defaults(run=suite.run)
arguments = parser.parse_args()
arguments.run(arguments)
