"""Which GPU architectures a build compiles for."""

import subprocess

import pytest
from conftest import ROOT

HOPPER = "sm_75 sm_80 sm_90"
BLACKWELL = f"{HOPPER} sm_100 sm_103 sm_120 sm_121"


@pytest.mark.parametrize(
    ("known", "options", "chosen"),
    [
        (BLACKWELL, [], "75-real;80-real;90;100-real;120-real"),
        (HOPPER, [], "75-real;80-real;90"),
        (BLACKWELL, ["-DSLOWDIFF_ONE_ARCHITECTURE=ON"], "75"),
        (BLACKWELL, ["-DSLOWDIFF_ONE_ARCHITECTURE=ON", "-DCMAKE_CUDA_ARCHITECTURES=86"], "86"),
    ],
)
def test_blackwell_gets_machine_code_where_the_toolkit_knows_it(slowdiff, known, options, chosen):
    nvcc = slowdiff.write("nvcc", f"#!/bin/sh\nprintf '%s\\n' {known}\n")
    nvcc.chmod(0o755)
    script = slowdiff.write(
        "choose.cmake",
        f'include("{ROOT}/cmake/CudaArchitectures.cmake")\nmessage("${{CMAKE_CUDA_ARCHITECTURES}}")',
    )
    command = [
        "env",
        "CUDAARCHS=",
        "cmake",
        f"-DCMAKE_CUDA_COMPILER={nvcc}",
        *options,
        "-P",
        script,
    ]
    assert subprocess.run(command, capture_output=True, text=True).stderr.strip() == chosen
