"""A pandas column as a `Column`, the form in which the operations take the labels of any library."""

import numpy as np
import pandas as pd

from hotgather._adapters.columnar.arrow_objects import to_user_value
from hotgather._adapters.pandas.columns import PandasColumn, PandasObject, arrow_adapter, columns_of
from hotgather._host.factorize import code_dtype, unify_categories
from hotgather._host.labels import text_classes, uses_fallback
from hotgather._rules.labels.column import Categories, Column, check_codes, column_of, part_from_codes
from hotgather._rules.labels.forms import DictionaryCodes, Labels, Part, compact_codes, object_array, stack_columns
from hotgather._rules.plans import OneHotOptions

_MASKED_ARRAYS = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)


def labels_and_categories(labels: PandasObject, options: OneHotOptions) -> tuple[Labels, pd.Index | None]:
    """Read the labels of `one_hot`. Also return their categories if those are to be the classes, or else None.

    The categories are the classes if the labels are categorical and the caller gave neither `classes` nor `depth`.
    """
    may_use_categories = options.classes is None and options.depth is None
    categories = _shared_categories(labels) if may_use_categories else None
    words = text_classes(options.classes)
    columns = [read_column(column, words, all_categories=categories is not None) for column in columns_of(labels)]
    if may_use_categories and categories is None:
        # An Arrow dictionary is categorical too, but its categories are in the data and not in the dtype.
        dictionary, columns = unify_categories(columns)
        if dictionary is not None:
            if dictionary.dtype == object:
                dictionary = object_array(list(map(to_user_value, dictionary)))
            categories = pd.Index(dictionary)
    if labels.ndim == 1:
        return columns[0], categories
    return stack_columns(labels.shape, columns), categories


def read_column(column: PandasColumn, words: list[str] | None = None, *, all_categories: bool = False) -> Column:
    """Read a column, without a copy where its dtype allows.

    Pass `words` if the values will only be looked up or counted, so that pandas or Arrow may factorize them first where
    that is faster. The list has the values to expect, and may be empty. Unless `all_categories` is set, a short column
    with many categories drops the unused ones, so that they cost no time.
    """
    dtype = column.dtype
    values = getattr(column, "array", column)
    if isinstance(dtype, np.dtype):
        # pandas is faster than our NumPy kernels, but it reads only native numbers.
        if words is not None and uses_fallback() and dtype.kind in "iuf" and dtype.isnative:
            codes, uniques = pd.factorize(np.asarray(values), size_hint=1)
            return column_of(part_from_codes(codes.astype(code_dtype(len(uniques))), Part(uniques), least=-1))
        return column_of(Part(np.asarray(values)))
    if isinstance(dtype, pd.CategoricalDtype):
        codes, categories = values.codes, dtype.categories
        check_codes(codes, len(categories), least=-1)
        if not all_categories and len(categories) > 8 * len(codes) + 64:
            codes, used = compact_codes(codes)
            categories = categories.take(used)
        return Column(
            codes.shape, [Part(DictionaryCodes(codes, _read_categories(categories)))], categories=Categories.LISTED
        )
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        return arrow_adapter().read_column(values.__arrow_array__(), words)
    if isinstance(values, _MASKED_ARRAYS):
        return column_of(Part(values.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0)), values.isna()))
    if isinstance(dtype, pd.StringDtype | pd.SparseDtype):
        return column_of(Part(np.asarray(values)))
    codes, uniques = values.factorize()  # times with a zone, periods, intervals, and the dtypes of other packages
    return column_of(part_from_codes(codes, Part(object_array(uniques.tolist())), least=-1))


def _shared_categories(labels: PandasObject) -> pd.Index | None:
    """The categories that all the columns have, or None if no column is categorical."""
    by_column = [getattr(column.dtype, "categories", None) for column in columns_of(labels)]
    if all(categories is None for categories in by_column):
        return None
    if not all(categories is not None and categories.equals(by_column[0]) for categories in by_column):
        raise ValueError("the columns have different categories: give them one CategoricalDtype, or pass `classes`")
    return by_column[0]


def _read_categories(categories: pd.Index) -> Part:
    """The categories must be one `Part`, so those with several chunks or with lists become objects."""
    column = read_column(categories)
    if len(column.parts) == 1 and column.rows is None:
        return column.parts[0]
    return Part(object_array(categories.tolist()))
