"""PyTorch's dtypes and NumPy's, and memory that is shared between the two."""

from functools import cache

import numpy as np
import torch

from hotgather._rules.extras import require
from hotgather._rules.types import Array, DType

_SHARED = (
    "bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64",
    "float16", "float32", "float64", "complex64", "complex128",
)  # fmt: skip
_NUMPY_DTYPES = {getattr(torch, name): np.dtype(name) for name in _SHARED}
# NumPy gets these from ml_dtypes, under the same names. They cross over as integers of the same width.
_FROM_ML_DTYPES = ("bfloat16", "float8_", "complex32", "bcomplex32")
_TORCH_BITS = {1: torch.int8, 2: torch.int16, 4: torch.int32}
HALVES = (torch.float16, torch.bfloat16)
_NUMPY_BITS = {width: _NUMPY_DTYPES[bits] for width, bits in _TORCH_BITS.items()}


@cache
def numpy_dtype(dtype: torch.dtype) -> DType:
    if dtype in _NUMPY_DTYPES:
        return _NUMPY_DTYPES[dtype]
    name = str(dtype).removeprefix("torch.")
    if not name.startswith(_FROM_ML_DTYPES):
        raise TypeError(f"hotgather cannot handle {dtype}, a packed or quantized dtype: convert it to another")
    scalar: type[np.generic] = getattr(require("ml_dtypes", extra="bfloat16", feature=str(dtype)), name)
    return np.dtype(scalar)


@cache
def torch_dtype(dtype: DType) -> torch.dtype | None:
    """None if PyTorch lacks it."""
    has_counterpart = dtype.name in _SHARED or (dtype.isbuiltin == 2 and dtype.name.startswith(_FROM_ML_DTYPES))
    return getattr(torch, dtype.name, None) if has_counterpart else None


def to_array(tensor: torch.Tensor) -> Array:
    if tensor.dtype in _NUMPY_DTYPES:
        return tensor.numpy()  # type: ignore[no-any-return]
    dtype = numpy_dtype(tensor.dtype)
    return tensor.view(_TORCH_BITS[dtype.itemsize]).numpy().view(dtype)  # type: ignore[no-any-return]


def tensor_of(array: Array) -> torch.Tensor | None:
    """None if PyTorch lacks its dtype."""
    if not array.dtype.isnative or (dtype := torch_dtype(array.dtype)) is None:
        return None
    if array.dtype.isbuiltin == 2:
        return torch.from_numpy(array.view(_NUMPY_BITS[array.itemsize])).view(dtype)
    return torch.from_numpy(array)
