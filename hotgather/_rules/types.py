"""Type aliases that the whole package shares, and what kind of number a dtype holds."""

from typing import Any, Literal, Protocol, SupportsIndex

import numpy as np

type Array = np.ndarray[Any, np.dtype[Any]]
type DType = np.dtype[Any]
type Shape = tuple[int, ...]
type Box = tuple[Any, ...]  # of slices; NumPy's stubs refuse them beside an ellipsis

type DeviceArray = Any
"""An array of another library that stays on its device or in its trace. Those libraries share no type."""

type Size = int | str | None
"""The length of an axis: a number, a name, or None where it is unknown."""
type SizeLike = SupportsIndex | str | None  # as a caller may give it

type OneHotMode = Literal["raise", "fill"]
type GatherMode = Literal["raise", "fill", "clip", "wrap"]

EXACT_IN_FLOATS = 2**53  # float64 holds every integer up to here
_KINDS = {"b": "bool", "i": "int", "u": "int", "f": "float", "c": "complex"}


class HasShape(Protocol):
    @property
    def shape(self) -> Shape: ...


def number_kind(dtype: DType) -> str | None:
    """Return "bool", "int", "float" or "complex", or None for a dtype that holds no number."""
    if dtype.isbuiltin != 2 and (dtype.kind in _KINDS or dtype.type in (np.void, np.record)):
        return _KINDS.get(dtype.kind)
    # Dtypes from other packages, such as bfloat16 and int4, show their kind only by their casts.
    widest = {"int": np.int64, "float": np.float64, "complex": np.complex128}
    return next((kind for kind, wide in widest.items() if np.can_cast(dtype, wide)), None)
