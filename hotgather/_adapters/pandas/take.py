"""`take` for extension arrays and for an Index, where position -1 is filled and no other value may change."""

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype

from hotgather._adapters.pandas.columns import PandasColumn, arrow_adapter, arrow_array
from hotgather._rules.types import Array
from hotgather._rules.values import as_item


def take_values(column: PandasColumn, positions: Array, fill_value: object) -> ExtensionArray:
    if (chunks := arrow_array(column)) is not None:
        fill_value = None if pd.isna(fill_value) is True else fill_value
        return pd.arrays.ArrowExtensionArray(arrow_adapter().take_or_fill(chunks, positions, fill_value))
    values = getattr(column, "array", column)
    if fill_value is None:
        return _take_or_null(values, positions)
    return values.take(positions, allow_fill=True, fill_value=_cast_fill_value(fill_value, values.dtype))


def take_index(index: pd.Index, positions: Array) -> pd.Index:
    """The result has a null for each -1."""
    if (positions >= 0).all():
        return index.take(positions)
    index, positions = _drop_untaken(index, positions)
    if isinstance(index, pd.MultiIndex):
        levels = [take_index(index.get_level_values(n), positions) for n in range(index.nlevels)]
        return pd.MultiIndex.from_arrays(levels, names=index.names)
    # NumPy's integers and bools have no null, and `pd.array` gives their counterparts that do.
    lacks_null = isinstance(index.dtype, np.dtype) and index.dtype.kind in "biu"
    values = _take_or_null(pd.array(index.to_numpy()) if lacks_null else index.array, positions)
    return pd.Index(values, values.dtype, name=index.name, tupleize_cols=False)


def _drop_untaken(values: PandasColumn, positions: Array) -> tuple[PandasColumn, Array]:
    """Only the values that are taken, and the positions among those, so that a later cast has less to do."""
    is_taken = positions >= 0
    return values.take(positions[is_taken]), np.where(is_taken, is_taken.cumsum() - 1, -1)


def _take_or_null(values: ExtensionArray, positions: Array) -> ExtensionArray:
    taken = values.take(positions, allow_fill=True)
    if taken.dtype == values.dtype:
        return taken
    # Sparse and interval integers become floats, to make room for the null. If that rounds any, use objects.
    values, positions = _drop_untaken(values, positions)
    if taken[positions >= 0].astype(values.dtype).equals(values):
        return taken
    return pd.api.extensions.take(np.asarray(values).astype(object), positions, allow_fill=True)


def _cast_fill_value(value: object, dtype: ExtensionDtype) -> object:
    """The fill value as an item of `dtype`, or an error if that would change it by more than rounding."""
    is_null = pd.isna(value) is True
    numpy_dtype = getattr(dtype, "numpy_dtype", None) or getattr(dtype, "subtype", None)
    if dtype.kind in "biufc" and numpy_dtype is not None and (isinstance(dtype, pd.SparseDtype) or not is_null):
        return as_item(value, numpy_dtype, "fill_value")[()]
    if is_null or isinstance(dtype, pd.CategoricalDtype):  # a Categorical itself refuses all but its categories
        return value
    try:
        array = pd.array([value], dtype)
        # Text may spell a date, which only the array's own comparison reads.
        if not pd.isna(array).any() and (array[0] == value or (isinstance(value, str) and (array == value).all())):
            return array[0]
    except (TypeError, ValueError, NotImplementedError) as error:
        raise ValueError(f"fill_value cannot be held in dtype {dtype}: {error}") from None
    raise ValueError(f"fill_value: dtype {dtype} cannot hold {value!r}")
