"""Type aliases that the whole package shares."""

from typing import Any, Literal, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[int, ...]
Box: TypeAlias = tuple[Any, ...]  # of slices; NumPy's stubs refuse them beside an ellipsis

Size: TypeAlias = int | str | None
"""The length of an axis: a number, a name, or None where it is unknown."""

OneHotMode: TypeAlias = Literal["raise", "fill"]
GatherMode: TypeAlias = Literal["raise", "fill", "clip", "wrap"]
