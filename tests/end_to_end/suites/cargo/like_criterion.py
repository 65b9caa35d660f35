"""Names, lists and stores its benchmarks as criterion does."""

import argparse
import json
import re
from pathlib import Path

LONG = "long " * 20
# A list for each criterion_group!, which knows nothing of the others.
GROUPS = [
    ["twice", "twice", "own #2", "dots...", "a<b", LONG + "a", LONG + "left out", LONG + "b"],
    ["a>b"],
]

parser = argparse.ArgumentParser()
parser.add_argument("home", type=Path)
parser.add_argument("filter", nargs="?", default="")
for switch in ("bench", "list", "noplot"):
    parser.add_argument(f"--{switch}", action="store_true")
for option in ("nresamples", "sample-size", "warm-up-time", "measurement-time"):
    parser.add_argument(f"--{option}")
given = parser.parse_intermixed_args()


def unique(name, mark, taken):
    numbered = (name, *(f"{name}{mark}{number}" for number in range(2, 9)))
    taken.append(next(one for one in numbered if one not in taken))
    return taken[-1]


for group_number, group in enumerate(GROUPS):
    titles: list[str] = []
    folders: list[str] = []
    for number, name in enumerate(group):
        title = unique(name if len(name) <= 100 else name[:100] + "...", " #", titles)
        folder = unique(re.sub("[<>]", "_", name)[:64], "_", folders)
        if not re.search(given.filter, name):
            continue
        if given.list:
            print(f"{title}: benchmark")
            continue
        new = given.home / folder / "new"
        new.mkdir(parents=True, exist_ok=True)
        (new / "benchmark.json").write_text(json.dumps({"group_id": name, "full_id": name}))
        times = [1000 * (1 + number + 100 * group_number)] * 10
        (new / "sample.json").write_text(json.dumps({"iters": [1] * 10, "times": times}))
