"""Which adapter serves which object."""

import sys
from functools import lru_cache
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


@lru_cache(maxsize=256)
def adapter_for(kind: type) -> "Adapter | None":
    for library, names, module in _LIBRARIES:
        if _is_from(kind, library, names):
            adapter: Adapter = import_module(f"hotgather._adapters.{module}").adapter
            return adapter
    return None


def find(*arrays: Any) -> "Adapter | None":
    """The adapter for these arguments, or None if the core takes them as they are.

    Among several, it is the one of the highest rank, and then the first.
    """
    best = None
    for array in arrays:
        adapter = adapter_for(array.__class__)
        if adapter is not None and (best is None or adapter.rank > best.rank):
            best = adapter
    return best


def unwrap(value: Any, name: str) -> Any:
    """The NumPy array behind another library's array. A lazy array stays lazy, and anything else is as it was."""
    adapter = adapter_for(value.__class__)
    return value if adapter is None else adapter.unwrap(value, name)


def numpy_dtype(dtype: Any) -> Any:
    """NumPy's form of another library's dtype object; anything else is returned as it is."""
    return _from_torch(dtype) if type(dtype).__module__ == "torch" else dtype  # NumPy itself reads those of JAX


@lru_cache
def _from_torch(dtype: Any) -> Any:
    return import_module("hotgather._adapters._torch").numpy_dtype(dtype)
