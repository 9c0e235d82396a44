"""The columns of pandas objects as NumPy arrays."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hotgather._adapters.base import NO_INDEX
from hotgather._rules.errors import OutOfRangeError
from hotgather._rules.types import Array, DType, Shape

if TYPE_CHECKING:
    import pyarrow as pa

    from hotgather._adapters.arrow.adapter import ArrowAdapter

type PandasColumn = pd.Series | pd.Index | pd.api.extensions.ExtensionArray
type PandasObject = PandasColumn | pd.DataFrame
type PandasDType = DType | pd.api.extensions.ExtensionDtype


def columns_of(array: PandasObject) -> list[PandasColumn]:
    """The columns of a DataFrame, or a list of just the given column."""
    return [column for _, column in array.items()] if array.ndim == 2 else [array]


@cache
def arrow_adapter() -> ArrowAdapter:
    """For columns that are backed by Arrow. pandas itself has no `take` or `factorize` for many of Arrow's types."""
    from hotgather._adapters.arrow.adapter import adapter  # imported late, since pandas works without PyArrow

    return adapter


def arrow_array(column: PandasColumn) -> pa.ChunkedArray | None:
    """The chunked array behind a column of an `ArrowDtype`, or else None."""
    return getattr(column, "array", column).__arrow_array__() if isinstance(column.dtype, pd.ArrowDtype) else None


def to_list(column: PandasColumn) -> list[object]:
    chunks = arrow_array(column)
    return list(column.tolist()) if chunks is None else arrow_adapter().to_list(chunks)


def convert_columns(convert: Callable[[PandasColumn], Array], array: PandasObject) -> Array:
    """Convert a single column, or convert each column of a DataFrame and stack them side by side."""
    if array.ndim == 1:
        return convert(array)
    columns = list(map(convert, columns_of(array)))
    if not columns:
        return np.empty(array.shape, np.int64)
    # To find one dtype for uint64 and a signed integer, NumPy would round them to floats.
    is_mixed = any(c.dtype == np.uint64 for c in columns) and any(c.dtype.kind == "i" for c in columns)
    return np.stack(columns, 1, dtype=object if is_mixed else None)


def to_numpy(column: PandasColumn, name: str) -> Array:
    """Convert a column that has no missing value."""
    chunks = arrow_array(column)
    return np.asarray(column) if chunks is None else arrow_adapter().to_numpy(chunks, name)


def to_indices(column: PandasColumn) -> Array:
    """Convert a gather's indices. A missing one becomes `NO_INDEX`, which is out of range for every axis."""
    if (chunks := arrow_array(column)) is not None:
        return arrow_adapter().to_indices(chunks, accept_nulls=True)
    missing = np.asarray(pd.isna(column))
    if not missing.any():
        return np.asarray(column)
    valid = np.asarray(getattr(column, "array", column)[~missing])
    if valid.size and valid.dtype.kind not in "iuO":
        return np.asarray(column)  # the gather will refuse this dtype
    values = np.full(len(column), NO_INDEX, np.int64 if np.can_cast(valid.dtype, np.int64) else object)
    values[~missing] = valid
    return values


def make_missing_index_error(array: PandasObject, position: Shape) -> OutOfRangeError:
    value = array.iat[position] if array.ndim == 2 else getattr(array, "array", array)[position[0]]
    return OutOfRangeError.about(value, "the index", position, 'is missing. Pass mode="fill" to accept it.')
