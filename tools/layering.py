"""Checks that dependencies point one way, and that slow headers stay out of ours."""

from __future__ import annotations

import re
from pathlib import Path

import graphlib

# What each part may include from other parts.
MODELS = ("support/", "reports/model/", "reports/trace/trace.hpp")
PARTS = {
    "app": ("kernels/", "probes/", "reports/", "scenarios/", "support/"),
    "probes": MODELS,
    "scenarios": MODELS,
    "reports": ("support/",),
    "support": (),
    "kernels": (),
}
# In these parts, the folders beside it that each folder may include.
FOLDERS = {
    "app": {
        "environments": "runner",
        "cli": "device_code doctor engine environments git passes runner suites workers",
        "doctor": "device_code workers",
        "git": "runner suites workers",
        "runner": "device_code drivers engine passes sources suites workers",
        "passes": "drivers engine suites workers",
        "drivers": "engine suites workers",
        "engine": "suites workers",
        "device_code": "sources",
        "sources": "",
        "workers": "suites",
        "suites": "",
    },
    "probes": {
        "counts": "heap process stacks",
        "heap": "process stacks",
        "stacks": "environment process",
        "syscalls": "environment process stacks",
        "environment": "process",
        "cuda_front": "process tracing",
        "tracing": "process",
        "process": "",
    },
    "reports": {
        "render": "json model stats",
        "compare": "findings model stats",
        "import": "json model stats trace",
        "findings": "model stats",
        "trace": "model stats",
        "json": "model",
        "stats": "model",
        "model": "",
    },
}
SLOW_HEADERS = ("CLI/", "nlohmann/", "boost/")
# reports/ is pure: no clocks and no processes.
IMPURE_HEADERS = ("chrono", "ctime", "time.h", "spawn.h", "sys/wait.h", "sys/time.h")
INCLUDE = re.compile(r'#\s*include ["<]([^">]+)[">]')


def fault(path: Path, header: str) -> str | None:
    (part, folder, *below), (used, *inner) = path.parts, header.split("/")
    if used in {*PARTS, "tests", "tools"} - {part} and not header.startswith(PARTS[part]):
        return f"{part}/ may not use {header}"
    allowed = [folder, *FOLDERS.get(part, {}).get(folder, "").split()]
    if used == part and part in FOLDERS and below and inner[0] not in allowed:
        return f"{part}/{folder}/ may not use {header}; tools/layering.py says what it may"
    if path.suffix == ".hpp" and header.startswith(SLOW_HEADERS):
        return f"{header} is slow to compile: include it from a .cpp file"
    if part == "reports" and header in IMPURE_HEADERS:
        return f"reports/ has no clocks or processes, so it may not use <{header}>"
    return None


def check(files: list[Path]) -> bool:
    faults = []
    folders: graphlib.TopologicalSorter[Path] = graphlib.TopologicalSorter()
    for path in (file for file in files if file.parts[0] in PARTS):
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            if not (include := INCLUDE.match(line)):
                continue
            if message := fault(path, include[1]):
                faults.append(f"{path}:{number}: {message}")
            folders.add(path.parent, *{Path(include[1]).parent} - {path.parent})
    try:
        folders.prepare()
    except graphlib.CycleError as cycle:
        faults.append("folders form a cycle: " + " uses ".join(map(str, reversed(cycle.args[1]))))
    print(*faults, sep="\n", end="\n" if faults else "")
    return not faults
