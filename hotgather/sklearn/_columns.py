"""The columns of an estimator's input, each as codes and distinct values in the dtype that scikit-learn would see."""

import sys
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_array

from hotgather._adapters.columnar import ColumnarAdapter
from hotgather._adapters.columnar.factors import factors_of
from hotgather._adapters.registry import adapter_for
from hotgather._operations.tables import Factors, factorize, recoded
from hotgather._rules.arrays import nested_levels
from hotgather._rules.dummies import naming_column
from hotgather._rules.errors import ElementError
from hotgather._rules.labels.forms import Part, objects
from hotgather._rules.types import Array

_EXACT = 2**53  # floats hold every integer up to here


class CellError(ElementError, ValueError):
    """One value of a table cannot be encoded."""


class Column(NamedTuple):
    """Each value occurs. A null has the last, which its code of -1 counts from the end."""

    name: Any
    number: int
    codes: Array
    values: Array
    is_null: bool = False  # it has nothing else, so it cannot show whether its missing value is None or NaN

    def counts(self) -> Array:
        counts = Factors(self.codes, self.values).counts()
        counts[-2] += counts[-1]
        return counts[:-1]

    def first_of(self, among: Array) -> tuple[int, Any]:
        """The first row whose value is one of those marked, and that value."""
        row = int(recoded(self.codes, among).argmax())
        value = self.values[self.codes[row]]
        return row, value.item() if isinstance(value, np.generic) and value.dtype.kind not in "mM" else value

    def error(self, among: Array, subject: str, problem: str) -> CellError:
        row, value = self.first_of(among)
        message = f"{subject} in column {self.name!r}, such as {value!r:.100} at row {row}{problem}"
        return CellError(message, (row, self.number), value)


def as_table(data: Any) -> Any:
    """A table of pandas, Polars or Arrow, or else a 2-D array."""
    adapter, pandas = adapter_for(data), sys.modules.get("pandas")
    if (isinstance(adapter, ColumnarAdapter) and adapter.names(data) is not None) or (
        pandas and isinstance(data, pandas.DataFrame)
    ):
        if 0 in data.shape:
            raise ValueError(f"X has shape {data.shape}, but it needs at least one row and one column")
        return data
    if isinstance(data, list | tuple) and any(isinstance(item, str) for item in [*nested_levels(data, 3)][-1]):
        return check_array(data, dtype=object, ensure_all_finite=False)  # NumPy would pad all to the longest
    array = check_array(data, dtype=None, ensure_all_finite=False)
    is_converted_text = array.dtype.kind == "U" and not hasattr(data, "dtype")  # which would make "1" of 1
    return check_array(data, dtype=object, ensure_all_finite=False) if is_converted_text else array


def read_columns(table: Any) -> Iterator[Column]:
    adapter = adapter_for(table)
    if isinstance(adapter, ColumnarAdapter):
        read = _of_columnar(adapter, table)
    else:
        read = _of_array(table) if adapter is None else _of_pandas(table)
    for number, (name, codes, values) in enumerate(read):
        is_null = isinstance(adapter, ColumnarAdapter) and len(values) == 1 and values[0] is None
        column = Column(name, number, codes, values, is_null)
        if values.dtype.kind == "f" and (infinite := np.isinf(values)).any():
            raise column.error(infinite, "Found infinity", ", which cannot be a category")
        yield column


def _of_array(table: Array) -> Iterator[tuple[Any, Array, Array]]:
    for number, values in enumerate(table.T):
        with naming_column(number, values.tolist):
            factors = factorize([Part(values)])
        yield number, *factors


def _of_pandas(frame: Any) -> Iterator[tuple[Any, Array, Array]]:
    labels = import_module("hotgather._adapters.pandas.labels")
    for name, column in frame.items():
        with naming_column(name, column.tolist):
            factors = labels.factors_of(column)
        if (categories := getattr(column.dtype, "categories", None)) is not None:
            codes, used = factors.in_use()
            is_plain = labels.is_text(categories.dtype) or categories.dtype == object
            factors = Factors(codes, np.asarray(used) if is_plain else type(column.array)(used, dtype=column.dtype))
        elif not isinstance(factors.distinct, np.ndarray):
            factors = factors.in_use()  # an Arrow dictionary lists them all
        if not isinstance(factors.distinct, np.ndarray):
            yield name, *_from_extension(factors, column)
        elif factors.has_nulls():
            yield name, factors.codes, np.append(factors.distinct, _missing(factors.distinct, np.nan))
        else:
            yield name, *factors


def _from_extension(factors: Factors, column: Any) -> tuple[Array, Array]:
    """scikit-learn makes floats of nullable numbers, and so do we where floats hold them."""
    taken = factors.distinct.take([*range(len(factors.distinct)), *[-1] * factors.has_nulls()], allow_fill=True)
    values = check_array(type(column)(taken), ensure_2d=False, dtype=None, ensure_all_finite=False)
    if values.dtype.kind == "f" and (abs(values) >= np.float64(_EXACT)).any():
        exact = [*factors.distinct.tolist(), *[np.nan] * factors.has_nulls()]
        values = objects(exact) if any(isinstance(value, int) for value in exact) else values
    return factors.codes, values


def _of_columnar(library: ColumnarAdapter, table: Any) -> Iterator[tuple[Any, Array, Array]]:
    """scikit-learn makes one array of such a table, so its columns share a dtype. Here that never changes a value."""
    read = []
    for name, column in zip(library.names(table) or [], library.columns(table), strict=True):
        with naming_column(name, partial(library.to_list, column)):
            factors = factors_of(library, library.trimmed(column))
        codes, values = factors.in_use() if library.holds(column) == "categories" else factors
        if factors.has_nulls():
            if values.dtype.kind in "iub":
                values = values.astype(object) if values.dtype.kind == "b" else _cast(values, np.dtype(float))
            values = np.append(values, _missing(values, None))
        read.append((name, codes, values))
    kinds = {values.dtype.kind for _, _, values in read}
    is_shared = "O" in kinds or kinds <= set("biuf")
    dtype = np.result_type(*{object if "O" in kinds else values.dtype for _, _, values in read}) if is_shared else None
    while read:
        name, codes, values = read.pop(0)
        yield name, codes, values if dtype is None else _cast(values, dtype)


def _cast(values: Array, dtype: Any) -> Array:
    if dtype.kind == "O" and values.dtype.kind in "mM" and np.datetime_data(values.dtype)[0] == "ns":
        return values  # whose objects would be integers
    is_rounded = dtype.kind == "f" and values.dtype.kind in "iu" and (abs(values.astype(float)) >= _EXACT).any()
    return values.astype(object if is_rounded else dtype, copy=False)


def _missing(values: Array, among_objects: Any) -> Array:
    kind = values.dtype.kind
    return np.array([among_objects if kind == "O" else "NaT" if kind in "mM" else np.nan], values.dtype)
