"""pandas objects as `Labels`."""

from typing import Any

import numpy as np
import pandas as pd

from hotgather._adapters.pandas.columns import columns_of
from hotgather._operations.labels import is_left_to_library, uses_fallback
from hotgather._operations.tables import Factors, code_dtype, factorize
from hotgather._rules.labels.arrow import arrow_labels
from hotgather._rules.labels.forms import Coded, Labels, Part, joined_columns, objects


def labels_of(array: Any, all_categories: bool = False) -> Labels:
    """Without `all_categories`, a few labels among many categories keep only their own."""
    columns = [_column(column, all_categories) for column in columns_of(array)]
    return columns[0] if array.ndim == 1 else joined_columns(array.shape, columns)


def categories_of(labels: Any) -> Any:
    """The categories that all the columns have, or None if none has any."""
    found: list[Any] = [getattr(column.dtype, "categories", None) for column in columns_of(labels)]
    if all(categories is None for categories in found):
        return None
    if not all(categories is not None and categories.equals(found[0]) for categories in found):
        raise ValueError("the columns have different categories: give them one CategoricalDtype, or pass `classes`")
    return found[0]


def factors_of(column: Any) -> Factors:
    """They are the categories, a NumPy array for NumPy's dtypes and text, or else of the column's dtype."""
    values, dtype = column.array, column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return Factors(values.codes, dtype.categories)
    if is_text(dtype) and isinstance(values, pd.arrays.ArrowExtensionArray):
        if not is_left_to_library(len(values)):
            return factorize(arrow_labels(values.__arrow_array__()).parts)
    elif is_text(dtype) or (isinstance(dtype, np.dtype) and (dtype.kind == "O" or not uses_fallback())):
        return factorize([Part(np.asarray(values))])
    if isinstance(values, pd.arrays.IntegerArray | pd.arrays.BooleanArray):
        codes, distinct = factorize(_column(column).parts)
        return Factors(codes, pd.array(distinct, dtype))
    is_numpy = isinstance(dtype, np.dtype)
    codes, distinct = pd.factorize(np.asarray(values), size_hint=1) if is_numpy else values.factorize()
    return Factors(
        codes.astype(code_dtype(len(distinct))), np.asarray(distinct) if is_numpy or is_text(dtype) else distinct
    )


def is_text(dtype: Any) -> bool:
    if isinstance(dtype, pd.ArrowDtype):
        return str(dtype.pyarrow_dtype) in ("string", "large_string")
    return isinstance(dtype, pd.StringDtype)


def _column(column: Any, all_categories: bool = True) -> Labels:
    dtype, shape = column.dtype, (len(column),)
    if isinstance(dtype, np.dtype):
        return Labels(shape, [Part(np.asarray(column))])
    values = getattr(column, "array", column)
    if isinstance(dtype, pd.CategoricalDtype):
        if not all_categories and len(dtype.categories) > 8 * len(values) + 64:
            used, codes = np.unique(values.codes, return_inverse=True)
            has_null = int(used[:1].sum() < 0)
            return Labels(shape, [Part(Coded(codes - has_null, _one_part(dtype.categories.take(used[has_null:]))))])
        return Labels(shape, [Part(Coded(values.codes, _one_part(dtype.categories)))])
    if isinstance(values, pd.arrays.ArrowExtensionArray) and _is_read_in_place(chunks := values.__arrow_array__()):
        return arrow_labels(chunks)
    if isinstance(values, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray):
        return Labels(
            shape, [Part(values.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0)), values.isna())]
        )
    if getattr(dtype, "storage", None) == "python":
        return Labels(shape, [Part(np.asarray(values))])
    codes, categories = values.factorize()
    return Labels(shape, [Part(Coded(codes, Part(objects(categories.tolist()))))])


def _is_read_in_place(chunks: Any) -> bool:
    """pandas finds the distinct values of the rest. It also finds those of much text sooner than the fallback would."""
    name = str(chunks.type)
    if name.removeprefix("large_") in ("string", "binary"):
        return not is_left_to_library(len(chunks))
    return not name.startswith(("decimal", "time32", "time64", "extension"))


def _one_part(categories: Any) -> Part:
    parts = _column(categories).parts
    return parts[0] if len(parts) == 1 else Part(objects(categories.tolist()))
