"""gesv beside LAPACK called directly, MKL and PyTorch, on one thread.

Flags: --small leaves out n = 3600, and --baseline PROGRAM adds method=batched of another build of
slowdiff. Set SLOWDIFF_TORCH_PYTHON to a Python that has PyTorch.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from harness import BUILD, CACHE, print_table, slowdiff_json

DIRECT = BUILD / "tests" / "benchmarks" / "gesv" / "direct_lapack"
DIRECT_MKL = Path(__file__).parent / "gesv" / "direct_mkl.py"
MKL = next((CACHE / "mkl").glob("**/libmkl_rt.so.*"), None)
# Sides take turns, so that the machine's drift reaches all of them.
ROUNDS = 5
LARGE_ROUNDS = 2

TORCH = """
import sys, time, torch
torch.set_num_threads(1)
dtype = {"f32": torch.float32, "f64": torch.float64}[sys.argv[1]]
a, b = torch.rand(1000, 30, 30, dtype=dtype) * 2 - 1, torch.rand(1000, 30, 1, dtype=dtype)
torch.linalg.solve(a, b)
for _ in range(20):
    start = time.perf_counter()
    torch.linalg.solve(a, b)
    print(time.perf_counter() - start)
"""


def printed_times(argv, env):
    output = subprocess.run([*map(str, argv)], env=env, check=True, stdout=subprocess.PIPE).stdout
    return [float(line) for line in output.split()]


def our_case(env, *flags, **params):
    settings = [word for key, value in params.items() for word in ("--set", f"{key}={value}")]
    report = slowdiff_json(
        "run", "gesv", "--device", "cpu", "--no-explain", *flags, *settings, env=env
    )
    (case,) = report["cases"]
    return case


def samples(case):
    return [seconds for process in case["processes"] for seconds in process["samples"]]


def fair_environment():
    """OpenBLAS falls back to SSE3 on a CPU newer than itself, which would flatter us."""
    env = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "MKL_THREADING_LAYER": "SEQUENTIAL"}
    one = {"n": 2, "batch": 1, "dtype": "f32"}
    target = our_case(env, method="batched", **one)["environment"]["simd.target"]
    blas = our_case(env, method="lapack", **one)["environment"]
    kernel = blas["blas.kernel"]
    if kernel == "Prescott" and target.startswith("AVX"):
        kernel = env["OPENBLAS_CORETYPE"] = "Haswell" if target == "AVX2" else "SkylakeX"
    print(f"{blas['blas.library']} with its {kernel} kernel; batched uses {target}\n")
    return env


def baseline_samples(program, env, dtype):
    settings = (
        f"--set={one}" for one in ("method=batched", "n=30", "batch=1000", f"dtype={dtype}")
    )
    argv = [program, "run", "gesv", "--device=cpu", "--no-explain", "--format=json", *settings]
    return samples(json.loads(subprocess.check_output(argv, env=env))["cases"][0])


def small_rows(env, dtype, baseline):
    torch = os.environ.get("SLOWDIFF_TORCH_PYTHON")
    times = {"loop over OpenBLAS": [], "method=lapack": [], "method=batched": []}
    residuals = {}
    for _ in range(ROUNDS):
        times["loop over OpenBLAS"] += printed_times([DIRECT, dtype, 30, 1000, 20], env)
        for method in ("lapack", "batched"):
            case = our_case(env, method=method, n=30, batch=1000, dtype=dtype)
            times[f"method={method}"] += samples(case)
            residuals[f"method={method}"] = f"{case['counters']['residual']:.2f}"
        if baseline:
            found = baseline_samples(baseline, env, dtype)
            times.setdefault("the baseline's batched", []).extend(found)
        for method in ("strided", "compact") if MKL else ():
            found = printed_times([sys.executable, DIRECT_MKL, MKL, dtype, method], env)
            times.setdefault(f"MKL, {method}", []).extend(found)
        if torch:
            found = printed_times([torch, "-W", "ignore", "-c", TORCH, dtype], env)
            times.setdefault("torch.linalg.solve", []).extend(found)

    loop = times["loop over OpenBLAS"]
    for name, found in times.items():
        gains = [f"{summary(loop) / summary(found):.2f}x" for summary in (median, min)]
        yield name, dtype, f"{median(found) * 1e3:.3f}", *gains, residuals.get(name, "")
    if not MKL:
        yield "MKL", dtype, "-", "-", "-", "skipped: `./dev bench gesv` installs it"
    if not torch:
        yield "torch.linalg.solve", dtype, "-", "-", "-", "skipped: set SLOWDIFF_TORCH_PYTHON"


def large_row(env, dtype):
    ours, direct = [], []
    for _ in range(LARGE_ROUNDS):
        found = samples(our_case(env, "--warmup", 0, method="lapack", n=3600, batch=1, dtype=dtype))
        ours += found
        direct += printed_times([DIRECT, dtype, 3600, 1, len(found)], env)
    seconds = [f"{median(side):.3f}" for side in (direct, ours)]
    return dtype, *seconds, f"{median(ours) / median(direct):.3f}", f"{min(ours) / min(direct):.3f}"


def main(arguments):
    env = fair_environment()
    baseline = arguments[arguments.index("--baseline") + 1] if "--baseline" in arguments else None
    print_table(
        ["1000 x 30 x 30", "dtype", "ms", "speed-up", "of minima", "worst residual (epsilons)"],
        [row for dtype in ("f32", "f64") for row in small_rows(env, dtype, baseline)],
    )
    if "--small" not in arguments:
        print()
        print_table(
            ["n = 3600", "LAPACK s", "method=lapack s", "ratio of medians", "of minima"],
            [large_row(env, dtype) for dtype in ("f32", "f64")],
        )
