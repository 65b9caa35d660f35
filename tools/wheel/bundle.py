"""Makes a plain wheel portable: adds the libraries that it needs, and the CUDA modules.

`auditwheel repair` would start the program through a Python script on every run.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

GLIBC_MINOR = 28
TAG = f"manylinux_2_{GLIBC_MINOR}_x86_64"
MOST_BYTES = 60_000_000
FROM_THE_SYSTEM = {"libgcc_s.so.1", "libstdc++.so.6", "libz.so.1"}
LINKED_STATICALLY = {"cli11", "icu", "libboost-headers", "libhwy", "libstdcxx", "nlohmann_json"}


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def is_dynamic(path: Path) -> bool:
    result = subprocess.run(["patchelf", "--print-needed", path], capture_output=True)
    return result.returncode == 0 and bool(result.stdout)


def add_cuda_modules(work: Path, modules: Path) -> None:
    for built in work.glob("cuda*/modules/*.so"):
        folder = modules / built.parent.parent.name
        folder.mkdir(exist_ok=True)
        shutil.copy(built, folder)
        shutil.copy(work / "host/cuda_front.so", modules / built.name)


def add_libraries(prefix: Path, tools: Path) -> set[str]:
    """Returns their file names."""
    bundled = prefix / "lib/slowdiff/libraries"
    bundled.mkdir()
    binaries = [prefix / "bin/slowdiff", *(prefix / "lib/slowdiff").rglob("*")]
    binaries = [path for path in binaries if path.name != "py-spy" and is_dynamic(path)]
    for binary in binaries:
        needed = set(run("patchelf", "--print-needed", binary).split()) - FROM_THE_SYSTEM
        ours = sorted(name for name in needed if (tools / "lib" / name).exists())
        for name in ours:
            if not (bundled / name).exists():
                shutil.copy(tools / "lib" / name, bundled / name)
                run("x86_64-conda-linux-gnu-strip", "--strip-debug", bundled / name)
                binaries.append(bundled / name)
        path = "$ORIGIN/" + os.path.relpath(bundled, binary.parent)
        run("patchelf", *(["--set-rpath", path] if ours else ["--remove-rpath"]), binary)
    return {path.name for path in bundled.iterdir()}


def add_licences(prefix: Path, tools: Path, icu: Path, libraries: set[str]) -> None:
    folder = prefix / "share/doc/slowdiff/licences"
    folder.mkdir()
    lines = ["The wheel holds code from these packages of conda-forge.", ""]
    records = [record for record in tools.glob("conda-meta/*.json") if record.name[:4] != "icu-"]
    for record in sorted([*records, *icu.glob("conda-meta/icu-*.json")]):
        package = json.loads(record.read_text())
        files = {Path(file).name for file in package["files"] if file.startswith("lib/")}
        if package["name"] not in LINKED_STATICALLY and not files & libraries:
            continue
        lines.append(f"{package['name']} {package['version']}: {package['license']}")
        texts = Path(package["extracted_package_dir"], "info/licenses")
        if texts.is_dir():
            shutil.copytree(texts, folder / package["name"])
    (folder / "README").write_text("\n".join(lines) + "\n")


def bundle(work: Path, tools: Path, icu: Path, destination: Path) -> Path:
    wheel = [sys.executable, "-m", "wheel"]
    destination.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run(*wheel, "unpack", *work.glob("plain/*.whl"), "-d", scratch)
        (prefix,) = scratch.glob("*/*.data/data")
        add_cuda_modules(work, prefix / "lib/slowdiff")
        add_licences(prefix, tools, icu, add_libraries(prefix, tools))
        run(*wheel, "pack", prefix.parent.parent, "-d", scratch)
        tagged = run(*wheel, "tags", "--platform-tag", TAG, *scratch.glob("*.whl")).strip()
        return Path(shutil.copy(scratch / tagged, destination))


def main() -> None:
    wheel = bundle(*map(Path, sys.argv[1:]))
    verdict = run(sys.executable, "-m", "auditwheel", "show", wheel)
    print(verdict, file=sys.stderr)
    needed = re.search(r'platform\s+tag:\s+"manylinux_2_(\d+)_x86_64"', verdict)
    if not needed or int(needed[1]) > GLIBC_MINOR:
        sys.exit(f"{wheel}: auditwheel does not give it the tag {TAG}")
    if wheel.stat().st_size > MOST_BYTES:
        sys.exit(f"{wheel}: it is over {MOST_BYTES:,} bytes")
    print(wheel)


if __name__ == "__main__":
    main()
