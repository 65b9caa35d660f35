"""Results of Go, criterion, JMH, Catch2, custom harnesses and nvbench's --jsonbin."""

import gzip
import json
import shutil
import struct

import pytest
from pytest import approx
from stored_files import IMPORTS, by_id

GO = (IMPORTS / "go.txt").read_text()
CATCH2 = (IMPORTS / "catch2.xml").read_text()
JMH = (IMPORTS / "jmh.json").read_text()
INTS = "example.com/sort.BenchmarkInts/n-10"


def medians(shown):
    timed = [each for each in shown["cases"] if each["status"] == "ok" and "seconds" in each]
    return {each["id"]: each["seconds"]["median"] for each in timed}


def show_text(slowdiff, text, **options):
    return slowdiff.json("show", slowdiff.write("in", text), **options)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "go.txt",
            {
                INTS: 110e-9,
                "example.com/sort.BenchmarkChatty": 2e-6,
                "example.com/hash.BenchmarkChatty": 64e-9,
            },
        ),
        ("catch2.xml", {"Sort/small/vector<int>": 1.5e-6}),
        ("catch2_v2.xml", {"Copy/1 MB": 40e-6}),
        ("criterion", {"sort/ints/8": 110e-9, "fib: 20": 5e-9}),
        ("criterion/sort", {"sort/ints/8": 110e-9}),
        ("criterion/sort/ints/8", {"sort/ints/8": 110e-9}),
        ("criterion/sort/ints/8/base", {"sort/ints/8": 220e-9}),
        (
            "jmh.json",
            {
                "org.example.Maps.get/kind=tree,size=10": 2e-6,
                "org.example.Maps.put/mode=avgt": 4e-6,
                "org.example.Maps.put/mode=sample": 2e-3,
            },
        ),
        ("action_benchmark.json", {"parse": 0.012, "serve": 0.02}),
        ("bencher.json", {"parse": 88e-9, "serve": 0.25, "build": 87}),
        ("nvbench_samples.json", {"copy | Device=0": 0.002}),
    ],
)
def test_times_are_read_and_survive_conversion(slowdiff, name, expected):
    shown = slowdiff.json("show", IMPORTS / name, "-o", "ours.json", "-o", "page.html")
    assert medians(shown) == approx(expected, rel=1e-6, abs=0)
    assert slowdiff.json("show", "ours.json") == shown
    slowdiff("show", "ours.json")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "go.txt",
            {
                "example.com/sort.BenchmarkLate": ("failed", "not sorted"),
                "example.com/sort.BenchmarkSimd": ("skipped", "no AVX"),
                "example.com/sort.BenchmarkTree/deep": ("failed", "too deep"),
                "example.com/sort.BenchmarkCrash": ("failed", "panic: boom"),
                "example.com/hash.BenchmarkFirst": ("failed", "no input"),
                "example.com/hash.BenchmarkEarly": ("failed", "panic: at once"),
                "example.com/broken": ("failed", "[build failed]"),
            },
        ),
        (
            "catch2.xml",
            {
                "Hash/crc": ("failed", "hash.cpp:7: crc(text) == 42"),
                "Disk": ("failed", "no disk"),
                "Simd": ("skipped", "no AVX"),
            },
        ),
    ],
)
def test_failures_and_skips_keep_their_reasons(slowdiff, name, expected):
    cases = by_id(slowdiff.json("show", IMPORTS / name))
    assert {key for key, each in cases.items() if each["status"] != "ok"} == set(expected)
    for key, (status, reason) in expected.items():
        assert cases[key]["status"] == status
        assert reason in cases[key]["reason"]


def test_go_keeps_its_package_iterations_and_counters(slowdiff):
    case = by_id(show_text(slowdiff, GO))[INTS]
    assert case["params"] == {"package": "example.com/sort"}
    assert case["processes"][0]["calls_per_sample"] == 1_000_000
    assert case["counters"] == {"MB/s": 72.73, "swaps/op": 3, "B/op": 16, "allocs/op": 1}


