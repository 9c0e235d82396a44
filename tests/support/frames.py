"""Random tables of mixed dtypes, with nulls."""

import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
from random_arrays import pick

WORDS = ["", "a", "B", "é", "a\0", "nan", "eight_ch", "thirteen char", "x" * 33, "x" * 32 + "y", "日本"]
TIMES = list(pd.to_datetime(["2021-03-01", "1969-12-31 23:59", "2020-01-01"], format="ISO8601"))
# Each kind of column has a list of values, a list of the ways to write a missing value, and a dtype.
COLUMNS = {
    "str": (WORDS, [np.nan], pd.StringDtype("pyarrow", np.nan)),
    "object": (WORDS, [None, np.nan], object),
    "bytes": ([word.encode() for word in WORDS], [None], object),
    "string": (WORDS, [None], "string[python]"),
    "arrow string": (WORDS, [None], pd.ArrowDtype(pa.string())),
    "arrow dictionary": (WORDS, [], pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))),
    "category": (WORDS, [None], pd.CategoricalDtype(WORDS)),
    "int category": ([3, 1, 2], [None], pd.CategoricalDtype([3, 9, 1, 2], ordered=True)),
    "whole int": ([7, -1, 0, 2**40], [], "i8"),
    "narrow int": ([255, 0, 3], [], "u1"),
    "nullable int": ([7, -1, 0], [None], "Int64"),
    "arrow int": ([7, -1, 0], [None], "int32[pyarrow]"),
    "float": ([0.5, -2.0, 1e30, 0.0], [np.nan], "f8"),
    "float32": ([0.1, 3.0], [np.nan], "f4"),
    "whole bool": ([True, False], [], bool),
    "nullable bool": ([True, False], [None], "boolean"),
    "object numbers": ([2, 1.5, 10**30], [None, float("nan")], object),
    "mixed": ([1, "a", 2.5, (1, 2), True, decimal.Decimal(3)], [None, pd.NA, pd.NaT], object),
    "time": (TIMES, [None], "M8[ns]"),
    "zoned time": ([time.tz_localize("Asia/Tokyo") for time in TIMES], [None], "datetime64[ns, Asia/Tokyo]"),
    "interval": ([pd.Interval(2.0, 3.0), pd.Interval(0.0, 1.0)], [None], "interval[float64, right]"),
}
KINDS = list(COLUMNS)


def draw_column(rng, kind, rows):
    values, missing, dtype = COLUMNS[kind]
    pool = [value for value in values if rng.random() < 0.7]
    if rng.random() < 0.5:
        pool += missing
    if not pool:
        pool = values[:1]
    shares = rng.random(len(pool)) ** 3 + 0.001
    picks = rng.choice(len(pool), rows, p=shares / shares.sum())
    if rng.random() < 0.2:
        picks.sort()
    return pd.Series([pool[at] for at in picks], dtype=dtype)


def draw_frame(rng, kinds, min_rows=0, like=None):
    """Draw a frame of up to four columns. If `like` is a frame, the new one has the same kinds of column."""
    rows = max(pick(rng, [0, 1, 5, 30, 30, 2500]), min_rows)
    if like is None:
        count = rng.integers(1, 5)
        chosen = [pick(rng, kinds) for _ in range(count)]
    else:
        chosen = [name[1:] for name in like]  # A column's name is one digit followed by its kind.
    frame = pd.DataFrame({f"{at}{kind}": draw_column(rng, kind, rows) for at, kind in enumerate(chosen)})
    return frame.set_axis(rng.integers(0, 9, rows)) if rng.random() < 0.5 else frame


def as_columnar(rng, frame, library):
    """Convert a pandas frame to a PyArrow or Polars table whose columns have two chunks."""
    types = {"str": pa.string(), "bytes": pa.binary()}
    arrays = {name: pa.array(column.array, from_pandas=True) for name, column in frame.items()}
    table = pa.table({name: array.cast(types.get(name[1:], array.type)) for name, array in arrays.items()})
    cut = rng.integers(len(frame) + 1)
    table = pa.concat_tables([table[:cut], table[cut:]])
    if library == "pyarrow":
        return table
    import polars as pl

    enums = {name: pl.Enum(WORDS) for name in frame if name[1:] == "category"}
    return pl.from_arrow(table, rechunk=False).cast(enums)
