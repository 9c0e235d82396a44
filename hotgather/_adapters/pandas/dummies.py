"""`get_dummies` for pandas."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hotgather._adapters.pandas.columns import arrow_adapter, items_of
from hotgather._adapters.pandas.levels import find_levels
from hotgather._adapters.pandas.reader import read_column
from hotgather._host.factorize import code_dtype, recoded
from hotgather._host.labels import ANY_WORDS
from hotgather._host.tables import as_planes
from hotgather._rules.dummies import DummyOptions, naming_column, start_of
from hotgather._rules.memory import COLUMN_BYTES, check_dummies_fit
from hotgather._rules.types import Array

_BOOL = np.dtype(bool)


class _Dummies(NamedTuple):
    """Those of one column."""

    codes: Array
    names: Any  # a list of text, or an Index of the levels
    dtype: Any


class _SparseColumn(NamedTuple):
    """As much of SciPy's sparse matrix as pandas reads."""

    shape: tuple[int, int]
    data: Array
    indices: Array

    def tocsc(self) -> _SparseColumn:
        return self

    def sort_indices(self) -> None:
        """They are in order already."""


def get_dummies(data: Any, options: DummyOptions) -> Any:
    if isinstance(data, pd.DataFrame):
        kept, chosen = _choose(data, options)
        starts = options.starts(sources := [name for name, _ in chosen])
        parts = [_dummies(name, column, start, options) for (name, column), start in zip(chosen, starts, strict=True)]
    else:
        kept, dtype = None, _dtype(getattr(data, "dtype", None), options)
        data = data if isinstance(data, pd.Series) else pd.Series(data, copy=False).reset_index(drop=True)
        parts = [_dummies(data.name, data, start_of(options.prefix, options.prefix_sep), options)._replace(dtype=dtype)]
        sources = [data.name]
    _check_fit(parts, sources, len(data), options.sparse)

    is_one_block = not options.sparse and all(
        isinstance(part.names, list) and part.names and isinstance(part.dtype, np.dtype) for part in parts
    )
    groups = [parts] if is_one_block and parts else [[part] for part in parts]
    frames = [
        *([] if kept is None else [kept]),
        *(_frame(group, data.index.view(), options.sparse) for group in groups),
    ]
    return frames[0] if len(frames) == 1 and kept is None else pd.concat(frames, axis=1)


def _choose(frame: Any, options: DummyOptions) -> tuple[Any, list[tuple[Any, Any]]]:
    """The columns that stay as they are, if any; and the name and values of each other."""
    options.check_columns()
    if options.columns is not None:
        chosen = list(frame[options.columns].items())
        is_all = chosen and len(dict(chosen)) == frame.shape[1] and set(options.columns) == set(dict(chosen))
        return None if is_all else frame.drop(columns=options.columns), chosen
    columns = list(frame.items())
    encoded = [_is_encoded(column.dtype) for _, column in columns]
    kept = None if columns and all(encoded) else frame.iloc[:, ~np.array(encoded, bool)]
    return kept, [column for column, is_encoded in zip(columns, encoded, strict=True) if is_encoded]


def _is_encoded(dtype: Any) -> bool:
    if isinstance(dtype, pd.StringDtype | pd.CategoricalDtype):
        return True
    if isinstance(dtype, pd.ArrowDtype):
        return dtype.numpy_dtype.kind in "OU"
    return bool(pd.api.types.is_object_dtype(dtype))


def _dtype(given: Any, options: DummyOptions) -> Any:
    """That of the dummies of a column of this dtype."""
    if options.dtype is not None:
        dtype = pd.api.types.pandas_dtype(options.dtype)
        if pd.api.types.is_object_dtype(dtype):
            raise ValueError("dummies cannot have dtype=object: pass a dtype of bools or numbers")
        return dtype
    given = given.categories.dtype if isinstance(given, pd.CategoricalDtype) else given
    if isinstance(given, pd.ArrowDtype):
        return pd.api.types.pandas_dtype("bool[pyarrow]")
    return pd.BooleanDtype() if isinstance(given, pd.StringDtype) and given.na_value is pd.NA else _BOOL


def _dummies(name: Any, column: Any, start: str | None, options: DummyOptions) -> _Dummies:
    with naming_column(name, lambda: items_of(column)):
        read = read_column(column, ANY_WORDS, all_categories=True)
        codes, ranks, levels = find_levels(read, column.dtype, options.dummy_na, start is not None)
    count = len(levels) - options.dummy_na
    levels = levels[options.drop_first :]
    names = levels if start is None else [f"{start}{level}" for level in levels]
    numbers = options.numbers(ranks, count, code_dtype(count + 1))
    return _Dummies(recoded(codes, numbers), names, _dtype(column.dtype, options))


def _check_fit(parts: list[_Dummies], sources: list[Any], rows: int, sparse: bool) -> None:
    """Every column is counted in the widest of the dtypes."""
    dtypes = {part.dtype for part in parts}
    if sparse:
        column_bytes = COLUMN_BYTES
    elif all(isinstance(dtype, np.dtype) for dtype in dtypes):
        column_bytes = rows * max((dtype.itemsize for dtype in dtypes), default=0)
    else:  # Arrow keeps bits, and pandas's nullable dtypes have a mask
        sizes = [1 / 8 if str(dtype) == "bool[pyarrow]" else getattr(dtype, "itemsize", 8) + 1 for dtype in dtypes]
        column_bytes = int(rows * max(sizes)) + COLUMN_BYTES
    check_dummies_fit(rows, sources, [len(part.names) for part in parts], column_bytes)


def _frame(parts: list[_Dummies], index: Any, sparse: bool) -> Any:
    codes, names, dtype = parts[0]
    names = names if len(parts) == 1 else [name for part in parts for name in part.names]
    if not len(names):
        return pd.DataFrame(index=index)
    if isinstance(dtype, np.dtype) and not sparse:
        planes = as_planes([part.codes for part in parts], [len(part.names) for part in parts], len(index), dtype)
        return pd.DataFrame(planes.T, index, names, copy=False)
    arrays = (_sparse_arrays if sparse else _extension_arrays)(codes, len(names), dtype)
    frame = pd.DataFrame(dict(enumerate(arrays)), copy=False)
    frame.index, frame.columns = index, pd.Index(list(names)) if sparse else names
    return frame


def _extension_arrays(codes: Array, depth: int, dtype: Any) -> Iterable[Any]:
    if str(dtype) == "bool[pyarrow]":
        return map(pd.arrays.ArrowExtensionArray, arrow_adapter().indicators(codes, depth))
    planes = as_planes([codes], [depth], len(codes), _BOOL)
    if isinstance(dtype, pd.BooleanDtype):
        return (pd.arrays.BooleanArray(plane, np.zeros(len(plane), bool)) for plane in planes)
    return (pd.Series(plane, dtype=dtype).array for plane in planes)


def _sparse_arrays(codes: Array, depth: int, dtype: Any) -> Iterable[Any]:
    if not isinstance(dtype, np.dtype):
        raise TypeError(f"sparse=True needs a NumPy dtype, not {dtype}: pass dtype=bool")
    rows = codes.argsort(kind="stable").astype(np.int32)
    ends = codes[rows].searchsorted(np.arange(depth + 1, dtype=codes.dtype)).tolist()
    matrices = (_SparseColumn((len(codes), 1), np.ones(end - at, dtype), rows[at:end]) for at, end in pairwise(ends))
    return map(pd.arrays.SparseArray.from_spmatrix, matrices)
