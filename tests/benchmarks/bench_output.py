"""CPU time to read a result and write each format, at 1,000 and 10,000 cases."""

import json
import resource
import subprocess
import sys

from harness import ROOT, SLOWDIFF, print_table, scratch

sys.path.append(str(ROOT / "tests" / "end_to_end"))
import sample_documents as samples  # noqa: E402

SIZES = (1000, 10_000)


def sweep(count):
    methods = ("loop", "mapped")
    cases = [
        samples.case("copy", 1e-6 * (n + 1), method=methods[n % 2], size=n // 2)
        for n in range(count)
    ]
    return samples.report_of(cases)


def cpu_seconds(path, output):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [SLOWDIFF, "show", path, "--format", output]
    result = subprocess.run(command, stdout=subprocess.PIPE)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert result.stdout
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(_arguments):
    rows = []
    with scratch() as folder:
        paths = [folder / f"{size}.json" for size in SIZES]
        for kind, make in (("report", sweep), ("diff", samples.large_diff)):
            for size, path in zip(SIZES, paths):
                path.write_text(json.dumps(make(size)))
            for output in ("table", "markdown", "junit", "html"):
                small, large = (min(cpu_seconds(path, output) for _ in range(3)) for path in paths)
                rows.append(
                    [kind, output, f"{small:.3f} s", f"{large:.3f} s", f"{large / small:.1f}x"]
                )
    print_table(["document", "format", "1,000", "10,000", "growth"], rows)
