"""A live `ab` reads the code of a slower kernel. The code is real; the stand-in gives the times."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from typing import Any

import pytest
from conftest import ROOT, Slowdiff
from cuda_builds import for_cards, nvcc
from stand_in import stand_in  # noqa: F401

PROGRAM = """#include <dlfcn.h>
#include <stdio.h>
{linkage}__global__ void wave(float* data) {{
  float value = data[threadIdx.x];
  value = value * {factor} + 1;
  data[threadIdx.x] = value;
}}
int main(int, char** argv) {{
  auto* launch = (int (*)(const char*, unsigned, void*))dlsym(RTLD_DEFAULT, "cudaStandInLaunch");
  for (int steps = atoi(argv[2]); steps > 0; --steps) {{
    launch("_Z4wavePf", atoi(argv[1]), nullptr);
    cudaDeviceSynchronize();
    dprintf(1, "step\\n");
  }}
}}
"""
BRIEF = ("--metric", "kernel", "--budget", "0.5s")
LAUNCH = 'cuda.cudaStandInLaunch(b"NAME", {us}, None); cuda.cudaDeviceSynchronize()'


def build(folder: Path, factor: str, *flags: str, linkage: str = "") -> Path:
    folder.mkdir(exist_ok=True)
    (folder / "wave.cu").write_text(PROGRAM.format(factor=factor, linkage=linkage))
    return nvcc(folder / "wave.cu", folder / "wave", "-lineinfo", "-cudart=shared", *flags)


@pytest.fixture(scope="module")
def libraries(tmp_path_factory: pytest.TempPathFactory) -> list[Path]:
    flags = ("-shared", "-Xcompiler=-fPIC", *for_cards(80, 90))
    return [build(tmp_path_factory.mktemp("side"), x, *flags) for x in ("0.3F", "0.3")]


def by_python(slowdiff: Slowdiff, env: Any, setup: str, name: str, files: list[Path]) -> Any:
    python = {
        "interpreter": sys.executable,
        "setup": "import ctypes, os, shutil\ncuda = ctypes.CDLL(None)\n" + setup,
        "stmt": LAUNCH.replace("NAME", name),
    }
    params = {"us": 300, "file": str(files[0])}
    scenario = slowdiff.write("s.json", {"name": "s", "python": python, "params": params})
    head = ("--head", "us=900", "--head", f"file={files[1]}")
    return slowdiff.json("ab", scenario, *BRIEF, *head, env=env, exits=1)["cases"][0]


def check_the_edit_is_named(case: Any) -> None:
    time, code = case["findings"][:2]
    assert (time["kind"], code["kind"]) == ("gpu_kernel", "kernel_code")
    assert "wave (wave.cu:5) now computes in double precision" in code["message"]
    assert time["source"] == code["source"] and time["message"].endswith("at wave.cu:5")
    assert code["evidence"]["architecture"] == "sm_90"
    edit = "-  value = value * 0.3F + 1;\n+  value = value * 0.3 + 1;"
    assert edit in code["evidence"]["hunk"]


def test_two_commands_and_their_steps(slowdiff: Slowdiff, stand_in: Any) -> None:  # noqa: F811
    for side, factor in (("old", "0.3F"), ("new", "0.3")):
        build(slowdiff.folder / side, factor, *for_cards(90))
    diff = slowdiff.json(
        "ab", "old/wave 20000 1", "new/wave 60000 1", *BRIEF, env=stand_in(), exits=1
    )
    check_the_edit_is_named(diff["cases"][0])

    commands = ("old/wave 5000 1000", "new/wave 50000 1000")
    diff = slowdiff.json("ab", "--steps", "line:step", *commands, env=stand_in(), exits=1)
    check_the_edit_is_named(diff["cases"][0])


def test_a_library_that_python_loads(
    slowdiff: Slowdiff,
    stand_in: Any,  # noqa: F811
    libraries: list[Path],
) -> None:
    def case_with(files: list[Path], name: str = "_Z4wavePf") -> Any:
        return by_python(slowdiff, stand_in(), "ctypes.CDLL('{file}')", name, files)

    check_the_edit_is_named(case_with(libraries))

    copies = [libraries[0], Path(shutil.copy(libraries[0], slowdiff.folder))]
    (time,) = case_with(copies)["findings"]
    assert time["message"].endswith("its code is the same")

    # As one that NVRTC made: that the files are the same says nothing of it.
    unknown = case_with(copies, "_Z5otherPf")
    assert "code" not in unknown["findings"][0]["evidence"]
    assert any("other: its machine code was not found" in note for note in unknown["notes"])


def test_a_cubin_in_tritons_cache(slowdiff: Slowdiff, stand_in: Any) -> None:  # noqa: F811
    cubins = [
        build(slowdiff.folder / side, factor, "-cubin", "-arch=sm_90", linkage='extern "C" ')
        for side, factor in (("old", "0.3F"), ("new", "0.3"))
    ]
    like_triton = """folder = os.environ["TRITON_CACHE_DIR"] + "/HASH"
os.makedirs(folder, exist_ok=True)
shutil.copy('{file}', folder + "/wave.cubin")"""
    env = stand_in() | {"TRITON_CACHE_DIR": str(slowdiff.folder / "cache")}
    check_the_edit_is_named(by_python(slowdiff, env, like_triton, "wave", cubins))


def test_a_plugin_whose_kernel_only_gets_more_to_do(
    slowdiff: Slowdiff,
    stand_in: Any,  # noqa: F811
) -> None:
    sides = []
    for faulty, option in enumerate(("--base", "--head")):
        flags = ("-shared", "-Xcompiler=-fPIC", "-cudart=shared", *for_cards(90))
        library = slowdiff.folder / f"faults{faulty}.so"
        source = ROOT / "tools" / "gpu" / "faults.cu"
        nvcc(source, library, *flags, f"-DFAULTY={faulty}", f"-I{ROOT}/kernels/include")
        sides += [option, f"library={library}"]
    scenario = ROOT / "tools" / "gpu" / "faults_scenario.json"
    more = ("--head", "rounds=50000", "--metric", "kernel", "--budget", "2s")
    (case,) = slowdiff.json("ab", scenario, *sides, *more, env=stand_in(), exits=1)["cases"]
    assert case["findings"][0]["evidence"]["code"] == "same"
