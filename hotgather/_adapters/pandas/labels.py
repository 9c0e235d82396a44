"""pandas objects as `Labels`."""

from typing import Any

import numpy as np
import pandas as pd

from hotgather._adapters.pandas.columns import columns_of
from hotgather._operations import backends
from hotgather._rules.labels.arrow import arrow_labels
from hotgather._rules.labels.forms import Coded, Labels, Part, joined_columns, objects


def labels_of(array: Any) -> Labels:
    return _column(array) if array.ndim == 1 else joined_columns(array.shape, list(map(_column, columns_of(array))))


def categories_of(labels: Any) -> Any:
    """The categories that all the columns have, or None if none has any."""
    found: list[Any] = [getattr(column.dtype, "categories", None) for column in columns_of(labels)]
    if all(categories is None for categories in found):
        return None
    if not all(categories is not None and categories.equals(found[0]) for categories in found):
        raise ValueError("the columns have different categories: give them one CategoricalDtype, or pass `classes`")
    return found[0]


def _column(column: Any) -> Labels:
    dtype, shape = column.dtype, (len(column),)
    if isinstance(dtype, np.dtype):
        return Labels(shape, [Part(np.asarray(column))])
    values = getattr(column, "array", column)
    if isinstance(dtype, pd.CategoricalDtype):
        return Labels(shape, [Part(Coded(values.codes, _one_part(dtype.categories)))])
    if isinstance(values, pd.arrays.ArrowExtensionArray) and _is_read_in_place(values.__arrow_array__().type):
        return arrow_labels(values.__arrow_array__())
    if isinstance(values, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray):
        return Labels(
            shape, [Part(values.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0)), values.isna())]
        )
    if getattr(dtype, "storage", None) == "python":
        return Labels(shape, [Part(np.asarray(values))])
    codes, categories = values.factorize()
    return Labels(shape, [Part(Coded(codes, Part(objects(categories.tolist()))))])


def _is_read_in_place(kind: Any) -> bool:
    """pandas finds the distinct values of the rest. It also finds those of text sooner than the fallback would."""
    name = str(kind)
    is_text = name.removeprefix("large_") in ("string", "binary")
    return (
        backends.kernels is not backends.fallback if is_text else not name.startswith(("decimal", "time32", "time64"))
    )


def _one_part(categories: Any) -> Part:
    # A few labels among many categories read only their own, which `factorize` would not allow.
    is_text = getattr(categories.dtype, "storage", None) == "pyarrow" and pd.api.types.is_string_dtype(categories.dtype)
    parts = (arrow_labels(categories.array.__arrow_array__()) if is_text else _column(categories)).parts
    return parts[0] if len(parts) == 1 else Part(objects(categories.tolist()))
