"""Runs the benchmarks: each bench_NAME.py here has a docstring and a main(arguments)."""

import importlib
import sys
from pathlib import Path

NAMES = sorted(path.stem[len("bench_") :] for path in Path(__file__).parent.glob("bench_*.py"))


def load(name):
    return importlib.import_module(f"bench_{name}")


def main(arguments):
    first_flag = next((i for i, word in enumerate(arguments) if word[0] == "-"), len(arguments))
    names, flags = arguments[:first_flag], arguments[first_flag:]
    if "--list" in flags or not set(names) <= set(NAMES):
        print("usage: ./dev bench [NAME...] [FLAG...]\n")
        for name in NAMES:
            print(f"  {name:12} {load(name).__doc__.splitlines()[0]}")
        return 0 if "--list" in flags else 2
    for name in names or NAMES:
        print(f"\n== {name}: {load(name).__doc__.splitlines()[0]}", flush=True)
        load(name).main(flags)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
