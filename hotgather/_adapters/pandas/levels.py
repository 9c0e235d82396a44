"""The values that get a dummy each, in the order and with the names that `pandas.get_dummies` gives them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hotgather._adapters.columnar.arrow_objects import as_public
from hotgather._host.factorize import Levels, factorize, in_order, levels_of
from hotgather._rules.labels.column import Categories, Column
from hotgather._rules.labels.forms import Coded, objects
from hotgather._rules.labels.keys import Time
from hotgather._rules.types import Array

# pandas can sort and list the Arrow types whose names start so. It fails on most others.
_USUAL_ARROW_TYPES = (
    "int", "uint", "float", "double", "bool", "string", "large_string", "binary", "large_binary", "fixed_size_binary",
    "date", "timestamp", "time32", "time64", "duration", "decimal128", "decimal256", "null",
)  # fmt: skip


def find_levels(column: Column, dtype: Any, dummy_na: bool, for_text: bool) -> Levels:
    """The values are an Index, which ends with the missing value under `dummy_na`.

    With `for_text` they are only to be printed, and may be a list, which is much sooner made.
    """
    ranks: Sequence[int] | Array
    if isinstance(dtype, pd.CategoricalDtype) and isinstance(coded := column.parts[0].values, Coded):
        codes, ranks = coded.codes, range(len(dtype.categories))
        if for_text and not dummy_na:
            return Levels(codes, ranks, dtype.categories.tolist())
        levels = pd.CategoricalIndex(pd.Categorical.from_codes(np.arange(len(ranks)), dtype=dtype))
    elif isinstance(dtype, pd.ArrowDtype):
        codes, ranks, values = levels_of(column)
        kind = dtype.pyarrow_dtype.value_type if column.categories is Categories.LISTED else dtype.pyarrow_dtype
        levels = _arrow_index(values, kind)
    else:
        codes, distinct = factorize(column)
        if for_text and _is_plain(distinct, dummy_na):
            values, ranks = in_order(distinct)
            return Levels(codes, ranks, values.tolist() + ([getattr(dtype, "na_value", np.nan)] if dummy_na else []))
        ranked = pd.Categorical(pd.Series(distinct, dtype=dtype, copy=False), ordered=False)
        ranks, levels = ranked.codes, ranked.categories
        if distinct.dtype == object and len(levels) < np.count_nonzero(ranked.codes >= 0):
            # pandas has compared datetimes by the wall clock, and so taken two instants for one.
            values, ranks = in_order(distinct)
            levels = pd.Index(values, object)
    return Levels(codes, ranks, levels.insert(len(levels), np.nan) if dummy_na else levels)


def _is_plain(distinct: Array, dummy_na: bool) -> bool:
    """Whether pandas orders and names these values as we do. It keeps the sign of the first zero."""
    if distinct.dtype.kind == "O":
        return all(type(value) is str or value is None or value is np.nan for value in distinct.tolist())
    if distinct.dtype.kind == "f":
        return not dummy_na and not np.signbit(distinct[distinct == 0]).any()
    return distinct.dtype.kind in "biu" and not dummy_na


def _arrow_index(values: Array, kind: Any) -> Any:
    if getattr(kind, "tz", None):
        values = objects(list(map(as_public, values)))
    has_nanoseconds = values.dtype == object and Time in set(map(type, values))
    if has_nanoseconds or not str(kind).startswith(_USUAL_ARROW_TYPES) or str(kind).endswith("_view"):
        shown = [value.shown if isinstance(value, Time) else value for value in values]
        return pd.Index(objects(shown), object, tupleize_cols=False)
    return pd.Index(pd.array(values.tolist() if str(kind).startswith("date") else values, pd.ArrowDtype(kind)))
