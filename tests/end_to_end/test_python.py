import ast
import resource
import sys

import pytest
from conftest import ROOT

QUICK = ("--budget", "20ms", "--no-explain")
METHODS = ("fork", "spawn", "forkserver")


def scenario(slowdiff, setup, stmt):
    python = {"interpreter": sys.executable, "setup": setup, "stmt": stmt}
    return slowdiff.write("p.json", {"name": "p", "python": python, "timeout": "30s"})


def run(slowdiff, setup, stmt, env=None, **options):
    env = {"SLOWDIFF_PROCESSES": "1", **(env or {})}
    path = scenario(slowdiff, setup, stmt)
    (case,) = slowdiff.json("run", *QUICK, "--warmup=1", path, env=env, **options)["cases"]
    return case


def test_a_first_call_that_dwarfs_the_rest_is_shown(slowdiff):
    slowdiff.write("heavy.py", "import time; time.sleep(0.1)")
    path = scenario(slowdiff, "", "import heavy")
    slowdiff("run", *QUICK, path, "-o", "r.json", env={"SLOWDIFF_PROCESSES": "2"})
    paired = slowdiff("ab", *QUICK, path, "--base=env.X=1", "--head=env.X=2", exits=(0, 1))
    for result in (slowdiff("diff", "r.json", "r.json"), paired):
        text = " ".join(result.stdout.split())
        assert "the first call takes" in text
        assert 'python3 -c "import NAME"' in text


@pytest.mark.parametrize(
    ("first_calls", "note"),
    [
        ((0.1, 0.25), "takes 100 ms in the base and 250 ms in the head"),
        ((2e-6, 0.25), "and 250 ms in the head"),
        ((1.5e-4, 1.5e-4), None),
    ],
)
def test_when_a_first_call_is_worth_a_note(slowdiff, first_calls, note):
    for name, first in zip(("base.json", "head.json"), first_calls):
        case = {"id": "a", "processes": [{"first_call": first, "samples": [1e-6] * 3}] * 5}
        slowdiff.write(name, {"format": "slowdiff.report", "version": 1, "cases": [case]})
    (case,) = slowdiff.json("diff", "base.json", "head.json")["cases"]
    notes = [each for each in case.get("notes", []) if "first call" in each]
    assert [note in each for each in notes] == ([True] if note else [])


# Work is queued in order. Waiting for it moves the clock, which nothing else does.
FAKE_CLOCK = """
import time
now = 0
time.perf_counter = lambda: now
"""
FAKE_JAX = f"""{FAKE_CLOCK}
import sys, types
from types import SimpleNamespace as Fake
queued_until = 0
class Device:
    process_index = 0
device = Device()
class Array:
    def __init__(self, seconds=0):
        global queued_until
        self.ready_at = queued_until = max(now, queued_until) + seconds
    def block_until_ready(self):
        global now
        now = max(now, self.ready_at)
def leaves(tree):
    return list(tree.values()) if isinstance(tree, dict) else [tree]
def block_until_ready(tree):
    for leaf in leaves(tree):
        leaf.block_until_ready()
    return tree
tree_util = Fake(tree_leaves=leaves)
def start_backends():
    sys.modules["jax._src.xla_bridge"] = Fake(backends_are_initialized=lambda: True)
local_devices, live_arrays, process_index = lambda: [device], list, lambda: 0
device_put = lambda value, device: value
jit = lambda function: Fake(lower=lambda _: Fake(compile=lambda: lambda _: Array()))
"""


@pytest.mark.parametrize(
    ("setup", "stmt"),
    [
        ("import jax", "jax.Array(2)"),
        ("import jax", "y = {'loss': jax.Array(2)}"),
        ("import jax\njax.start_backends()\ndef step(): jax.Array(2)", "step()"),
        ("import jax\njax.start_backends()", "for _ in range(4): jax.Array(0.5)"),
    ],
)
def test_jax_is_awaited(slowdiff, setup, stmt):
    slowdiff.write("jax.py", FAKE_JAX)
    (process,) = run(slowdiff, setup, stmt)["processes"]
    assert set(process["samples"]) == {2}
    assert not process.get("launch_samples")


