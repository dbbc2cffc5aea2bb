"""Compares clFFT's transforms with NumPy's. clFFT's own client demands exact results, which rounding may not give."""

import ctypes
from ctypes import byref, c_size_t
from typing import Any

import numpy as np
from bare_opencl import Device, check

SHAPES = [(4096,), (1 << 20,), (2310,), (13 * 81,), (384, 512), (50, 60, 64)]
# The array's type, clFFT's number for its precision, and the relative error allowed.
PRECISIONS = [(np.complex64, 1, 1e-6), (np.complex128, 2, 1e-14)]
FORWARD, BACKWARD = -1, 1

clfft = ctypes.CDLL("libclFFT.so.2")


def transform(device: Device, signal: Any, precision: int, direction: int) -> Any:
    plan, result, buffer, queue = c_size_t(), signal.copy(), device.buffer(signal), byref(device.queue)
    lengths = (c_size_t * signal.ndim)(*signal.shape[::-1])
    check(clfft.clfftCreateDefaultPlan(byref(plan), device.context, signal.ndim, lengths))
    check(clfft.clfftSetPlanPrecision(plan, precision))
    check(clfft.clfftEnqueueTransform(plan, direction, 1, queue, 0, None, None, byref(buffer), None, None))
    device.take(buffer, result)
    check(clfft.clfftDestroyPlan(byref(plan)))
    return result


def main() -> None:
    device = Device()
    check(clfft.clfftSetup(None))
    random = np.random.default_rng(1)
    for shape in SHAPES:
        for dtype, precision, limit in PRECISIONS:
            signal: Any = (random.normal(size=shape) + 1j * random.normal(size=shape)).astype(dtype)
            for direction, reference in [(FORWARD, np.fft.fftn), (BACKWARD, np.fft.ifftn)]:
                found, wanted = transform(device, signal, precision, direction), reference(signal)
                error = np.linalg.norm(found - wanted) / np.linalg.norm(wanted)
                print(f"{shape} {dtype.__name__} {reference.__name__}: error {error:.1e}", flush=True)
                assert error < limit
    check(clfft.clfftTeardown())


if __name__ == "__main__":
    main()
