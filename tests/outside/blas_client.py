"""Calls one routine of CLBlast on the first device for two seconds, waiting each time, and prints calls a second."""

import array
import ctypes
import statistics
import sys
import time
from ctypes import byref, c_float, c_size_t, c_uint64, c_void_p

OPENCL = ctypes.CDLL("libOpenCL.so.1")
CLBLAST = ctypes.CDLL("libclblast.so.1")
ROW_MAJOR, PLAIN = 101, 111


def check(status):
    if status != 0:
        sys.exit(f"a call failed with {status}")


def create(name, *arguments):
    function = getattr(OPENCL, name)
    function.restype = c_void_p
    status = ctypes.c_int()
    made = c_void_p(function(*arguments, byref(status)))
    check(status.value)
    return made


def main(routine, size):
    platform, device = c_void_p(), c_void_p()
    check(OPENCL.clGetPlatformIDs(1, byref(platform), None))
    check(OPENCL.clGetDeviceIDs(platform, c_uint64(0xFFFFFFFF), 1, byref(device), None))
    context = create("clCreateContext", None, 1, byref(device), None, None)
    queue = create("clCreateCommandQueue", context, device, c_uint64(0))

    def ones(count):
        values = array.array("f", [1]) * count
        return create(
            "clCreateBuffer", context, c_uint64(1 << 5), c_size_t(4 * count), c_void_p(values.buffer_info()[0])
        )

    n, zero, one, alpha, beta = c_size_t(size), c_size_t(0), c_size_t(1), c_float(1), c_float(0)
    if routine == "gemm":
        a, b, result = (ones(size * size) for _ in range(3))
        arguments = (ROW_MAJOR, PLAIN, PLAIN, n, n, n, alpha, a, zero, n, b, zero, n, beta, result, zero, n)
    elif routine == "gemv":
        a, x, result = ones(size * size), ones(size), ones(size)
        arguments = (ROW_MAJOR, PLAIN, n, n, alpha, a, zero, n, x, zero, one, beta, result, zero, one)
    else:
        x, result = ones(size), ones(size)
        arguments = (n, alpha, x, zero, one, result, zero, one)

    seconds = []
    while len(seconds) < 4 or sum(seconds[1:]) < 2:
        start = time.perf_counter()
        check(getattr(CLBLAST, f"CLBlastS{routine}")(*arguments, byref(queue), None))
        check(OPENCL.clFinish(queue))
        seconds.append(time.perf_counter() - start)

    last = c_float()
    check(OPENCL.clEnqueueReadBuffer(queue, result, 1, c_size_t(4 * size - 4), c_size_t(4), byref(last), 0, None, None))
    if last.value != (1 + len(seconds) if routine == "axpy" else size):
        sys.exit(f"wrong result: {last.value}")
    print(1 / statistics.median(seconds[1:]))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