# Four devices, with a queue for each stream. An event marks the end of its own stream's queue.
FAKE_TORCH = f"""{FAKE_CLOCK}
from types import SimpleNamespace as Fake
queues = {{}}
def launch(device, stream, seconds):
    global now
    now += 0.25
    queues[device, stream] = max(now, queues.get((device, stream), 0)) + seconds
def has_context(device):
    return any(used == device for used, _ in queues)
def synchronize(device=0):
    global now
    assert has_context(device), "this would make a context"
    now = max(now, *(end for (used, _), end in queues.items() if used == device))
class Event:
    def __init__(self, enable_timing):
        pass
    def record(self, stream=(0, "default")):
        assert has_context(stream[0]), "this would make a context"
        self.time = max(now, queues.get(stream, 0))
    def elapsed_time(self, other):
        return 1000 * (other.time - self.time)
_C = Fake(_cuda_hasPrimaryContext=has_context)
cuda = Fake(is_initialized=lambda: bool(queues), device_count=lambda: 4, Event=Event,
            synchronize=synchronize, default_stream=lambda device: (device, "default"))
"""


@pytest.mark.parametrize(
    ("first_device", "queue"),
    [(0, "0, 'default'"), (0, "0, 'side'"), (0, "1, 'default'"), (3, "3, 'side'")],
)
def test_pytorch_work_counts_on_any_stream_and_device(slowdiff, first_device, queue):
    slowdiff.write("torch.py", FAKE_TORCH)
    setup = f"import torch\ntorch.launch({first_device}, 'default', 1)"
    (process,) = run(slowdiff, setup, f"torch.launch({queue}, 2)")["processes"]
    assert set(process["launch_samples"]) == {0.25}
    assert set(process["samples"]) == set(process["gpu_samples"]) == {2.25}


def test_gpu_time_leaves_out_the_return_from_the_synchronisation(slowdiff):
    slow_return = """
def slow_synchronize(device):
    global now
    synchronize(device)
    now += 0.5
cuda.synchronize = slow_synchronize
"""
    slowdiff.write("torch.py", FAKE_TORCH + slow_return)
    setup = "import torch\ntorch.launch(0, 'default', 1)"
    (process,) = run(slowdiff, setup, "torch.launch(0, 'default', 2)")["processes"]
    assert (set(process["samples"]), set(process["gpu_samples"])) == ({2.75}, {2.25})


# Clearing a buffer of the cache's size takes the GPU 8 s, and leaves the cache cold.
TORCH_CACHE = """
uint8, is_cold = "uint8", False
cuda.get_device_properties = lambda device: Fake(L2_cache_size=4096)
def empty(size, dtype, device):
    assert (size, dtype, device) == (4096, uint8, "cuda:0")
    def zero_():
        global is_cold
        is_cold = True
        launch(0, "default", 8)
    return Fake(zero_=zero_)
"""


def run_flushed(slowdiff, setup, stmt, **options):
    python = {"interpreter": sys.executable, "setup": setup, "stmt": stmt}
    path = slowdiff.write("p.json", {"python": python, "flush_l2": True})
    env = {"SLOWDIFF_PROCESSES": "1"}
    return slowdiff.json("run", "--budget=20ms", "--warmup=1", path, env=env, **options)["cases"][0]


def test_l2_is_flushed_before_each_call_and_outside_its_time(slowdiff):
    slowdiff.write("torch.py", FAKE_TORCH + TORCH_CACHE)
    stmt = "assert torch.is_cold\ntorch.is_cold = False\ntorch.launch(0, 'default', 2)"
    case = run_flushed(slowdiff, "import torch\ntorch.launch(0, 'default', 1)", stmt)
    assert set(case["processes"][0]["samples"]) == {2.25}
    assert "AssertionError" not in str(case.get("unavailable"))


def test_a_flush_that_cannot_be_made_is_refused(slowdiff):
    assert "needs PyTorch or CuPy" in run_flushed(slowdiff, "", "pass", exits=3)["reason"]
    path = slowdiff.write("c.json", {"command": "true", "flush_l2": True})
    assert "flush in the program" in " ".join(slowdiff("run", path, exits=2).stderr.split())


def with_method(method, setup):
    return f"import multiprocessing as mp\nmp.set_start_method('{method}')\n{setup}"


