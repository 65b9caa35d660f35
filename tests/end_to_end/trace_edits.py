"""Plants regressions in real Kineto traces, by making room in their timelines."""

import bisect
import gzip
import itertools
import json
import random
import re

DEVICE = {"kernel", "gpu_memcpy", "gpu_memset", "Kernel", "Memcpy", "Memset"}
CALLS = {"cuda_runtime", "cuda_driver", "Runtime"}
OPERATORS = {"cpu_op", "Operator"}


def end(event):
    return event["ts"] + event["dur"]


class Trace:
    def __init__(self, path):
        self.top = json.loads(gzip.decompress(path.read_bytes()))
        self.events = [e for e in self.top["traceEvents"] if e["ph"] == "X"]
        origin = min(e["ts"] for e in self.events) - 1
        for event in self.events:
            event["ts"] -= origin
        self.numbers = itertools.count(2_000_000_000)

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({**self.top, "traceEvents": self.events}))
        return path

    def named(self, pattern, categories=None):
        chosen = (e for e in self.events if not categories or e["cat"] in categories)
        found = sorted((e for e in chosen if re.search(pattern, e["name"])), key=lambda e: e["ts"])
        assert found, pattern
        return found

    def launches_of(self, operator):
        """(operator, call, kernel) for each kernel that runs within an operator of this name."""
        operators = self.named(f"^{re.escape(operator)}$", OPERATORS)
        starts = [e["ts"] for e in operators]
        calls = {e["args"].get("correlation"): e for e in self.events if e["cat"] in CALLS}
        for kernel in self.named("", {"kernel", "Kernel"}):
            if call := calls.get(kernel["args"]["correlation"]):
                around = operators[bisect.bisect_right(starts, call["ts"]) - 1]
                if around["ts"] <= call["ts"] < end(around) and around["tid"] == call["tid"]:
                    yield around, call, kernel

    def kernels_of(self, operator):
        return [kernel for _, _, kernel in self.launches_of(operator)]

    def make_room(self, pauses, on_host=False):
        """Each (time, length) delays what starts from then on, and stretches the host's ranges.
        A pause on the host does not hold up work that was launched before it."""
        calls = self.named("", CALLS) if on_host else []
        launched = {call["args"].get("correlation"): call["ts"] for call in calls}
        pauses = sorted(pauses)
        times = [time for time, _ in pauses]
        delays = [0, *itertools.accumulate(length for _, length in pauses)]
        for event in self.events:
            begun = event["ts"]
            if event["cat"] in DEVICE:
                begun = launched.get(event["args"].get("correlation"), begun)
            delay = delays[bisect.bisect_right(times, begun)]
            if event["cat"] not in DEVICE:
                event["dur"] += max(0, delays[bisect.bisect_left(times, end(event))] - delay)
            event["ts"] += delay

    def slow_down(self, work, factor, **arguments):
        self.make_room((end(e), e["dur"] * (factor - 1)) for e in work if e["dur"] > 0)
        for event in work:
            event["dur"] *= factor
            event["args"].update(arguments)

    def change_inputs(self, operator, factor, key, change):
        self.slow_down(self.kernels_of(operator), factor)
        for event in self.named(f"^{operator}$", OPERATORS):
            event["args"][key] = [change(one) for one in event["args"][key]]

    def replace_kernels(self, operator, factor, name):
        kernels = self.kernels_of(operator)
        self.slow_down(kernels, factor)
        for kernel in kernels:
            kernel["name"] = name

    def repeat(self, operator, times):
        launches = list(self.launches_of(operator))
        calls = {id(around): around for around, _, _ in launches}.values()
        self.make_room(
            [(end(kernel), times * kernel["dur"]) for _, _, kernel in launches]
            + [(end(around), times * 3) for around in calls]
        )
        for turn in range(times):
            self.events += [{**around, "ts": end(around) + 3 * turn, "dur": 3} for around in calls]
            for around, call, kernel in launches:
                args = {**kernel["args"], "correlation": next(self.numbers)}
                self.events += [
                    {**call, "ts": end(around) + 3 * turn + 1, "dur": 1, "args": args},
                    {**kernel, "ts": end(kernel) + turn * kernel["dur"], "args": args},
                ]

    def insert_after(self, ranges, length, *nested):
        """After each range, its thread spends `length` in these (category, name), outer first."""
        self.make_room([(end(event), length) for event in ranges], on_host=True)
        for event, (depth, (category, name)) in itertools.product(ranges, enumerate(nested, 1)):
            timing = {"ts": end(event) + depth, "dur": length - 2 * depth}
            args = {"correlation": next(self.numbers)}
            self.events.append({**event, "cat": category, "name": name, **timing, "args": args})

    def stretch(self, ranges, length):
        self.make_room([(e["ts"] + e["dur"] / 1000, length) for e in ranges], on_host=True)

    def unroll_graph(self, launch_length):
        (replay,) = self.named("GraphLaunch$", CALLS)
        number = replay["args"]["correlation"]
        work = [e for e in self.named("", DEVICE) if e["args"]["correlation"] == number]
        self.events.remove(replay)
        others = [e for e in self.events if e["cat"] in DEVICE and e["ts"] <= work[-1]["ts"]]
        times = [e["ts"] for e in others]
        self.make_room([(replay["ts"], launch_length * len(work))])
        for event, time in zip(others, times):
            event["ts"] = time
        free = 0
        for turn, kernel in enumerate(work):
            start = replay["ts"] + turn * launch_length
            kernel["args"]["correlation"] = next(self.numbers)
            launch = {"name": "hipLaunchKernel", "ts": start, "dur": 5, "args": kernel["args"]}
            self.events.append({**replay, **launch})
            kernel["ts"] = max(kernel["ts"], free, start + 8)
            free = end(kernel)

    def jitter(self, seed, share=0.02):
        """All of it runs up to `share` faster or slower, and each piece of work again as much."""
        chance = random.Random(seed)
        pace = 1 + chance.uniform(-share, share)
        for event in self.events:
            event["ts"] *= pace
            own = chance.uniform(-share, share) if event["cat"] in DEVICE else 0
            event["dur"] *= pace * (1 + own)


def delay_rank(ranks, late, before, length):
    """One rank spends `length` more in `before`, and the others wait in their next collective."""
    for index, trace in enumerate(ranks):
        ranges = trace.named(before)
        if index == late:
            trace.stretch(ranges, length)
            continue
        collectives = trace.named("^nccl", DEVICE)
        waiting = [next(k for k in collectives if k["ts"] > event["ts"]) for event in ranges]
        trace.make_room((end(kernel), length) for kernel in waiting)
        for kernel in waiting:
            kernel["dur"] += length
