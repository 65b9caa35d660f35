"""Trace diffs beside Holistic Trace Analysis, and scaling to a 1 GB trace with stacks."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from costs import print_ratios, side_by_side
from harness import ROOT, SLOWDIFF, scratch

DATA = Path(os.environ.get("SLOWDIFF_DATA", ROOT.parent / "shared" / "data"))
PEER = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "slowdiff" / "hta"
PEER_DIFF = """
import sys
from hta.trace_diff import TraceDiff
print(len(TraceDiff.compare_traces(sys.argv[1], sys.argv[2])))
"""


def install_peer():
    python = PEER / "bin" / "python"
    if not (PEER / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", PEER], check=True)
        pip = [python, "-m", "pip", "install", "-q"]
        # It also asks for JupyterLab, which a diff does not use.
        subprocess.run([*pip, "--no-deps", "HolisticTraceAnalysis==0.5.0"], check=True)
        subprocess.run([*pip, "pandas<3", "plotly", "networkx", "psutil", "pyyaml"], check=True)
        (PEER / "installed").touch()
    return python


def stack_of(index):
    return [
        f"model/layer{index % 40}.py(17): forward",
        f"nn.Module: Linear_{index}",
        "torch/nn/modules/module.py(1755): _call_impl",
        "<built-in function linear>",
    ]


def write_trace(path, size_bytes, kernel_us=30):
    """Steps of 1,000 operators, each with a stack, shapes, a launch, its kernel and their arrow."""
    host, device = '"pid": 100, "tid": 100', '"pid": 0, "tid": 7'
    now, number, step = 1_700_000_000_000_000, 0, 0
    with open(path, "w") as file:
        file.write('{"schemaVersion": 1, "distributedInfo": {"rank": 0}, "traceEvents": [\n')
        while file.tell() < size_bytes:
            start, step = now, step + 1
            for index in range(1000):
                number += 1
                args = f'"args": {{"External id": {number}, "correlation": {number}'
                for depth, frame in enumerate(stack_of(index)):
                    file.write(
                        f'{{"ph": "X", "cat": "python_function", "name": "{frame}", {host}, '
                        f'"ts": {now + depth}, "dur": {30 - 2 * depth}}},\n'
                    )
                file.write(
                    f'{{"ph": "X", "cat": "cpu_op", "name": "aten::op{index % 50}", {host}, '
                    f'"ts": {now + 4}, "dur": 20, "args": {{"External id": {number}, '
                    f'"Sequence number": {number}, "Input type": ["float", "float"], '
                    f'"Input Dims": [[{index % 7 + step % 64}, 768], [768, 768]]}}}},\n'
                    f'{{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", {host}, '
                    f'"ts": {now + 5}, "dur": 8, {args}}}}},\n'
                    f'{{"ph": "X", "cat": "kernel", "name": "kernel{index % 200}", {device}, '
                    f'"ts": {now + 15}, "dur": {kernel_us}, {args}, "stream": 7, '
                    f'"grid": [{index % 7 + 1}, 1, 1], "block": [128, 1, 1], '
                    f'"registers per thread": 32, "shared memory": 0}}}},\n'
                    f'{{"ph": "f", "cat": "ac2g", "name": "ac2g", "id": {number}, {device}, '
                    f'"ts": {now + 15}}},\n'
                )
                now += kernel_us + 10
            marker = {"ph": "X", "cat": "user_annotation", "name": f"ProfilerStep#{step}"}
            timing = {"pid": 100, "tid": 100, "ts": start, "dur": now - start, "args": {}}
            file.write(json.dumps({**marker, **timing}) + ",\n")
        file.write(f'{{"ph": "i", "name": "end", {host}, "ts": {now}}}]}}\n')
    return path


def beside_peer(folder):
    """The peer reads a folder of traces, one for each rank."""
    sides = []
    for name, kernel_us in (("control", 30), ("test", 40)):
        (folder / name).mkdir()
        public = DATA / "kineto" / f"hta_diff_{name}.json.gz"
        if public.exists():
            sides.append(Path(shutil.copy(public, folder / name)))
        else:
            print(f"no {public.name} in SLOWDIFF_DATA: using a generated trace")
            sides.append(folder / name / "trace.json")
            write_trace(sides[-1], 20e6, kernel_us)
    peer = [install_peer(), "-c", PEER_DIFF, *(side.parent for side in sides)]
    row = ["two traces", *side_by_side([SLOWDIFF, "diff", *sides], peer)]
    print_ratios(["diff", "slowdiff", "Holistic Trace Analysis"], [row])


def scaling(folder):
    show = {
        megabytes: [SLOWDIFF, "show", write_trace(folder / f"{megabytes}.json", megabytes * 1e6)]
        for megabytes in (10, 100, 1000)
    }
    rows = [
        [f"trace events, from {megabytes} MB", *side_by_side(show[megabytes], show[10 * megabytes])]
        for megabytes in (10, 100)
    ]
    print_ratios(["ten times the", "before", "after"], rows)


def main(arguments):
    with scratch() as folder:
        if "--scaling" not in arguments:
            beside_peer(folder)
        if "--peer" not in arguments:
            scaling(folder)
