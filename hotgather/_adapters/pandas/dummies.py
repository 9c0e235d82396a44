"""`get_dummies` for pandas."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from hotgather._adapters.pandas.columns import PandasDType, arrow_adapter, to_list
from hotgather._adapters.pandas.levels import find_levels
from hotgather._adapters.pandas.reader import read_column
from hotgather._host.dummies import find_dummies, needs_own_levels
from hotgather._host.factorize import code_dtype, recode
from hotgather._host.labels import NO_KNOWN_WORDS
from hotgather._host.tables import HotColumns, TagCodes, encode_transposed, rows_of_each_column
from hotgather._rules.dummies import ColumnRule, DummyOptions, name_column_in_errors, name_prefix, require_unique_names
from hotgather._rules.labels.classes import original_label
from hotgather._rules.memory import COLUMN_BYTES, check_dummies_fit
from hotgather._rules.types import Array

_BOOL = np.dtype(bool)


class _Dummies(NamedTuple):
    """The dummy columns of one input column, before they are allocated."""

    codes: HotColumns
    names: list[str] | pd.Index  # an Index of the levels if there is no prefix
    dtype: PandasDType
    follows_pandas: bool = True  # it has no tags and no given categories, which pandas lacks


class FoundCategories(list[object]):
    """The values of a lazy column, with what pandas would choose for the dummies of the whole column."""

    def __init__(self, distinct: pd.Series, options: DummyOptions) -> None:
        # Dask turns all text into the dtype "string". pandas reads it as "str", whose dummies are plain bools.
        is_text = isinstance(getattr(distinct.dtype, "categories", distinct).dtype, pd.StringDtype)
        if isinstance(distinct.dtype, pd.StringDtype):
            distinct = distinct.astype("str")
        column, dtype = read_column(distinct, all_categories=True), distinct.dtype
        super().__init__(find_levels(column, dtype, dummy_na=False, only_printed=False).values)
        self.labels = find_levels(column, dtype, options.dummy_na, only_printed=False).values
        self.distinct, self.dummy_dtype = distinct, _dummy_dtype(None if is_text else dtype, options)


class _SparseColumn(NamedTuple):
    """The part of SciPy's sparse matrix that `SparseArray.from_spmatrix` reads, so that SciPy is not needed."""

    shape: tuple[int, int]
    data: Array
    indices: Array

    def tocsc(self) -> _SparseColumn:
        return self

    def sort_indices(self) -> None:
        """They are in order already."""


def get_dummies(data: object, options: DummyOptions) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        kept, chosen = _choose_columns(data, options)
        index, chosen_names = data.index, [name for name, _ in chosen]
        rules = options.table_rules(chosen_names, _positions_in(data, chosen_names))
        dummies = [
            _find_dummies(column, column.dtype, rule, prefix, options)
            for (_, column), rule, prefix in zip(chosen, rules, options.name_prefixes(chosen_names), strict=True)
        ]
    else:
        series = data if isinstance(data, pd.Series) else pd.Series(data, copy=False).reset_index(drop=True)
        kept, index, chosen_names = None, series.index, [series.name]
        rule, prefix = options.column_rule(series.name), name_prefix(options.prefix, options.prefix_sep)
        # The dtype of the dummies follows that of the argument, and not the one that the Series may infer.
        dummies = [_find_dummies(series, getattr(data, "dtype", None), rule, prefix, options)]
    _check_fit(dummies, chosen_names, len(index), options.sparse)
    if not all(each.follows_pandas for each in dummies):  # pandas itself lets names clash
        names = [name for each in dummies for name in each.names]
        require_unique_names(names, () if kept is None else kept.columns, options.dummy_na)

    if dummies and not options.sparse and all(map(_can_share_block, dummies)):
        frames = [_make_frame(dummies, index.view(), sparse=False)]
    else:
        frames = [_make_frame([each], index.view(), options.sparse) for each in dummies]
    if kept is not None:
        return pd.concat([kept, *frames], axis=1)
    return frames[0] if len(frames) == 1 else pd.concat(frames, axis=1)


def _positions_in(frame: pd.DataFrame, names: list[Hashable]) -> list[int]:
    """For errors. Where columns share a name, each gets the position of the last."""
    positions = {name: position for position, name in enumerate(frame.columns.tolist())}
    return [positions.get(name, 0) for name in names]


def _can_share_block(dummies: _Dummies) -> bool:
    """Whether these columns can go in one 2-D array with those of other inputs, which saves a `concat`."""
    return isinstance(dummies.names, list) and len(dummies.names) > 0 and isinstance(dummies.dtype, np.dtype)


def _choose_columns(
    frame: pd.DataFrame, options: DummyOptions
) -> tuple[pd.DataFrame | None, list[tuple[Hashable, pd.Series]]]:
    """The columns that stay as they are, if any; and the name and values of each column to encode."""
    if options.columns is not None:
        listed = options.listed_columns()
        chosen = list(frame[listed].items())
        names = {name for name, _ in chosen}
        if chosen and len(names) == frame.shape[1] and set(listed) == names:
            return None, chosen
        return frame.drop(columns=listed), chosen
    columns = list(frame.items())
    is_text = [is_encoded_by_default(column) for _, column in columns]
    positions = options.encoded_positions([name for name, _ in columns], is_text)
    if columns and len(positions) == len(columns):
        return None, columns
    is_kept = np.ones(len(columns), bool)
    is_kept[positions] = False
    return frame.iloc[:, is_kept], [columns[position] for position in positions]


