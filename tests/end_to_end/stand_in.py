"""Runs programs against tests/cuda_stand_in, whose README lists the settings."""

import os
import subprocess

import pytest
from conftest import BUILD

FOLDER = BUILD / "tests" / "cuda_stand_in"
LIBRARY = FOLDER / "libcuda_stand_in.so"


def environment(*, sanitized=False, **settings):
    """The variables to add: `environment(driver="old")` also sets CUDA_STAND_IN_DRIVER."""
    variables = {"LD_PRELOAD": str(LIBRARY), "LD_LIBRARY_PATH": str(FOLDER)}
    settings["kernels"] = FOLDER / (
        "libhost_kernels_asan.so" if sanitized else "libhost_kernels.so"
    )
    settings["card"] = os.getpid()  # tests that run side by side have one each
    if sanitized:
        runtime = subprocess.check_output(["c++", "-print-file-name=libasan.so"], text=True)
        variables["LD_PRELOAD"] = f"{runtime.strip()}:{LIBRARY}"
        variables["ASAN_OPTIONS"] = "detect_leaks=0:detect_stack_use_after_return=0"
    return variables | {f"CUDA_STAND_IN_{key.upper()}": str(v) for key, v in settings.items()}


@pytest.fixture
def stand_in():
    """`environment`, in a build that has the GPU modules."""
    if not LIBRARY.exists():
        pytest.skip("this build has no CUDA toolkit, or its tests are not built")
    return environment