@pytest.mark.parametrize(
    "names",
    [["BenchmarkA", "BenchmarkA-4"], ["BenchmarkA/n-10", "BenchmarkA/n-20"]],
    ids=["-cpu 1,4", "one CPU"],
)
def test_go_suffixes_that_differ_are_kept(slowdiff, names):
    text = "".join(f"{name} 10 5 ns/op\n" for name in names)
    assert list(by_id(show_text(slowdiff, text))) == names


def test_go_runs_in_one_file_are_processes(slowdiff):
    run = "pkg: a\nBenchmarkA\nlog\nxBenchmarkA-2 \t10\t5 ns/op\nPASS\nok  \ta\t0.1s\n"
    assert len(by_id(show_text(slowdiff, run * 3))["a.BenchmarkA"]["processes"]) == 3


def test_go_cases_share_one_table(slowdiff):
    assert slowdiff("show", IMPORTS / "go.txt").stdout.count("median  ") == 1


def each_line(text, form):
    return "".join(form.format(line) + "\n" for line in text.splitlines())


SAVED_AS = {
    "CRLF and a mark": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16, gzipped": lambda text: gzip.compress(text.encode("utf-16")),
    "CI log": lambda text: each_line(text, "Benchmarks\tRun\t2025-01-02T03:04:05.6Z {}").encode(),
    "colours": lambda text: each_line(text, "\x1b[1;32m{}\x1b[0m").encode(),
    "long logs": lambda text: ("downloading\n" * 999 + '{"a": 1}\n' + text + "done\n").encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("text", [GO, CATCH2], ids=["Go", "Catch2"])
def test_a_saved_form_reads_like_the_clean_file(slowdiff, text, form):
    (slowdiff.folder / "saved").write_bytes(SAVED_AS[form](text))
    assert slowdiff.json("show", "saved") == show_text(slowdiff, text)


def test_json_among_go_lines_is_still_the_result(slowdiff):
    assert show_text(slowdiff, GO + (IMPORTS / "pyperf.json").read_text())["source"] == "pyperf"
    quoted = {"log": GO + "x" * 99_999, **json.loads((IMPORTS / "pyperf.json").read_text())}
    assert show_text(slowdiff, quoted)["source"] == "pyperf"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GO.replace("110.0", "110,0"), "in:6: expected an iteration count"),
        (GO.replace(" 110.0", "-110.0"), "in:6: ns/op must be 0 or more"),
        ("goos: linux\ngoarch: amd64\nPASS\n", "go test -bench ."),
        ('{"Action":"output","Output":"a"}\n' * 2, "without -json"),
        (CATCH2[:400], "truncated"),
        (CATCH2.replace("1.5e+03", "1,500"), 'in:7: "value" of <mean> must be a plain number'),
        (CATCH2.replace('"3">', '"3"hello\n>'), "--out FILE"),
        (CATCH2 * 2, "a second run"),
        ("<Catch2TestRun/>", "holds no benchmark"),
        (
            "<Catch><TestCase>" + "<Section>" * 300 + "</Section>" * 300 + "</TestCase></Catch>",
            "200",
        ),
        (JMH.replace("us/op", "apples"), 'in:3: "scoreUnit" must be a time or a throughput'),
        ('[{"name": "a", "unit": "ms", "value": "1,5"}]', '"value" must be a plain number'),
        ('{"a": {"latency": {"value": -1}}}', "must be 0 or more"),
        ('{"sampling_mode": "Flat"}', "give the folder"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_fault_is_named(slowdiff, text, message):
    assert message in slowdiff("show", slowdiff.write("in", text), exits=2).stderr


@pytest.mark.parametrize("text", [GO, CATCH2], ids=["Go", "Catch2"])
def test_text_past_the_limit_is_refused(slowdiff, text):
    bomb = gzip.compress(text.encode()) + gzip.compress(b"log\n" * 2**18) * 100
    (slowdiff.folder / "in").write_bytes(bomb)
    assert "64 MiB" in slowdiff("show", "in", exits=2).stderr


@pytest.mark.parametrize(
    ("name", "before", "after", "options", "verdict"),
    [
        ("go.txt", "16 B/op", "64 B/op", ["--metric", "B/op"], "slower"),
        ("go.txt", "0.2500", "0.9", ["--metric=misses/op", "--better=lower"], "slower"),
        ("jmh.json", "[[400, 500], [500, 625]]", "[[40, 50], [50, 62]]", [], "slower"),
        ("jmh.json", "[[24, 24], [24, 24]]", "[[96, 96], [96, 96]]", ["--metric=B/op"], "slower"),
        ("bencher.json", "4096", "9999", ["--metric", "file-size"], "slower"),
        ("action_benchmark.json", ": 50", ": 500", [], "faster"),
        ("action_benchmark.json", ": 2\n", ": 9\n", ["--metric", "bytes_per_second"], "faster"),
        ("action_benchmark.json", "150", "600", ["--metric", "Megabytes"], "inconclusive"),
        (
            "action_benchmark.json",
            "150",
            "600",
            ["--metric=Megabytes", "--better=higher"],
            "faster",
        ),
    ],
)
def test_a_change_points_the_right_way(slowdiff, name, before, after, options, verdict):
    head = slowdiff.write("head", (IMPORTS / name).read_text().replace(before, after))
    diff = slowdiff.json("diff", IMPORTS / name, head, *options, exits=(0, 1, 3, 4))
    assert [each["verdict"] for each in diff["cases"] if each.get("ratio", 1) != 1] == [verdict]


def test_jmh_forks_are_processes_and_modes_are_not_compared(slowdiff):
    assert len(slowdiff.json("show", IMPORTS / "jmh.json")["cases"][0]["processes"]) == 2
    average, sampled = ([each] for each in json.loads(JMH)[1:])
    diff = slowdiff.json(
        "diff", slowdiff.write("a", average), slowdiff.write("b", sampled), exits=4
    )
    assert diff["verdict"] == "inconclusive"


def test_nvbench_samples_of_another_run_are_not_used(slowdiff):
    shutil.copy(IMPORTS / "nvbench_samples.json", slowdiff.folder / "base.json")
    (slowdiff.folder / "base.json-bin").mkdir()
    (slowdiff.folder / "base.json-bin/0.bin").write_bytes(struct.pack("<4f", 1, 1, 1, 1))
    shown = slowdiff.json("show", "base.json")
    assert medians(shown) == {"copy | Device=0": 0.003}
    assert "from another run" in shown["notes"][0]


@pytest.mark.parametrize(
    ("name", "count", "first_seconds"),
    [
        ("go/crc-old.txt", 36, None),
        ("criterion", 1, 18203.879310344826e-9),
        ("jmh/six.json", 6, 1 / 1.524957059947031e8),
        ("jmh/with_params.json", 1, 1 / 3.37651988895058e9),
        ("catch2/linux_avx2.xml", None, 123208e-9),
        ("custom-json/bmf_latency.json", 3, 3247e-9),
        ("custom-json/bigger_is_better.json", 1, 1 / 70),
        ("custom-json/smaller_is_better.json", 0, None),
    ],
)
def test_public_files(slowdiff, public_data, name, count, first_seconds):
    times = list(medians(slowdiff.json("show", public_data / name)).values())
    assert count is None or len(times) == count
    assert first_seconds is None or times[0] == approx(first_seconds, rel=1e-6, abs=0)


def test_libtest(slowdiff):
    report = slowdiff.json("show", IMPORTS / "libtest.txt")
    long, chatty, risky = report["cases"]
    assert (long["id"], long["seconds"]["median"]) == ("parse::long", approx(1234.5e-9))
    assert (chatty["id"], chatty["seconds"]["median"]) == ("chatty", approx(12e-9))
    assert risky["reason"] == "panicked at src/lib.rs:7:50: out of range"
