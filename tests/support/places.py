"""The places where arrays can be that the kernels cannot read. Each runs a function of NumPy's arrays there."""

import os
from functools import cache

import ml_dtypes
import numpy as np
import pytest

STANDARD = ["f4", "?", "u1", "i2", "u4", "i8", "u8", "f8", "c8"]


def _native(array):
    return np.array(array, array.dtype.newbyteorder("="), order="C")


class Strict:
    dtypes = STANDARD

    def run(self, function, *arrays):
        xp = pytest.importorskip("array_api_strict")
        device = xp.Device("device1")
        result = function(*(xp.asarray(_native(array), device=device) for array in arrays))
        assert result.device == device
        return np.asarray(result.to_device(xp.Device("CPU_DEVICE")))


class CuPy:
    dtypes = (*STANDARD, "f2")

    def run(self, function, *arrays):
        cupy = pytest.importorskip("cupy")
        result = function(*(cupy.asarray(_native(array)) for array in arrays))
        assert isinstance(result, cupy.ndarray)
        return result.get()


class Torch:
    dtypes = (*STANDARD, "f2", ml_dtypes.bfloat16)
    _has_lazy = False

    def __init__(self, device="cpu", tracer=None):
        self.device, self.tracer = device, tracer

    def run(self, function, *arrays):
        torch = pytest.importorskip("torch")
        from hotgather._adapters.torch.dtypes import tensor_of, to_array

        if self.device == "cuda" and not torch.cuda.is_available():
            pytest.skip("needs a GPU")
        if self.device == "lazy" and not Torch._has_lazy:
            Torch._has_lazy = pytest.importorskip("torch._lazy.ts_backend").init() is None
        function = function if self.tracer is None else self.tracer(torch)(function)
        result = function(*(tensor_of(_native(array)).to(self.device) for array in arrays))
        assert result.device.type == self.device
        return result if result.is_meta else to_array(result.cpu())


class Jitted:
    dtypes = (*STANDARD, "f2", ml_dtypes.bfloat16)

    def run(self, function, *arrays):
        jax = pytest.importorskip("jax")
        with jax.enable_x64(True):
            return np.asarray(jax.jit(function)(*map(_native, arrays)))


def lacks(reason):
    (pytest.fail if os.environ.get("HOTGATHER_REQUIRE_LIBRARIES") == "1" else pytest.skip)(reason)


@cache
def opencl_queue():
    """On the device that PYOPENCL_CTX names, or else on the first."""
    try:
        import pyopencl.array

        return pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
    except Exception as error:
        lacks(f"needs PyOpenCL and a runtime, such as PoCL: {error}")


class OpenCL:
    dtypes = (*STANDARD, "f2", ml_dtypes.bfloat16, "c16")

    @staticmethod
    def put(array, queue=None):
        """With the same strides, at an offset in a buffer whose other bytes are 0xAB."""
        queue = queue or opencl_queue()
        from pyopencl.array import Array, to_device

        array = np.asarray(array)
        array = array if array.dtype.isnative and array.size else _native(array)
        low, high = (end - array.ctypes.data for end in np.lib.array_utils.byte_bounds(array))
        offset = array.itemsize * (array.size % 3) - low
        memory = np.full(offset + high + 16, 0xAB, np.uint8)
        raw = f"V{array.itemsize}"
        np.ndarray(array.shape, raw, memory, offset, array.strides)[...] = array.view(raw)
        data = to_device(queue, memory).data
        return Array(queue, array.shape, array.dtype, data=data, offset=offset, strides=array.strides)

    @staticmethod
    def get(array):
        """By its events alone, on another queue."""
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


PLACES = {
    "strict": Strict(),
    "lazy": Torch("lazy"),
    "cuda": Torch("cuda"),
    "cupy": CuPy(),
    "functionalize": Torch(tracer=lambda torch: torch.func.functionalize),
    "jit": Jitted(),
    "opencl": OpenCL(),
}
LIBRARIES = [place for place in PLACES if place != "opencl"]  # which also have multi_hot and from_one_hot
