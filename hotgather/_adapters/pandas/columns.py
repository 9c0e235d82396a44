"""The columns of pandas objects as plain arrays."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, cast

import numpy as np
import pandas as pd

from hotgather._adapters.base import NO_INDEX
from hotgather._rules.errors import OutOfRangeError
from hotgather._rules.types import Array, Shape


def columns_of(array: Any) -> list[Any]:
    return [column for _, column in array.items()] if array.ndim == 2 else [array]


@cache
def arrow_adapter() -> Any:
    """For columns that Arrow holds. pandas itself has no `take` or `factorize` for many of Arrow's types."""
    return import_module("hotgather._adapters.arrow.adapter").adapter


def arrow_array(column: Any) -> Any:
    """The chunked array behind a column of an `ArrowDtype`, or else None."""
    return getattr(column, "array", column).__arrow_array__() if isinstance(column.dtype, pd.ArrowDtype) else None


def items_of(column: Any) -> list[Any]:
    chunks = arrow_array(column)
    return list(column.tolist() if chunks is None else arrow_adapter().to_list(chunks))


def by_column(read: Callable[[Any], Array], array: Any) -> Array:
    """`read` for one column, or the same for each column of a DataFrame, side by side."""
    if array.ndim == 1:
        return read(array)
    columns = list(map(read, columns_of(array)))
    if not columns:
        return np.empty(array.shape, np.int64)
    # To find one dtype for uint64 and a signed integer, NumPy would round them to floats.
    is_mixed = any(c.dtype == np.uint64 for c in columns) and any(c.dtype.kind == "i" for c in columns)
    return np.stack(columns, 1, dtype=object if is_mixed else None)


def as_numpy(column: Any, name: str) -> Array:
    """A column that has no missing value."""
    chunks = arrow_array(column)
    return np.asarray(column) if chunks is None else cast(Array, arrow_adapter().to_numpy(chunks, name))


def plain(column: Any) -> Array:
    """A column of indices, where a missing one is out of range."""
    if (chunks := arrow_array(column)) is not None:
        return cast(Array, arrow_adapter().to_indices(chunks, accept_nulls=True))
    missing = np.asarray(pd.isna(column))
    if not missing.any():
        return np.asarray(column)
    present = np.asarray(getattr(column, "array", column)[~missing])
    if present.size and present.dtype.kind not in "iuO":
        return np.asarray(column)  # which the core refuses
    values = np.full(len(column), NO_INDEX, np.int64 if np.can_cast(present.dtype, np.int64) else object)
    values[~missing] = present
    return values


def missing_index(array: Any, position: Shape) -> OutOfRangeError:
    value = array.iat[position] if array.ndim == 2 else getattr(array, "array", array)[position[0]]
    return OutOfRangeError.about(value, "the index", position, 'is missing. Pass mode="fill" to accept it.')
