"""Memory and exact counts: planted regressions, false alarms and costs (10 minutes).

--only WORD runs one of: planted, unchanged, counts, costs. --scale 0.2 runs fewer unchanged trials.
"""

import argparse
import shutil
import statistics
import subprocess
import time

from harness import BUILD, SLOWDIFF, gated_json, print_table, scratch, slowdiff_json
from noise import condition, trials

PYTHON = "/usr/bin/python3"
C = """#include <stdlib.h>
#include <string.h>
void* volatile kept;
int main(void) {
  size_t size = 30 << 20;
  char* text = memset(kept = malloc(size), 1, size);
  MARK
  return text[7] - 1;
}"""
CPP = """#include <map>
#include <string>
#include <vector>
int main() {
  std::vector<std::string> rows(200000, std::string(100, 'x'));
  MARK
  return rows[5][5] - 'x';
}"""
RUST = """fn main() {
    let rows: Vec<String> = (0..300000).map(|n| format!("{:080}", n)).collect();
    MARK
    std::process::exit((rows[5].len() - 80) as i32);
}"""
MODULE = """import json, time, numpy as np
rows = [{"id": n, "name": str(n)} for n in range(40000)]
grid, seen = np.ones((1500, 1500)), []
def step():
    time.sleep(0.002)
    MARK
"""
BUILDS = {".c": "cc -O2 -g", ".cpp": "c++ -O2 -g", ".rs": "rustc -O -g"}
# The file, its text, and the base's and the head's line.
PLANTS = [
    ("a.c", C, "", "kept = memcpy(malloc(size), text, size);"),
    ("a.c", C, "", "for (int i = 0; i < 500000; ++i) kept = memset(malloc(24), 1, 24);"),
    ("a.cpp", CPP, "auto& own = rows;", "auto own = rows;"),
    (
        "a.cpp",
        CPP,
        "",
        "std::map<long, long> index; for (long i = 0; i < 300000; ++i) index[i] = i;",
    ),
    ("a.rs", RUST, "", "let copy = std::hint::black_box(rows.clone());"),
    ("m.py", MODULE, "return grid[:9].sum()", "return (grid * 2)[:9].sum()"),
    ("m.py", MODULE, "return rows[:9]", "return json.loads(json.dumps(rows))[:9]"),
    ("m.py", MODULE, "grid[:8].copy()", "seen.append(grid[:8].copy())"),
    ("m.py", MODULE, "str(rows[:200])", "seen.append(str(rows[:200]))"),
    ("m.py", MODULE, "sum(n for n in range(400000))", "sum([n for n in range(400000)])"),
]
CHURN = """#include <stdlib.h>
void* volatile held[1024];
int main(void) {
  for (long i = 0; i < 1000000; ++i) {
    free(held[i % 1024]);
    held[i % 1024] = malloc(16 + i % 4000);
    for (volatile int wait = 0; wait < WAIT; ++wait) {}
  }
}"""
GO = """package main
var kept [][]byte
func main() {
	for n := 0; n < 20000; n++ {
		if kept = append(kept, make([]byte, 4096)); len(kept) > 3000 { kept = kept[1500:] }
	}
}"""


def build(folder, name, text):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(text)
    if compiler := BUILDS.get((folder / name).suffix):
        subprocess.run(
            [*compiler.split(), folder / name, "-o", folder / "a"], check=True, capture_output=True
        )
    return folder / "a"


def planted(folder, _scale):
    rows = []
    for name, text, *lines in PLANTS:
        if name.endswith(".rs") and not shutil.which("rustc"):
            continue
        sides = [
            build(folder / side, name, text.replace("MARK", line))
            for side, line in zip("bh", lines)
        ]
        if name.endswith(".py"):
            sides = [f"--python={PYTHON}", "--setup=import m", "--stmt=m.step()"]
            sides += [f"--base=env.PYTHONPATH={folder}/b", f"--head=env.PYTHONPATH={folder}/h"]
        diff, code = gated_json("ab", *sides)
        memory = diff["cases"][0]["metrics"]["memory"]
        found = (memory["findings"] or [{"kind": "none"}])[0]
        wanted = text[: text.index("MARK")].count("\n") + 1
        is_right = (
            code == 1
            and memory["verdict"] == "slower"
            and found.get("source", {}).get("line") == wanted
        )
        rows.append(
            [
                lines[1][:50],
                f"{memory['ratio']:.2f}x",
                found["kind"],
                "right" if is_right else "WRONG",
            ]
        )
    print_table(["the head's line", "memory", "first finding", ""], rows)


