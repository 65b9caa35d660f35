"""Commits that only move code, commits that add 3%, and what watching a build costs (15 minutes).

--jobs N runs so many comparisons at once.
"""

import argparse
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from harness import gated_json, git_in, print_table, scratch

PROGRAMS = sorted((Path(__file__).parent / "layouts").glob("*.c"))
HOT_LOOPS = ("count", "scan")
MOVES = 8
MAIN = """unsigned work(unsigned);
int main(void) {
  unsigned sum = 0;
  for (unsigned round = 0; round < 100; ++round) sum += work(round);
  return sum == 1;
}
"""
UNIT = """#include <map>
#include <string>
int count{0}(std::map<std::string, int>& seen, const char* word) {{ return seen[word] += {0}; }}
"""
CMAKE = """cmake_minimum_required(VERSION 3.20)
project(units CXX)
file(GLOB sources *.cpp)
add_executable(units ${sources})
"""


def committer(folder):
    folder.mkdir()
    git = git_in(folder)
    git("init", "-q")

    def commit(tag):
        git("add", ".")
        git("commit", "-qm", tag)
        git("tag", tag)

    return commit


def make_repository(folder, program):
    commit = committer(folder)
    shutil.copy(program, folder / "work.c")
    (folder / "main.c").write_text(MAIN)
    for count in range(MOVES + 1):
        unused = "".join(f"int unused{i}(void) {{ return {i}; }}\n" for i in range(count + 1))
        (folder / "unused.c").write_text(unused)
        commit(f"moved{count}")
    (folder / "main.c").write_text(MAIN.replace("< 100", "< 103"))
    commit("more")


def compare(job):
    folder, commits, options = job
    build = ("--git", commits, "--build", "cc -O2 main.c unused.c work.c -o job", *options)
    start = time.monotonic()
    diff, _ = gated_json("ab", *build, "--threshold=1%", "--no-explain", "--", "./job", cwd=folder)
    case = diff["cases"][0]
    print(folder.name, commits, *options, case["verdict"], f"{case['ratio']:.3f}", flush=True)
    return case["verdict"], time.monotonic() - start


def verdict_rows(root, jobs):
    folders = [root / program.stem for program in PROGRAMS]
    for folder, program in zip(folders, PROGRAMS):
        make_repository(folder, program)
    moves = [f"moved0..moved{count + 1}" for count in range(MOVES)]
    groups = {
        "only moved": [(folder, commits, ()) for folder in folders for commits in moves],
        "only moved, --plain-build": [
            (root / name, commits, ("--plain-build",))
            for name in HOT_LOOPS
            for commits in moves[:5]
        ],
        "+3%": [(folder, f"moved{base}..more", ()) for folder in folders for base in (1, 2)],
    }
    with ThreadPoolExecutor(jobs) as pool:
        for name, group in groups.items():
            verdicts, seconds = zip(*pool.map(compare, group))
            counts = [verdicts.count(one) for one in ("slower", "faster", "same", "inconclusive")]
            yield name, *counts, f"{median(seconds):.0f} s", f"{max(seconds):.0f} s"


def watching_cost(root):
    """Each side's build notes its own time, and keeps its machine code."""
    folder = root / "units"
    commit = committer(folder)
    (folder / "CMakeLists.txt").write_text(CMAKE)
    (folder / "main.cpp").write_text("int main() {}\n")
    for number in range(99):
        (folder / f"unit{number}.cpp").write_text(UNIT.format(number))
    commit("units")
    seconds, texts = {}, set()
    for name, options in (("plain", ["--plain-build"]), ("watched", [])):
        log, text = root / f"{name}.log", root / f"{name}.text"
        build = (
            f"date +%s.%N >>{log} && cmake -B b -DCMAKE_BUILD_TYPE=Release && "
            f"cmake --build b -j2 && date +%s.%N >>{log} && "
            f"objcopy -O binary -j .text b/units {text}"
        )
        arguments = (
            "--git=HEAD..HEAD",
            "--build",
            build,
            *options,
            "--budget=0.1s",
            "--no-explain",
        )
        gated_json("ab", *arguments, "--", "b/units", cwd=folder)
        times = [float(word) for word in log.read_text().split()]
        seconds[name] = times[1] - times[0] + times[3] - times[2]
        texts.add(text.read_bytes())
    ratio, code = seconds["watched"] / seconds["plain"], "the same" if len(texts) == 1 else "OTHER"
    print(f"\nwatched, a build of 100 files takes {ratio:.2f}x as long; its .text is {code}")


def main(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_known_args(arguments)[0]
    with scratch() as root:
        heading = ["commits", "slower", "faster", "same", "inconclusive", "median", "longest"]
        print_table(heading, list(verdict_rows(root, options.jobs)))
        watching_cost(root)
