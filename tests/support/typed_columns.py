"""A short column of every type that Arrow, Polars and pandas have. Each holds a value, a null, and a smaller value."""

import datetime as dt
import uuid
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

NUMBERS, WORDS, BYTES, LISTS = [2, None, 1], ["b", None, "a"], [b"b", None, b"a"], [[2, 0], None, [1, 1]]
DAYS = [dt.date(2021, 1, 1), None, dt.date(2020, 1, 1)]
MOMENTS = [dt.datetime(2021, 1, 1), None, dt.datetime(2020, 1, 1)]
HOURS, SPANS = [dt.time(9), None, dt.time(8)], [dt.timedelta(2), None, dt.timedelta(1)]
PRICES, RECORDS = [Decimal("2.5"), None, Decimal("1.5")], [{"n": 2}, None, {"n": 1}]


def _arrow_columns():
    integers = [getattr(pa, f"{kind}{bits}")() for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
    lists = [make(pa.int64()) for make in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)]
    for values, kinds in [
        (NUMBERS, [*integers, pa.float16(), pa.float32(), pa.float64()]),
        ([True, None, False], [pa.bool_()]),
        ([None] * 3, [pa.null()]),
        (WORDS, [pa.string(), pa.large_string(), pa.string_view(), pa.json_()]),
        (BYTES, [pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(1)]),
        (DAYS, [pa.date32(), pa.date64()]),
        (MOMENTS, [pa.timestamp("s"), pa.timestamp("ns"), pa.timestamp("us", "Asia/Tokyo")]),
        (HOURS, [pa.time32("s"), pa.time64("ns")]),
        (SPANS, [pa.duration("ms")]),
        (PRICES, [make(3, 1) for make in (pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256)]),
        ([(0, 2, 0), None, (0, 1, 0)], [pa.month_day_nano_interval()]),
        (LISTS, [*lists, pa.list_(pa.int64(), 2), pa.fixed_shape_tensor(pa.int64(), [2])]),
        (RECORDS, [pa.struct({"n": pa.int64()})]),
        ([[("n", 2)], None, [("n", 1)]], [pa.map_(pa.string(), pa.int64())]),
        ([uuid.UUID(int=2).bytes, None, uuid.UUID(int=1).bytes], [pa.uuid()]),
        ([1, None, 0], [pa.bool8()]),
        (NUMBERS, [pa.opaque(pa.int64(), "amount", "vendor")]),
    ]:
        yield from (pa.array(values, kind) for kind in kinds)
    codes = pa.array([1, None, 0], pa.int8())
    for values, kind in [(WORDS, None), (WORDS, pa.string_view()), (NUMBERS, None), (PRICES, None), (DAYS, None)]:
        yield pa.DictionaryArray.from_arrays(codes, pa.array(values[::-2], kind))
    yield from (pc.run_end_encode(pa.array(values)) for values in (NUMBERS, WORDS))
    choices = pa.array([0, 0, 0], pa.int8())
    yield pa.UnionArray.from_sparse(choices, [pa.array(NUMBERS)])
    yield pa.UnionArray.from_dense(choices, pa.array([0, 1, 2], pa.int32()), [pa.array(NUMBERS)])


def _polars_columns():
    integers = [getattr(pl, f"{kind}{bits}") for kind in ("Int", "UInt") for bits in (8, 16, 32, 64, 128)]
    for values, kinds in [
        (NUMBERS, [*integers, pl.Float16, pl.Float32, pl.Float64]),
        ([True, None, False], [pl.Boolean]),
        ([None] * 3, [pl.Null]),
        (WORDS, [pl.String, pl.Categorical, pl.Categorical(pl.Categories("letters")), pl.Enum(["a", "b"]), pl.Object]),
        (BYTES, [pl.Binary]),
        (DAYS, [pl.Date]),
        (MOMENTS, [pl.Datetime("ms"), pl.Datetime("ns"), pl.Datetime("us", "Asia/Tokyo")]),
        (HOURS, [pl.Time]),
        (SPANS, [pl.Duration]),
        (PRICES, [pl.Decimal(3, 1)]),
        (LISTS, [pl.List(pl.Int64), pl.Array(pl.Int64, 2)]),
        (RECORDS, [pl.Struct({"n": pl.Int64}), pl.Map(pl.String, pl.Int64)]),
    ]:
        yield from (pl.Series("c", values, kind) for kind in kinds)
    yield pl.Series("c", NUMBERS).ext.to(pl.Extension("amount", pl.Int64))


def _pandas_columns():
    integers = [f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)]
    for values, kinds in [
        (NUMBERS, [*integers, "Float32", "Float64", "float32", "category", "Sparse[float64]", object]),
        ([True, None, False], ["boolean"]),
        (WORDS, ["str", "string[python]", "string[pyarrow]", pd.StringDtype("python", np.nan), "category", object]),
        (MOMENTS, ["M8[s]", "datetime64[ns, Asia/Tokyo]", "period[D]"]),
        (SPANS, ["m8[us]"]),
        ([pd.Interval(2.0, 3.0), None, pd.Interval(0.0, 1.0)], ["interval[float64, right]"]),
    ]:
        yield from (pd.Series(values, dtype=kind, name="c") for kind in kinds)
    for column in _arrow_columns():
        with suppress(NotImplementedError):  # pandas does not support every Arrow type.
            yield pd.Series(pd.arrays.ArrowExtensionArray(column), name="c")


def every_column():
    """Yield the name of the type, the name of the library, and the column."""
    yield from ((str(column.type), "pyarrow", column) for column in _arrow_columns())
    yield from ((str(column.dtype), "polars", column) for column in _polars_columns())
    yield from ((str(column.dtype), "pandas", column) for column in _pandas_columns())


def table_of(column):
    return pa.table({"c": column}) if isinstance(column, pa.Array) else column.to_frame()


def items(column):
    """Return the values of a column as Python objects, with None for a null."""
    if isinstance(column, pd.Series):
        if isinstance(column.dtype, pd.ArrowDtype):
            return column.array.__arrow_array__().to_pylist()
        return [None if missing else item for item, missing in zip(column.tolist(), column.isna(), strict=True)]
    return column.to_list() if isinstance(column, pl.Series) else column.to_pylist()
