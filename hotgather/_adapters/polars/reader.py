"""A Polars Series as a `Column`."""

from contextlib import suppress

import numpy as np
import polars as pl

from hotgather._adapters.columnar.arrow_reader import UnsupportedTypeError, read_arrow
from hotgather._host.labels import library_is_faster
from hotgather._rules.labels.column import Categories, Column, column_of
from hotgather._rules.labels.forms import DictionaryCodes, Part, object_array

_FEW_ROWS = 256  # a list of so many strings is quicker to get than their buffers
_SAMPLE_ROWS = 10_000
_SHORT_CATEGORICAL_ROWS = 10_000


def read_column(column: pl.Series, words: list[str] | None = None) -> Column:
    """See `ColumnarLibrary.read_column` for `words`."""
    dtype = column.dtype
    kind = dtype.base_type()
    if kind is pl.Enum:
        return read_arrow(column.rechunk()).as_categorical(Categories.LISTED)
    if kind is pl.Categorical:
        # Polars exports the categories of the whole process, in no fixed order. A short column is cheaper as text.
        column = unnamed(column).cast(pl.String) if len(column) < _SHORT_CATEGORICAL_ROWS else column.rechunk()
        return read_arrow(column).as_categorical(Categories.IN_USE)
    if kind is pl.String and len(column) <= _FEW_ROWS:
        words_or_none = object_array(column.to_list())
        return column_of(Part(words_or_none, np.equal(words_or_none, None) if column.has_nulls() else None))
    if kind is pl.String and words is not None and library_is_faster(len(column)):
        return _read_as_codes(unnamed(column), words)
    if kind is not pl.Object:  # the buffer of such a column has only addresses
        # Each chunk of these would repeat the categories, or make the same Python objects again.
        needs_one_chunk = kind in (pl.List, pl.Array, pl.Decimal, pl.Time) or getattr(dtype, "time_zone", None)
        with suppress(UnsupportedTypeError):
            return read_arrow(column.rechunk() if needs_one_chunk else column)
    return column_of(Part(object_array(column.to_list())))


def unnamed(column: pl.Series) -> pl.Series:
    """Many Series methods select the column by its name, and would take a name such as "^a$" for a pattern."""
    return column.alias("")


def _read_as_codes(column: pl.Series, words: list[str]) -> Column:
    """Finding all the distinct words is slow, so first try the expected ones, and then those of the first rows."""
    if 0 < len(words) <= len(column):
        enum = _cast_to_enum(column, words)
        if enum.null_count() == column.null_count():
            codes = enum.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
            return column_of(Part(DictionaryCodes(codes, Part(words))))
    enum = _cast_to_enum(column, column.head(_SAMPLE_ROWS).unique().drop_nulls())
    if enum.null_count() != column.null_count():
        enum = _cast_to_enum(column, column.unique().drop_nulls())
    return read_arrow(enum)


def _cast_to_enum(column: pl.Series, words: list[str] | pl.Series) -> pl.Series:
    """Any other word becomes a null. The streaming engine does the cast on several threads."""
    cast = pl.first().cast(pl.Enum(words), strict=False)
    return column.to_frame().lazy().select(cast).collect(engine="streaming").to_series().rechunk()
