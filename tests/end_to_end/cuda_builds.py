"""Compiles kernels for the tests that read machine code."""

from __future__ import annotations

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD

EDITED_KERNELS = Path(__file__).parent / "programs" / "edited_kernels.cu"


def find_nvcc() -> str:
    """The build's own, where NVIDIA's readers are there too."""
    found = re.search(r"CMAKE_CUDA_COMPILER:\w+=(/.*)", (BUILD / "CMakeCache.txt").read_text())
    if not found:
        pytest.skip("this build has no CUDA toolkit")
    for tool in ("cuobjdump", "nvdisasm"):
        if not shutil.which(tool, path=f"{BUILD / 'modules'}:{Path(found[1]).parent}"):
            pytest.skip(f"{tool} is missing; ./dev build fetches it")
    return found[1]


def nvcc(source: Path, output: Path, *flags: object) -> Path:
    command = [find_nvcc(), "-std=c++20", source, "-o", output, *map(str, flags)]
    subprocess.run(command, check=True, timeout=300)
    return output


def for_cards(*numbers: int) -> list[str]:
    return [f"-gencode=arch=compute_{number},code=sm_{number}" for number in numbers]
