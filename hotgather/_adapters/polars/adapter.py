"""Polars's Series and DataFrames. Nothing here needs PyArrow."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeIs

import numpy as np
import polars as pl

from hotgather._adapters.columnar.adapter import ColumnarAdapter
from hotgather._adapters.polars.lazy import PolarsLazyTable
from hotgather._adapters.polars.reader import read_column, unnamed
from hotgather._rules.types import Array, DType

_NUMBERS = [f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)] + ["Float16", "Float32", "Float64"]
_NUMPY_DTYPES = {pl.Boolean: "bool", pl.Date: "M8[D]"} | {getattr(pl, name): name.lower() for name in _NUMBERS}
# Python objects represent these exactly, as they do the integers that are too wide for NumPy.
_OBJECT_DTYPES = (pl.String, pl.Binary, pl.Categorical, pl.Enum, pl.Decimal, pl.Object, pl.Null)
# From this many rows, it is faster to let Polars compare codes, since it writes the result straight to bits.
_ROWS_TO_COMPARE_IN_POLARS = 50_000


class PolarsAdapter(ColumnarAdapter[pl.Series, pl.DataFrame]):
    conversion_errors = (TypeError, ValueError, OverflowError, RuntimeError, pl.exceptions.PolarsError)
    read_column = staticmethod(read_column)

    def is_table(self, array: pl.Series | pl.DataFrame) -> TypeIs[pl.DataFrame]:
        if isinstance(array, pl.LazyFrame):
            raise TypeError("a Polars LazyFrame has no values yet: pass `.collect()`")
        return isinstance(array, pl.DataFrame)

    def as_lazy_table(self, data: object) -> PolarsLazyTable | None:
        return PolarsLazyTable(data) if isinstance(data, pl.LazyFrame) else None

    def names(self, array: pl.Series | pl.DataFrame) -> list[str] | None:
        return array.columns if self.is_table(array) else None

    def columns(self, array: pl.Series | pl.DataFrame) -> list[pl.Series]:
        return list(array.get_columns()) if self.is_table(array) else [array]

    def dtype(self, column: pl.Series) -> pl.DataType:
        return column.dtype

    def numpy_dtype(self, column: pl.Series) -> DType | None:
        dtype = column.dtype
        if dtype == pl.Duration:
            return np.dtype(f"m8[{dtype.time_unit}]")
        if dtype == pl.Datetime and dtype.time_zone is None:
            return np.dtype(f"M8[{dtype.time_unit}]")
        name = _NUMPY_DTYPES.get(dtype.base_type())
        return None if name is None else np.dtype(name)

    def is_encoded_by_default(self, column: pl.Series) -> bool:
        return column.dtype.base_type() in (pl.String, pl.Binary, pl.Enum, pl.Categorical)

    def zero_copy_view(self, column: pl.Series) -> Array | None:
        dtype = self.numpy_dtype(column)
        can_view = dtype is not None and dtype.kind in "iuf" and column.n_chunks() == 1 and not column.null_count()
        return column.to_numpy() if can_view else None

    def try_non_null_values(self, column: pl.Series) -> tuple[Array | None, Array | None]:
        nulls = None
        if column.null_count():
            column = unnamed(column)
            column, nulls = column.drop_nulls(), column.is_null().to_numpy()
        if self.numpy_dtype(column) is not None:
            return column.to_numpy(), nulls
        if column.dtype.base_type() in _OBJECT_DTYPES or column.dtype.is_integer():
            return np.fromiter(column.to_list(), object, len(column)), nulls
        return None, nulls

    def to_list(self, column: pl.Series) -> list[object]:
        return list(column.to_list())

    def item(self, column: pl.Series) -> object:
        # Python's times have no nanoseconds, so a value that has some is returned as NumPy's.
        is_in_nanoseconds = column.dtype == pl.Time or getattr(column.dtype, "time_unit", None) == "ns"
        if is_in_nanoseconds and (column.to_physical()[0] or 0) % 1000:
            return self.to_numpy(column, "the result")[0]
        return column[0]

    def make_column(self, values: Array | Sequence[object], like: pl.Series | None = None) -> pl.Series:
        return pl.Series(values=values) if like is None else pl.Series(like.name, values, like.dtype)

    def make_columns(self, rows: Array) -> list[pl.Series]:
        # Slicing one long Series is much faster than constructing many.
        flat, length = self.make_column(rows.reshape(-1)), rows.shape[1]
        return [flat.slice(row * length, length) for row in range(len(rows))]

    def empty_column(self, dtype: object) -> pl.Series | None:
        is_polars = isinstance(dtype, pl.DataType) or (isinstance(dtype, type) and issubclass(dtype, pl.DataType))
        return pl.Series(dtype=dtype) if is_polars else None

    def indicator_columns(self, codes: Array, depth: int) -> list[pl.Series]:
        if len(codes) < _ROWS_TO_COMPARE_IN_POLARS:
            return super().indicator_columns(codes, depth)
        column = self.make_column(codes)
        return [column == code for code in range(depth)]

    def take(self, column: pl.Series, positions: Array) -> pl.Series:
        indices = pl.Series(values=np.ascontiguousarray(positions))
        if (positions < 0).any():
            indices = indices.set(indices < 0, None)
        return unnamed(column).gather(indices).alias(column.name)

    def fill_where(self, column: pl.Series, mask: Array, fill: pl.Series) -> pl.Series:
        return super().fill_where(column, mask, fill).alias(column.name)

    def concat(self, columns: list[pl.Series]) -> pl.Series:
        return unnamed(pl.concat(columns, rechunk=False))

    def make_table(self, columns: list[pl.Series], names: list[str]) -> pl.DataFrame:
        if len(set(names)) < len(names):
            duplicate = Counter(names).most_common(1)[0][0]
            raise ValueError(f"the result would repeat a column's name, {duplicate!r}, which Polars forbids")
        named = [column.alias(name) for name, column in zip(names, columns, strict=True)]
        # `pl.DataFrame(named)` takes several times as long.
        return named[0].to_frame().hstack(named[1:], in_place=True) if named else pl.DataFrame()

    def empty_table(self, rows: int, like: pl.DataFrame | None = None) -> pl.DataFrame:
        return pl.DataFrame(height=rows)


adapter = PolarsAdapter()