def is_encoded_by_default(column: pd.Series) -> bool:
    dtype = column.dtype
    if isinstance(dtype, pd.StringDtype | pd.CategoricalDtype):
        return True
    if isinstance(dtype, pd.ArrowDtype):
        return dtype.numpy_dtype.kind in "OU"
    return bool(pd.api.types.is_object_dtype(dtype))


def _dummy_dtype(input_dtype: object, options: DummyOptions) -> PandasDType:
    if options.dtype is not None:
        dtype = pd.api.types.pandas_dtype(options.dtype)
        if pd.api.types.is_object_dtype(dtype):
            raise ValueError("dummies cannot have dtype=object: pass a dtype of bools or numbers")
        return dtype
    if isinstance(input_dtype, pd.CategoricalDtype):
        input_dtype = input_dtype.categories.dtype
    if isinstance(input_dtype, pd.ArrowDtype):
        return pd.api.types.pandas_dtype("bool[pyarrow]")
    return pd.BooleanDtype() if isinstance(input_dtype, pd.StringDtype) and input_dtype.na_value is pd.NA else _BOOL


def _find_dummies(
    series: pd.Series, input_dtype: object, rule: ColumnRule, prefix: str | None, options: DummyOptions
) -> _Dummies:
    with name_column_in_errors(rule.name, lambda: to_list(series)):
        column = read_column(series, NO_KNOWN_WORDS if rule.sep is None else None, all_categories=True)
        if needs_own_levels(column, rule):
            hot, values = find_dummies(column, rule, options)
            if isinstance(found := rule.categories, FoundCategories):
                return _Dummies(hot, _names_of(found.labels, prefix, options), found.dummy_dtype)
            names = _as_index(values) if prefix is None else [f"{prefix}{value}" for value in values]
            # These are plain bools whatever the input's dtype, so that two tables always match.
            return _Dummies(hot, names, _dummy_dtype(None, options), follows_pandas=False)
        codes, ranks, levels = find_levels(column, series.dtype, options.dummy_na, only_printed=prefix is not None)
    non_null_count = len(levels) - 1 if options.dummy_na else len(levels)
    numbers = options.dummy_codes(ranks, non_null_count, code_dtype(non_null_count + 1))
    return _Dummies(recode(codes, numbers), _names_of(levels, prefix, options), _dummy_dtype(input_dtype, options))


def _names_of(levels: Any, prefix: str | None, options: DummyOptions) -> list[str] | pd.Index:
    levels = levels[1:] if options.drop_first else levels
    return levels if prefix is None else [f"{prefix}{level}" for level in levels]


def _as_index(values: list[object]) -> pd.Index:
    """pandas would round large integers beside NaN."""
    values = list(map(original_label, values))
    is_mixed = {int, float} <= set(map(type, values))
    return pd.Index(values, object if is_mixed else None, tupleize_cols=False)


def _check_fit(dummies: list[_Dummies], input_names: list[Hashable], rows: int, sparse: bool) -> None:
    """Raise if the result would not fit in memory. Every column is counted in the widest of the dtypes."""
    dtypes = {each.dtype for each in dummies}
    if sparse:
        column_bytes = COLUMN_BYTES
    elif all(isinstance(dtype, np.dtype) for dtype in dtypes):
        column_bytes = rows * max((dtype.itemsize for dtype in dtypes), default=0)
    else:  # Arrow stores bits, and pandas's nullable dtypes have a mask
        sizes = [1 / 8 if str(dtype) == "bool[pyarrow]" else getattr(dtype, "itemsize", 8) + 1 for dtype in dtypes]
        column_bytes = int(rows * max(sizes)) + COLUMN_BYTES
    check_dummies_fit(rows, input_names, [len(each.names) for each in dummies], column_bytes)


def _make_frame(dummies: list[_Dummies], index: pd.Index, sparse: bool) -> pd.DataFrame:
    """`dummies` has several items only if they can share a block."""
    codes, names, dtype, _ = dummies[0]
    if len(dummies) > 1:
        names = [name for each in dummies for name in each.names]
    if not len(names):
        return pd.DataFrame(index=index)
    if isinstance(dtype, np.dtype) and not sparse:
        block = encode_transposed(
            [each.codes for each in dummies], [len(each.names) for each in dummies], len(index), dtype
        )
        return pd.DataFrame(block.T, index, names, copy=False)
    arrays = (_sparse_arrays if sparse else _extension_arrays)(codes, len(index), len(names), dtype)
    frame = pd.DataFrame(dict(enumerate(arrays)), copy=False)
    frame.index = index
    frame.columns = pd.Index(list(names)) if sparse else names
    return frame


def _extension_arrays(codes: HotColumns, rows: int, depth: int, dtype: PandasDType) -> Iterable[ExtensionArray]:
    if str(dtype) == "bool[pyarrow]":
        arrow = arrow_adapter()
        bits = arrow.tag_columns(codes, depth) if isinstance(codes, TagCodes) else arrow.indicator_columns(codes, depth)
        return map(pd.arrays.ArrowExtensionArray, bits)
    columns = encode_transposed([codes], [depth], rows, _BOOL)
    if isinstance(dtype, pd.BooleanDtype):
        return (pd.arrays.BooleanArray(column, np.zeros(len(column), bool)) for column in columns)
    return (pd.Series(column, dtype=dtype).array for column in columns)


def _sparse_arrays(codes: HotColumns, rows: int, depth: int, dtype: PandasDType) -> Iterable[ExtensionArray]:
    if not isinstance(dtype, np.dtype):
        raise TypeError(f"sparse=True needs a NumPy dtype, not {dtype}: pass dtype=bool")
    matrices = (_SparseColumn((rows, 1), np.ones(len(on), dtype), on) for on in rows_of_each_column(codes, depth))
    return map(pd.arrays.SparseArray.from_spmatrix, matrices)
