"""The places where arrays can be that the kernels cannot read. Each runs a function of NumPy's arrays there."""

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
        with (jax if hasattr(jax, "enable_x64") else pytest.importorskip("jax.experimental")).enable_x64(True):
            return np.asarray(jax.jit(function)(*map(_native, arrays)))


PLACES = {
    "strict": Strict(),
    "lazy": Torch("lazy"),
    "cuda": Torch("cuda"),
    "functionalize": Torch(tracer=lambda torch: torch.func.functionalize),
    "jit": Jitted(),
}
