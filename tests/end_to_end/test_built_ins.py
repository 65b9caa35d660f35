import contextlib
import subprocess
import time
from pathlib import Path

QUICK = ("--device", "cpu", "--budget", "10ms", "--warmup", "0")


def settings(**params):
    return [word for key, value in params.items() for word in ("--set", f"{key}={value}")]


def test_serialize_methods_match_case_by_case(slowdiff):
    def ids(method):
        listed = slowdiff("list", "serialize", "--device", "cpu", *settings(method=method)).stdout
        return [word for word in listed.split() if word.startswith("serialize/")]

    assert len(ids("bulk")) == 2
    assert ids("bulk") == ids("per_element")


def test_32_bit_offsets_fail_only_past_byte_2_to_the_32(slowdiff):
    chosen = settings(offsets=32, op="shuffle", layout="single", window="64KiB", start="2^29,2^30")
    report = slowdiff.json("run", "huge-tensor", *QUICK, "--no-explain", *chosen, exits=3)
    below, past = sorted(report["cases"], key=lambda case: case["params"]["start"])
    assert below["status"] == "ok"
    assert past["status"] == "failed"
    assert f"first wrong element is {2**30}" in past["reason"]


def processes_in(folder):
    """Those whose working directory is `folder`, each with its parent."""
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (entry / "cwd").resolve(strict=True) == folder:
                found[entry.name] = (entry / "stat").read_text().rpartition(")")[2].split()[1]
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_dataloader_workers_die_with_slowdiff(slowdiff):
    folder = slowdiff.folder.resolve()
    scenario = {"name": "s", "kernel": "dataloader", "params": {"workers": 3}, "warmup": "50s"}
    slowdiff.write("s.json", scenario)

    def has_three_workers():
        parents = list(processes_in(folder).values())
        return any(parents.count(parent) == 3 for parent in parents)

    process = subprocess.Popen([slowdiff.path, "run", "s.json", "--budget", "300s"], cwd=folder)
    try:
        wait_until(has_three_workers)
    finally:
        process.kill()
        process.wait()
    wait_until(lambda: not processes_in(folder))
