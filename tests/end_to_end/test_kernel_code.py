"""Kernels' machine code, read from real builds with no GPU."""

from __future__ import annotations

import gzip
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest
from conftest import BUILD, ROOT, Slowdiff
from cuda_builds import EDITED_KERNELS, find_nvcc, for_cards, nvcc
from test_ab import Repository

SMALL = "__global__ void fill(float* out) { out[threadIdx.x] = VALUE; }\n"
INDEXED = """__global__ void pick(float* data, int at) {
  float kept[SIZE];
  for (int i = 0; i < SIZE; ++i) kept[i] = data[i];
  data[0] = kept[at];
}
"""


@pytest.fixture(scope="module")
def builds(tmp_path_factory: pytest.TempPathFactory) -> list[Path]:
    """The edited one has its lines moved down too, as an edit would."""
    paths = []
    for edited, above in enumerate(("", "// a remark\n" * 3)):
        source = tmp_path_factory.mktemp("kernels") / "kernels.cu"
        source.write_text(above + EDITED_KERNELS.read_text())
        flags = ("-c", "-lineinfo", f"-DEDITED={edited}", *for_cards(80, 90))
        paths.append(nvcc(source, source.with_suffix(".o"), *flags))
    return paths


def compiled(slowdiff: Slowdiff, name: str, text: str, *flags: object) -> Path:
    source = slowdiff.write(f"{name}.cu", text)
    return nvcc(source, slowdiff.folder / name, *(flags or ("-cubin", "-arch=sm_90")))


def by_id(document: Any) -> dict[str, Any]:
    return {case["id"]: case for case in document["cases"]}


def test_each_change_is_named_at_its_line(slowdiff: Slowdiff, builds: list[Path]) -> None:
    cases = by_id(slowdiff.json("diff", *builds, exits=1))
    lines = builds[1].with_suffix(".cu").read_text().splitlines()
    marks = [(n, re.search(r"  // (\w+): (\w+)$", line)) for n, line in enumerate(lines, 1)]
    planted = [(number, *mark.groups()) for number, mark in marks if mark]
    assert len(planted) == 6
    for card in ("sm_80", "sm_90"):
        for number, kernel, change in planted:
            case = cases[f"{kernel}/arch={card}"]
            first = case["findings"][0]
            assert (first["kind"], first["evidence"]["change"]) == ("kernel_code", change)
            assert first["source"] == {"function": kernel, "file": "kernels.cu", "line": number}
            assert f"kernels.cu:{number}" in first["message"]
            assert first["evidence"]["text"] == lines[number - 1].strip()
            assert case["verdict"] == ("slower" if change == "spills" else "same")
        # Its assert has another line, so its bytes do differ.
        assert cases[f"untouched/arch={card}"]["findings"] == []
    assert "100 -> 300" in cases["repeat/arch=sm_90"]["findings"][0]["message"]


def test_the_way_back_passes_and_tells_the_gains(slowdiff: Slowdiff, builds: list[Path]) -> None:
    cases = by_id(slowdiff.json("diff", *reversed(builds), "--no-source", "--filter", "*sm_90"))
    assert cases["window/arch=sm_90"]["verdict"] == "faster"
    assert "no longer uses local memory" in cases["window/arch=sm_90"]["findings"][0]["message"]
    gained = cases["add_up/arch=sm_90"]["findings"][0]
    assert "gained vector" in gained["message"] and "text" not in gained["evidence"]


@pytest.mark.parametrize("form", ["table", "markdown", "junit"])
def test_it_is_never_worded_as_a_time(slowdiff: Slowdiff, builds: list[Path], form: str) -> None:
    base, head = builds
    for command in (("diff", base, head), ("diff", head, base), ("history", base, base, head)):
        text = slowdiff(*command, "--format", form, "--filter", "window*", exits=(0, 1)).stdout
        assert "local memory" in text
        assert not re.search("slower|faster|wall", text, re.IGNORECASE), text


