"""Devices and tracers whose arrays the CPU kernels cannot read.

Each has a method `run(function, *arrays)`. It copies NumPy arrays to the device, calls the function on them, and
returns the result as a NumPy array. `dtypes` lists the dtypes that the device can hold.
"""

import os
from functools import cache

import ml_dtypes
import numpy as np
import pytest

COMMON_DTYPES = ["f4", "?", "u1", "i2", "u4", "i8", "u8", "f8", "c8"]


def _native(array):
    """Return a C-contiguous copy in the native byte order."""
    return np.array(array, array.dtype.newbyteorder("="), order="C")


class ArrayApiStrict:
    dtypes = COMMON_DTYPES

    def run(self, function, *arrays):
        xp = pytest.importorskip("array_api_strict")
        device = xp.Device("device1")
        result = function(*(xp.asarray(_native(array), device=device) for array in arrays))
        assert result.device == device
        return np.asarray(result.to_device(xp.Device("CPU_DEVICE")))


class CuPy:
    dtypes = (*COMMON_DTYPES, "f2")

    def run(self, function, *arrays):
        cupy = pytest.importorskip("cupy")
        result = function(*(cupy.asarray(_native(array)) for array in arrays))
        assert isinstance(result, cupy.ndarray)
        return result.get()


class Torch:
    dtypes = (*COMMON_DTYPES, "f2", ml_dtypes.bfloat16)
    _lazy_is_initialized = False

    def __init__(self, device="cpu", tracer=None):
        self.device, self.tracer = device, tracer

    def run(self, function, *arrays):
        torch = pytest.importorskip("torch")
        from hotgather._adapters.torch.dtypes import tensor_of, to_array

        if self.device == "cuda" and not torch.cuda.is_available():
            pytest.skip("needs a GPU")
        if self.device == "lazy" and not Torch._lazy_is_initialized:
            pytest.importorskip("torch._lazy.ts_backend").init()  # A second call would raise an error.
            Torch._lazy_is_initialized = True
        if self.tracer is not None:
            function = self.tracer(torch)(function)
        result = function(*(tensor_of(_native(array)).to(self.device) for array in arrays))
        assert result.device.type == self.device
        return result if result.is_meta else to_array(result.cpu())


class JaxJit:
    dtypes = (*COMMON_DTYPES, "f2", ml_dtypes.bfloat16)

    def run(self, function, *arrays):
        jax = pytest.importorskip("jax")
        with jax.enable_x64(True):
            return np.asarray(jax.jit(function)(*map(_native, arrays)))


def skip_or_fail(reason):
    """Skip a test that lacks a tool, or fail it if every tool is required, as in CI."""
    if os.environ.get("HOTGATHER_REQUIRE_LIBRARIES") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


@cache
def opencl_queue():
    """Return a queue on the device that PYOPENCL_CTX names, or else on the first device."""
    try:
        import pyopencl.array

        return pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
    except Exception as error:
        skip_or_fail(f"needs PyOpenCL and a runtime, such as PoCL: {error}")


class OpenCL:
    dtypes = (*COMMON_DTYPES, "f2", ml_dtypes.bfloat16, "c16")

    @staticmethod
    def put(array, queue=None):
        """Copy an array to the device with its strides, at an offset in a buffer whose other bytes are 0xAB."""
        queue = queue or opencl_queue()
        from pyopencl.array import Array, to_device

        array = np.asarray(array)
        if not array.dtype.isnative or not array.size:
            array = _native(array)
        low, high = (end - array.ctypes.data for end in np.lib.array_utils.byte_bounds(array))
        offset = array.itemsize * (array.size % 3) - low
        memory = np.full(offset + high + 16, 0xAB, np.uint8)
        raw = f"V{array.itemsize}"
        np.ndarray(array.shape, raw, memory, offset, array.strides)[...] = array.view(raw)
        data = to_device(queue, memory).data
        return Array(queue, array.shape, array.dtype, data=data, offset=offset, strides=array.strides)

    @staticmethod
    def get(array):
        """Copy an array to the host on a new queue, so that the copy is right only if the array's events are."""
        import pyopencl as cl

        if not array.size:
            return np.empty(array.shape, array.dtype)
        memory = np.empty(array.base_data.size, np.uint8)
        cl.enqueue_copy(cl.CommandQueue(array.context), memory, array.base_data, wait_for=array.events)
        return np.ndarray(array.shape, array.dtype, memory, array.offset, array.strides)

    def run(self, function, *arrays):
        result = function(*map(self.put, arrays))
        assert result.queue == opencl_queue()
        return self.get(result)


DEVICES = {
    "strict": ArrayApiStrict(),
    "lazy": Torch("lazy"),
    "cuda": Torch("cuda"),
    "cupy": CuPy(),
    "functionalize": Torch(tracer=lambda torch: torch.func.functionalize),
    "jit": JaxJit(),
    "opencl": OpenCL(),
}
# The OpenCL back end has no `multi_hot` or `from_one_hot`. All the other devices use the array API, which has both.
ARRAY_API_DEVICES = [name for name in DEVICES if name != "opencl"]