@pytest.mark.parametrize("method", METHODS)
def test_children_that_exit_keep_their_cpu_time(slowdiff, method):
    setup = "import time\ndef burn():\n    while time.process_time() < 0.3: pass"
    stmt = "child = mp.Process(target=burn); child.start(); child.join()"
    (process,) = run(slowdiff, with_method(method, setup), stmt)["processes"]
    assert min(process["cpu_samples"]) >= 0.28


def test_a_commands_fork_server_is_counted_too(slowdiff):
    script = """
import multiprocessing as mp, time
def burn():
    while time.process_time() < 0.6: pass
if __name__ == "__main__":
    child = mp.get_context("forkserver").Process(target=burn); child.start(); child.join()
"""
    command = ("--", sys.executable, slowdiff.write("s.py", script))
    report = slowdiff.json("run", *QUICK, "--warmup=1", *command, env={"SLOWDIFF_PROCESSES": "1"})
    assert min(report["cases"][0]["processes"][0]["cpu_samples"]) >= 0.58


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("setup", "stmt"),
    [
        ("pool = mp.Pool(1)", "assert pool.map(scale, [Box(2)])[0].value == 6"),
        ("", "with mp.Pool(1) as pool: assert pool.apply(scale, [Box(1)]).value == 3"),
        (
            "from concurrent.futures import ProcessPoolExecutor\n"
            "pool = ProcessPoolExecutor(1)\npool.submit(scale, Box(0)).result()",
            "assert pool.submit(scale, Box(2)).result().value == 6",
        ),
        (
            "def send(to): to.put(scale(Box(1)))\nqueue = mp.Queue()\n"
            "mp.Process(target=send, args=[queue]).start()\nfirst = queue.get()\n"
            "LATE = 5\ndef late(): return LATE\npool = mp.Pool(1)",
            "assert pool.apply(late) + first.value == 8",
        ),
    ],
    ids=["pool", "pool_in_statement", "executor", "defined_after_a_process"],
)
def test_children_find_what_the_set_up_defines(slowdiff, method, setup, stmt):
    definitions = (
        "FACTOR = int('3')\nclass Box:\n    def __init__(self, value): self.value = value\n"
        "def scale(box): return Box(box.value * FACTOR)\n"
    )
    assert run(slowdiff, with_method(method, definitions + setup), stmt)["status"] == "ok"


@pytest.mark.parametrize(("function", "runs"), [("abs", "1"), ("own", "11")])
def test_a_child_runs_the_set_up_only_if_it_needs_to(slowdiff, function, runs):
    setup = "open('runs', 'a').write('1')\ndef own(x): return x\npool = mp.Pool(1)"
    run(slowdiff, with_method("spawn", setup), f"pool.apply({function}, [1])")
    assert (slowdiff.folder / "runs").read_text() == runs


@pytest.mark.parametrize(("safe", "found"), [("", "cwd"), ("1", "installed")])
def test_pythonsafepath_puts_the_folder_last(slowdiff, safe, found):
    if safe and sys.version_info < (3, 11):
        pytest.skip("PYTHONSAFEPATH is new in Python 3.11")
    slowdiff.write("worker.py", "")
    slowdiff.write("both.py", "place = 'cwd'")
    library = slowdiff.write("lib/both.py", "place = 'installed'").parent
    setup = f"import both, worker\nassert both.place == '{found}' and not hasattr(worker, 'os')"
    env = {"PYTHONSAFEPATH": safe, "PYTHONPATH": str(library)}
    assert run(slowdiff, setup, "pass", env)["status"] == "ok"


def test_an_old_python_is_named_with_the_remedy(slowdiff):
    slowdiff.write("old/sitecustomize.py", "import sys; sys.version_info = (3, 7, 12)")
    env = {"PYTHONPATH": str(slowdiff.folder / "old")}
    reason = run(slowdiff, "", "pass", env, exits=3)["reason"]
    assert f"{sys.executable} is Python 3.7.12" in reason
    assert "3.8 or later" in reason
    ast.parse((ROOT / "app/workers/python/worker.py").read_text(), feature_version=(3, 4))


@pytest.mark.parametrize("limit", [256, 64])
def test_few_descriptors_are_enough(slowdiff, limit):
    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

    slowdiff.write("c.json", {"name": "c", "command": "true", "before": "true"})
    arguments = ("--budget=20ms", scenario(slowdiff, "", "pass"), "c.json")
    env = {"SLOWDIFF_PROCESSES": "1"}
    cases = slowdiff.json("run", *arguments, env=env, preexec_fn=lower_limit)["cases"]
    assert [case["status"] for case in cases] == ["ok", "ok"]


