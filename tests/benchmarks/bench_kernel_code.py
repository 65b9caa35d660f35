"""Two versions of cuRAND, from PyPI: their resources, and their diff beside NVIDIA's tools."""

from __future__ import annotations

import collections
import re
import subprocess
import sys
import time
from pathlib import Path

from costs import cost
from harness import BUILD, CACHE, SLOWDIFF, print_table, scratch, slowdiff_json

VERSIONS = ("10.4.0.35", "10.4.1.81")
CUOBJDUMP, NVDISASM = (BUILD / "modules" / name for name in ("cuobjdump", "nvdisasm"))
FUNCTION = re.compile(r"Function (\S+):\s+REG:(\d+) STACK:(\d+) SHARED:(\d+) LOCAL:(\d+)")


def library(version: str) -> Path:
    folder = CACHE / f"curand-{version}"
    if not folder.is_dir():
        install = ("install", "-q", "--no-deps", "--target", folder, f"nvidia-curand=={version}")
        subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return next(folder.glob("nvidia/*/lib/libcurand.so*"))


def output_of(*command: str | Path, folder: Path | None = None, text: str = "") -> str:
    return subprocess.check_output(command, cwd=folder, input=text, text=True)


def agreement(path: Path) -> str:
    """Kernels are told apart by their architecture and the start of their name."""
    theirs: collections.Counter[tuple[object, ...]] = collections.Counter()
    for part in output_of(CUOBJDUMP, "-res-usage", path).split("arch = ")[1:]:
        rows = FUNCTION.findall(part)
        names = output_of("c++filt", text="\n".join(row[0] for row in rows)).splitlines()
        for name, (_, registers, stack, shared, local) in zip(names, rows):
            figures = int(registers), int(stack) + int(local), int(shared)
            start = re.split("[<(]", name)[0].split()[-1]
            theirs.update([(part.split()[0], start, *figures)])
    ours = collections.Counter(
        (
            case["params"]["arch"],
            re.split("[<(]", case["scenario"])[0],
            *(case["counters"][name] for name in ("registers", "local_bytes", "shared_bytes")),
        )
        for case in slowdiff_json("show", path)["cases"]
    )
    return f"{sum((ours & theirs).values())} of {sum((ours | theirs).values())}"


def functions_in(cubin: Path) -> dict[str, tuple[str, bytes]]:
    """By symbol: its index and its bytes."""
    listing = subprocess.run(["readelf", "-SsW", cubin], capture_output=True, text=True).stdout
    indices = {name: i for i, name in re.findall(r"(\d+): \w+ +\w+ FUNC .* (\S+)\n", listing)}
    content = cubin.read_bytes()
    return {
        name: (indices[name], content[int(at, 16) : int(at, 16) + int(size, 16)])
        for name, at, size in re.findall(r" \.text\.(\S+) +PROGBITS +\w+ (\w+) (\w+)", listing)
    }


def nvidias_seconds(paths: list[Path], folder: Path) -> tuple[float, int]:
    """To unpack both, list their resources, and disassemble just the functions that differ.

    Finding those is not counted. Both sides' disassemblers run at once, as slowdiff's do.
    """
    start = time.perf_counter()
    sides = []
    for number, path in enumerate(paths):
        (side := folder / str(number)).mkdir()
        output_of(CUOBJDUMP, "-xelf", "all", path, folder=side)
        output_of(CUOBJDUMP, "-res-usage", path)
        sides.append(side)
    seconds = time.perf_counter() - start
    base, head = (
        {
            (cubin.name.split(".")[-2], name): (cubin, *function)
            for cubin in side.iterdir()
            for name, function in functions_in(cubin).items()
        }
        for side in sides
    )
    changed = collections.defaultdict(list)
    for key in base.keys() & head.keys():
        if base[key][2] != head[key][2]:
            changed[base[key][0], head[key][0]].append((base[key][1], head[key][1]))
    start = time.perf_counter()
    for cubins, indices in changed.items():
        commands = [
            [NVDISASM, "-c", "-gi", "-ndf", "-fun", ",".join(own), cubin]
            for cubin, own in zip(cubins, zip(*indices))
        ]
        runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
        if any([run.wait() for run in runs]):
            raise RuntimeError(f"nvdisasm failed on {cubins}")
    return seconds + time.perf_counter() - start, sum(map(len, changed.values()))


def main(arguments: list[str]) -> None:
    paths = [library(version) for version in VERSIONS]
    print_table(["cuRAND", "agree with cuobjdump"], zip(VERSIONS, map(agreement, paths)))
    with scratch() as folder:
        theirs, changed = nvidias_seconds(paths, folder)
    seconds, mebibytes = cost([SLOWDIFF, "diff", *paths])
    cells = f"{seconds:.1f} s, {mebibytes:.0f} MiB", f"{theirs:.1f} s", f"{seconds / theirs:.2f}x"
    print_table(["kernels changed", "diff", "NVIDIA's tools", "ratio"], [[changed, *cells]])
