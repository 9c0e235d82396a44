"""A pandas column as a `Column`."""

from typing import Any

import numpy as np
import pandas as pd

from hotgather._adapters.pandas.columns import arrow_adapter, columns_of
from hotgather._host.factorize import code_dtype
from hotgather._host.labels import uses_fallback
from hotgather._rules.labels.column import Categories, Column, check_codes, checked_codes, column_of
from hotgather._rules.labels.forms import Coded, Part, codes_in_use, objects

_MASKED = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)


def read_column(column: Any, words: list[str] | None = None, *, all_categories: bool = False) -> Column:
    """A Series, an Index or an extension array. `words` is as for Polars and Arrow, in `Columns.read_column`.

    Without `all_categories`, a few rows among many categories list only their own, so that the rest cost nothing.
    """
    dtype = column.dtype
    values = getattr(column, "array", column)
    if isinstance(dtype, np.dtype):
        if dtype.kind in "iuf" and words is not None and uses_fallback():
            codes, distinct = pd.factorize(np.asarray(values), size_hint=1)
            return column_of(checked_codes(codes.astype(code_dtype(len(distinct))), Part(distinct), least=-1))
        return column_of(Part(np.asarray(values)))
    if isinstance(dtype, pd.CategoricalDtype):
        codes, categories = values.codes, dtype.categories
        check_codes(codes, len(categories), least=-1)
        if not all_categories and len(categories) > 8 * len(codes) + 64:
            codes, used = codes_in_use(codes)
            categories = categories.take(used)
        return Column(codes.shape, [Part(Coded(codes, _as_part(categories)))], categories=Categories.LISTED)
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        read: Column = arrow_adapter().read_column(values.__arrow_array__(), words)
        return read
    if isinstance(values, _MASKED):
        return column_of(Part(values.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0)), values.isna()))
    if isinstance(dtype, pd.StringDtype | pd.SparseDtype):
        return column_of(Part(np.asarray(values)))
    codes, distinct = values.factorize()  # times with a zone, periods, intervals, and the dtypes of other packages
    return column_of(checked_codes(codes, Part(objects(distinct.tolist())), least=-1))


def categories_of(labels: Any) -> Any:
    """The categories that all the columns have, or None if none has any."""
    found: list[Any] = [getattr(column.dtype, "categories", None) for column in columns_of(labels)]
    if all(categories is None for categories in found):
        return None
    if not all(categories is not None and categories.equals(found[0]) for categories in found):
        raise ValueError("the columns have different categories: give them one CategoricalDtype, or pass `classes`")
    return found[0]


def _as_part(categories: Any) -> Part:
    read = read_column(categories)
    return read.parts[0] if len(read.parts) == 1 and read.rows is None else Part(objects(categories.tolist()))
