"""Finds which lines made the tensors that are live when PyTorch's use of a GPU peaks."""

from __future__ import annotations

import collections
import json
import os
import sys
from typing import Any, Dict, List

# The allocator keeps so many of its latest events, at some kilobytes each.
MOST_EVENTS = 200_000
OWN_FOLDER = os.path.dirname(__file__)

Events = List[Dict[str, Any]]


def start() -> None:
    record = sys.modules["torch"].cuda.memory._record_memory_history
    record(context="alloc", stacks="python", max_entries=MOST_EVENTS)


def live_at_peak(events: Events) -> Events:
    def replay(count: int) -> tuple[dict[int, Any], int]:
        live: dict[int, Any] = {}
        frames: Events = []
        size = peak = peak_count = 0
        for index, event in enumerate(events[:count]):
            if event["action"] == "alloc":
                # The backward pass has a thread of its own, which runs no Python.
                frames = event.get("frames") or frames
                live[event["addr"]] = {"size": event["size"], "frames": frames}
                size += event["size"]
            elif event["action"] == "free_requested" and event["addr"] in live:
                size -= live.pop(event["addr"])["size"]
            if size > peak:
                peak, peak_count = size, index + 1
        return live, peak_count

    return list(replay(replay(len(events))[1])[0].values())


def save(folder: str) -> None:
    """Leaves PID.json: [[BYTES, [[FILE, LINE, FUNCTION]...]]...], outermost frames first."""
    cuda = sys.modules["torch"].cuda
    if not cuda.is_initialized():
        return
    devices = [live_at_peak(events) for events in cuda.memory._snapshot()["device_traces"]]
    sizes: collections.Counter[tuple[Any, ...]] = collections.Counter()
    for block in max(devices, key=lambda blocks: sum(block["size"] for block in blocks)):
        frames = [(f["filename"], f["line"], f["name"]) for f in reversed(block["frames"])]
        sizes[tuple(f for f in frames if not f[0].startswith(OWN_FOLDER))] += block["size"]
    stem = os.path.join(folder, str(os.getpid()))
    with open(stem + ".part", "w") as file:
        json.dump([(size, frames) for frames, size in sizes.items()], file)
    os.rename(stem + ".part", stem + ".json")
