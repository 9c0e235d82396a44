"""Taking items of pandas's own arrays and labels, where position -1 is filled and no value may change."""

from typing import Any

import numpy as np
import pandas as pd

from hotgather._adapters.pandas.columns import arrow_adapter, arrow_array
from hotgather._rules.types import Array
from hotgather._rules.values import as_item


def take_values(column: Any, positions: Array, fill_value: Any) -> Any:
    if (chunks := arrow_array(column)) is not None:
        fill_value = None if pd.isna(fill_value) is True else fill_value
        return pd.arrays.ArrowExtensionArray(arrow_adapter().take_or_fill(chunks, positions, fill_value))
    values = getattr(column, "array", column)
    if fill_value is None:
        return _take_or_null(values, positions)
    return values.take(positions, allow_fill=True, fill_value=_cast_fill_value(fill_value, values.dtype))


def take_labels(labels: Any, positions: Array) -> Any:
    """Null where the value was filled."""
    if (positions >= 0).all():
        return labels.take(positions)
    labels, positions = _selected(labels, positions)
    if isinstance(labels, pd.MultiIndex):
        levels = [take_labels(labels.get_level_values(n), positions) for n in range(labels.nlevels)]
        return pd.MultiIndex.from_arrays(levels, names=labels.names)
    # NumPy's integers and bools have no null, and `pd.array` gives their counterparts that do.
    is_plain = isinstance(labels.dtype, np.dtype) and labels.dtype.kind in "biu"
    values = _take_or_null(pd.array(labels.to_numpy()) if is_plain else labels.array, positions)
    return pd.Index(values, values.dtype, name=labels.name, tupleize_cols=False)


def _selected(values: Any, positions: Array) -> tuple[Any, Array]:
    """Only the values that are taken, and the positions among those."""
    found = positions >= 0
    return values.take(positions[found]), np.where(found, found.cumsum() - 1, -1)


def _take_or_null(values: Any, positions: Array) -> Any:
    taken = values.take(positions, allow_fill=True)
    if taken.dtype == values.dtype:
        return taken
    # Sparse and interval integers become floats, to make room for the null.
    values, positions = _selected(values, positions)
    if taken[positions >= 0].astype(values.dtype).equals(values):
        return taken
    return pd.api.extensions.take(np.asarray(values).astype(object), positions, allow_fill=True)


def _cast_fill_value(value: Any, dtype: Any) -> Any:
    """The fill value as an item of `dtype`, or an error if that would change it by more than rounding."""
    is_null = pd.isna(value) is True
    numbers = getattr(dtype, "numpy_dtype", None) or getattr(dtype, "subtype", None)
    if dtype.kind in "biufc" and numbers is not None and (isinstance(dtype, pd.SparseDtype) or not is_null):
        return as_item(value, numbers, "fill_value")[()]
    if is_null or isinstance(dtype, pd.CategoricalDtype):  # which refuses all but its categories
        return value
    try:
        held = pd.array([value], dtype)
        # Text may spell a date, which only the array's own comparison reads.
        if not pd.isna(held).any() and (held[0] == value or (isinstance(value, str) and (held == value).all())):
            return held[0]
    except (TypeError, ValueError, NotImplementedError) as error:
        raise ValueError(f"fill_value cannot be held in dtype {dtype}: {error}") from None
    raise ValueError(f"fill_value: dtype {dtype} cannot hold {value!r}")
