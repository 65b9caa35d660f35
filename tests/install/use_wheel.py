"""Installs a wheel in ./venv and uses it as a newcomer would: use_wheel.py WHEEL NUMPY NUMPY."""

import json
import subprocess
import sys
import time
from pathlib import Path

SUITE = """
#include <benchmark/benchmark.h>
[[gnu::noinline]] void mix(int rounds) {
  for (int i = 0; i < rounds; ++i) benchmark::DoNotOptimize(i);
}
void changed(benchmark::State& state) { for (auto _ : state) mix(ROUNDS); }
void kept(benchmark::State& state) { for (auto _ : state) mix(5000); }
BENCHMARK(changed);
BENCHMARK(kept);
BENCHMARK_MAIN();
"""

SCRIPT = """
def count_known(words):
    known = {container}(words[::2])
    return sum(word in known for word in words)

count_known([str(number) for number in range(9000)])
"""


def slower_cases(*arguments):
    done = subprocess.run(["venv/bin/slowdiff", "ab", "-o", "diff.json", *arguments])
    assert done.returncode == 1, done.returncode
    cases = json.loads(Path("diff.json").read_text())["cases"]
    return [case for case in cases if case["verdict"] == "slower"]


def compare_numpy(old, new):
    (case,) = slower_cases(
        *("--setup", "import numpy as np; a = np.arange(10**6)", "--stmt", "np.unique(a)"),
        *("--base", f"python={old}/bin/python", "--head", f"python={new}/bin/python"),
    )
    assert "unique" in json.dumps(case["findings"])


def compare_suite():
    Path("suite.cpp").write_text(SUITE)
    for side, rounds in (("old", 5000), ("new", 15000)):
        flags = ["-O2", "-g", f"-DROUNDS={rounds}", "-lbenchmark"]
        subprocess.run(["g++", "suite.cpp", "-o", side, *flags], check=True)
    (case,) = slower_cases("./old", "./new")
    assert "changed" in case["id"] and "mix" in case["findings"][0]["message"]


def compare_script():
    for side, container in (("old", "set"), ("new", "list")):
        Path(f"{side}.py").write_text(SCRIPT.format(container=container))
    (case,) = slower_cases("python3 old.py", "python3 new.py")
    assert case["findings"][0]["source"]["file"].endswith("new.py")


def main(wheel, *numpys):
    subprocess.run([sys.executable, "-m", "venv", "venv"], check=True)
    start = time.monotonic()
    subprocess.run(["venv/bin/pip", "install", "-q", "--no-index", wheel], check=True)
    compare_numpy(*numpys)
    print(f"check: {time.monotonic() - start:.0f} s from pip install to a verdict", flush=True)
    compare_suite()
    compare_script()


if __name__ == "__main__":
    main(*sys.argv[1:])
