"""Writes a small database in the layout of `nsys export --type sqlite`."""

import sqlite3
import sys
from contextlib import closing

PROCESS = 77 << 24
THREAD = PROCESS | 77
PUSH_POP, MARK = 59, 34
STRINGS = {1: "cudaLaunchKernel_v7000", 2: "blur(float*)", 3: "filter", 4: "cudaGraphLaunch_v10000"}
EVENT = "start, end, correlationId"
TABLES = {
    "StringIds": "id, value",
    "CUPTI_ACTIVITY_KIND_RUNTIME": f"{EVENT}, globalTid, nameId, returnValue",
    "CUPTI_ACTIVITY_KIND_KERNEL": f"{EVENT}, globalPid, demangledName, registersPerThread, "
    "localMemoryPerThread, localMemoryTotal, deviceId",
    "CUPTI_ACTIVITY_KIND_GRAPH_TRACE": f"{EVENT}, globalPid",
    "NVTX_EVENTS": "start, end, eventType, globalTid, text, textId",
    "TARGET_INFO_GPU": "id, name, smCount, maxWarpsPerSm",
}
MULTIPROCESSORS, WARPS, DRIVERS_LOCAL_BYTES = 132, 64, 928


def write_export(
    path, kernel_us=400, registers=32, steps=6, graph=False, text_ids=True, local=0, refused=False
):
    rows = {name: [] for name in TABLES}
    strings, calls, kernels, graphs, ranges, gpus = rows.values()
    gpus += [(0, "Not a GPU", MULTIPROCESSORS, WARPS)]
    local_total = (DRIVERS_LOCAL_BYTES + local) * MULTIPROCESSORS * WARPS * 32
    strings += STRINGS.items()
    length = 1000 * kernel_us
    for step in range(steps):
        start, number = step * (length + 50_000), step + 1
        ranges += [(start, start + length + 50_000, PUSH_POP, THREAD, f"step {step}", None)]
        name = (None, 3) if text_ids else (STRINGS[3], None)
        ranges += [(start + 1000, start + 9000, PUSH_POP, THREAD, *name)]
        ranges += [(start + 2000, None, MARK, THREAD, "a mark", None)]
        calls += [(start + 3000, start + 8000, number, THREAD, 4 if graph else 1, 0)]
        if refused:
            calls += [(start + 8200, start + 8400, 1000 + number, THREAD, 1, 9)]
        work = (start + 10_000, start + 10_000 + length, number, PROCESS)
        if graph:
            graphs += [work]
        else:
            kernels += [(*work, 2, registers, 0, local_total, 0)]
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA page_size = 512")
        for name, columns in TABLES.items():
            if rows[name]:
                database.execute(f"CREATE TABLE {name} ({columns})")
                slots = ", ".join("?" * len(rows[name][0]))
                database.executemany(f"INSERT INTO {name} VALUES ({slots})", rows[name])
        if not text_ids:
            database.execute("ALTER TABLE NVTX_EVENTS DROP COLUMN textId")
    return path


if __name__ == "__main__":
    write_export(sys.argv[1])
