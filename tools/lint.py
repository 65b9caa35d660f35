"""Formatting, clang-tidy, layering, ruff and mypy. Run it through ./dev lint or ./dev format."""

from __future__ import annotations

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import layering
import type_names

ROOT = Path(__file__).resolve().parent.parent
TOOLS = Path(sys.executable).parent
# clang-tidy is slow, so a pass is remembered by the content of the file and of our headers in it.
PASSED = TOOLS.parent.parent / "tidy"
NATIVE_SUFFIXES = {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}
# The build's commands, less GCC's precompiled header, which Clang cannot read.
TIDY_COMMANDS = ROOT / "build" / "tidy" / "compile_commands.json"
PRECOMPILED = re.compile(r" -(include \S*cmake_pch\S*|fpch-preprocess)")
INCLUDE = re.compile(r'^#\s*include "([^"]+)"', re.MULTILINE)


def project_files() -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, text=True).split("\0")
    return [Path(name) for name in names if Path(name).is_file()]


def succeeds(command: list[str | Path], files: list[Path]) -> bool:
    return not files or subprocess.run([*command, *files]).returncode == 0


def fingerprint(source: Path) -> str:
    digest = hashlib.sha256(Path(".clang-tidy").read_bytes())
    reached = [source]
    for path in reached:
        digest.update(path.read_bytes())
        for name in INCLUDE.findall(path.read_text(errors="replace")):
            reached += [
                h for h in (Path(name), path.parent / name) if h.is_file() and h not in reached
            ]
    return digest.hexdigest()


def tidy(source: Path) -> bool:
    stamp = PASSED / fingerprint(source)
    if stamp.exists():
        return True
    command = ["clang-tidy-19", f"-p={TIDY_COMMANDS.parent}", "--quiet", "--extra-arg=-w"]
    result = subprocess.run([*command, source], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def commands_by_file() -> list[dict[str, str]]:
    """The build's commands, as if it compiled each file of a unit by itself."""
    commands = []
    for entry in json.loads(PRECOMPILED.sub("", Path("build/compile_commands.json").read_text())):
        unit = entry["file"]
        for file in INCLUDE.findall(Path(unit).read_text()) if "/Unity/" in unit else [unit]:
            commands.append(
                {**entry, "file": file, "command": entry["command"].replace(unit, file)}
            )
    return commands


def tidy_all(files: list[Path]) -> bool:
    commands = commands_by_file()
    TIDY_COMMANDS.parent.mkdir(exist_ok=True)
    TIDY_COMMANDS.write_text(json.dumps(commands))
    compiled = {Path(entry["file"]).resolve() for entry in commands}
    sources = [path for path in files if path.suffix in {".c", ".cpp"} and ROOT / path in compiled]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(int(os.environ.get("JOBS", os.cpu_count() or 1))) as pool:
        return all(list(pool.map(tidy, sources)))


def main(action: str, *chosen: str) -> int:
    places = [Path(place).resolve() for place in chosen] or [ROOT]
    os.chdir(ROOT)
    files = [f for f in project_files() if any((ROOT / f).is_relative_to(p) for p in places)]
    native = [path for path in files if path.suffix in NATIVE_SUFFIXES]
    python = [path for path in files if path.suffix == ".py"]
    if action == "format":
        succeeds(["clang-format-19", "-i"], native)
        succeeds([TOOLS / "ruff", "check", "-q", "--fix-only"], python)
        succeeds([TOOLS / "ruff", "format", "-q"], python)
        return 0

    typed = [path for path in python if path.parts[0] != "tests"]
    results = {
        "clang-format": succeeds(["clang-format-19", "--dry-run", "--Werror"], native),
        "layering": layering.check(native),
        "type names": type_names.check(native),
        "ruff check": succeeds([TOOLS / "ruff", "check", "-q"], python),
        "ruff format": succeeds([TOOLS / "ruff", "format", "-q", "--check"], python),
        "mypy": succeeds([TOOLS / "mypy", "--no-error-summary"], typed),
        "clang-tidy": tidy_all(native),
    }
    failed = [name for name, passed in results.items() if not passed]
    print(f"lint: {', '.join(failed)} failed" if failed else "lint: clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
