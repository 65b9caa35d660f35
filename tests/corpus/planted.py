"""The programs of this folder, each with one planted cause, and how to build them.

Each says "cause: KIND FUNCTION [SUBJECT]". FUNCTION is that of the right finding's source, or "-"
if it can have none. SUBJECT is part of the system call, or the environment's key, that it blames.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent


class Program:
    def __init__(self, source):
        self.source, self.name, self.text = source, source.stem, source.read_text()
        cause = re.search(r"cause: (\w+) (\S+) ?(.*)", self.text)
        self.kind, self.function, self.subject = cause.groups()
        flags = re.search(r"flags: (.+)", self.text)
        self.flags = [
            "-O2",
            "-pthread",
            "-fno-optimize-sibling-calls",
            *(flags[1].split() if flags else []),
        ]

    def build(self, folder, slow):
        """Returns the executable. With LIBRARY defined, the same file is its shared library."""
        folder = folder / self.name / ("slow" if slow else "fast")
        program = folder / self.name
        if program.exists():
            return program
        folder.mkdir(parents=True)
        compiler = "g++" if self.source.suffix == ".cpp" else "gcc"
        command = [compiler, self.source, *self.flags, f"-DSLOW={int(slow)}"]
        if "LIBRARY" in self.text:
            library = folder / f"lib{self.name}.so"
            subprocess.run([*command, "-DLIBRARY", "-shared", "-fPIC", "-o", library], check=True)
            command += [f"-L{folder}", f"-l{self.name}", f"-Wl,-rpath,{folder}"]
        subprocess.run([*command, "-o", program], check=True)
        return program

    def scenario(self, folder):
        """For a Python module: its run(slow), with `slow` as a parameter."""
        python = {
            "interpreter": sys.executable,
            "setup": f"from {self.name} import run",
            "stmt": "run({slow})",
        }
        variables = {"PYTHONPATH": str(FOLDER), "PYTHONDONTWRITEBYTECODE": "1"}
        scenario = {"name": self.name, "python": python, "params": {"slow": 1}, "env": variables}
        path = folder / f"{self.name}.json"
        path.write_text(json.dumps(scenario))
        return path

    def pair(self, folder, base_is_slow=False):
        """The arguments of `slowdiff ab` that compare a base with the slow head."""
        if self.source.suffix == ".py":
            base = f"slow={int(base_is_slow)}"
            return [self.scenario(folder), "--base", base, "--head", "slow=1"]
        return [self.build(folder, base_is_slow), self.build(folder, slow=True)]


def programs():
    sources = [path for path in FOLDER.iterdir() if path.suffix in {".c", ".cpp", ".py"}]
    return [Program(path) for path in sorted(sources) if path.name != "planted.py"]


def program(name):
    return next(one for one in programs() if one.name == name)
