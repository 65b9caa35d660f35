"""direct_mkl.py LIBRARY DTYPE strided|compact: prints the times of solving 1000 × 30 × 30."""

import ctypes
import random
import sys
import time
from ctypes import byref, c_int

N, BATCH, CALLS = 30, 1000, 20
COLUMN_MAJOR, NO_TRANSPOSE, UPPER, LOWER, NON_UNIT, UNIT, LEFT = 102, 111, 121, 122, 131, 132, 141

library, dtype, method = sys.argv[1:]
mkl = ctypes.CDLL(library)
real, letter = {"f32": (ctypes.c_float, "s"), "f64": (ctypes.c_double, "d")}[dtype]
matrices, right_sides = (
    (real * size)(*(random.uniform(-1, 1) for _ in range(size)))
    for size in (N * N * BATCH, N * BATCH)
)
a, b = type(matrices)(), type(right_sides)()
pivots, infos = (c_int * (N * BATCH))(), (c_int * BATCH)()
form = mkl.mkl_get_format_compact()


def call(name, *arguments):
    return getattr(mkl, name.replace("?", letter))(*arguments)


def strided():
    n, one, size, batch = (byref(c_int(value)) for value in (N, 1, N * N, BATCH))
    call("?getrf_batch_strided", n, n, a, n, size, pivots, n, batch, infos)
    call("?getrs_batch_strided", b"N", n, one, a, n, size, pivots, n, b, n, n, batch, infos)


def addresses(array, stride):
    start = ctypes.addressof(array)
    return (ctypes.c_void_p * BATCH)(
        *(start + i * stride * ctypes.sizeof(real) for i in range(BATCH))
    )


def packed_room(columns):
    mkl.MKL_malloc.restype = ctypes.c_void_p
    size = call("mkl_?get_size_compact", N, columns, form, BATCH)
    return ctypes.c_void_p(mkl.MKL_malloc(ctypes.c_size_t(size), 64))


each_a, each_b, packed_a, packed_b = (
    addresses(a, N * N),
    addresses(b, N),
    packed_room(N),
    packed_room(1),
)


def compact():
    """With packing, as method=batched. It does not pivot."""
    call("mkl_?gepack_compact", COLUMN_MAJOR, N, N, each_a, N, packed_a, N, form, BATCH)
    call("mkl_?gepack_compact", COLUMN_MAJOR, N, 1, each_b, N, packed_b, N, form, BATCH)
    call("mkl_?getrfnp_compact", COLUMN_MAJOR, N, N, packed_a, N, infos, form, BATCH)
    for half, diagonal in ((LOWER, UNIT), (UPPER, NON_UNIT)):
        shape = (COLUMN_MAJOR, LEFT, half, NO_TRANSPOSE, diagonal, N, 1)
        call("mkl_?trsm_compact", *shape, real(1), packed_a, N, packed_b, N, form, BATCH)
    call("mkl_?geunpack_compact", COLUMN_MAJOR, N, 1, each_b, N, packed_b, N, form, BATCH)


for count in range(CALLS + 1):
    for target, source in ((a, matrices), (b, right_sides)):
        ctypes.memmove(target, source, ctypes.sizeof(source))
    start = time.perf_counter()
    {"strided": strided, "compact": compact}[method]()
    if count > 0:
        print(time.perf_counter() - start)
misses = [
    abs(sum(matrices[i * N * N + j * N] * b[i * N + j] for j in range(N)) - right_sides[i * N])
    for i in range(BATCH)
]
assert sorted(misses)[BATCH // 2] < 1e-3, "MKL's solutions are wrong"
