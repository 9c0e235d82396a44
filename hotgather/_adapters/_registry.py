"""Which adapter serves which object."""

import sys
from importlib import import_module
from operator import attrgetter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hotgather._adapters._base import Adapter

# A library's module, its array types, and our module for them.
_LIBRARIES = (
    ("torch", ("Tensor",), "_torch"),
    ("jax", ("Array", "core.Tracer"), "_jax"),
    ("pandas", ("Series", "DataFrame", "Index", "api.extensions.ExtensionArray"), "_pandas"),
    ("xarray", ("DataArray",), "_xarray"),
    ("dask.array", ("Array",), "_dask"),
    ("dask.dataframe", ("Series", "DataFrame"), "_dask"),
)


def _is_from(kind: type, library: str, names: tuple[str, ...]) -> bool:
    try:
        return issubclass(kind, attrgetter(*names)(sys.modules.get(library)))
    except AttributeError:  # the library is not imported, or not yet fully
        return False


class _Adapters(dict[type, "Adapter | None"]):
    """The adapter for each type met so far."""

    def __missing__(self, kind: type) -> "Adapter | None":
        module = next((module for library, names, module in _LIBRARIES if _is_from(kind, library, names)), None)
        adapter = None if module is None else import_module(f"hotgather._adapters.{module}").adapter
        if len(self) > 256:  # a program may make types without end
            self.clear()
        self[kind] = adapter
        return adapter


_adapters = _Adapters()


def adapter_for(value: Any) -> "Adapter | None":
    return _adapters[type(value)]


def find(*arrays: Any) -> "Adapter | None":
    """The adapter for these arguments, or None if the core takes them as they are.

    Among several, it is the one of the highest rank, and then the first.
    """
    best = None
    for array in arrays:
        adapter = _adapters[type(array)]
        if adapter is not best and adapter is not None and (best is None or adapter.rank > best.rank):
            best = adapter
    return best


def unwrap(value: Any, name: str) -> Any:
    """The NumPy array behind another library's array. A lazy array stays lazy, and anything else is as it was."""
    adapter = adapter_for(value)
    return value if adapter is None else adapter.unwrap(value, name)


def numpy_dtype(dtype: Any) -> Any:
    """NumPy's form of another library's dtype object; anything else is returned as it is."""
    if type(dtype).__module__ != "torch":  # NumPy itself reads those of JAX
        return dtype
    return import_module("hotgather._adapters._torch").numpy_dtype(dtype)
