"""Made-up documents that hold everything that an output format has to show."""

import json
import random

AWKWARD = (
    'a"b\\c\x01\x1b[31m|</script><img src=x onerror=document.title=1>'
    " @octocat #12 `x` *y* [z](w) ]]> &amp; $a$ \u202e\n# é漢"
)
AWKWARD_START = 'a"b\\c\\x01\\x1b[31m'
LONG_KERNEL = "void gemm<" + "cutlass::Tile<128>, " * 250 + "Last>()"


def samples(median, count=30, spread=0.02):
    generator = random.Random(median)
    return [median * generator.lognormvariate(0, spread) for _ in range(count)]


def case(scenario, median, counters=None, process=None, **params):
    settings = ",".join(f"{key}={value}" for key, value in sorted(params.items()))
    processes = [
        {
            "first_call": 3 * median,
            "settled": True,
            "samples": samples(median * drift),
            "cpu_samples": samples(median * 0.9),
            "peak_memory_bytes": 100 << 20,
            **(process or {}),
        }
        for drift in (0.99, 1, 1.01)
    ]
    return {
        "id": f"{scenario}/{settings}" if settings else scenario,
        "scenario": scenario,
        "params": params,
        "status": "ok",
        "seconds": {"median": median, "interval": [median * 0.98, median * 1.03]},
        "processes": processes,
        "counters": counters or {},
    }


def activity(kernel="solve_kernel"):
    def span(track, category, name, start, length):
        times = {"start_seconds": start * 1e-4, "seconds": length * 1e-4}
        return {"track": track, "category": category, "name": name, **times}

    timeline = []
    for start in range(0, 40, 10):
        timeline += [
            span("thread 1", "range", "step", start, 9),
            span("thread 1", "sync", "cudaStreamSynchronize", start + 2, 6),
            span("stream 7", "copy", "host to device", start + 1, 2),
            span("stream 7", "kernel", kernel, start + 3, 5),
        ]
    return {
        **{"calls": 4, "span_seconds": 4e-3, "busy_seconds": 2.8e-3, "idle_seconds": 1.2e-3},
        **{"kernel_count": 4, "kernel_seconds": 2e-3},
        **{"copy_count": 4, "copy_bytes": 4 << 20, "copy_seconds": 8e-4},
        "kernels": [{"name": kernel, "count": 4, "seconds": 2e-3}],
        "idle": [{"name": "load batch", "count": 4, "seconds": 1.2e-3}],
        "timeline": timeline,
    }


def gpu_case(median, **params):
    process = {
        "first_call": 0.02,
        "cold": {"context": 0.2, "handle": 0.05, "first_launch": 0.02},
        "launch_samples": [1.1e-5] * 5,
        "gpu_samples": [4.4e-4] * 5,
    }
    return {**case("solve", median, process=process, **params), "gpu": activity()}


def not_run(name, status, reason, **fields):
    return {"id": name, "status": status, "reason": reason, **fields}


def report_of(cases, **fields):
    return {"format": "slowdiff.report", "version": 1, "cases": cases, **fields}


def report():
    sizes = [1 << power for power in range(10, 24, 2)]
    rate = {"bytes_per_second": 8.15e9}
    linear = [
        case("copy", size * (1e-9 if size < 1 << 20 else 6e-9), rate, method="loop", size=size)
        for size in sizes
    ]
    fixed = [case("copy", 2e-5 + size * 2e-10, rate, method="mapped", size=size) for size in sizes]

    def finding(kind, cases, start, end):
        evidence = {"parameter": "size", "from": start, "to": end}
        message = f"copy has a {kind} between size={start} and {end}"
        ids = [each["id"] for each in cases]
        return {"kind": kind, "message": message, "evidence": evidence, "cases": ids}

    cases = [
        *linear,
        *fixed,
        case("solve", 6.3e-3, device="cpu", method="lapack", n=30),
        case("solve", 1.5e-3, process={"settled": False}, device="cpu", method="batched", n=30),
        gpu_case(5e-4, device="gpu", method="cublas_batched", n=30),
        {**case("gzip -9 corpus.txt", 1.2), "unavailable": {"syscalls": "ptrace is forbidden"}},
        not_run("crash/depth=9", "failed", "killed by SIGSEGV", stderr_tail="one\nlast words\n"),
        *[not_run(f"huge/n={n}", "skipped", "needs 9 GiB of memory") for n in range(5)],
    ]
    findings = [
        finding("cliff", linear[4:6], 1 << 18, 1 << 20),
        finding("crossover", linear[2:4] + fixed[2:4], 1 << 14, 1 << 16),
    ]
    environment = {"cpu.model": "Example CPU", "gpu.name": "CUDA stand-in"}
    return report_of(cases, findings=findings, environment=environment)


def compared(name, verdict, ratio, margin=0.02, **fields):
    return {
        **{"id": name, "verdict": verdict, "base": 2.6e-6, "head": 2.6e-6 * ratio, "ratio": ratio},
        "interval": [ratio * (1 - margin), ratio * (1 + margin)],
        "resolution": 2 * margin,
        "base_quantiles": sorted(samples(2.6e-6)),
        "head_quantiles": sorted(samples(2.6e-6 * ratio)),
        **fields,
    }


def diff_of(cases, verdict="slower", **fields):
    names = {"base_name": "main.json", "head_name": "branch.json"}
    head = {"format": "slowdiff.diff", "version": 1, "verdict": verdict, "threshold": 0.05}
    return {**head, **names, "cases": cases, **fields}


