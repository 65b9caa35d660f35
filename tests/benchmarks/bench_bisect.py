"""`bisect` on 64 commits, of which one adds 15% and one does not build."""

import time

from harness import git_in, print_table, scratch, slowdiff_json
from noise import CONDITIONS, calibrate, condition

COMMITS, BROKEN, CULPRIT = 64, 32, 41  # the broken one is the first that a search tries
SOURCE = """
int main(void) {{
  unsigned long x = 88172645463325252UL; /* commit {number} */
  for (long i = 0; i < {steps}; ++i) x ^= x << 13, x ^= x >> 7, x ^= x << 17;
  return x == 0{end}
}}
"""


def make_repository(folder, steps):
    git = git_in(folder)
    git("init", "-q")
    hashes = []
    for number in range(COMMITS):
        work = steps(1.15 if number >= CULPRIT else 1)
        end = "" if number == BROKEN else ";"
        (folder / "main.c").write_text(SOURCE.format(number=number, steps=work, end=end))
        git("add", ".")
        git("commit", "-qm", f"Change {number}")
        hashes.append(git("rev-parse", "HEAD"))
    return hashes


def main(_arguments):
    rows = []
    with scratch() as folder:
        hashes = make_repository(folder, calibrate(0.005))
        args = ["--git", f"{hashes[0]}..HEAD", "--build", "cc -O2 main.c -o main", "--", "./main"]
        for noise in CONDITIONS:
            with condition(noise):
                start = time.monotonic()
                result = slowdiff_json("bisect", *args, cwd=folder)
                seconds = time.monotonic() - start
            outcomes = [step["outcome"] for step in result["steps"]]
            named = "yes" if result.get("commit") == hashes[CULPRIT] else "no"
            rows.append(
                [noise, named, len(outcomes), outcomes.count("skipped"), f"{seconds:.0f} s"]
            )
    print_table(["machine", "culprit named", "steps", "skipped", "time"], rows)
