"""Which of NVIDIA's libraries the wheel's modules get. The libraries here only tell their place."""

import os
import shutil
import subprocess
import sys

import pytest
from conftest import BUILD

pytestmark = pytest.mark.skipif("sanitize" in BUILD.name, reason="Python cannot load it")

PIP = "prefix/lib/python3.11/site-packages/nvidia"
FROM_PIP = {12: f"{PIP}/cuda_runtime/lib/libcudart.so.12", 13: f"{PIP}/cu13/lib/libcudart.so.13"}

PROGRAM = """
import ctypes, sys
name, *brought = sys.argv[1:]
for library in brought:
    ctypes.CDLL(library)
front, failure = ctypes.CDLL("prefix/lib/slowdiff/" + name), ctypes.c_char_p()
front.slowdiff_real_module.restype = ctypes.c_void_p
if handle := front.slowdiff_real_module(ctypes.byref(failure)):
    module = ctypes.CDLL("", handle=handle)
    module.built_for.restype = module.found.restype = ctypes.c_char_p
    print(module.built_for().decode(), module.found().decode())
else:
    print(failure.value.decode())
"""


def compile_library(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    flags = ["-shared", "-fPIC", f"-Wl,-soname,{path.name}", "-o", path]
    subprocess.run(["cc", "-xc", "-", *flags], input=source, text=True, check=True)


@pytest.fixture
def opened(tmp_path):
    folder = tmp_path / "an [odd] folder"

    def open_module(libraries, module="kernels_cuda.so", brought=(), driver=13000):
        for version in (12, 13):
            compile_library(
                folder / f"prefix/lib/slowdiff/cuda{version}" / module,
                f'const char *place(); const char* built_for() {{ return "{version}"; }}\n'
                "const char* found() { return place(); }",
            )
        shutil.copy(BUILD / "cuda_front.so", folder / "prefix/lib/slowdiff" / module)
        for path in libraries:
            compile_library(folder / path, f'const char* place() {{ return "{path}"; }}')
        for path in brought:
            compile_library(folder / path, "")
        version = f"int cuDriverGetVersion(int* version) {{ *version = {driver}; return 0; }}"
        compile_library(folder / "driver/libcuda.so.1", version)
        env = {**os.environ, "LD_LIBRARY_PATH": "driver", "CUDA_HOME": "toolkit"}
        command = [sys.executable, "-c", PROGRAM, module, *brought]
        return subprocess.check_output(command, cwd=folder, env=env, text=True).strip()

    return open_module


@pytest.mark.parametrize("version", [12, 13])
def test_pip_comes_before_a_toolkit(opened, version):
    toolkit = ["toolkit/lib64/libcudart.so.12", "toolkit/lib64/libcudart.so.13"]
    assert opened([*toolkit, FROM_PIP[version]]) == f"{version} {FROM_PIP[version]}"


@pytest.mark.parametrize(("driver", "version"), [(12040, 12), (13000, 13)])
def test_the_driver_chooses_between_two_versions(opened, driver, version):
    assert opened(FROM_PIP.values(), driver=driver) == f"{version} {FROM_PIP[version]}"


def test_a_program_is_traced_by_the_cupti_that_came_with_its_runtime(opened):
    beside = "torch/nvidia/cuda_cupti/lib/libcupti.so.12"
    libraries = [beside, f"{PIP}/cu13/lib/libcupti.so.13", f"{PIP}/cuda_cupti/lib/libcupti.so.12"]
    runtime = "torch/nvidia/cuda_runtime/lib/libcudart.so.12"
    assert opened(libraries, "trace_cupti.so", brought=[runtime]) == f"12 {beside}"


def test_a_library_that_does_not_load_gives_the_reason_and_the_remedy(opened):
    said = opened([], brought=["own/libcudart.so.12"])
    assert "undefined symbol: place" in said
    assert said.endswith("install slowdiff's extra [cu12] with pip, or set CUDA_HOME")