def test_resources_are_those_of_ptxas(slowdiff: Slowdiff) -> None:
    source = slowdiff.write("k.cu", INDEXED.replace("float kept", "__shared__ float kept"))
    command = [find_nvcc(), "-DSIZE=12000", "-arch=sm_80", "-cubin", "-Xptxas=-v", source]
    said = subprocess.run(command, cwd=slowdiff.folder, capture_output=True, text=True).stderr
    (case,) = slowdiff.json("show", "k.cubin")["cases"]
    assert case["id"] == "pick/arch=sm_80"
    assert f"Used {case['counters']['registers']} registers" in said
    assert (case["counters"]["shared_bytes"], case["counters"]["local_bytes"]) == (48000, 0)
    assert re.search(r"pick +\d+ +0 B +46.9 KiB", slowdiff("show", "k.cubin").stdout)


def test_a_bound_on_the_block_limits_occupancy(slowdiff: Slowdiff) -> None:
    text = INDEXED.replace("float kept", "__shared__ float kept").replace("SIZE", "12000")
    bounded = compiled(slowdiff, "bounded", text.replace("pick", "__launch_bounds__(128) pick"))
    # Four blocks of four warps fit into 228 KiB, and a multiprocessor holds 64 warps.
    assert slowdiff.json("show", bounded)["cases"][0]["counters"]["occupancy"] == 0.25


def test_any_more_local_memory_fails_and_a_stored_report_serves_as_base(slowdiff: Slowdiff) -> None:
    base, head = (compiled(slowdiff, f"k{n}", INDEXED.replace("SIZE", str(n))) for n in (200, 204))
    (case,) = slowdiff.json("diff", base, head, exits=1)["cases"]
    assert (case["base"], case["head"]) == (800, 816)
    assert case["metrics"].keys() == {"registers", "shared_bytes", "code_bytes", "occupancy"}
    assert "source" not in case["findings"][0] and "pick" in case["findings"][0]["message"]
    assert "-lineinfo" in case["notes"][0]
    slowdiff("diff", base, head, "--threshold", "5%")
    slowdiff("diff", base, head, "--metric", "shared_bytes")
    slowdiff("show", base, "-o", "base.json")
    slowdiff("diff", "base.json", head, exits=1)
    slowdiff("history", "base.json", base, head, exits=1)
    slowdiff("history", base, head, base, "--order", "given")


def test_sources_of_one_name_and_archives_lose_no_kernel(slowdiff: Slowdiff) -> None:
    objects = []
    for name in ("one", "two"):
        source = slowdiff.write(f"{name}/k.cu", SMALL.replace("fill", name))
        flags = ("-c", "-DVALUE=1", "-lineinfo", "-Xcompiler=-fPIC", *for_cards(90))
        objects.append(nvcc(source, slowdiff.folder / f"{name}.o", *flags))
    subprocess.run(["ar", "rcs", "both.a", *objects], cwd=slowdiff.folder, check=True)
    subprocess.run(["cc", "-shared", "-o", "both.so", *objects], cwd=slowdiff.folder, check=True)
    for file in ("both.a", "both.so"):
        assert list(by_id(slowdiff.json("show", file))) == ["one/arch=sm_90", "two/arch=sm_90"]


def test_a_change_in_a_called_function_is_its_kernels(slowdiff: Slowdiff) -> None:
    text = """__device__ __noinline__ float scaled(float x) {{
      return x * {} + 1;
    }}
    static __global__ void call(float* data) {{ *data = scaled(*data); }}
    void launch() {{ call<<<1, 1>>>(nullptr); }}"""
    flags = ("-c", "-rdc=true", "-lineinfo", *for_cards(90))
    sides = [compiled(slowdiff, n, text.format(x), *flags) for n, x in (("a", ".3F"), ("b", ".3"))]
    (case,) = slowdiff.json("diff", *sides)["cases"]
    assert case["id"] == "call/arch=sm_90"
    assert "call (b.cu:2) now computes in double precision" in case["findings"][0]["message"]
    assert "+      return x * .3 + 1;" in case["findings"][0]["evidence"]["hunk"]


