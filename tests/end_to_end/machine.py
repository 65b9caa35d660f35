"""What this machine allows, found without slowdiff, so that a probe that breaks fails its tests."""

import ctypes
import functools
import os
import platform
import struct
import subprocess
import sys
from pathlib import Path

import pytest


@functools.cache
def allows_ptrace():
    trace_me = "import ctypes, sys; sys.exit(ctypes.CDLL(None).ptrace(0, 0, 0, 0))"
    return subprocess.run([sys.executable, "-S", "-c", trace_me], check=False).returncode == 0


@functools.cache
def allows_perf_events():
    perf_event_open = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    software, size, cpu_clock, user_code_only = 1, 64, 0, 0b11 << 5
    attributes = struct.pack("IIQ24xQ16x", software, size, cpu_clock, user_code_only)
    event = ctypes.CDLL(None).syscall(perf_event_open, attributes, 0, -1, -1, 0)
    if event >= 0:
        os.close(event)
    return event >= 0


def can_watch_calls():
    release = tuple(int(part) for part in platform.release().split(".")[:2])
    actions = Path("/proc/sys/kernel/seccomp/actions_avail")
    return release >= (5, 5) and actions.exists() and "user_notif" in actions.read_text()


def need_ptrace():
    if not allows_ptrace():
        pytest.skip("this machine forbids ptrace")


def need_probes():
    need_ptrace()
    if not allows_perf_events():
        pytest.skip("this machine forbids perf events")
