"""For tests that watch processes come and go."""

import contextlib
import subprocess
import time
from pathlib import Path


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def is_alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    return False


def pids_in(path):
    return [int(word) for word in path.read_text().split()] if path.exists() else []


@contextlib.contextmanager
def started(slowdiff, *args, **options):
    process = subprocess.Popen(
        [slowdiff.path, *map(str, args)], cwd=slowdiff.folder, stdout=subprocess.DEVNULL, **options
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()
