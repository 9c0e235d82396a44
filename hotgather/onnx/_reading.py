"""Reading and checking a model, and its tensors and types in NumPy's terms."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx
import onnx.inliner

from hotgather._types import Array, DType, Size
from hotgather.onnx._graph import Sizes

STANDARD_DOMAINS = ("", "ai.onnx")


@contextmanager
def blaming(subject: str) -> Iterator[None]:
    """Say which part of a model an error is about. ONNX and its parsers raise errors of many unrelated types."""
    try:
        yield
    except (OSError, MemoryError):
        raise
    except NotImplementedError as error:
        raise NotImplementedError(f"{subject}: {error}") from None
    except Exception as error:
        raise ValueError(f"{subject}: {str(error).strip()}") from error


def read_model(source: Any) -> Any:
    """The model with its external data, and with its local functions inlined. A given proto is never changed."""
    if isinstance(source, onnx.ModelProto):
        model = source
    elif isinstance(source, bytes):
        with blaming("the bytes are truncated, or not an ONNX model"):
            model = onnx.load_from_string(source)
    elif isinstance(source, str | os.PathLike):
        path = os.fspath(source)
        with blaming(f"{path} is truncated, or not an ONNX model"):
            model = onnx.load(path, load_external_data=False)
        with blaming(f"the external data of {path} cannot be read"):
            onnx.load_external_data_for_model(model, os.path.dirname(path))
    else:
        raise TypeError(f"the model must be a path, an onnx.ModelProto or its bytes, not {type(source).__name__}")
    with blaming("the model's functions are invalid"):
        return onnx.inliner.inline_local_functions(model) if model.functions else model


def checked_opset(model: Any) -> int:
    """Run ONNX's checker on the graph's structure, and return the version of the standard operators.

    The checker sees no weights, since it fails above 2 GiB, and no types, since it refuses an unknown rank.
    """
    graph = model.graph
    inputs = [info.name for info in graph.input]
    weights = [tensor.name for tensor in (*graph.initializer, *(sparse.values for sparse in graph.sparse_initializer))]
    versions = [opset.version for opset in model.opset_import if opset.domain in STANDARD_DOMAINS]
    opset: int = max(versions, default=1)
    if opset > onnx.defs.onnx_opset_version():
        raise ValueError(f"the model's opset {opset} is newer than onnx {onnx.__version__} knows: upgrade onnx")
    with blaming("the model is invalid or truncated"):
        if not graph.output:
            raise ValueError("it has no graph with outputs")
        if not versions and model.ir_version >= 3:
            raise ValueError("it imports no opset of the standard operators")
        sources = _untyped(inputs + [name for name in weights if name not in inputs])
        outline = onnx.helper.make_graph(graph.node, "main", sources, _untyped([info.name for info in graph.output]))
        for node in outline.node:
            node.domain = ""
        onnx.checker.check_model(onnx.helper.make_model(outline, opset_imports=[onnx.helper.make_opsetid("", opset)]))
    return opset


def _untyped(names: list[str]) -> list[Any]:
    return [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, []) for name in names]


def read_tensor(tensor: Any) -> Array:
    if isinstance(tensor, onnx.SparseTensorProto):
        return _densified(tensor)
    if onnx.external_data_helper.uses_external_data(tensor):
        raise ValueError("its data is in an external file that was not loaded: pass the model's path")
    if read_dtype(tensor.data_type).hasobject:
        # ONNX's reader pads every string to the longest, and drops trailing NULs.
        return np.array([text.decode() for text in tensor.string_data], object).reshape(tensor.dims)
    return np.asarray(onnx.numpy_helper.to_array(tensor))


def _densified(sparse: Any) -> Array:
    onnx.checker.check_sparse_tensor(sparse)
    values, indices = read_tensor(sparse.values), read_tensor(sparse.indices)
    dense = np.full(math.prod(sparse.dims), "" if values.dtype.hasobject else 0, values.dtype)
    dense[indices if indices.ndim == 1 else np.ravel_multi_index(tuple(indices.T), sparse.dims)] = values
    return dense.reshape(sparse.dims)


def read_dtype(code: int) -> DType:
    if code not in onnx.helper.get_all_tensor_dtypes():
        raise ValueError(f"{code} is not an element type that onnx {onnx.__version__} knows")
    dtype: DType = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(code))
    return dtype


def read_type(proto: Any) -> tuple[DType, Sizes | None]:
    if (kind := proto.WhichOneof("value")) != "tensor_type":
        raise ValueError(f"it must be a tensor, but it has {f'a {kind}' if kind else 'no type'}")
    return read_dtype(proto.tensor_type.elem_type), read_shape(proto)


def read_shape(proto: Any) -> Sizes | None:
    return tuple(map(_read_size, proto.tensor_type.shape.dim)) if proto.tensor_type.HasField("shape") else None


def _read_size(size: Any) -> Size:
    # Some exporters write -1 for an unknown size.
    return (
        int(size.dim_value) if size.HasField("dim_value") and size.dim_value >= 0 else read_text(size.dim_param) or None
    )


def read_text(text: str | bytes) -> str:
    """Protobuf gives bytes for a string field that is not UTF-8."""
    return text if isinstance(text, str) else text.decode(errors="replace")
