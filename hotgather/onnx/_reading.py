"""A model's tensors, types and texts, in the terms of NumPy and Python."""

import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import onnx

from hotgather._rules.types import Array, DType, Size
from hotgather.onnx._limits import MAX_RANK, MAX_SIZE_NAME_LENGTH, Budget
from hotgather.onnx._program import SymbolicShape
from hotgather.onnx._text import is_numpy_dtype


@contextmanager
def error_context(subject: str) -> Iterator[None]:
    """Say which part of a model an error is about. ONNX and its parsers raise errors of many unrelated types."""
    try:
        yield
    except OSError, MemoryError:
        raise
    except NotImplementedError as error:
        raise NotImplementedError(f"{subject}: {error}") from None
    except Exception as error:
        raise ValueError(f"{subject}: {str(error).strip()}") from error


def check_rank(rank: float) -> None:
    if rank > MAX_RANK:
        raise ValueError(f"{rank} axes are more than the limit of {MAX_RANK}")


def checked_size(dims: Sequence[int]) -> int:
    check_rank(len(dims))
    if min(dims, default=0) < 0:
        raise ValueError(f"its shape {tuple(dims)} has a negative size")
    return math.prod(dims)


def location_of(tensor: onnx.TensorProto) -> str | None:
    """Return the key under which `store_model` put a large tensor's data, or None for a small tensor."""
    return tensor.external_data[0].value if tensor.data_location == onnx.TensorProto.EXTERNAL else None


def read_tensor(tensor: onnx.TensorProto, external_data: Mapping[str, bytes]) -> Array:
    dtype = read_dtype(tensor.data_type)
    if dtype.hasobject:
        # ONNX's reader pads every string to the longest, and drops trailing NULs.
        return np.array([text.decode() for text in tensor.string_data], object).reshape(tensor.dims)
    if (location := location_of(tensor)) is not None:
        data = external_data[location]
        # ONNX's reader would copy the data, which only packed or swapped elements need.
        if sys.byteorder == "little" and (is_numpy_dtype(dtype) or dtype.name.startswith(("bfloat16", "float8"))):
            return np.frombuffer(data, dtype).reshape(tensor.dims)
        tensor = onnx.TensorProto(data_type=tensor.data_type, dims=tensor.dims, raw_data=data)
    return np.asarray(onnx.numpy_helper.to_array(tensor))


def read_sparse(sparse: onnx.SparseTensorProto, external_data: Mapping[str, bytes], budget: Budget) -> Array:
    """Return the tensor as a dense array. It is validated here because ONNX's checker cannot see external data."""
    size = checked_size(sparse.dims)
    values = read_tensor(sparse.values, external_data)
    indices = read_tensor(sparse.indices, external_data) if sparse.indices.data_type else np.zeros(0, np.int64)
    if not budget.spend(size * values.itemsize + indices.nbytes):
        raise ValueError(f"sparse tensors become dense, and these exceed the limit of {budget.limit:,} bytes")
    shapes = [(values.size,), (values.size, len(sparse.dims))]
    if values.ndim != 1 or indices.dtype != np.int64 or indices.shape not in shapes:
        raise ValueError("a sparse tensor must have a list of values, and an int64 position or point for each")
    bounds = size if indices.ndim == 1 else np.array(sparse.dims)
    if ((indices < 0) | (indices >= bounds)).any():
        raise ValueError(f"an index of the sparse tensor is outside its shape {tuple(sparse.dims)}")
    positions = indices if indices.ndim == 1 else np.ravel_multi_index(tuple(indices.T), sparse.dims)
    if (np.diff(positions) <= 0).any():
        raise ValueError("the indices of a sparse tensor must ascend, with no repeats")
    dense = np.full(size, "", object) if values.dtype.hasobject else np.zeros(size, values.dtype)
    dense[positions] = values
    return dense.reshape(sparse.dims)


def read_dtype(code: int) -> DType:
    if code not in onnx.helper.get_all_tensor_dtypes():
        raise ValueError(f"{code} is not an element type that onnx {onnx.__version__} knows")
    dtype: DType = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(code))
    return dtype


def read_type(proto: onnx.TypeProto) -> tuple[DType, SymbolicShape | None]:
    if (kind := proto.WhichOneof("value")) != "tensor_type":
        raise ValueError(f"it must be a tensor, but it has {f'a {kind}' if kind else 'no type'}")
    return read_dtype(proto.tensor_type.elem_type), read_shape(proto)


def read_shape(proto: onnx.TypeProto) -> SymbolicShape | None:
    check_rank(len(proto.tensor_type.shape.dim))
    return tuple(map(_read_size, proto.tensor_type.shape.dim)) if proto.tensor_type.HasField("shape") else None


def _read_size(size: onnx.TensorShapeProto.Dimension) -> Size:
    if size.HasField("dim_value") and size.dim_value >= 0:  # some exporters write -1 for an unknown size
        return int(size.dim_value)
    name = read_text(size.dim_param)
    return sys.intern(name) if 0 < len(name) <= MAX_SIZE_NAME_LENGTH else None


def read_text(text: str | bytes) -> str:
    """Protobuf gives bytes for a string field that is not UTF-8."""
    return text if isinstance(text, str) else text.decode(errors="replace")
