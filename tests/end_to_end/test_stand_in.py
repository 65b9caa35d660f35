"""The stand-in must catch the mistakes that it is there to catch."""

import os
import signal
import subprocess
import sys

import pytest
from stand_in import stand_in  # noqa: F401

PRELUDE = """
from ctypes import *
cuda = CDLL(None)
TO_DEVICE, TO_HOST, INVALID_VALUE, NOT_READY = 1, 2, 1, 600
device, host = c_void_p(), create_string_buffer(b"host")
assert cuda.cudaMalloc(byref(device), 4) == 0
"""


@pytest.fixture
def script(stand_in):  # noqa: F811
    def script(text, **settings):
        command = [sys.executable, "-c", PRELUDE + text]
        return subprocess.run(command, env=os.environ | stand_in(**settings)).returncode

    return script


def test_the_host_cannot_read_device_memory(script):
    assert script("string_at(device, 4)") == -signal.SIGSEGV


@pytest.mark.parametrize(
    "text",
    [
        # Work waits for a synchronisation.
        "cuda.cudaMemset(device, 65, 4); cuda.cudaMemcpyAsync(host, device, 4, TO_HOST, None)\n"
        "assert host.value == b'host'; cuda.cudaDeviceSynchronize(); assert host.value == b'AAAA'",
        # So do events.
        "event = c_void_p(); cuda.cudaEventCreate(byref(event))\n"
        "cuda.cudaEventRecord(event, None)\n"
        "assert cuda.cudaEventElapsedTime(byref(c_float()), event, event) == NOT_READY",
        # Sides and sizes are checked.
        "assert cuda.cudaMemcpy(host, device, 4, TO_DEVICE) == INVALID_VALUE\n"
        "assert cuda.cudaMemcpy(device, host, 5, TO_DEVICE) == INVALID_VALUE",
        # The source of a copy is not the host's to change.
        "cuda.cudaMemcpyAsync(device, host, 4, TO_DEVICE, None); host[0] = b'g'\n"
        "assert cuda.cudaDeviceSynchronize() != 0",
        # A forked child has no CUDA.
        "import os\nif os.fork() == 0: os._exit(cuda.cudaDeviceSynchronize())\n"
        "assert os.wait()[1] != 0",
    ],
)
def test_it_is_strict(script, text):
    assert script(text) == 0


def test_a_kernels_fault_is_sticky(script):
    text = (
        "assert cuda.cudaStandInLaunch(b'bad', 0, None) == 0\n"
        "assert cuda.cudaDeviceSynchronize() == cuda.cudaGetLastError() == cuda.cudaFree(0) == 700"
    )
    assert script(text, faulty_kernel="bad") == 0
