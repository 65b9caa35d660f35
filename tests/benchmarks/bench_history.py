"""How often `history` finds a change in simulated series, flat or slowed."""

import subprocess

from harness import BUILD, print_table

PROGRAM = BUILD / "tests" / "benchmarks" / "history" / "history_rates"
TRIALS = 1000
# The deviation, the correlation of neighbours, whether it is skewed, and the share of outliers.
NOISES = {
    "Independent": (0.05, 0, 0, 0),
    "Correlated 0.5": (0.05, 0.5, 0, 0),
    "Correlated 0.8": (0.05, 0.8, 0, 0),
    "Correlated 0.95": (0.05, 0.95, 0, 0),
    "Skewed": (0.05, 0, 1, 0),
    "Skewed, correlated 0.8": (0.05, 0.8, 1, 0),
    "3%, with outliers": (0.03, 0, 0, 0.05),
}
# Runs and cases.
FLAT = [(8, 10), (15, 1), (15, 10), (33, 10), (100, 10)]
# Runs; and the factor, the runs that it lasts, and whether it creeps. Each is one of ten cases.
SLOWED = {
    "+50%, last 3 of 33": (33, (1.5, 3, 0)),
    "+50%, last 3 of 15": (15, (1.5, 3, 0)),
    "+50%, last 3 of 8": (8, (1.5, 3, 0)),
    "+20%, last 4 of 100": (100, (1.2, 4, 0)),
    "+50% creep, last 40 of 60": (60, (1.5, 40, 1)),
}


def rates(runs, cases, noise, slowdown=(1, 0, 0)):
    """The percentages of trials that exit 1, that show any change, and that exit 4."""
    line = " ".join(map(str, [TRIALS, runs, cases, *noise, *slowdown]))
    printed = subprocess.run([PROGRAM], input=line, capture_output=True, text=True, check=True)
    return [100 * float(word) for word in printed.stdout.split()]


def found(runs, noise, slowdown):
    fails, changed, unresolved = rates(runs, 10, noise, slowdown)
    creeps = slowdown[2]
    return changed if creeps else fails + unresolved


def main(_arguments):
    print(f"Flat, by runs x cases: % of {TRIALS} suites that exit 1 + exit 4 (any change)")
    rows = [
        [name, *("{0:.1f} + {2:.1f} ({1:.1f})".format(*rates(*size, noise)) for size in FLAT)]
        for name, noise in NOISES.items()
    ]
    print_table(["noise", *(f"{runs} x {cases}" for runs, cases in FLAT)], rows)
    print("\nSlowed: % that fail the gate, or that show the creep")
    rows = [
        [name, *(f"{found(runs, noise, slowdown):.0f}" for runs, slowdown in SLOWED.values())]
        for name, noise in NOISES.items()
    ]
    print_table(["noise", *SLOWED], rows)
