"""Shapes of work for the calibration table, and a stopwatch that sizes them."""

import json
import random
import shlex
import statistics
import subprocess
import time
from dataclasses import dataclass

from noise import CPUS, PROGRAMS

PYTHON = "/usr/bin/python3"
NUMPY_SETUP = "import numpy as np; a = np.linspace(0, 9, {n}); out = a.copy()"
NUMPY_STATEMENT = "np.tanh(a, out=out)"


@dataclass
class Shape:
    name: str
    seconds: float
    command: str  # with {n} for the amount of work, or {file} for that many lines of text
    first_guess: int
    at_once: int = len(CPUS)  # trials; with one for each core, each is bound to its core
    least_amount: int = 1

    def argv(self, amount, folder):
        file = folder / f"{amount}.txt"
        if "{file}" in self.command and not file.exists():
            lines = random.Random(1)
            file.write_text("".join(f"{lines.getrandbits(40)}\n" for _ in range(amount)))
        return [word.format(n=amount, file=file) for word in shlex.split(self.command)]

    def run_args(self, amount, folder):
        return ["--name", "work", "--", *self.argv(amount, folder)]

    def ab_args(self, base, head, folder):
        return [shlex.join(self.argv(amount, folder)) for amount in (base, head)]

    def stopwatch(self, amount, folder):
        argv = self.argv(amount, folder)
        start = time.perf_counter()
        subprocess.run(argv, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    def sized(self, folder):
        """The amounts for `seconds` and for 20% more, and the ratio that the stopwatch gives."""

        def ratio(base, head):
            def pair():
                order = random.sample([base, head], 2)
                seconds = {amount: self.stopwatch(amount, folder) for amount in order}
                return seconds[head] / seconds[base]

            return statistics.median(pair() for _ in range(max(21, round(1 / self.seconds))))

        base = self.first_guess
        for _ in range(2):
            usual = statistics.median(self.stopwatch(base, folder) for _ in range(7))
            base = max(self.least_amount, round(base * self.seconds / usual))
        # Starting takes a fixed time, and the machine's speed moves, so one try may be far off.
        extra = 0.25
        for _ in range(8):
            head = round(base * (1 + extra))
            measured = ratio(base, head)
            if abs(measured - 1.2) < 0.015:
                break
            extra *= 0.2 / max(measured - 1, 0.1)
        return base, head, measured


class Sleep(Shape):
    def sized(self, folder):
        return self.first_guess, round(1.2 * self.first_guess), 1.2


class NumpyStatement(Shape):
    def scenario(self, folder):
        python = {"interpreter": PYTHON, "setup": NUMPY_SETUP, "stmt": NUMPY_STATEMENT}
        path = folder / "numpy.json"
        if not path.exists():
            path.write_text(json.dumps({"name": "work", "python": python, "params": {"n": 1}}))
        return path

    def run_args(self, amount, folder):
        return [self.scenario(folder), f"--set=n={amount}"]

    def ab_args(self, base, head, folder):
        return [self.scenario(folder), f"--base=n={base}", f"--head=n={head}"]

    def sized(self, folder):
        self.scenario(folder)
        setup = NUMPY_SETUP.format(n=self.first_guess)
        timer = (
            f"import timeit; print(min(timeit.repeat({NUMPY_STATEMENT!r}, {setup!r}, number=1)))"
        )
        seconds = float(subprocess.check_output([PYTHON, "-c", timer]))
        base = round(self.first_guess * self.seconds / seconds)
        return base, round(1.2 * base), 1.2


def planted(kind):
    return f"{PROGRAMS / 'shapes'} {kind} {{n}}"


SHAPES = [
    Shape("one thread", 0.005, planted("main"), 2_000_000),
    Shape("pool of threads", 0.01, planted("pool"), 8_000_000, at_once=1),
    Shape("child process", 0.02, planted("child"), 8_000_000),
    Shape("shell pipeline", 0.015, "sh -c 'seq {n} | tr 0-9 a-j | wc -w'", 300_000, at_once=1),
    Sleep("sleeping", 1, planted("sleep"), 1_000_000, at_once=10),
    Shape("file I/O", 0.01, planted("file"), 3000),
    Shape("memory-bound", 0.05, planted("memory"), 2_000_000),
    Shape("bimodal", 0.01, planted("bimodal"), 4_000_000),
    Shape("xz -T2", 0.03, "xz -T2 -0 --block-size=16KiB -c {file}", 30_000, at_once=1),
    # It starts a second thread from 128 Ki lines on.
    Shape(
        "sort --parallel",
        0.07,
        "env LC_ALL=C sort --parallel=2 {file}",
        200_000,
        at_once=1,
        least_amount=140_000,
    ),
    NumpyStatement("NumPy statement", 0.005, "", 1_000_000),
]
