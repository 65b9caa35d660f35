"""A command of 5 s that is 40% slower, and +1% on one of 0.3 s beside a neighbour (20 minutes).

Both are gzip, on more input in the head. --scale 0.1 runs a tenth of the trials of the second, and
--only slow or --only fine runs one.
"""

import argparse
import collections
import random
import subprocess
import time

from harness import print_table, scratch, slowdiff_json
from noise import condition, trials

BLOCK_BYTES = 20_000


def text_block(generator):
    words = [
        bytes(generator.choices(b"etaoinshrdlu", k=generator.randint(2, 9))) for _ in range(900)
    ]
    return b" ".join(generator.choices(words, k=BLOCK_BYTES))[:BLOCK_BYTES]


class Inputs:
    """Files of which every block is as hard to compress, so that their size gives the work."""

    def __init__(self, folder):
        generator = random.Random(1)
        self.folder, self.pattern = folder, b"".join(text_block(generator) for _ in range(4))
        command, start = self.command(20_000_000).split(), time.monotonic()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        self.bytes_per_second = 20_000_000 / (time.monotonic() - start)

    def command(self, size, name=""):
        path = self.folder / f"{round(size)}{name}.txt"
        path.write_bytes((self.pattern * (1 + round(size) // len(self.pattern)))[: round(size)])
        return f"gzip -9 -c {path}"


def slow(inputs):
    size = 5 * inputs.bytes_per_second
    sides = [inputs.command(size), inputs.command(1.4 * size)]
    start = time.monotonic()
    case = slowdiff_json("ab", *sides)["cases"][0]
    row = [f"{case['base']:.1f} s", case["verdict"], f"{case['ratio']:.2f}x", case["pairs"]]
    row += [f"{time.monotonic() - start:.0f} s", case["findings"][0]["message"]]
    print_table(["base", "verdict", "change", "pairs", "took", "first finding"], [row])


def fine(inputs, scale):
    size = 0.3 * inputs.bytes_per_second
    rows = []
    for ratio, count in ((1.01, 10), (1, 40)):
        sides = [inputs.command(size), inputs.command(ratio * size, "-head")]
        flags = ["--threshold=0.5%", "--budget=30s", "--no-explain"]
        with condition("noisy"):
            cases = trials(
                max(2, round(count * scale)),
                lambda words=(*sides, *flags): slowdiff_json("ab", *words)["cases"][0],
            )
        verdicts = collections.Counter(case["verdict"] for case in cases)
        ratios = sorted(case["ratio"] for case in cases)
        rows.append([ratio, dict(verdicts), f"{ratios[0]:.4f} to {ratios[-1]:.4f}"])
    print_table(["work", "verdicts", "estimates"], rows)


def main(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--only", default="")
    options = parser.parse_known_args(arguments)[0]
    with scratch() as folder:
        inputs = Inputs(folder)
        if options.only in "slow":
            slow(inputs)
        if options.only in "fine":
            fine(inputs, options.scale)
