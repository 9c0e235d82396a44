"""Polars's Series and DataFrames. Nothing here needs PyArrow."""

from typing import Any

import numpy as np
import polars as pl

from hotgather._adapters.columnar import ColumnarAdapter
from hotgather._rules.types import Array, DType

_NUMBERS = [f"{kind}{bits}" for kind in ("Int", "UInt", "Float") for bits in (8, 16, 32, 64)]
_DTYPES = {pl.Boolean: "bool", pl.Date: "M8[D]"} | {getattr(pl, n): n.lower() for n in _NUMBERS if hasattr(pl, n)}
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
            column, nulls = column.drop_nulls(), column.is_null().to_numpy()
        if self.numpy_dtype(column) is not None:
            return column.to_numpy(), nulls
        if column.dtype.base_type() in _OBJECTS or column.dtype.is_integer():
            return np.fromiter(column.to_list(), object, len(column)), nulls
        return None, nulls

    def factorized(self, column: Any) -> Any:
        return column.cast(pl.Enum(column.unique().drop_nulls())) if column.dtype == pl.String else column

    def places_in(self, column: Any, words: list[str]) -> Array | None:
        if column.dtype != pl.String:
            return None
        codes = pl.first().cast(pl.Enum(words), strict=False).to_physical().cast(pl.Int32)
        places = column.to_frame().lazy().select(codes).collect(engine="streaming").to_series()  # which has threads
        return places.fill_null(-1).to_numpy() if places.null_count() == column.null_count() else None

    def trimmed(self, column: Any) -> Any:
        # An Enum exports all its categories, and a Categorical those of the whole process.
        is_coded = column.dtype.base_type() in (pl.Enum, pl.Categorical)
        return column.cast(pl.String) if is_coded and len(column) < _MANY else column

    def with_own_categories(self, column: Any) -> Any:
        if column.dtype == pl.Categorical:  # its categories are those of the whole process, in no fixed order
            column = column.cast(pl.String)
            return column.cast(pl.Enum(column.unique().drop_nulls().sort())).rechunk()
        return column.rechunk() if column.dtype == pl.Enum else None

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

    def take(self, column: Any, positions: Array) -> Any:
        indices = pl.Series(values=np.ascontiguousarray(positions))
        return column.gather(indices.set(indices < 0, None) if (positions < 0).any() else indices)

    def filled(self, column: Any, where: Array, fill: Any) -> Any:
        return super().filled(column, where, fill).alias(column.name)

    def chained(self, columns: list[Any]) -> Any:
        return pl.concat(columns, rechunk=False).alias("")

    def joined(self, columns: list[Any], names: list[str]) -> Any:
        if len(set(names)) < len(names):
            raise ValueError("the result would repeat a column's name, which Polars forbids: use `.to_numpy()`")
        return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _is_frame(array: Any) -> bool:
    if isinstance(array, pl.LazyFrame):
        raise TypeError("a Polars LazyFrame has no values yet: pass `.collect()`")
    return isinstance(array, pl.DataFrame)


adapter = PolarsAdapter()
