"""Just enough of OpenCL, through ctypes, to hand NumPy's arrays to a library that takes a queue and buffers."""

import ctypes
from ctypes import byref, c_int, c_size_t, c_ulong, c_void_p
from typing import Any

DEVICE_TYPE_ALL, MEM_COPY_HOST_PTR = 0xFFFFFFFF, 1 << 5

opencl = ctypes.CDLL("libOpenCL.so.1")


def check(status: int) -> None:
    assert status == 0, status


def create(function: Any, *arguments: Any) -> c_void_p:
    function.restype, status = c_void_p, c_int()
    handle = c_void_p(function(*arguments, byref(status)))
    check(status.value)
    return handle


class Device:
    """The first device of the first platform."""

    def __init__(self) -> None:
        platform, device = c_void_p(), c_void_p()
        check(opencl.clGetPlatformIDs(1, byref(platform), None))
        check(opencl.clGetDeviceIDs(platform, c_ulong(DEVICE_TYPE_ALL), 1, byref(device), None))
        self.context = create(opencl.clCreateContext, None, 1, byref(device), None, None)
        self.queue = create(opencl.clCreateCommandQueue, self.context, device, c_ulong(0))

    def buffer(self, array: Any) -> c_void_p:
        size = c_size_t(array.nbytes)
        return create(opencl.clCreateBuffer, self.context, c_ulong(MEM_COPY_HOST_PTR), size, array.ctypes)

    def finish(self) -> None:
        check(opencl.clFinish(self.queue))

    def take(self, buffer: c_void_p, array: Any) -> None:
        """Reads the buffer into the array, and releases it."""
        size = c_size_t(array.nbytes)
        check(opencl.clEnqueueReadBuffer(self.queue, buffer, True, c_size_t(0), size, array.ctypes, 0, None, None))
        check(opencl.clReleaseMemObject(buffer))
