"""PyTorch tensors on the CPU."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.autograd.forward_ad import unpack_dual
from torch.autograd.graph import increment_version

from hotgather._adapters._base import refuse_device
from hotgather._adapters._tensors import TensorAdapter
from hotgather._extras import require
from hotgather._types import DType

_SHARED = (
    "bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64",
    "float16", "float32", "float64", "complex64", "complex128",
)  # fmt: skip
_NUMPY_DTYPES = {getattr(torch, name): np.dtype(name) for name in _SHARED if hasattr(torch, name)}
# NumPy gets these from ml_dtypes, under the same names. They cross over as integers of the same width.
_NARROW_FLOATS = ("bfloat16", "float8_")
_BITS = {1: torch.int8, 2: torch.int16}


def numpy_dtype(dtype: Any) -> DType:
    if dtype in _NUMPY_DTYPES:
        return _NUMPY_DTYPES[dtype]
    name = str(dtype).removeprefix("torch.")
    if not name.startswith(_NARROW_FLOATS):
        raise TypeError(f"{dtype} has no counterpart in NumPy, so hotgather cannot handle it")
    scalar: type[np.generic] = getattr(require("ml_dtypes", extra="bfloat16", feature=str(dtype)), name)
    return np.dtype(scalar)


class TorchAdapter(TensorAdapter):
    def unwrap(self, array: Any, name: str) -> Any:
        dtype = array.dtype
        differentiable = dtype.is_floating_point or dtype.is_complex
        if differentiable and (array.requires_grad or unpack_dual(array).tangent is not None):
            raise TypeError(
                f"{name} requires grad, and hotgather records none, so the gradient would be lost. "
                "Use PyTorch's own operator, or pass `.detach()` if you need no gradient"
            )
        if dtype in _NUMPY_DTYPES:
            try:
                return array.numpy()
            except (TypeError, RuntimeError):
                pass  # asking first would slow every ordinary call
        return _unwrap_unusual(array, name)

    def wrap(self, result: Any, like: Any) -> Any:
        try:
            return torch.from_numpy(result)
        except (TypeError, ValueError):
            name = result.dtype.type.__name__
        if not (name.startswith(_NARROW_FLOATS) and hasattr(torch, name) and result.dtype.isnative):
            return None
        return torch.from_numpy(result.view(f"i{result.itemsize}")).view(getattr(torch, name))

    def refuse_dtype(self, dtype: Any) -> TypeError:
        return TypeError(f"a PyTorch tensor cannot hold dtype {dtype}: pass another dtype, or labels from NumPy")

    def write(self, out: Any, fill: Callable[[Any], Any]) -> None:
        target = self.unwrap(out, "out")
        if out.is_conj() or out.is_neg():
            raise ValueError("out is a conjugated or negated view, whose memory holds other values than it shows")
        fill(target)
        # If a backward pass needs the old values, autograd must notice that they are gone.
        increment_version(out)


def _unwrap_unusual(tensor: Any, name: str) -> Any:
    if not tensor.is_cpu:
        raise refuse_device(name, tensor.device, "`.cpu()`")
    if tensor.is_nested:
        raise TypeError(f"{name} is a nested tensor, whose rows may differ in length: pad it first")
    if tensor.layout != torch.strided:
        raise TypeError(f"{name} has the layout {tensor.layout}: pass `.to_dense()`")
    dtype = numpy_dtype(tensor.dtype)
    tensor = tensor.resolve_conj().resolve_neg()
    try:
        return (tensor if tensor.dtype in _NUMPY_DTYPES else tensor.view(_BITS[dtype.itemsize])).numpy().view(dtype)
    except RuntimeError as error:
        raise TypeError(
            f"{name} has no memory of its own to read, as in torch.func transforms and tensor subclasses: {error}"
        ) from error


adapter = TorchAdapter()
