"""Polars's Series and DataFrames. Nothing here needs PyArrow."""

from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from hotgather._adapters.columnar.adapter import ColumnarAdapter
from hotgather._adapters.columnar.arrow_reader import UnreadTypeError, read_arrow
from hotgather._host.labels import is_left_to_library
from hotgather._rules.labels.column import Categories, Column, column_of
from hotgather._rules.labels.forms import Coded, Part, objects
from hotgather._rules.types import Array, DType

_NUMBERS = [f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)] + ["Float16", "Float32", "Float64"]
_DTYPES = {pl.Boolean: "bool", pl.Date: "M8[D]"} | {getattr(pl, name): name.lower() for name in _NUMBERS}
# Python's objects hold these exactly, as they do the integers that are too wide for NumPy.
_OBJECTS = (pl.String, pl.Binary, pl.Categorical, pl.Enum, pl.Decimal, pl.Object, pl.Null)
_MANY = 10_000  # rows


class PolarsAdapter(ColumnarAdapter):
    refusals = (TypeError, ValueError, OverflowError, RuntimeError, pl.exceptions.PolarsError)

    def names(self, array: Any) -> list[str] | None:
        return array.columns if _is_frame(array) else None

    def columns(self, array: Any) -> list[Any]:
        return list(array.get_columns()) if _is_frame(array) else [array]

    def dtype(self, column: Any) -> Any:
        return column.dtype

    def numpy_dtype(self, column: Any) -> DType | None:
        dtype = column.dtype
        if dtype == pl.Duration or (dtype == pl.Datetime and dtype.time_zone is None):
            return np.dtype(f"{'m' if dtype == pl.Duration else 'M'}8[{dtype.time_unit}]")
        name = _DTYPES.get(dtype.base_type())
        return None if name is None else np.dtype(name)

    def shared(self, column: Any) -> Array | None:
        dtype = self.numpy_dtype(column)
        is_plain = dtype is not None and dtype.kind in "iuf" and column.n_chunks() == 1 and not column.null_count()
        return column.to_numpy() if is_plain else None

    def split(self, column: Any) -> tuple[Array | None, Array | None]:
        nulls = None
        if column.null_count():
            column, nulls = column.alias("").drop_nulls(), column.alias("").is_null().to_numpy()
        if self.numpy_dtype(column) is not None:
            return column.to_numpy(), nulls
        if column.dtype.base_type() in _OBJECTS or column.dtype.is_integer():
            return np.fromiter(column.to_list(), object, len(column)), nulls
        return None, nulls

    def read_column(self, column: Any, words: list[str] | None = None) -> Column:
        dtype = column.dtype
        kind = dtype.base_type()
        if kind is pl.Enum:
            return read_arrow(column.rechunk()).as_categorical(Categories.LISTED)
        if kind is pl.Categorical:  # which exports the categories of the whole process, in no fixed order
            column = column.alias("").cast(pl.String) if len(column) < _MANY else column.rechunk()
            return read_arrow(column).as_categorical(Categories.IN_USE)
        if kind is pl.String and words is not None and is_left_to_library(len(column)):
            return _read_as_codes(column.alias(""), words)
        if kind is not pl.Object:  # whose buffer holds only addresses
            # In each chunk these would repeat their categories, or make the same objects again.
            is_costly = kind in (pl.List, pl.Array, pl.Decimal, pl.Time) or getattr(dtype, "time_zone", None)
            with suppress(UnreadTypeError):
                return read_arrow(column.rechunk() if is_costly else column)
        return column_of(Part(objects(column.to_list())))

    def no_columns(self, rows: int, like: Any = None) -> Any:
        return pl.DataFrame(height=rows)

    def is_encoded(self, column: Any) -> bool:
        return column.dtype.base_type() in (pl.String, pl.Binary, pl.Enum, pl.Categorical)

    def empty(self, dtype: Any) -> Any:
        is_own = isinstance(dtype, pl.DataType) or (isinstance(dtype, type) and issubclass(dtype, pl.DataType))
        return pl.Series(dtype=dtype) if is_own else None

    def to_list(self, column: Any) -> list[Any]:
        return list(column.to_list())

    def item(self, column: Any) -> Any:
        # Python's times have no nanoseconds.
        has_nanoseconds = column.dtype == pl.Time or getattr(column.dtype, "time_unit", None) == "ns"
        if has_nanoseconds and (column.to_physical()[0] or 0) % 1000:
            return self.to_numpy(column, "the result")[0]
        return column[0]

    def build(self, values: Array | list[Any], like: Any = None) -> Any:
        return pl.Series(values=values) if like is None else pl.Series(like.name, values, like.dtype)

    def build_each(self, rows: Array) -> list[Any]:
        whole, count = self.build(rows.reshape(-1)), rows.shape[1]  # a slice is made much sooner than a Series
        return [whole.slice(row * count, count) for row in range(len(rows))]

    def indicators(self, codes: Array, depth: int) -> list[Any]:
        if len(codes) < 5 * _MANY:
            return super().indicators(codes, depth)
        column = self.build(codes)
        return [column == code for code in range(depth)]  # straight to bits

    def take(self, column: Any, positions: Array) -> Any:
        indices = pl.Series(values=np.ascontiguousarray(positions))
        indices = indices.set(indices < 0, None) if (positions < 0).any() else indices
        return column.alias("").gather(indices).alias(column.name)  # Polars takes some names for patterns

    def filled(self, column: Any, where: Array, fill: Any) -> Any:
        return super().filled(column, where, fill).alias(column.name)

    def chained(self, columns: list[Any]) -> Any:
        return pl.concat(columns, rechunk=False).alias("")

    def joined(self, columns: list[Any], names: list[str]) -> Any:
        if len(set(names)) < len(names):
            twice = Counter(names).most_common(1)[0][0]
            raise ValueError(f"the result would repeat a column's name, {twice!r}, which Polars forbids")
        named = [column.alias(name) for name, column in zip(names, columns, strict=True)]
        # The constructor takes several times as long.
        return named[0].to_frame().hstack(named[1:], in_place=True) if named else pl.DataFrame()


def _read_as_codes(column: Any, words: list[str]) -> Column:
    """Tries the words to expect, or else those of the first rows, before it looks for all the distinct ones."""
    if 0 < len(words) <= len(column) and (coded := _cast(column, words)).null_count() == column.null_count():
        codes = coded.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        return column_of(Part(Coded(codes, Part(words))))
    coded = _cast(column, column.head(_MANY).unique().drop_nulls())  # often the first rows show every word
    if coded.null_count() != column.null_count():
        coded = _cast(column, column.unique().drop_nulls())
    return read_arrow(coded)


def _cast(column: Any, words: Any) -> Any:
    """As an Enum, with a null for any other word. The streaming engine does it on several threads."""
    coded = pl.first().cast(pl.Enum(words), strict=False)
    return column.alias("").to_frame().lazy().select(coded).collect(engine="streaming").to_series().rechunk()


def _is_frame(array: Any) -> bool:
    if isinstance(array, pl.LazyFrame):
        raise TypeError("a Polars LazyFrame has no values yet: pass `.collect()`")
    return isinstance(array, pl.DataFrame)


adapter = PolarsAdapter()
