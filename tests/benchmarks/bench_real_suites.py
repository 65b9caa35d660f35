"""Each harness on other people's code in two versions, beside its own runs (20 minutes).

--only WORD runs the harnesses whose name holds it. It needs micromamba, and reaches PyPI.
"""

import argparse
import collections
import shlex
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, ROOT, print_table, scratch, slowdiff_json
from noise import CPUS, condition

FMT_SUITE = Path(__file__).parent / "real" / "fmt_suite.cpp"
CRATES = Path("/usr/share/cargo/registry")
MARKUP = "from markupsafe import Markup, escape; text = Markup('<b>word</b> text ' * 2000)"


@dataclass
class Sides:
    what: str
    base: str
    head: str
    own_results: str  # what to add to a side, so that it writes its own results to {}
    options: tuple = ()


def setup(line):
    script = f'source "$0" && {line}'
    return subprocess.check_output(["bash", "-c", script, ROOT / "tools" / "setup.sh"], text=True)


def conda(package):
    return Path(setup(f'need_conda_package {package} && printf %s "$conda"')) / package.replace(
        "=", "-"
    )


def fmt_programs(folder, name, *flags):
    programs = []
    for version in ("8.1.1", "7.1.3"):
        programs.append(f"{folder}/{name}-{version}")
        source = [f"-I{conda(f'fmt={version}')}/include", FMT_SUITE]
        subprocess.run(
            ["c++", "-std=c++17", "-O2", "-g", *source, "-o", programs[-1], *flags], check=True
        )
    return "fmt 8.1.1 to 7.1.3", *programs


def markupsafe(folder, command):
    sides = []
    for version in ("2.1.3", "2.1.4"):
        install = [
            "pip",
            "install",
            "-q",
            "--upgrade",
            "--target",
            folder / version,
            f"markupsafe=={version}",
        ]
        subprocess.run([sys.executable, "-m", *install], check=True, capture_output=True)
        sides.append(f"env PYTHONPATH={folder / version} {sys.executable} -m {command}")
    return "MarkupSafe 2.1.3 to 2.1.4", *sides


def gbench(folder):
    return Sides(
        *fmt_programs(folder, "gbench", "-lbenchmark", "-pthread"),
        "--benchmark_min_time=0.2 --benchmark_out={}",
    )


def catch2(folder):
    prefix = conda("catch2=3")
    flags = ["-DCATCH2", f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    programs = fmt_programs(folder, "catch2", *flags, "-lCatch2Main", "-lCatch2")
    return Sides(
        *programs,
        "--benchmark-samples 10000 --benchmark-no-analysis -r xml -o {}",
        ("--budget=10s",),
    )


def pytest(folder):
    tests = "def test_striptags(benchmark): benchmark(text.striptags)\n"
    tests += "def test_escape(benchmark): benchmark(escape, str(text))\n"
    (folder / "test_markup.py").write_text(f"{MARKUP}\n{tests}")
    return Sides(*markupsafe(folder, "pytest -q"), "--benchmark-json {}")


def results(folder):
    timeit = "pyperf timeit -q --inherit-environ PYTHONPATH -p1 -n3 -l2 "
    timeit += shlex.join(["-s", MARKUP, "text.striptags()"])
    return Sides(*markupsafe(folder, timeit + " -o {results}"), "-n20 -o {}", ("--suite=results",))


def go(folder):
    setup("need_packages golang-go")
    command = "test -run NONE -bench '^Benchmark(SortInt1K|SortString1K_Slice|StableInt1K)$' sort"
    new = f"env -u GOROOT {conda('go-nocgo=1.26')}/bin/go {command}"
    return Sides("Go's sort, 1.26 to 1.19", new, f"/usr/bin/go {command}", "-benchtime=0.2s > {}")


def criterion(folder):
    setup("need_packages cargo librust-criterion-dev librust-itertools-dev")
    (suite,) = CRATES.glob("itertools-0.10*/benches/fold_specialization.rs")
    (folder / "Cargo.toml").write_text(
        'package = { name = "real", version = "0.1.0", edition = "2018" }\n'
        'dev-dependencies.criterion = { version = "*", default-features = false }\n'
        'dev-dependencies.itertools = "*"\n'
        f'bench = [{{ name = "fold", path = "{suite}", harness = false }}]\n'
    )
    (folder / ".cargo").mkdir()
    (folder / ".cargo" / "config.toml").write_text(
        f'source = {{ crates-io.replace-with = "debian", debian.directory = "{CRATES}" }}\n'
        f'build.target-dir = "{BUILD}/cargo"\n'
    )
    cargo = "env PATH=/usr/bin:/bin cargo bench -q --offline"
    cargo += " --config profile.bench.package.real.opt-level={}"
    sides = [
        cargo.format(level) + " -- 'internal spec' --noplot --warm-up-time 1 --measurement-time 2"
        for level in (3, 0)
    ]
    return Sides(
        "itertools, opt-level 3 to 0", *sides, "; cp -r " + f"{BUILD}/cargo/criterion {{}}"
    )


def own_seconds(line, sides, file):
    line = (
        f"taskset -c {CPUS[0]} {line.replace(' -o {results}', '')} {sides.own_results.format(file)}"
    )
    subprocess.run(line, shell=True, cwd=file.parent, check=True, capture_output=True)
    return {case["id"]: case["seconds"]["median"] for case in slowdiff_json("show", file)["cases"]}


def own_ratios(sides, folder):
    """The stopwatch: the median of five alternations on one core, timed by the harness itself."""
    ratios = collections.defaultdict(list)
    for run in range(5):
        base = own_seconds(sides.base, sides, folder / f"base-{run}.json")
        head = own_seconds(sides.head, sides, folder / f"head-{run}.json")
        for name in base:
            ratios[name].append(head[name] / base[name])
    return {name: statistics.median(each) for name, each in ratios.items()}


def main(arguments):
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", default="")
    options, _ = parser.parse_known_args(arguments)
    for harness in (gbench, pytest, catch2, go, criterion, results):
        if options.only not in harness.__name__:
            continue
        with scratch() as folder:
            sides = harness(folder)
            rows = {
                name: [name, f"{ratio:.2f}x"] for name, ratio in own_ratios(sides, folder).items()
            }
            titles, causes = [], {}
            for load in ("quiet", "busy"):
                with condition(load):
                    start = time.monotonic()
                    diff = slowdiff_json("ab", sides.base, sides.head, *sides.options, cwd=folder)
                titles.append(f"{load}, {time.monotonic() - start:.0f} s")
                for case in diff["cases"]:
                    rows[case["id"]].append(f"{case['verdict']} {case.get('ratio') or 0:.2f}x")
                    if case["verdict"] in ("slower", "faster"):
                        causes.setdefault(case["id"], case["findings"][0]["message"][:60])
        print(f"\n{harness.__name__}: {sides.what}")
        print_table(
            ["", "by itself", *titles, "first finding"],
            [[*row, causes.get(name, "")] for name, row in rows.items()],
        )
