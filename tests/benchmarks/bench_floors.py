"""What slowdiff reports for next to no work, beside hyperfine and Google Benchmark."""

import json
import statistics
import subprocess

from harness import print_table, scratch, slowdiff_json
from noise import PROGRAMS

ROUNDS = 7


def ours(*args):
    report = slowdiff_json("run", "--budget", "0.3s", "--no-explain", *args)
    return report["cases"][0]["seconds"]["median"]


def hyperfine(folder):
    argv = ["hyperfine", "-N", "--warmup", "20", "--runs", "400", "/bin/true"]
    subprocess.run([*argv, "--export-json", folder / "h.json"], check=True, capture_output=True)
    return json.loads((folder / "h.json").read_text())["results"][0]["median"]


def google_benchmark():
    argv = [PROGRAMS / "gate_peer", "--benchmark_filter=empty", "--benchmark_format=json"]
    output = subprocess.check_output([*argv, "--benchmark_min_time=0.2"])
    return json.loads(output)["benchmarks"][0]["real_time"] * 1e-9


def row(name, measure, peer, scale, unit):
    rounds = [(measure(), peer()) for _ in range(ROUNDS)]
    times = [
        f"{statistics.median(side) * scale:.{2 if unit == 'ns' else 0}f} {unit}"
        for side in zip(*rounds)
    ]
    return [name, *times, f"{statistics.median(own / other for own, other in rounds):.2f}"]


def main(_arguments):
    with scratch() as folder:
        plugin = folder / "empty.json"
        plugin.write_text(
            json.dumps({"name": "empty", "plugin": str(PROGRAMS / "libempty_plugin.so")})
        )
        rows = [
            row(
                "/bin/true; hyperfine -N",
                lambda: ours("--", "/bin/true"),
                lambda: hyperfine(folder),
                1e6,
                "us",
            ),
            row("empty call; Google Benchmark", lambda: ours(plugin), google_benchmark, 1e9, "ns"),
        ]
    print_table(["work; peer", "slowdiff", "peer", "ratio"], rows)
