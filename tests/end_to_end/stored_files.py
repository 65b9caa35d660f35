"""Builders of the stored files that tests of diff, history and merge give to slowdiff."""

from conftest import ROOT

FIXTURES = ROOT / "tests" / "fixtures"
IMPORTS = FIXTURES / "imports"
FAULTS = FIXTURES / "faults"


def case(name, *processes, **fields):
    """A case of one list of samples per process."""
    return {"id": name, "processes": [{"samples": list(each)} for each in processes], **fields}


def report(*cases, **fields):
    return {"format": "slowdiff.report", "version": 1, "cases": list(cases), **fields}


def rows(name, times, unit="ns", **counters):
    """Google Benchmark's rows for the repetitions of one benchmark."""
    common = {"name": name, "run_name": name, "run_type": "iteration", "iterations": 1000}
    return [{**common, "real_time": t, "cpu_time": t, "time_unit": unit, **counters} for t in times]


def google_benchmark(*benchmarks):
    return {"context": {}, "benchmarks": [row for benchmark in benchmarks for row in benchmark]}


def near(value, count=10):
    """Values within 1% of `value`."""
    return [value * (0.99 + 0.02 * i / (count - 1)) for i in range(count)]


def by_id(document):
    return {each["id"]: each for each in document["cases"]}
