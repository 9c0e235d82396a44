"""Which adapter serves which object."""

import re
import sys
from importlib import import_module
from operator import attrgetter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hotgather._adapters._base import Adapter

# A library's module, its array types, and our module for them.
_LIBRARIES = (
    ("torch", ("Tensor",), "_torch"),
    ("torch.fx", ("Proxy",), "_torch"),
    ("jax", ("Array", "core.Tracer"), "_jax"),
    ("pandas", ("Series", "DataFrame", "Index", "api.extensions.ExtensionArray"), "_pandas"),
    ("xarray", ("DataArray",), "_xarray"),
    ("dask.array", ("Array", "core.Array"), "_dask"),
    ("dask.dataframe", ("Series", "DataFrame"), "_dask"),
)
# Older versions lack what their adapter uses.
_FLOORS = {"jax": "0.4.35", "dask": "2024.12.1"}


def _is_from(kind: type, library: str, names: tuple[str, ...]) -> bool:
    try:
        return issubclass(kind, attrgetter(*names)(sys.modules.get(library)))
    except AttributeError:  # the library is not imported, or not yet fully
        return False


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def _load(library: str, module: str) -> Any:
    package = library.partition(".")[0]
    if (floor := _FLOORS.get(package)) and _release(version := sys.modules[package].__version__) < _release(floor):
        raise ImportError(f"hotgather needs {package} {floor} or later for its arrays, but this is {version}")
    return import_module(f"hotgather._adapters.{module}").adapter


class _Adapters(dict[type, "Adapter | None"]):
    """The adapter for each type met so far."""

    def __missing__(self, kind: type) -> "Adapter | None":
        found = (_load(library, module) for library, names, module in _LIBRARIES if _is_from(kind, library, names))
        adapter: Adapter | None = next(found, None)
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
        adapter = None if array is None else _adapters[type(array)]
        if adapter is not best and adapter is not None and (best is None or adapter.rank > best.rank):
            best = adapter
    return best


def unwrap(value: Any, name: str) -> Any:
    """The NumPy array behind another library's array. A lazy array stays lazy, and anything else is as it was."""
    adapter = adapter_for(value)
    return value if adapter is None else adapter.unwrap(value, name)


def is_recording() -> bool:
    """Whether a trace may be under way that lets NumPy read its arrays. Only PyTorch's do."""
    tensor = getattr(sys.modules.get("torch"), "Tensor", None)
    try:
        return tensor is not None and (adapter := _adapters[tensor]) is not None and adapter.is_recording()
    except ImportError:  # which only a call with a tensor needs to hear of
        return True


def refuse_recorded(value: Any, name: str) -> None:
    """For a value that is read by other means than `unwrap`: raise if it is part of a trace or a gradient."""
    if adapter := adapter_for(value):
        adapter.refuse_recorded(value, name)


def numpy_dtype(dtype: Any) -> Any:
    """NumPy's form of another library's dtype object; anything else is returned as it is."""
    if type(dtype).__module__ != "torch":  # NumPy itself reads those of JAX
        return dtype
    return import_module("hotgather._adapters._torch").numpy_dtype(dtype)
