"""What every benchmark needs: the executable, a scratch folder and a table."""

import contextlib
import json
import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SLOWDIFF_BUILD", ROOT / "build"))
SLOWDIFF = BUILD / "slowdiff"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "slowdiff"


def gated_json(command, *args, **options):
    """The JSON that a command prints, and its exit code."""
    argv = [SLOWDIFF, command, "--format", "json", *map(str, args)]
    result = subprocess.run(argv, capture_output=True, text=True, **options)
    if not result.stdout:
        raise RuntimeError(result.stderr)
    return json.loads(result.stdout), result.returncode


def slowdiff_json(command, *args, **options):
    """The JSON that a command prints, whatever its verdict."""
    return gated_json(command, *args, **options)[0]


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="slowdiff-bench-") as folder:
        yield Path(folder)


def git_in(folder):
    def git(*words):
        who = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
        return subprocess.check_output(["git", *who, *words], cwd=folder, text=True).strip()

    return git


def print_table(header, rows):
    cells = [[str(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip(), flush=True)
