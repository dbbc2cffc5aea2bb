"""Compares clFFT's transforms with NumPy's. clFFT's own client demands exact results, which rounding may not give."""

import ctypes
from ctypes import byref, c_int, c_size_t, c_ulong, c_void_p
from typing import Any

import numpy as np

SHAPES = [(4096,), (1 << 20,), (2310,), (13 * 81,), (384, 512), (50, 60, 64)]
# The array's type, clFFT's number for its precision, and the relative error allowed.
PRECISIONS = [(np.complex64, 1, 1e-6), (np.complex128, 2, 1e-14)]
DEVICE_TYPE_ALL, MEM_COPY_HOST_PTR, FORWARD, BACKWARD = 0xFFFFFFFF, 1 << 5, -1, 1

opencl, clfft = ctypes.CDLL("libOpenCL.so.1"), ctypes.CDLL("libclFFT.so.2")


def check(status: int) -> None:
    assert status == 0, status


def create(function: Any, *arguments: Any) -> c_void_p:
    function.restype, status = c_void_p, c_int()
    handle = c_void_p(function(*arguments, byref(status)))
    check(status.value)
    return handle


def transform(context: c_void_p, queue: c_void_p, signal: Any, precision: int, direction: int) -> Any:
    plan, result, size = c_size_t(), signal.copy(), c_size_t(signal.nbytes)
    buffer = create(opencl.clCreateBuffer, context, c_ulong(MEM_COPY_HOST_PTR), size, result.ctypes)
    lengths = (c_size_t * signal.ndim)(*signal.shape[::-1])
    check(clfft.clfftCreateDefaultPlan(byref(plan), context, signal.ndim, lengths))
    check(clfft.clfftSetPlanPrecision(plan, precision))
    check(clfft.clfftEnqueueTransform(plan, direction, 1, byref(queue), 0, None, None, byref(buffer), None, None))
    check(opencl.clEnqueueReadBuffer(queue, buffer, True, c_size_t(0), size, result.ctypes, 0, None, None))
    check(clfft.clfftDestroyPlan(byref(plan)))
    check(opencl.clReleaseMemObject(buffer))
    return result


def main() -> None:
    platform, device = c_void_p(), c_void_p()
    check(opencl.clGetPlatformIDs(1, byref(platform), None))
    check(opencl.clGetDeviceIDs(platform, c_ulong(DEVICE_TYPE_ALL), 1, byref(device), None))
    context = create(opencl.clCreateContext, None, 1, byref(device), None, None)
    queue = create(opencl.clCreateCommandQueue, context, device, c_ulong(0))
    check(clfft.clfftSetup(None))
    random = np.random.default_rng(1)
    for shape in SHAPES:
        for dtype, precision, limit in PRECISIONS:
            signal: Any = (random.normal(size=shape) + 1j * random.normal(size=shape)).astype(dtype)
            for direction, reference in [(FORWARD, np.fft.fftn), (BACKWARD, np.fft.ifftn)]:
                found, wanted = transform(context, queue, signal, precision, direction), reference(signal)
                error = np.linalg.norm(found - wanted) / np.linalg.norm(wanted)
                print(f"{shape} {dtype.__name__} {reference.__name__}: error {error:.1e}", flush=True)
                assert error < limit
    check(clfft.clfftTeardown())


if __name__ == "__main__":
    main()
