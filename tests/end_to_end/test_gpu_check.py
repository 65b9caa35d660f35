"""gpu-bundle, and gpu-check in it: which is also where every GPU case runs on the stand-in."""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from conftest import BUILD, ROOT
from stand_in import LIBRARY, environment


def dev(folder, *args, env):
    command = [folder / "dev", *args]
    return subprocess.run(
        command, env=os.environ | env, capture_output=True, text=True, timeout=600
    )


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    if not LIBRARY.exists():
        pytest.skip("this build has no CUDA toolkit")
    archive = tmp_path_factory.mktemp("a folder") / "bundle.tar.gz"
    packed = dev(ROOT, "gpu-bundle", archive, env={"SLOWDIFF_BUILD": str(BUILD)})
    assert packed.returncode == 0, packed.stderr
    assert archive.stat().st_size < 50 << 20
    with tarfile.open(archive) as contents:
        contents.extractall(archive.parent)
    return archive.parent / "slowdiff-gpu"


def test_the_archive_holds_our_libraries_and_none_of_nvidias(bundle):
    names = {path.name.split(".")[0] for path in (bundle / "lib").iterdir()}
    assert {"libfmt", "libopenblas"} <= names
    assert not {"libc", "libcudart", "libcupti", "libcusolver"} & names


def test_the_archive_holds_nvbench(bundle):
    found = subprocess.check_output([bundle / "tools/gpu/find-nvbench", bundle], text=True)
    assert found.strip() == str(bundle / "nvbench")
    for name in ("lib/libnvbench.so", "include/nvbench/nvbench.cuh", "licenses/LICENSE"):
        assert (bundle / "nvbench" / name).is_file()


def test_every_gpu_case_passes_on_the_stand_in(bundle, slowdiff):
    result = dev(bundle, "gpu-check", "--small", env=environment())
    assert result.returncode == 0, result.stdout + result.stderr
    assert "0 failed and 8 skipped on CUDA stand-in (not a GPU)" in result.stdout

    for name in ("serialize", "huge-tensor", "dataloader", "gesv", "overhead"):
        report = json.loads((bundle / "build" / "gpu-check" / f"{name}.json").read_text())
        assert {case["status"] for case in report["cases"]} == {"ok"}
        sizes = ("--set", "batch=1") if name == "gesv" else ()
        assert len(report["cases"]) == slowdiff("list", name, *sizes).stdout.count("device=gpu")


def test_a_part_keeps_its_table_and_can_be_resumed(bundle, tmp_path):
    part = ("gpu-check", "--small", "--part", "solvers", "-o", tmp_path)
    first = dev(bundle, *part, env=environment())
    assert first.returncode == 0, first.stdout + first.stderr
    assert "cublas_batched" in (tmp_path / "solvers.txt").read_text()
    (tmp_path / "warp.json").unlink()
    again = dev(bundle, *part, "--resume", env=environment())
    assert "warp.json" in again.stderr and "cublas_batched.json" not in again.stderr
    assert "2 passed, 0 failed" in again.stdout
    assert '"solvers"' in dev(bundle, "gpu-check", "--part", "solver", env=environment()).stderr


@pytest.mark.parametrize(("part", "rows"), [("solvers", 3), ("pytorch-faults", 10)])
def test_the_parts_that_need_pytorch_pass(bundle, tmp_path, part, rows):
    env = environment() | {
        "PYTHONPATH": str(Path(__file__).parent / "programs" / "stand_in_torch"),
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    result = dev(bundle, "gpu-check", "--small", "--part", part, "-o", tmp_path, env=env)
    assert f"{rows} passed, 0 failed and 0 skipped" in result.stdout, result.stdout + result.stderr


def test_a_broken_device_fails_the_check(bundle):
    broken = environment(fail="cudaDeviceSynchronize=700")
    result = dev(bundle, "gpu-check", "--small", "--part", "built-ins", env=broken)
    assert result.returncode == 1
    assert "FAILED" in result.stdout
    assert "illegal memory access" in result.stdout


def test_with_no_gpu_it_says_so(tmp_path):
    env = {"SLOWDIFF_BUILD": str(BUILD), "CUDA_VISIBLE_DEVICES": ""}
    result = dev(ROOT, "gpu-check", "-o", tmp_path, env=env)
    assert result.returncode == 2
    assert "nothing was checked, because no GPU works here" in result.stderr
    assert result.stdout == ""
