"""PyTorch tensors on the CPU. A small call is all overhead, so the usual cases take the fewest steps."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, from_numpy
from torch.autograd.graph import increment_version

from hotgather._adapters.base import Run, refuse_device
from hotgather._adapters.tensors import TensorAdapter
from hotgather._adapters.torch.recording import is_recording, refuse_recorded
from hotgather._rules.extras import require
from hotgather._rules.plans import GatherOptions, OneHotOptions
from hotgather._rules.types import DType

_SHARED = (
    "bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64",
    "float16", "float32", "float64", "complex64", "complex128",
)  # fmt: skip
_NUMPY_DTYPES = {getattr(torch, name): np.dtype(name) for name in _SHARED if hasattr(torch, name)}
# NumPy gets these from ml_dtypes, under the same names. They cross over as integers of the same width.
_NARROW_FLOATS = ("bfloat16", "float8_")
_TORCH_BITS = {1: torch.int8, 2: torch.int16}
_NUMPY_BITS = {width: _NUMPY_DTYPES[bits] for width, bits in _TORCH_BITS.items()}

_PLAIN = (np.ndarray, list, int)
_WRAP_NEGATIVE, _DTYPE = GatherOptions._fields.index("wrap_negative"), OneHotOptions._fields.index("dtype")


@cache
def numpy_dtype(dtype: Any) -> DType:
    if dtype in _NUMPY_DTYPES:
        return _NUMPY_DTYPES[dtype]
    name = str(dtype).removeprefix("torch.")
    if not name.startswith(_NARROW_FLOATS):
        raise TypeError(f"{dtype} has no counterpart in NumPy, so hotgather cannot handle it")
    scalar: type[np.generic] = getattr(require("ml_dtypes", extra="bfloat16", feature=str(dtype)), name)
    return np.dtype(scalar)


@cache
def _narrow_float(dtype: DType) -> Any:
    name = dtype.type.__name__
    return getattr(torch, name, None) if name.startswith(_NARROW_FLOATS) and dtype.isnative else None


class TorchAdapter(TensorAdapter):
    def shortcut(self, run: Run, inputs: tuple[Any, ...], out: Any, options: Any) -> Any:
        if is_recording():
            return None
        arrays = []
        try:
            for value in (*inputs, out):
                if type(value) is Tensor and not value.requires_grad:
                    arrays.append(value.numpy())
                elif value is None or type(value) in _PLAIN:
                    arrays.append(value)
                else:
                    return None
        except (TypeError, RuntimeError):
            return None
        # A list stands in for `_replace`, which takes five times as long.
        fields = options
        if type(options) is GatherOptions:
            if type(inputs[1]) is Tensor and _refuses_negatives(options):
                fields = list(options)
                fields[_WRAP_NEGATIVE] = False
        elif type(options) is OneHotOptions and type(options.dtype) is torch.dtype:
            fields = list(options)
            fields[_DTYPE] = numpy_dtype(options.dtype)
        result = run(*arrays, fields if fields is options else tuple(fields))
        if out is not None:
            if type(out) is Tensor:
                increment_version(out)
            return out
        try:
            return from_numpy(result)
        except (TypeError, ValueError):
            return self.wrap_result(result, None, options)

    def for_indices(self, options: GatherOptions) -> GatherOptions:
        return options._replace(wrap_negative=False) if _refuses_negatives(options) else options

    def is_recording(self) -> bool:
        return bool(is_recording())

    def refuse_recorded(self, array: Any, name: str) -> None:
        refuse_recorded(array, name)

    def unwrap(self, array: Any, name: str) -> Any:
        if is_recording(array) or array.requires_grad:
            refuse_recorded(array, name)
        try:
            if array.dtype in _NUMPY_DTYPES:
                return array.numpy()
            dtype = numpy_dtype(array.dtype)
            return array.view(_TORCH_BITS[dtype.itemsize]).numpy().view(dtype)
        except (TypeError, RuntimeError) as error:
            if array.is_cpu and (array.is_conj() or array.is_neg()):
                return self.unwrap(array.resolve_conj().resolve_neg(), name)
            raise _unreadable(array, name, error) from None

    def wrap(self, result: Any, like: Any) -> Any:
        if result.dtype.isbuiltin == 2:
            dtype = _narrow_float(result.dtype)
            return None if dtype is None else from_numpy(result.view(_NUMPY_BITS[result.itemsize])).view(dtype)
        try:
            return from_numpy(result)
        except (TypeError, ValueError):
            return None

    def refuse_dtype(self, dtype: Any) -> TypeError:
        return TypeError(f"a PyTorch tensor cannot hold dtype {dtype}: pass another dtype, or labels from NumPy")

    def write(self, out: Any, fill: Callable[[Any], Any]) -> None:
        target = self.unwrap(out, "out")
        if out.is_conj() or out.is_neg():
            raise ValueError("out is a conjugated or negated view, whose memory holds other values than it shows")
        fill(target)
        # If a backward pass needs the old values, autograd must notice that they are gone.
        increment_version(out)


def _refuses_negatives(options: GatherOptions) -> bool:
    """-100 marks padding among tensor indices, so `index_select` and `torch.gather` refuse negatives."""
    return options.wrap_negative is None and options.operation in ("gather", "gather_elements")


def _unreadable(tensor: Any, name: str, error: Exception) -> TypeError:
    if not tensor.is_cpu:
        return refuse_device(name, tensor.device, "`.cpu()`")
    if tensor.is_nested:
        return TypeError(f"{name} is a nested tensor, whose rows may differ in length: pad it first")
    if tensor.layout != torch.strided:
        return TypeError(f"{name} has the layout {tensor.layout}: pass `.to_dense()`")
    return TypeError(f"{name} is a {type(tensor).__name__} with no memory that NumPy can read: {error}")


adapter = TorchAdapter()