def unchanged(folder, scale):
    (folder / "a.go").write_text(GO)
    subprocess.run(["go", "build", "-o", "go", "a.go"], cwd=folder, check=True)
    commands = {
        "C": build(folder / "c", "a.c", C.replace("MARK", "")),
        "Go": folder / "go",
        "Python": f"{PYTHON} -c 'x = [str(n) for n in range(200000)]'",
        "Node": "node -e 'Array.from({length: 2e5}, (_, n) => ({id: `${n}`}))'",
    }
    rows = []
    for name, command in commands.items():
        if name == "Node" and not shutil.which("node"):
            continue
        flags = ("--no-explain", "--budget=3s", command, command)
        codes = trials(round(25 * scale), lambda words=flags: gated_json("ab", *words)[1])
        rows.append([name, f"{sum(code != 0 for code in codes)} of {len(codes)}"])
    print_table(["unchanged", "exit other than 0"], rows)
    seconds = {"wall": [], "wall,memory": []}
    for _ in range(10):
        for metric, times in seconds.items():
            start = time.monotonic()
            flags = [f"--metric={metric}"] * (metric == "wall")
            slowdiff_json("ab", "--no-explain", *flags, "sleep 0.02", "sleep 0.03")
            times.append(time.monotonic() - start)
    alone, both = map(statistics.median, seconds.values())
    print(f"time to a verdict with memory: {both / alone:.2f}x that without")


def counts(folder, _scale):
    """Other people's programs, on 0.2% more input."""
    commands = {"gzip": "gzip -6", "bzip2": "bzip2", "sha256sum": "sha256sum"}
    rows = []
    for name, command in commands.items():
        reports = {}
        for noise in ("quiet", "busy"):
            with condition(noise):
                for index, size in enumerate([1, 1, 1, 1, 1.002]):
                    data = (b"%d slowdiff counts instructions\n" * 500) % tuple(range(500)) * 60
                    (folder / "in").write_bytes((data * 2)[: round(len(data) * size)])
                    path = reports[noise, index] = folder / f"{name}-{noise}-{index}.json"
                    flags = ("--metric=instructions", "--budget=0.1s", "--no-explain", "-o", path)
                    with (folder / "in").open() as source:
                        slowdiff_json("run", *flags, "--", *command.split(), stdin=source)
        verdicts = {False: [], True: []}
        for base in (key for key in reports if key[1] < 4):
            for head in (key for key in reports if key != base):
                flags = ("--metric=instructions", "--threshold=0.1%", reports[base], reports[head])
                verdicts[head[1] == 4].append(gated_json("diff", *flags)[1])
        rows.append(
            [name, *(f"{sum(map(bool, codes))} of {len(codes)}" for codes in verdicts.values())]
        )
    print_table(["program", "false alarms", "+0.2% found"], rows)


def timed(*argv):
    start = time.monotonic()
    subprocess.run(list(map(str, argv)), check=True, capture_output=True)
    return time.monotonic() - start


def costs(folder, _scale):
    plain = build(folder / "churn", "a.c", CHURN.replace("WAIT", "0"))
    tool = (
        "valgrind",
        "--tool=cachegrind",
        "--cache-sim=no",
        f"--cachegrind-out-file={folder}/out",
    )
    run = (SLOWDIFF, "run", "--budget=0.1s", "--no-explain")
    ours, theirs = [], []
    for _ in range(7):  # a difference of two times is noisy
        ours.append(timed(*run, "--metric=instructions", "--", plain) - timed(*run, "--", plain))
        theirs.append(timed(*tool, plain) + timed(*tool, plain))
    ratio = statistics.median(ours) / statistics.median(theirs)
    print(f"counting: {ratio:.2f}x Cachegrind's two runs")
    watch = (
        "env",
        f"LD_PRELOAD={BUILD}/modules/heap_watch.so",
        f"SLOWDIFF_HEAP={folder}",
        "SLOWDIFF_HEAP_BY=bytes",
    )
    for program in (plain, build(folder / "paced", "a.c", CHURN.replace("WAIT", "1500"))):
        alone, watched = (
            min(timed(*words, program) for _ in range(3)) for words in (["env"], watch)
        )
        rate = f"{1 / alone:.1f} million allocations a second"
        print(f"the probe for memory, at {rate}: {watched / alone:.2f}x")


def main(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", default="")
    parser.add_argument("--scale", type=float, default=1)
    options = parser.parse_known_args(arguments)[0]
    for part in (planted, unchanged, counts, costs):
        if options.only in part.__name__:
            with scratch() as folder:
                part(folder, options.scale)
