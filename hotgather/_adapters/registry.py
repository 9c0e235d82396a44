"""Which adapter handles which type."""

import sys
from collections.abc import Iterable
from importlib import import_module
from operator import attrgetter

import numpy as np

from hotgather._adapters.base import AnyAdapter

# A library's module, its array types, and our package for them.
_LIBRARIES = (
    ("torch", ("Tensor",), "torch"),
    ("torch", ("SymInt", "SymFloat", "SymBool"), "torch"),
    ("torch.fx", ("Proxy",), "torch"),
    ("jax", ("Array", "core.Tracer", "Ref"), "jax"),
    ("pandas", ("Series", "DataFrame", "Index", "api.extensions.ExtensionArray"), "pandas"),
    ("xarray", ("DataArray",), "xarray"),
    ("dask.array", ("Array", "core.Array"), "dask"),
    ("dask.dataframe", ("Series", "DataFrame"), "dask"),
    ("polars", ("Series", "DataFrame", "LazyFrame"), "polars"),
    ("pyarrow", ("Array", "ChunkedArray", "Table", "RecordBatch"), "arrow"),
    ("keras", ("Variable",), "keras"),
    ("tensorflow", ("Tensor", "Variable"), "tensorflow"),
    ("cupy", ("ndarray",), "array_api"),
    ("pyopencl.array", ("Array",), "opencl"),
    ("h5py", ("Dataset",), "stored"),
    ("zarr", ("Array",), "stored"),
    ("hotgather._adapters.stored.table", ("StoredTable",), "stored"),
)


class _AdaptersByType(dict[type, AnyAdapter | None]):
    """The adapter for each type met so far. Python's and NumPy's own types have none."""

    def __missing__(self, kind: type) -> AnyAdapter | None:
        package = next((package for library, names, package in _LIBRARIES if _is_from(kind, library, names)), None)
        if package is None and hasattr(kind, "__array_namespace__") and not issubclass(kind, np.ndarray | np.generic):
            package = "array_api"
        adapter = None if package is None else load_adapter(package)
        if len(self) > 256:  # a program may make types without end
            self.clear()
        self[kind] = adapter
        return adapter


adapters = _AdaptersByType()


def adapter_for(value: object) -> AnyAdapter | None:
    return adapters[type(value)]


def choose_adapter(arrays: Iterable[object]) -> AnyAdapter | None:
    """The adapter for a call on these arrays: the first among those of the highest priority."""
    best = None
    for array in arrays:
        adapter = adapters[type(array)]
        if adapter is not None and (best is None or adapter.priority > best.priority):
            best = adapter
    return best


def load_adapter(package: str) -> AnyAdapter:
    """This imports the library."""
    adapter: AnyAdapter = import_module(f"hotgather._adapters.{package}.adapter").adapter
    return adapter


def _is_from(kind: type, library: str, names: tuple[str, ...]) -> bool:
    try:
        return issubclass(kind, attrgetter(*names)(sys.modules.get(library)))
    except AttributeError:  # the library is not imported, or not yet fully
        return False
