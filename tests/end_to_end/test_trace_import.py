"""Importing Chrome and Kineto traces, and what a diff of two of them blames."""

import gzip
import json

import pytest
from pytest import approx

EPOCH_US = 1_700_000_000_000_000
LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
OLD_CATEGORIES = {
    "kernel": "Kernel",
    "gpu_memcpy": "Memcpy",
    "cuda_runtime": "Runtime",
    "cpu_op": "Operator",
    "user_annotation": "Operator",
}


def event(category, name, start, duration, tid=1, **args):
    on_device = category in ("kernel", "gpu_memcpy")
    place = {"pid": 0, "tid": 7} if on_device else {"pid": 100, "tid": tid}
    timing = {"ts": EPOCH_US + start, "dur": duration}
    return {"ph": "X", "cat": category, "name": name, **place, **timing, "args": args}


class Loop:
    """A host and a GPU, in microseconds: work runs once it is launched and its turn comes."""

    def __init__(self):
        self.events, self.host, self.gpu = [], 0, 0

    def busy(self, category, name, duration, **args):
        self.events.append(event(category, name, self.host, duration, **args))
        self.host += duration

    def launch(self, call, category, name, duration, **args):
        correlation = len(self.events) + 1
        self.busy("cuda_runtime", call, 5, correlation=correlation)
        start = max(self.host + 2, self.gpu)
        self.events.append(event(category, name, start, duration, correlation=correlation, **args))
        self.gpu = start + duration

    def synchronise(self):
        self.busy("cuda_runtime", "cudaStreamSynchronize", max(self.gpu - self.host, 0) + 3)


