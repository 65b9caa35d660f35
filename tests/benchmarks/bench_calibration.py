"""Verdicts on eleven shapes of work, on a quiet, a noisy and a busy machine (70 minutes).

--shape WORD and --condition NAME choose cells, and --part chooses `pairs` or `stored`.
--keep DIR keeps each finished cell and skips those already there, to fill the table in parts.
"""

import argparse
import itertools
import json
import statistics
import subprocess
import time
from collections import Counter
from pathlib import Path

from harness import BUILD, SLOWDIFF, print_table, scratch, slowdiff_json
from noise import condition, trials
from shapes import SHAPES

CONDITIONS = ("quiet", "noisy", "busy")
STORED_CONDITIONS = ("quiet", "busy")
WITHOUT_WIDENINGS = BUILD / "tests" / "benchmarks" / "stored" / "without_widenings"


def kept(path, make):
    if not path.exists():
        path.write_text(json.dumps(make()))
    return json.loads(path.read_text())


def stem(shape):
    return "".join(filter(str.isalnum, shape.name))


def pairs_cell(shape, amounts, noise, count, folder):
    def trial(head):
        args = shape.ab_args(amounts[0], head, folder)
        start = time.monotonic()
        (case,) = slowdiff_json("ab", "--no-explain", *args, cwd=folder)["cases"]
        if case["verdict"] == "failed":
            raise RuntimeError(case["reason"])
        verdict = "suspect" if case.get("suspect") else case["verdict"]
        return {"verdict": verdict, "ratio": case.get("ratio"), "seconds": time.monotonic() - start}

    with condition(noise):
        return [trials(count, lambda h=head: trial(h), shape.at_once) for head in amounts[:2]]


def tally(verdicts):
    """Unchanged work and +20%: how often each was called slower, and how often faster."""
    unchanged, slowed = map(Counter, verdicts)
    return Counter(
        unchanged=unchanged.total(),
        false_slower=unchanged["slower"],
        false_faster=unchanged["faster"],
        slowed=slowed.total(),
        found=slowed["slower"],
        wrong_direction=slowed["faster"],
        suspect=unchanged["suspect"] + slowed["suspect"],
    )


def cell_text(counts):
    return "{false_slower}/{unchanged}  {found}/{slowed}".format_map(counts)


def pairs_table(shapes, amounts, options, folder):
    rows, total = [], Counter()
    for shape in shapes:
        row = [shape.name, f"{1000 * shape.seconds:.0f} ms", f"{amounts[shape.name][2] - 1:+.0%}"]
        for noise in options.condition:
            cell = kept(
                folder / f"pairs-{stem(shape)}-{noise}.json",
                lambda s=shape, n=noise: pairs_cell(s, amounts[s.name], n, options.trials, folder),
            )
            counts = tally([trial["verdict"] for trial in side] for side in cell)
            total.update(counts)
            times = (statistics.median(trial["seconds"] for trial in side) for side in cell)
            row.append("{}  {:.1f} s, {:.1f} s".format(cell_text(counts), *times))
        print(*row, sep="  |  ", flush=True)
        rows.append(row)
    print("\nCalled slower, and median time: unchanged, then +20%")
    print_table(["ab", "a call", "by stopwatch", *options.condition], rows)
    print(dict(total))


def stored_reports(shape, amounts, noise, count, folder):
    """`count` reports of the unchanged work, and half as many of the slower."""
    sides = [
        [folder / f"stored-{stem(shape)}-{noise}-{side}-{i}.json" for i in range(count >> side)]
        for side in (0, 1)
    ]
    with condition(noise):
        for amount, paths in zip(amounts, sides):
            missing = iter([path for path in paths if not path.exists()])
            args = shape.run_args(amount, folder)

            def record(paths=missing, args=args):
                if path := next(paths, None):
                    argv = [SLOWDIFF, "run", "--no-explain", "-o", path, *args]
                    subprocess.run(argv, check=True, capture_output=True, cwd=folder)

            # Never bound to a core: a stored run meets the whole machine.
            trials(len(paths), record, shape.at_once if shape.seconds >= 1 else 1)
    return sides


def widenings_table(unchanged, slowed):
    """Each is a list of a base's and a head's paths."""

    def counts(pairs):
        lines = "".join(f"{base} {head}\n" for base, head in pairs)
        printed = subprocess.check_output([WITHOUT_WIDENINGS], input=lines, text=True)
        return [line.split() for line in printed.splitlines()]

    rows = [[*same, *slower[1:]] for same, slower in zip(counts(unchanged), counts(slowed))]
    print(f"\nWith one widening left out: {len(unchanged)} unchanged diffs, {len(slowed)} of +20%")
    print_table(["left out", "unchanged: slower", "faster", "+20%: slower", "faster"], rows)


def stored_table(shapes, amounts, options, folder):
    noises = [noise for noise in STORED_CONDITIONS if noise in options.condition]
    pairings = list(itertools.product(noises, repeat=2))
    rows, total = [], Counter()
    unchanged, slowed = [], []
    for shape in shapes:
        reports = {
            noise: stored_reports(shape, amounts[shape.name], noise, options.reports, folder)
            for noise in noises
        }
        row = [shape.name]
        for base_noise, head_noise in pairings:
            diffs = [
                [(b, h) for b, h in itertools.product(reports[base_noise][0], heads) if b != h]
                for heads in reports[head_noise]
            ]
            unchanged += diffs[0]
            slowed += diffs[1]
            counts = tally(
                [slowdiff_json("diff", *paths)["verdict"] for paths in side] for side in diffs
            )
            total.update(counts)
            row.append(cell_text(counts))
        rows.append(row)
    print("\nCalled slower: unchanged, then +20%")
    print_table(["diff", *map(", ".join, pairings)], rows)
    print(dict(total))
    widenings_table(unchanged, slowed)


def main(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--shape", default="")
    parser.add_argument("--condition", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    parser.add_argument("--part", choices=["pairs", "stored"])
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--reports", type=int, default=4)
    parser.add_argument("--keep", type=Path)
    options, _ = parser.parse_known_args(arguments)
    shapes = [shape for shape in SHAPES if options.shape in shape.name]
    with scratch() as temporary:
        folder = (options.keep or temporary).resolve()
        folder.mkdir(exist_ok=True)
        amounts = {
            shape.name: kept(
                folder / f"amounts-{stem(shape)}.json", lambda s=shape: s.sized(folder)
            )
            for shape in shapes
        }
        if options.part != "stored":
            pairs_table(shapes, amounts, options, folder)
        if options.part != "pairs":
            stored_table(shapes, amounts, options, folder)
