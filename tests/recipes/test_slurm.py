"""The Slurm recipe, on the cluster that `with_slurm` starts. Run it through ./dev recipes."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SLOWDIFF = ROOT / "build" / "slowdiff"
QUICK = ["--budget", "200ms", "--no-explain"]


def submit(folder, scenario, *args):
    (folder / "suite.json").write_text(json.dumps(scenario))
    command = [ROOT / "examples/ci/slurm/submit", "3", "merged.json", *args, "suite.json", *QUICK]
    environment = {**os.environ, "SLOWDIFF": str(SLOWDIFF)}
    return subprocess.run(command, cwd=folder, env=environment, timeout=300).returncode


def outline(report):
    return [(case["id"], case["status"], case["params"]) for case in report["cases"]]


def test_merged_report_has_the_cases_of_an_unsharded_run(tmp_path):
    sweep = {"name": "count", "command": "seq {n}", "params": {"n": [1, 2, 5, 10, 20, 50, 100]}}
    assert submit(tmp_path, sweep, "run") == 0
    merged = json.loads((tmp_path / "merged.json").read_text())
    unsharded = [SLOWDIFF, "run", "suite.json", "--format", "json", *QUICK]
    assert outline(merged) == outline(json.loads(subprocess.check_output(unsharded, cwd=tmp_path)))
    assert [shard["index"] for shard in merged["shards"]] == [1, 2, 3]
    assert all("os.kernel" in shard["environment"] for shard in merged["shards"])


def test_a_slowdown_fails_the_submission(tmp_path):
    naps = {"name": "nap", "command": "sleep {seconds}", "params": {"seconds": 0, "copy": [1, 2]}}
    assert submit(tmp_path, naps, "ab", "--base", "seconds=0.001", "--head", "seconds=0.1") == 1
    merged = json.loads((tmp_path / "merged.json").read_text())
    assert [case["verdict"] for case in merged["cases"]] == ["slower", "slower"]