def test_a_statement_needs_no_file(slowdiff):
    slowdiff.write("local.py", "size = 3")
    setup = ("--setup", "import local", "--setup", "seen = {'n': {n}}")
    stmt = ("--stmt", "assert seen['n'] > local.size")
    report = slowdiff.json("run", *setup, *stmt, "--set", "n=4,5", "--budget", "50ms")
    assert [case["status"] for case in report["cases"]] == ["ok", "ok"]
    assert report["cases"][1]["id"] == "assert seen['n'] > local.size/n=5"
    assert report["cases"][1]["params"] == {"n": 5, "python": "python3"}


def test_a_statement_is_compared_between_interpreters(slowdiff):
    for side, seconds in (("old", 0.001), ("new", 0.01)):
        script = f'#!/bin/sh\nPAUSE={seconds} exec {sys.executable} "$@"\n'
        slowdiff.write(f"{side}/python", script).chmod(0o755)
    code = ("--setup", "import os, time", "--stmt", "time.sleep(float(os.environ['PAUSE']))")
    sides = ("--python", "old/python", "--head", "python=new/python")
    (case,) = slowdiff.json("ab", *code, *sides, "--name", "pause", "--no-explain", exits=1)[
        "cases"
    ]
    assert (case["id"], case["verdict"]) == ("pause", "slower")


# Notes in a log whether the other side's process came while this one was importing.
MEETING = """
import os, pathlib, time
here = pathlib.Path(f"importing-{os.getpid()}")
here.touch()
deadline = time.monotonic() + float(os.environ["PATIENCE"])
while len(list(here.parent.glob("importing-*"))) % 2 and time.monotonic() < deadline:
    time.sleep(0.005)
with open("log", "a") as log:
    log.write("alone\\n" if len(list(here.parent.glob("importing-*"))) % 2 else "met\\n")
"""


@pytest.mark.parametrize(
    ("folder", "setup", "hooks", "first"),
    [
        ("site-packages", "import os\nfrom meeting import here", {}, "met"),
        ("site-packages", "a = 1; import meeting", {}, "alone"),
        ("site-packages", "import meeting", {"before": "true"}, "alone"),
        ("own", "import meeting", {}, "alone"),
    ],
)
def test_only_installed_packages_are_imported_side_by_side(slowdiff, folder, setup, hooks, first):
    module = slowdiff.write(f"{folder}/meeting.py", MEETING)
    python = {"interpreter": sys.executable, "setup": setup, "stmt": "{n}"}
    path = slowdiff.write("p.json", {"name": "p", "python": python, "params": {"n": 1}, **hooks})
    env = {"PYTHONPATH": str(module.parent), "PATIENCE": "20" if first == "met" else "0.1"}
    slowdiff("ab", *QUICK, "--threshold=900%", path, "--base", "n=1", "--head", "n=2", env=env)
    log = (path.parent / "log").read_text().split()
    assert log[0] == first
    assert len(log) == len(list(path.parent.glob("importing-*"))), "each imports once"


def test_an_import_that_fails_ahead_of_the_set_up_is_reported(slowdiff):
    code = ("--python", sys.executable, "--setup", "from os import {name}", "--stmt", "pass")
    result = slowdiff("ab", *code, "--base", "name=sep", "--head", "name=nothing", exits=3)
    assert "ImportError: cannot import name 'nothing'" in " ".join(result.stdout.split())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("run", "--setup", "a = 1"), "--setup goes with --stmt"),
        (("run", "--python", "python3"), "--python goes with --stmt"),
        (("run", "--stmt", " "), "--stmt is empty"),
        (("list", "--stmt", "a", "+", "b"), "needs quotes"),
        (("ab", "--stmt", "a"), "needs two sides"),
        (("ab", "--stmt", "a", "--base", "n=1", "--head", "n=2"), "the statement has no {n}"),
    ],
)
def test_a_statement_that_is_given_wrongly_is_refused(slowdiff, words, message):
    assert message in " ".join(slowdiff(*words, exits=2).stderr.split())
