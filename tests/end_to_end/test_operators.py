"""PyTorch's operators on the CPU: in live runs, with a small stand-in, and in traces."""

import shutil
import sys
from pathlib import Path

import pytest

TORCH = Path(__file__).parent / "programs" / "small_torch"
JOB = """import os, torch
def forward():
    torch.mm("float")
    torch.mm(os.environ["KIND"])
optimizer = torch.optim.Optimizer()
for _ in range(int(os.environ.get("STEPS", 1000))):
    forward()
    optimizer.step()
    print("step")
"""
SIDES = ("--budget=1s", "--base=env.KIND=float", "--head=env.KIND=double")


@pytest.fixture
def project(slowdiff):
    shutil.copytree(TORCH, slowdiff.folder / "site-packages")
    slowdiff.write("job.py", JOB)
    return {"PYTHONPATH": str(slowdiff.folder / "site-packages")}


@pytest.mark.parametrize(
    "workload",
    [
        ("--steps=optimizer", "--", sys.executable, "job.py"),
        ("--steps=line:^step", "--", sys.executable, "job.py"),
        ("--set=env.STEPS=0", "--setup=import job", "--stmt=job.forward()"),
    ],
    ids=["optimizer", "line", "statement"],
)
def test_a_live_run_names_the_operator_its_types_and_the_users_line(slowdiff, project, workload):
    (case,) = slowdiff.json("ab", *SIDES, *workload, env=project, exits=1)["cases"]
    found = case["findings"][0]
    assert (found["kind"], found["evidence"]["operator"]) == ("operator", "aten::mm")
    assert found["evidence"]["types"] == {"base": "float", "head": "double"}
    assert (found["source"]["file"], found["source"]["line"]) == ("job.py", 4)


def test_a_report_has_the_thread_counts(slowdiff, project):
    env = {**project, "KIND": "float", "SLOWDIFF_PROCESSES": "1"}
    command = ("--budget=0.3s", "--steps=optimizer", "--", sys.executable, "job.py")
    assert slowdiff.json("run", *command, env=env)["environment"]["torch.threads"] == "3"


def test_a_slow_command_that_steps_an_optimizer_gets_a_hint(slowdiff, project):
    env = {**project, "KIND": "float", "STEPS": "130", "SLOWDIFF_PROCESSES": "1"}
    slowdiff.write("idle.py", JOB.replace("optimizer.step()", "pass"))
    for script, is_hinted in (("job.py", True), ("idle.py", False)):
        said = slowdiff("run", "--no-explain", "--", sys.executable, script, env=env).stderr
        assert ("--steps optimizer" in said) == is_hinted


def trace(seconds, strides=(8, 1)):
    """Steps of a forward operator, its backward one, and six others that never change."""
    events, now = [], 0

    def add(name, length, category="cpu_op", **arguments):
        event = {"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1, "args": arguments}
        events.append({**event, "ts": now, "dur": length})

    for step in range(12):
        inputs = {"Input Dims": [[8, 8]], "Input type": ["float"], "Sequence number": step}
        add(f"ProfilerStep#{step}", 7010 + seconds + step, "user_annotation")
        add("model.py(7): forward", 1000, "python_function")
        now += 1
        add("torch/nn/modules/module.py(1500): _call_impl", 998, "python_function")
        now += 1
        add("aten::relu", 990, **inputs)
        now += 1000
        add("ReluBackward0", seconds + 2, **inputs)
        now += 1
        add("aten::threshold_backward", seconds, **inputs, **{"Input Strides": [strides]})
        now += seconds + 1
        for other in range(6):
            add(f"aten::other{other}", 1000)
            now += 1000
        now += 6 + step
    return {"schemaVersion": 1, "traceEvents": events}


def test_a_backward_operator_of_a_cpu_trace_leads_to_its_forward_line(slowdiff):
    slowdiff.write("base.json", trace(1000))
    slowdiff.write("head.json", trace(9000, strides=(1, 8)))
    (case,) = slowdiff.json("diff", "base.json", "head.json", exits=1)["cases"]
    (found,) = case["findings"]
    assert found["evidence"]["operator"] == "aten::threshold_backward"
    assert found["evidence"]["forward_operator"] == "aten::relu"
    assert "contiguous -> [1, 8]" in found["message"]
    assert (found["source"]["file"], found["source"]["line"]) == ("model.py", 7)
