"""Which adapter serves which object, and other libraries' objects in plain form."""

import sys
from collections import deque
from collections.abc import Iterable
from importlib import import_module
from itertools import chain
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from hotgather._rules.arrays import as_array, nested_levels
from hotgather._rules.labels.classes import Classes
from hotgather._rules.layout import MAX_RANK
from hotgather._rules.types import Array, number_kind
from hotgather._rules.values import Defaults

if TYPE_CHECKING:
    from hotgather._adapters.base import Adapter

# A library's module, its array types, and our module for them.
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
    ("cupy", ("ndarray",), "standard"),
    ("pyopencl.array", ("Array",), "opencl"),
    ("h5py", ("Dataset",), "stored"),
    ("zarr", ("Array",), "stored"),
    ("hotgather._adapters.stored.table", ("Stored",), "stored"),
)
SEQUENCES = (list, tuple, deque)
# The usual types of options, which need no look.
_PLAIN = {
    type(None),
    bool,
    int,
    float,
    str,
    type,
    Classes,
    Defaults,
    *(type(np.dtype(code)) for code in np.typecodes["All"]),
}


def _is_from(kind: type, library: str, names: tuple[str, ...]) -> bool:
    try:
        return issubclass(kind, attrgetter(*names)(sys.modules.get(library)))
    except AttributeError:  # the library is not imported, or not yet fully
        return False


def _load(module: str) -> Any:
    return import_module(f"hotgather._adapters.{module}").adapter


class _Adapters(dict[type, "Adapter | None"]):
    """The adapter for each type met so far."""

    def __missing__(self, kind: type) -> Adapter | None:
        found = (_load(module) for library, names, module in _LIBRARIES if _is_from(kind, library, names))
        adapter: Adapter | None = next(found, None)
        if adapter is None and hasattr(kind, "__array_namespace__") and not issubclass(kind, np.ndarray | np.generic):
            adapter = _load("standard")
        if len(self) > 256:  # a program may make types without end
            self.clear()
        self[kind] = adapter
        return adapter


adapters = _Adapters()


def adapter_for(value: Any) -> Adapter | None:
    return adapters[type(value)]


def find(arrays: Iterable[Any]) -> Adapter | None:
    """The adapter for these arguments, or None if the operations take them as they are.

    Among several, it is the one of the highest rank, and then the first.
    """
    best = None
    for array in arrays:
        if (adapter := adapters[type(array)]) is not None and (best is None or adapter.rank > best.rank):
            best = adapter
    return best


def unwrap(value: Any, name: str) -> Any:
    """The NumPy array behind another library's array. A lazy array stays lazy, and anything else is as it was."""
    adapter = adapter_for(value)
    return value if adapter is None else adapter.unwrap(value, name)


def _is_recording() -> bool:
    """Whether a trace or a tape may be under way that lets NumPy read its arrays."""
    for library in ("torch", "tensorflow"):
        tensor = getattr(sys.modules.get(library), "Tensor", None)
        try:
            if tensor is not None and (adapter := adapters[tensor]) is not None and adapter.is_recording():
                return True
        except ImportError:  # which only a call with a tensor needs to hear of
            return True
    return False


def refuse_recorded(value: Any, name: str) -> None:
    """For a value that is read by other means than `unwrap`: raise if it is part of a trace or a gradient."""
    if adapter := adapter_for(value):
        adapter.refuse_recorded(value, name)


def refuse_recorded_items(value: Any, name: str) -> None:
    """The same for what lies inside lists, which NumPy reads by itself."""
    if isinstance(value, SEQUENCES) and _is_recording():
        for item in chain.from_iterable(nested_levels(list(value), MAX_RANK + 1)):
            refuse_recorded(item, f"an item of {name}")


def plain_array(value: Any, name: str) -> Array:
    refuse_recorded_items(value, name)
    return as_array(unwrap(value, name), name)


def plain_value(value: Any, name: str) -> Any:
    """An argument that is one value, or a dtype. Any other array is left for the rules to judge."""
    if (adapter := adapter_for(value)) is None:
        refuse_recorded_items(value, name)
        return numpy_dtype(value) if name == "dtype" else value
    adapter.refuse_recorded(value, name)
    if getattr(value, "ndim", 1):  # Polars and Arrow have no such attribute, and no 0-d arrays
        return value
    array = np.asarray(adapter.unwrap(value, name))
    # An array of objects would keep the array itself, and so share the caller's memory.
    return array[()] if number_kind(array.dtype) and array.dtype.isnative else array


def plain_classes(classes: Any) -> Any:
    classes = plain_value(classes, "classes")
    adapter = adapter_for(classes)
    return classes if adapter is None else adapter.as_classes(classes)


def plain_options(options: Any) -> Any:
    """`plain_value` for each field, whatever the operation."""
    if _PLAIN.issuperset(map(type, options)):
        return options
    return options._make(map(plain_value, options, options._fields, strict=True))


def numpy_dtype(dtype: Any) -> Any:
    """NumPy's form of another library's dtype object; anything else is returned as it is."""
    if type(dtype).__module__ != "torch":
        return getattr(dtype, "as_numpy_dtype", dtype)  # TensorFlow's. NumPy itself reads those of JAX.
    return import_module("hotgather._adapters.torch").numpy_dtype(dtype)
