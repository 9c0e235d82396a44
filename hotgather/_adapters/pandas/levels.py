"""The values that get a dummy each, in the order and with the names that `pandas.get_dummies` gives them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hotgather._adapters.columnar.arrow_objects import to_user_value
from hotgather._adapters.pandas.columns import PandasDType
from hotgather._host.factorize import Levels, factorize, levels_of, sort_levels
from hotgather._rules.labels.column import Categories, Column
from hotgather._rules.labels.forms import DictionaryCodes, object_array
from hotgather._rules.labels.keys import Time
from hotgather._rules.types import Array

if TYPE_CHECKING:
    import pyarrow as pa

# pandas can sort and list the Arrow types whose names start with one of these. It fails on most others.
_USUAL_ARROW_TYPES = (
    "int", "uint", "float", "double", "bool", "string", "large_string", "binary", "large_binary", "fixed_size_binary",
    "date", "timestamp", "time32", "time64", "duration", "decimal128", "decimal256", "null",
)  # fmt: skip


def find_levels(column: Column, dtype: PandasDType, dummy_na: bool, only_printed: bool) -> Levels:
    """The levels are an Index, which ends with the missing value if `dummy_na` is set.

    `only_printed` says that they will only be formatted into names. They may then be a list, which is much faster.
    """
    ranks: Sequence[int] | Array
    if isinstance(dtype, pd.CategoricalDtype) and isinstance(coded := column.parts[0].values, DictionaryCodes):
        codes, ranks = coded.codes, range(len(dtype.categories))
        if only_printed and not dummy_na:
            return Levels(codes, ranks, dtype.categories.tolist())
        levels = pd.CategoricalIndex(pd.Categorical.from_codes(np.arange(len(ranks)), dtype=dtype))
    elif isinstance(dtype, pd.ArrowDtype):
        codes, ranks, values = levels_of(column)
        arrow_type = dtype.pyarrow_dtype
        if column.categories is Categories.LISTED:
            arrow_type = arrow_type.value_type
        levels = _arrow_index(values, arrow_type)
    else:
        codes, distinct = factorize(column)
        if only_printed and _can_skip_pandas(distinct, dummy_na):
            values, ranks = sort_levels(distinct)
            missing = [getattr(dtype, "na_value", np.nan)] if dummy_na else []
            return Levels(codes, ranks, values.tolist() + missing)
        categorical = pd.Categorical(pd.Series(distinct, dtype=dtype, copy=False), ordered=False)
        ranks, levels = categorical.codes, categorical.categories
        if distinct.dtype == object and len(levels) < np.count_nonzero(categorical.codes >= 0):
            # pandas has compared datetimes by the wall clock, and so taken two instants for one.
            values, ranks = sort_levels(distinct)
            levels = pd.Index(values, object)
    return Levels(codes, ranks, levels.insert(len(levels), np.nan) if dummy_na else levels)


def _can_skip_pandas(distinct: Array, dummy_na: bool) -> bool:
    """Whether pandas orders and names these values as `sort_levels` does. It keeps the sign of the first zero."""
    if distinct.dtype.kind == "O":
        values = distinct.tolist()
        return set(map(type, values)) <= {str} or all(type(x) is str or x is None or x is np.nan for x in values)
    if distinct.dtype.kind == "f":
        return not dummy_na and not np.signbit(distinct[distinct == 0]).any()
    return distinct.dtype.kind in "biu" and not dummy_na


def _arrow_index(values: Array, arrow_type: pa.DataType) -> pd.Index:
    if getattr(arrow_type, "tz", None):
        values = object_array(list(map(to_user_value, values)))
    has_nanoseconds = values.dtype == object and Time in set(map(type, values))
    if has_nanoseconds or not str(arrow_type).startswith(_USUAL_ARROW_TYPES) or str(arrow_type).endswith("_view"):
        printable = [value.original if isinstance(value, Time) else value for value in values]
        return pd.Index(object_array(printable), object, tupleize_cols=False)
    items = values.tolist() if str(arrow_type).startswith("date") else values
    return pd.Index(pd.array(items, pd.ArrowDtype(arrow_type)))
