"""A job's inputs in the forms that other libraries take. None of this is timed."""

from collections.abc import Callable
from importlib import import_module
from importlib.machinery import PathFinder
from typing import Any, NamedTuple

import numpy as np

from .jobs import Job


def same(value: Any) -> Any:
    return value


class Way(NamedTuple):
    """One way to do a job: `call(wrap(input))`, of which only `call` is timed."""

    label: str
    call: Callable[[Any], Any]
    wrap: Callable[[Any], Any] = same


def to_library(library: str, job: Job, prefix: str) -> Callable[[np.ndarray], Any]:
    """A converter to the library's array type. `prefix` starts the names of the axes, where it has names."""
    module = import_module({"jax": "jax.numpy", "dask": "dask.array"}.get(library, library))
    if library == "jax":
        import_module("jax").config.update("jax_enable_x64", True)
    converters = {
        "torch": lambda array: module.from_numpy(array),
        "jax": lambda array: module.asarray(array),
        "xarray": lambda array: module.DataArray(array, dims=[f"{prefix}{axis}" for axis in range(array.ndim)]),
        "dask": lambda array: module.from_array(array, chunks={0: -(-len(array) // 4)}),
        "pandas": lambda array: module.Series(module.Categorical.from_codes(array, range(job.depth))),
    }
    return converters[library]


def onnx_model(job: Job, data: Any) -> tuple[Any, dict[str, np.ndarray], Callable[[np.ndarray], np.ndarray]]:
    """A single-operator model, its feeds but for the indices "i", and a converter for those."""
    from onnx import helper

    operator = {"one_hot": "OneHot", "gather": "Gather", "gather_nd": "GatherND"}.get(job.op, "GatherElements")
    if job.batch_dims:
        operator = "GatherND"  # Gather has no batches, so each index becomes a coordinate

    def wrap(indices: np.ndarray) -> np.ndarray:
        if job.batch_dims and job.op == "gather":
            indices = indices[..., None]
        takes_int32 = operator in ("Gather", "GatherElements")
        return indices if takes_int32 and indices.dtype == np.int32 else indices.astype(np.int64)

    def describe(name: str, dtype: Any, rank: int) -> Any:
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), [None] * rank)

    indices = wrap(np.zeros((1,) * len(job.shape), job.index_dtype))
    feeds = {"x": data, "i": indices}
    if job.op == "one_hot":
        feeds = {"i": indices, "depth": np.array([job.depth]), "values": np.array([job.off, job.on], job.dtype)}
    attributes = {"batch_dims": job.batch_dims} if operator == "GatherND" else {"axis": job.axis}
    node = helper.make_node(operator, list(feeds), ["y"], **attributes)
    inputs = [describe(name, feed.dtype, feed.ndim) for name, feed in feeds.items()]
    if job.op == "gather_nd":
        inputs[1].type.tensor_type.shape.dim[-1].dim_value = job.shape[-1]
    graph = helper.make_graph([node], "job", inputs, [describe("y", job.dtype, len(job.result_shape))])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), feeds, wrap


def has_module(name: str) -> bool:
    """Whether the commit that is measured has this module. An editable install would supply the checkout's."""
    return PathFinder.find_spec(f"hotgather.{name}", import_module("hotgather").__path__) is not None
