import shutil
import subprocess

from conftest import ROOT

QUICK = ("--budget", "20ms", "--no-explain")


def compile_plugin(source, library, *flags):
    strict = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    subprocess.run(
        ["cc", "-O2", "-shared", "-fPIC", *strict, *flags, source, "-o", library], check=True
    )


def test_the_example_builds_and_runs(slowdiff):
    example = ROOT / "examples" / "plugin"
    shutil.copy(example / "sort.json", slowdiff.folder)
    compile_plugin(example / "sort.c", slowdiff.folder / "libsort.so", f"-I{ROOT}/kernels/include")

    cases = slowdiff.json("run", "sort.json", "--set", "size=16,1000", *QUICK)["cases"]
    assert [case["status"] for case in cases] == ["ok"] * 4
    assert all(case["counters"]["items_per_second"] > 0 for case in cases)


def test_a_plugin_built_against_version_1_still_works(slowdiff):
    compile_plugin(ROOT / "tests/fixtures/plugin_v1/plugin.c", slowdiff.folder / "libfrozen.so")
    params = {"mode": ["fine", "skip", "huge", "wrong", "gpu"], "answer": 42}
    slowdiff.write("s.json", {"name": "frozen", "plugin": "./libfrozen.so", "params": params})

    report = slowdiff.json("run", "s.json", *QUICK, exits=3)
    cases = {case["params"]["mode"]: case for case in report["cases"]}
    fine = cases["fine"]
    assert fine["status"] == "ok"
    assert fine["counters"]["answer"] == 42
    assert fine["counters"]["items_per_second"] > 0
    assert fine["environment"]["frozen.version"] == "1"
    assert fine["processes"][0]["cold"]["handle"] == 0.5
    assert (cases["skip"]["status"], cases["skip"]["reason"]) == ("skipped", "asked to skip")
    assert cases["huge"]["status"] == "skipped" and "memory" in cases["huge"]["reason"]
    assert cases["wrong"]["status"] == "failed" and "asked to fail" in cases["wrong"]["reason"]
    assert cases["gpu"]["status"] in ("ok", "skipped")
