"""The peak of PyTorch's tensors on a GPU, and the line behind it."""

import shutil
import sys
from pathlib import Path

import pytest

JOB = """import os, time, torch
weights, optimizer = torch.cuda.Tensor(100 << 20), torch.optim.Optimizer()
def step():
    torch.cuda.Tensor(30 << 20)
    scores = torch.cuda.Tensor(int(os.environ["MIB"]) << 20)
    loss = torch.cuda.Tensor(1 << 20)
    time.sleep(0.002)
    optimizer.step()
while __name__ == "__main__":
    step()
"""


@pytest.mark.parametrize(
    "workload",
    [
        ("--python", sys.executable, "--setup", "import job", "--stmt", "job.step()"),
        ("--steps", "optimizer", "--", sys.executable, "job.py"),
    ],
    ids=["statement", "steps"],
)
def test_a_higher_peak_fails_the_gate_at_its_line(slowdiff, workload):
    shutil.copytree(
        Path(__file__).parent / "programs/small_torch", slowdiff.folder / "site-packages"
    )
    env = {"PYTHONPATH": str(slowdiff.folder / "site-packages")}
    slowdiff.write("job.py", JOB)
    sides = ("--base", "env.MIB=50", "--head", "env.MIB=150", "--threshold", "300%")
    diff = slowdiff.json("ab", *sides, "--budget", "2s", *workload, env=env, exits=1)
    peak = diff["cases"][0]["metrics"]["gpu_memory"]
    assert (peak["verdict"], peak["base"], peak["head"]) == ("slower", 151 << 20, 251 << 20)
    assert "job.py:5" in peak["findings"][0]["message"]
