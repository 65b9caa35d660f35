"""Is the first finding right for real regressions between Python releases? (10 minutes)

Each is run as a statement, and as a script under two interpreters. --only WORD chooses by name or
form, and --show prints every finding. The list is regressions/python.json under SLOWDIFF_DATA.
A finding is graded by its `source`: the function, the file, and the code on that line.
"""

import argparse
import json
import linecache
import os
import shlex
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from harness import CACHE, ROOT, print_table, scratch, slowdiff_json

DATA = Path(os.environ.get("SLOWDIFF_DATA", ROOT.parent / "shared" / "data"))
SCRIPT_SECONDS = 0.3
ONE_SECOND = """import sys, time
while time.process_time() < float(sys.argv[1]):
    sum(range(100000))
"""


def interpreter(regression, side):
    folder = CACHE / "regressions" / regression["name"] / side
    python = folder / "bin" / "python"
    if not list(folder.glob("lib/*/site-packages/*.dist-info")):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        pip = [sys.executable, "-m", "pip", "--python", python, "install", "-q"]
        subprocess.run([*pip, *regression[f"{side}_requirements"]], check=True)
    return python


def as_statement(regression, pythons, folder):
    work = {"setup": regression["setup"], "stmt": regression["stmt"], "interpreter": "{python}"}
    scenario = folder / "scenario.json"
    scenario.write_text(json.dumps({"name": "s", "python": work, "params": {"python": "python"}}))
    return [scenario, "--base", f"python={pythons[0]}", "--head", f"python={pythons[1]}"]


def as_script(regression, pythons, folder):
    """It repeats the statement for as many times as take the head a while."""
    if "command" in regression:
        return [regression["command"].format(python=python) for python in pythons]
    script = folder / "script.py"
    once = f"{regression['setup']}\ndef once():\n{textwrap.indent(regression['stmt'], '    ')}\n"
    script.write_text(once + "import timeit; once(); print(timeit.timeit(once, number=1))")
    seconds = float(subprocess.check_output([pythons[1], script]))
    script.write_text(once + f"for _ in range({1 + int(SCRIPT_SECONDS / seconds)}): once()\n")
    return [shlex.join([str(python), str(script)]) for python in pythons]


def place_of(found, roots):
    """Its source's function and file, and that line as it stands under one of `roots`."""
    source = found.get("source", {})
    paths = [root / source["file"] for root in roots if "line" in source]
    lines = [linecache.getline(str(path), source["line"]).strip() for path in paths]
    return " ".join([source.get("function", ""), source.get("file", ""), *lines])


def judged(name, form, arguments, words, shows, roots=(), **options):
    """A row: whether it is called slower, with one of `words` at its first finding's source."""
    start = time.monotonic()
    case = slowdiff_json("ab", *arguments, **options)["cases"][0]
    seconds = time.monotonic() - start
    first = (case["findings"] or [{"kind": "none"}])[0]
    if shows:
        print(name, form, case["verdict"], case.get("reason", ""))
        for found in case["findings"]:
            print(f"  {found['kind']}: {found['message']} {found.get('source')}")
        print("".join(f"    {note}\n" for note in case.get("notes", [])), end="", flush=True)
    is_right = case["verdict"] == "slower" and any(word in place_of(first, roots) for word in words)
    change = f"{case.get('ratio') or 0:.2f}x"
    return [name, form, change, f"{seconds:.0f} s", first["kind"], "right" if is_right else "WRONG"]


def options_in(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", default="")
    parser.add_argument("--show", action="store_true")
    return parser.parse_known_args(arguments)[0]


def print_score(rows):
    print_table(["regression", "as", "change", "took", "first finding", ""], rows)
    print(f"{sum(row[-1] == 'right' for row in rows)} of {len(rows)} right\n")


def print_cost():
    with scratch() as folder:
        (folder / "script.py").write_text(ONE_SECOND)
        sides = [f"{sys.executable} script.py {seconds}" for seconds in (0.7, 1)]
        rows = []
        for flags in (["--no-explain"], []):
            start = time.monotonic()
            case = slowdiff_json("ab", *sides, *flags, cwd=folder)["cases"][0]
            rows.append(
                [" ".join(["ab", *flags]), case["pairs"], f"{time.monotonic() - start:.1f} s"]
            )
    print_table(["a script of one second", "pairs", "took"], rows)


def main(arguments):
    options = options_in(arguments)
    if options.only in "cost":
        print_cost()
    listed = DATA / "regressions" / "python.json"
    if not listed.exists():
        print(f"skipped: there is no {listed}")
        return
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for form, make in (("statement", as_statement), ("script", as_script)):
        rows = []
        for regression in json.loads(listed.read_text()):
            name, words = regression["name"], regression["must_contain_any"]
            if options.only not in f"{name} {form}":
                continue
            pythons = [interpreter(regression, side) for side in ("base", "head")]
            with scratch() as folder:
                sides = (as_script if "command" in regression else make)(
                    regression, pythons, folder
                )
                roots = list(pythons[1].parents[1].glob("lib/*/site-packages"))
                rows.append(judged(name, form, sides, words, options.show, roots, cwd=folder))
        print_score(rows)
