"""Times CLBlast's product of two square matrices, untuned, and compares it with NumPy's."""

import ctypes
import statistics
import time
from ctypes import byref, c_float, c_size_t

import numpy as np
from bare_opencl import Device, check

SIZE, REPEATS = 1024, 9
ROW_MAJOR, AS_IT_IS = 101, 111


def main() -> None:
    device, clblast, random = Device(), ctypes.CDLL("libclblast.so.1"), np.random.default_rng(1)
    left, right, product = (random.random((SIZE, SIZE), dtype=np.float32) for _ in range(3))
    size, times = c_size_t(SIZE), []
    buffers = [device.buffer(matrix) for matrix in (left, right, product)]
    a, b, c = ((buffer, c_size_t(0), size) for buffer in buffers)
    shape = (ROW_MAJOR, AS_IT_IS, AS_IT_IS, size, size, size)
    for _ in range(REPEATS):
        start = time.perf_counter()
        check(clblast.CLBlastSgemm(*shape, c_float(1), *a, *b, c_float(0), *c, byref(device.queue), None))
        device.finish()
        times.append(time.perf_counter() - start)
    device.take(buffers[2], product)
    np.testing.assert_allclose(product, left @ right, rtol=1e-4)
    print(f"{2e-9 * SIZE**3 / statistics.median(times):.1f} GFLOPS")


if __name__ == "__main__":
    main()