def diff():
    causes = [
        {"kind": "syscalls", "message": "sendto: 1 -> 5 per call", "share": 0.85},
        {"kind": "hot_function", "message": "encode_field takes 1 µs more", "share": 0.1},
    ]
    stacks = [
        {"frames": ["main", "set", "encode_field"], "base": 2e-7, "head": 12e-7},
        {"frames": ["main", "set", "buffer"], "base": 4e-7, "head": 0},
        {"frames": ["main", "receive"], "base": 6e-7, "head": 6e-7},
    ]
    long_id = (
        "solve/batch=1000,device=gpu,dtype=f32,host_memory=pageable,method=cublas_batched,n=30"
    )
    cases = [
        compared("copy/size=1", "same", 1.01),
        compared(long_id, "slower", 1.2, base_gpu=activity(), head_gpu=activity()),
        compared("store/op=set", "slower", 4.9, findings=causes, stacks=stacks),
        compared("copy/size=2", "faster", 0.7),
        compared("copy/size=3", "inconclusive", 1.06, margin=0.08, budget_needed=42),
        {"id": "scan", "verdict": "skipped", "lost": True, "reason": "no CUDA driver"},
        {"id": "crash", "verdict": "failed", "reason": "killed by SIGSEGV"},
        {"id": "new", "verdict": "added", "head": 1e-3},
    ]
    environment = [{"key": "library.libopenblas", "base": "0.3.21", "head": "0.3.27"}]
    return diff_of(cases, environment=environment)


LONG_LINE = (
    "total += weigh(rows[index], columns[index], options.normalise, options.scale) * sorted(all)"
)


def changed_line(share=1, line=12, **evidence):
    hunk = f"@@ -11,3 +11,3 @@\n \tfor (;;) {{\n-\t\ttotal += cached;\n+\t\t{LONG_LINE}\n \t}}"
    return {
        "kind": "changed_code",
        "message": f'sum (src/sum.c:{line}) now runs "{LONG_LINE[:30]}…", most in sorted',
        "share": share,
        "source": {"function": "sum", "file": "src/sum.c", "line": line},
        "evidence": {"text": LONG_LINE, "hunk": hunk, **evidence},
    }


def bisection(text="Send each field at once"):
    steps = [
        {"commit": "a" * 40, "subject": "Tidy up", "outcome": "good", "ratio": 1.0},
        {"commit": "b" * 40, "subject": "Break it", "outcome": "skipped", "reason": "no build"},
        {"commit": "c" * 40, "subject": text, "outcome": "slow", "ratio": 4.9},
    ]
    head = {"format": "slowdiff.bisect", "version": 1, "commit": "c" * 40, "subject": text}
    return {**head, "steps": steps, "diff": diff_of(diff()["cases"][2:3])}


def history(name="parse"):
    step = samples(1e-3, 27) + samples(1.4e-3, 3)
    creep = [value * (1 + min(index, 20) / 80) for index, value in enumerate(samples(2e-3))]
    cases = [
        {"id": "flat", "values": [*samples(3e-3, 29, 0.005), None], "changes": []},
        {"id": "creep", "values": creep, "changes": [{"index": 2, "until": 20, "ratio": 1.25}]},
        {"id": name, "values": step, "changes": [{"index": 27, "ratio": 1.4}]},
    ]
    cases[2]["recent_slowdown"] = True
    files = [f"night-{index}.json" for index in range(30)]
    return {"format": "slowdiff.history", "version": 1, "files": files, "cases": cases}


def awkward_documents():
    """One of each kind, with AWKWARD wherever a user's text can go."""
    finding = {"kind": "gpu_kernel", "message": f"{AWKWARD} {LONG_KERNEL}", "share": 1}
    change = {"key": AWKWARD, "base": AWKWARD, "head": None}
    cases = [
        {**case(AWKWARD, 1e-3, key=AWKWARD), "gpu": activity(LONG_KERNEL), "notes": [AWKWARD]},
        {**case("traced", 1e-3), "gpu": activity(AWKWARD)},
        not_run(AWKWARD, "failed", AWKWARD, stderr_tail=f"```\n{AWKWARD}\n</details>"),
    ]
    stacks = [{"frames": [AWKWARD], "base": 1, "head": 2}]
    edit = {
        "kind": AWKWARD,
        "message": AWKWARD,
        "source": {"function": AWKWARD, "file": AWKWARD, "line": 1},
        "evidence": {"hunk": f"@@ -1 +1 @@\n-```\n+{AWKWARD}\n```\n</details>", "text": AWKWARD},
    }
    findings = [finding, edit]
    slower = compared(AWKWARD, "slower", 2, findings=findings, params=[change], stacks=stacks)
    repeated = {"command": f"```\n{AWKWARD}", "builds": {"base": AWKWARD, "head": "kept"}}
    return {
        "report": report_of(cases, findings=[finding], environment={"cpu.model": AWKWARD}),
        "diff": diff_of(
            [slower], base_name=AWKWARD, environment=[change], notes=[AWKWARD], **repeated
        ),
        "bisection": bisection(AWKWARD),
        "history": history(AWKWARD),
    }


def large_diff(count):
    cause = {"kind": "hot_function", "message": "parse_header takes longer " * 4, "share": 0.9}
    return diff_of(
        [
            compared(f"suite/case={n}", "slower", 1.1 + n / count, findings=[cause])
            if n % 3 == 0
            else compared(f"suite/case={n}", "same", 1)
            for n in range(count)
        ]
        + [{"id": "suite/broken", "verdict": "failed", "reason": "exited with status 7"}]
    )


def show(slowdiff, document, output="table", **options):
    text = json.dumps(document, ensure_ascii=False)
    (slowdiff.folder / "document.json").write_bytes(text.encode())
    result = slowdiff("show", "document.json", "--format", output, exits=(0, 1, 3, 4), **options)
    return result.stdout
