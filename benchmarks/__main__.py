"""Runs the suites named, or all of them, and prints a Markdown table for each."""

import argparse
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

import benchmarks.suites
from benchmarks.bench import HEADER, open_bench

SUITES = [module.name for module in iter_modules(benchmarks.suites.__path__)]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
parser.add_argument("--datasets", type=Path, help="the folder of public data sets, with index.json")
parser.add_argument("--seed", type=int, help="draw the inputs from this seed, not a fresh one")
parser.add_argument("--only", default="", help="run only the cases whose name contains this")
arguments = parser.parse_args()

with open_bench(arguments.datasets, arguments.seed) as bench:
    print(f"Seed {bench.seed}")
    for name in arguments.suites or SUITES:
        suite = import_module(f"benchmarks.suites.{name}")
        print(f"\n### {suite.__doc__.splitlines()[0]}\n")
        header = getattr(suite, "HEADER", HEADER)
        bench.print_cells(*header)
        bench.print_cells(*["---"] * len(header))
        for case in suite.CASES:
            if arguments.only in case.__name__:
                case(bench)
