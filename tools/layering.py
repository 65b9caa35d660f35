"""Checks that dependencies point one way, and that slow headers stay out of ours."""

from __future__ import annotations

import re
from pathlib import Path

# What each part may include besides itself.
MAY_USE = {
    "app": ("kernels/", "probes/", "reports/", "scenarios/", "support/"),
    "probes": ("support/", "reports/model/", "reports/trace/trace.hpp"),
    "scenarios": ("support/", "reports/model/"),
    "reports": ("support/",),
    "support": (),
    "kernels": (),
}
SLOW_HEADERS = ("CLI/", "nlohmann/", "boost/")
# reports/ is pure: no clocks and no processes.
IMPURE_HEADERS = ("chrono", "ctime", "time.h", "spawn.h", "sys/wait.h", "sys/time.h")
INCLUDE = re.compile(r'#\s*include ["<]([^">]+)[">]')


def fault(path: Path, header: str) -> str | None:
    part, used = path.parts[0], header.split("/")[0]
    if used in {*MAY_USE, "tests"} - {part} and not header.startswith(MAY_USE[part]):
        return f"{part}/ may not use {header}"
    if path.parts[:2] == ("reports", "model") and used == "reports" and "/model/" not in header:
        return f"reports/model may not use {header}"
    if path.suffix == ".hpp" and header.startswith(SLOW_HEADERS):
        return f"{header} is slow to compile: include it from a .cpp file"
    if part == "reports" and header in IMPURE_HEADERS:
        return f"reports/ has no clocks or processes, so it may not use <{header}>"
    return None


def check(files: list[Path]) -> bool:
    clean = True
    for path in files:
        if path.parts[0] not in MAY_USE:
            continue
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            include = INCLUDE.match(line)
            if include and (message := fault(path, include[1])):
                print(f"{path}:{number}: {message}")
                clean = False
    return clean