def training(load=1000, gemm=400, copy=300, memory="Pinned", eager=False, steps=8, gpu="Model A"):
    loop = Loop()
    for step in range(steps):
        start = loop.host
        loop.busy("user_annotation", LOADER, load + step)
        loop.events.append(event("cpu_op", "aten::stack", start + 10, load // 2))
        name = f"Memcpy HtoD ({memory} -> Device)"
        loop.launch("cudaMemcpyAsync", "gpu_memcpy", name, copy, bytes=1 << 20)
        for _ in range(10):
            loop.busy("cpu_op", "aten::linear", 200)
            loop.launch("cudaLaunchKernel", "kernel", "gemm", gemm)
            loop.launch("cudaLaunchKernel", "kernel", "relu", 20)
            if eager:
                loop.synchronise()
        loop.synchronise()
        loop.events.append(
            event("user_annotation", f"ProfilerStep#{step}", start, loop.host - start)
        )
    devices = [{"id": 0, "name": gpu}, {"id": 1, "name": "Unused model"}]
    return {"schemaVersion": 1, "deviceProperties": devices, "traceEvents": loop.events}


def with_events(trace, keep=lambda _: True, change=lambda same: same):
    return {**trace, "traceEvents": [change(e) for e in trace["traceEvents"] if keep(e)]}


def in_old_categories(trace):
    return with_events(
        trace, change=lambda e: {**e, "cat": OLD_CATEGORIES[e["cat"]], "tid": str(e["tid"])}
    )


def show(slowdiff, trace):
    return slowdiff.json("show", slowdiff.write("trace.json", trace))["cases"][0]


def diff(slowdiff, base, head, exits=1):
    files = slowdiff.write("base.json", base), slowdiff.write("head.json", head)
    return slowdiff.json("diff", *files, exits=exits)["cases"][0]


def test_a_trace_is_one_case_of_steps_and_totals(slowdiff):
    trace = training(steps=3)
    report = slowdiff.json("show", slowdiff.write("trace.json", trace))
    (case,) = report["cases"]
    steps = [e["dur"] / 1e6 for e in trace["traceEvents"] if e["name"].startswith("ProfilerStep")]
    assert case["processes"][0]["samples"] == approx(steps)
    assert case["seconds"]["median"] == approx(steps[1])
    gpu = case["gpu"]
    assert (gpu["calls"], gpu["kernel_count"], gpu["copy_bytes"]) == (3, 60, 3 << 20)
    assert gpu["kernel_seconds"] == approx(3 * 10 * 420e-6)
    assert gpu["busy_seconds"] + gpu["idle_seconds"] == approx(sum(steps))
    assert sum(wait["seconds"] for wait in gpu["idle"]) == approx(gpu["idle_seconds"])
    assert gpu["idle"][0]["name"] == LOADER
    assert "incomplete" not in gpu
    assert report["environment"]["gpu.name"] == "Model A"


def test_every_way_of_writing_a_trace_gives_the_same_totals(slowdiff):
    trace = training(steps=2)
    pairs = []
    for e in sorted(trace["traceEvents"], key=lambda e: (e["ts"], -e["dur"])):
        pairs += [{**e, "ph": "B"}, {"ph": "E", "pid": e["pid"], "tid": e["tid"]}]
        pairs[-1]["ts"] = e["ts"] + e["dur"]
    forms = [
        in_old_categories(trace),
        trace["traceEvents"][::-1],
        json.dumps(trace["traceEvents"])[:-1],
        json.dumps(trace["traceEvents"])[:-1] + ",\n",
        with_events(trace, change=lambda e: {**e, "ts": str(e["ts"]), "dur": str(e["dur"])}),
        with_events(trace, change=lambda e: {**e, "ts": e["ts"] - EPOCH_US}),
        sorted(pairs, key=lambda e: (e["ts"], e["ph"] == "B")),
    ]
    expected = show(slowdiff, trace)
    for form in forms:
        assert show(slowdiff, form) == expected


def test_quotes_that_pytorch_did_not_escape_are_text(slowdiff):
    trace = training(steps=2)
    trace["traceEvents"].append(event("user_annotation", 'load "train" split', 2, 5))
    one_to_a_line = json.dumps(trace).replace("}, {", "},\n{")
    case = show(slowdiff, one_to_a_line.replace('\\"', '"'))
    assert case == show(slowdiff, trace)
    assert 'load \\"train\\" split' in json.dumps(case)


def test_nanoseconds_survive_times_since_1970(slowdiff):
    text = """[{"ph": "B", "name": "r", "pid": 1, "tid": 1, "ts": 1700000000000000.001},
               {"ph": "E", "pid": 1, "tid": 1, "ts": 1700000000000000.04}]"""
    assert show(slowdiff, text)["seconds"]["median"] == approx(39e-9)


def test_a_step_that_the_device_repeats_counts_once(slowdiff):
    trace = training(steps=2)
    steps = [e for e in trace["traceEvents"] if e["name"].startswith("ProfilerStep")]
    trace["traceEvents"] += [{**e, "cat": "gpu_user_annotation", "pid": 0} for e in steps]
    assert show(slowdiff, trace)["gpu"]["calls"] == 2


def test_overlapping_kernels_are_summed_but_busy_once(slowdiff):
    case = show(slowdiff, [event("kernel", "a", 0, 100), event("kernel", "b", 50, 100)])
    assert case["gpu"]["kernel_seconds"] == approx(200e-6)
    assert case["gpu"]["kernel_union_seconds"] == case["seconds"]["median"] == approx(150e-6)


def test_a_trace_without_timed_events_is_refused(slowdiff):
    slowdiff.write("empty.json", {"traceEvents": [{"ph": "M", "name": "process_name"}, 3, None]})
    assert "empty.json: this trace holds no timed" in slowdiff("show", "empty.json", exits=2).stderr


def test_a_trace_of_nothing_but_the_profiler_s_own_stop_is_refused(slowdiff):
    events = [
        event("python_function", "train.py(1): <module>", 0, 900),
        event("python_function", "torch/profiler/profiler.py(866): __exit__", 5, 890),
        event("cuda_runtime", "cudaDeviceSynchronize", 700, 20),
        event("python_function", "<built-in function perf_counter_ns>", 800, 1),
    ]
    slowdiff.write("t.json", {"schemaVersion": 1, "traceEvents": events})
    assert "repeat=1" in slowdiff("diff", "t.json", "t.json", exits=2).stderr
    events.append(event("python_function", "train.py(9): load", 1, 3))
    slowdiff.write("t.json", {"schemaVersion": 1, "traceEvents": events})
    assert slowdiff.json("show", "t.json")["cases"][0]["status"] == "ok"


def test_launches_captured_into_a_graph_need_no_kernel(slowdiff):
    loop = Loop()
    for number, call in enumerate(["StreamBeginCapture", "LaunchKernel", "StreamEndCapture"]):
        loop.busy("cuda_runtime", "cuda" + call, 5, correlation=100 + number)
    loop.launch("cudaGraphLaunch", "kernel", "replayed", 50)
    assert "incomplete" not in show(slowdiff, loop.events)["gpu"]


@pytest.mark.parametrize("form", [lambda same: same, in_old_categories])
@pytest.mark.parametrize(
    ("change", "kind", "name"),
    [
        ({"load": 6000}, "gpu_idle", LOADER),
        ({"gemm": 900}, "gpu_kernel", "gemm"),
        ({"copy": 4000, "memory": "Pageable"}, "gpu_transfer", "Memcpy HtoD (Pageable -> Device)"),
        ({"eager": True}, "gpu_sync", "cudaStreamSynchronize"),
    ],
)
def test_the_one_cause_is_blamed_in_both_directions(slowdiff, form, change, kind, name):
    base, head = form(training()), form(training(**change))
    slower, faster = diff(slowdiff, base, head), diff(slowdiff, head, base, exits=0)
    assert (slower["verdict"], faster["verdict"]) == ("slower", "faster")
    for case in (slower, faster):
        first, *others = case["findings"]
        assert (first["kind"], first["evidence"]["name"]) == (kind, name)
        assert first["share"] > 0.8
        assert not {other["kind"] for other in others} & {"gpu_kernel", "gpu_sync"}


def test_a_loader_that_slows_after_an_added_sync_is_still_blamed(slowdiff):
    case = diff(slowdiff, training(), training(load=30_000, eager=True))
    assert case["findings"][0]["evidence"]["name"] == LOADER


def test_the_operator_that_synchronises_is_no_rival_of_its_own_call(slowdiff):
    def trace(logs):
        loop = Loop()
        for step in range(8):
            start = loop.host
            for _ in range(10):
                loop.launch("cudaLaunchKernel", "kernel", "gemm", 50)
                if logs:
                    before = loop.host
                    loop.synchronise()
                    loop.host += 100
                    loop.events.append(event("cpu_op", "aten::item", before, loop.host - before))
            loop.synchronise()
            name = f"ProfilerStep#{step}"
            loop.events.append(event("user_annotation", name, start, loop.host - start))
        return {"schemaVersion": 1, "traceEvents": loop.events}

    first = diff(slowdiff, trace(False), trace(True))["findings"][0]
    assert (first["kind"], first["evidence"]["operator"]) == ("gpu_sync", "aten::item")


def test_a_host_only_trace_has_no_gpu_time_and_blames_ranges(slowdiff):
    def host_only(**change):
        ranges = ("user_annotation", "cpu_op")
        return with_events(training(**change), lambda e: e["cat"] in ranges)

    assert "kernel_seconds" not in show(slowdiff, host_only())["gpu"]
    findings = diff(slowdiff, host_only(), host_only(load=6000))["findings"]
    assert {finding["kind"] for finding in findings} == {"hot_function", "operator"}
    assert {finding["evidence"]["name"] for finding in findings} <= {LOADER, "aten::stack"}


def test_another_gpu_is_named_and_an_unchanged_trace_has_no_cause(slowdiff):
    slowdiff.write("a.json", training())
    slowdiff.write("b.json", training(gpu="Model B"))
    result = slowdiff.json("diff", "a.json", "b.json")
    assert result["environment"] == [{"key": "gpu.name", "base": "Model A", "head": "Model B"}]
    assert result["cases"][0]["verdict"] in ("same", "inconclusive")
    assert not result["cases"][0].get("findings")


def test_a_trace_that_lost_kernels_is_never_a_speed_up(slowdiff):
    lossy = with_events(training(gemm=100), lambda e: e["name"] != "relu")
    assert diff(slowdiff, training(), lossy, exits=4)["verdict"] == "inconclusive"


def test_public_traces_give_their_expected_values(slowdiff, public_data):
    expected = json.loads((public_data / "expected.json").read_text())
    traces = {name: row for name, row in expected.items() if row["format"] == "kineto"}
    assert traces
    for name, row in traces.items():
        gpu = slowdiff.json("show", public_data / name)["cases"][0]["gpu"]
        assert "incomplete" not in gpu
        if not row["top_kernel"]:
            assert "kernel_count" not in gpu
            continue
        for key in ("kernel_count", "memset_count", "runtime_call_count", "driver_call_count"):
            assert gpu.get(key, 0) == row[key], (name, key)
        assert (gpu["copy_count"], gpu["copy_bytes"]) == (row["memcpy_count"], row["memcpy_bytes"])
        assert gpu["kernel_seconds"] == approx(row["kernel_total_s"])
        assert gpu["kernel_union_seconds"] == approx(row["kernel_union_s"])
        assert len(gpu["kernels"]) == row["distinct_kernels"]
        top, wanted = gpu["kernels"][0], row["top_kernel"]
        assert (top["name"], top["count"]) == (wanted["name"], wanted["count"])
        assert top["seconds"] == approx(wanted["total_s"])


def test_the_public_starved_gpu_waits_for_its_loader(slowdiff, public_data):
    report = slowdiff.json("show", public_data / "kineto/2021_resnet50_workers0.json.gz")
    gpu = report["cases"][0]["gpu"]
    assert gpu["idle"][0]["name"] == LOADER
    assert gpu["idle"][0]["seconds"] > 0.7 * gpu["idle_seconds"]


@pytest.fixture
def alexnet(public_data):
    return json.loads(gzip.decompress((public_data / "kineto/alexnet_a100.json.gz").read_bytes()))


@pytest.mark.parametrize("removed", [10, 79])
def test_launches_without_kernels_are_an_incomplete_trace(slowdiff, alexnet, removed):
    gone = [e for e in alexnet["traceEvents"] if e.get("cat") == "kernel"][:removed]
    lossy = with_events(alexnet, lambda e: e not in gone)
    report = slowdiff.json("show", slowdiff.write("lossy.json", lossy))
    assert report["cases"][0]["gpu"]["incomplete"] == [
        f"{removed} launches have no kernel in the trace"
    ]
    assert "incomplete_trace" in [finding["kind"] for finding in report["findings"]]
    slowdiff.write("whole.json", alexnet)
    for metric in ("wall", "gpu"):
        arguments = ("diff", "whole.json", "lossy.json", "--metric", metric)
        assert slowdiff.json(*arguments, exits=4)["verdict"] != "faster"
        assert "incomplete" in slowdiff(*arguments, exits=4).stdout


def test_invalid_events_are_counted_and_change_no_total(slowdiff, alexnet):
    before = show(slowdiff, alexnet)
    kernel = next(e for e in alexnet["traceEvents"] if e.get("cat") == "kernel")
    alexnet["traceEvents"] += [{**kernel, "ts": 0}, {**kernel, "dur": -5}]
    after = show(slowdiff, alexnet)
    assert after["gpu"].pop("invalid_count") == 2
    assert after["gpu"].pop("incomplete")
    assert after == before