def test_files_without_machine_code_say_what_they_hold(slowdiff: Slowdiff) -> None:
    ptx = compiled(slowdiff, "ptx", SMALL, "-c", "-DVALUE=1", "-arch=compute_90")
    assert "holds PTX for sm_90 and no machine code" in slowdiff("show", ptx, exits=2).stderr
    assert "no CUDA device code" in slowdiff("diff", "/bin/sh", "/bin/sh", exits=2).stderr
    empty = compiled(slowdiff, "empty", "__device__ int value;")
    assert "holds no kernel" in slowdiff("show", empty, exits=2).stderr


def test_a_damaged_file_is_an_error(slowdiff: Slowdiff, builds: list[Path]) -> None:
    whole = builds[0].read_bytes()
    cubin = compiled(slowdiff, "k", INDEXED.replace("SIZE", "9")).read_bytes()
    for content, said in (
        (whole[: len(whole) // 2], "cut short"),
        (whole.replace(b"\x50\xed\x55\xba", b"\x51\xed\x55\xba"), "damaged"),
        (cubin[: len(cubin) // 2], "damaged"),
        (gzip.compress(whole), "unpack"),
    ):
        (slowdiff.folder / "bad").write_bytes(content)
        error = slowdiff("diff", builds[0], "bad", exits=2).stderr
        assert error.startswith("slowdiff: bad: ") and said in error, error


def test_a_failing_disassembler_leaves_the_gate(slowdiff: Slowdiff, builds: list[Path]) -> None:
    modules = slowdiff.folder / "modules"
    slowdiff.write("modules/nvdisasm", "#!/bin/sh\necho too old >&2\nexit 1\n").chmod(0o755)
    if (BUILD / "modules" / "cuobjdump").exists():
        shutil.copy(BUILD / "modules" / "cuobjdump", modules)
    diff = slowdiff.json("diff", *builds, env={"SLOWDIFF_MODULE_DIR": str(modules)}, exits=1)
    case = by_id(diff)["window/arch=sm_90"]
    assert case["findings"] == [] and "too old" in case["notes"][0]


def test_two_commits_are_compared_with_line_tables_added(slowdiff: Slowdiff) -> None:
    repository = Repository(slowdiff)
    for index in ("3", "at"):
        slowdiff.write("src/k.cu", INDEXED.replace("SIZE", "200").replace("[at]", f"[{index}]"))
        repository.git("add", "src")
        repository.git("commit", "-qm", "edit")
    build = ("ab", "--git", "HEAD~..HEAD", "--build", f"{find_nvcc()} -cubin src/k.cu")
    (case,) = slowdiff.json(*build, "--suite", "cubin", "--", "k.cubin", exits=1)["cases"]
    first = case["findings"][0]
    assert first["source"]["file"] == "src/k.cu"
    assert "+  data[0] = kept[at];" in first["evidence"]["hunk"]
    missing = slowdiff(*build, "--suite", "cubin", "--", "k.so", exits=2).stderr
    assert "k.so of " in missing and "no such file" in missing
    assert "slowdiff diff" in slowdiff("run", "--suite", "cubin", "--", "k.cubin", exits=2).stderr


@pytest.mark.parametrize("source", sorted(ROOT.glob("kernels/*/*.cu")), ids=lambda p: p.parent.name)
def test_our_own_kernels_do_not_spill(slowdiff: Slowdiff, source: Path) -> None:
    flags = ("-fatbin", f"-I{ROOT}", f"-I{ROOT}/kernels/include", *for_cards(80, 90))
    cases = slowdiff.json("show", nvcc(source, slowdiff.folder / "k.fatbin", *flags))["cases"]
    assert cases
    assert {case["id"]: case["counters"]["local_bytes"] for case in cases} == {
        case["id"]: 0 for case in cases
    }
