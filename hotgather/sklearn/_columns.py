"""The columns of an estimator's input, each as codes and distinct values."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_array

from hotgather._adapters.columnar.adapter import ColumnarAdapter
from hotgather._adapters.registry import adapter_for
from hotgather._host.factorize import Factors, factorize, recoded
from hotgather._host.labels import ANY_WORDS
from hotgather._rules.arrays import nested_levels
from hotgather._rules.dummies import naming_column
from hotgather._rules.errors import ElementError
from hotgather._rules.labels.column import Column, column_of
from hotgather._rules.labels.forms import Part
from hotgather._rules.types import EXACT_IN_FLOATS, Array, DType


class CellError(ElementError, ValueError):
    """One value of a table cannot be encoded."""


class CellTypeError(CellError, TypeError):
    """One value of a table has another type than its column's categories."""


class CodedColumn(NamedTuple):
    """One column of the input, as a code for each row and the distinct values that occur.

    If there are nulls, the last value is the missing one, so that their code of -1 finds it.
    """

    name: Any
    number: int
    codes: Array
    values: Array

    def counts(self) -> Array:
        counts = Factors(self.codes, self.values).counts()
        counts[-2] += counts[-1]
        return counts[:-1]

    def first_of(self, among: Array) -> tuple[int, Any]:
        """The first row whose value is one of those marked, and that value."""
        row = int(recoded(self.codes, among).argmax())
        value = self.values[self.codes[row]]
        return row, value.item() if isinstance(value, np.generic) and value.dtype.kind not in "mM" else value

    def error(self, among: Array, subject: str, problem: str, kind: type[CellError] = CellError) -> CellError:
        row, value = self.first_of(among)
        message = f"{subject} in column {self.name!r}, such as {value!r:.100} at row {row}{problem}"
        return kind(message, (row, self.number), value)


def as_table(data: Any) -> Any:
    """A table of pandas, Polars or Arrow, or else a 2-D array."""
    adapter, pandas = adapter_for(data), sys.modules.get("pandas")
    if (isinstance(adapter, ColumnarAdapter) and adapter.names(data) is not None) or (
        pandas and isinstance(data, pandas.DataFrame)
    ):
        if 0 in data.shape:
            raise ValueError(f"X has shape {data.shape}, but it needs at least one row and one column")
        return data
    if isinstance(data, list | tuple) and _would_be_changed([*nested_levels(data, 3)][-1]):
        return check_array(data, dtype=object, ensure_all_finite=False)
    array = check_array(data, dtype=None, ensure_all_finite=False)
    is_converted_text = array.dtype.kind == "U" and not hasattr(data, "dtype")  # which would make "1" of 1
    return check_array(data, dtype=object, ensure_all_finite=False) if is_converted_text else array


def _would_be_changed(cells: list[Any]) -> bool:
    """Whether NumPy would change one to find a common dtype: it makes text of all beside text, and rounds wide ints."""
    types = set(map(type, cells))
    if any(issubclass(kind, str | bytes) for kind in types):
        return True
    has_floats = any(issubclass(kind, float | np.floating) for kind in types)
    largest = EXACT_IN_FLOATS if has_floats else 2**63 - 1
    return any(isinstance(cell, (int, np.integer)) and abs(int(cell)) > largest for cell in cells)


def read_columns(table: Any) -> Iterator[CodedColumn]:
    """One at a time. A null among objects is None in Polars and Arrow, and NaN in pandas, as scikit-learn sees it."""
    adapter = adapter_for(table)
    null: float | None
    named: Iterable[tuple[object, Any]]
    read: Callable[[Any, list[str]], Column]
    list_items: Callable[[Any], list[object]]
    if isinstance(adapter, ColumnarAdapter):
        named = zip(adapter.names(table) or [], adapter.columns(table), strict=True)
        read, list_items, null = adapter.read_column, adapter.to_list, None
    elif adapter is not None:
        named, read, null = table.items(), import_module("hotgather._adapters.pandas.reader").read_column, np.nan
        list_items = import_module("hotgather._adapters.pandas.columns").items_of
    else:
        named, read, list_items, null = enumerate(table.T), _read_array, list, None
    for number, (name, column) in enumerate(named):
        with naming_column(name, partial(list_items, column)):
            factors = factorize(read(column, ANY_WORDS))
        values = _with_null(factors.distinct, null) if factors.has_nulls() else factors.distinct
        yield CodedColumn(name, number, factors.codes, values)


def in_dtypes_to_learn(table: Any, columns: Iterable[CodedColumn]) -> Iterator[CodedColumn]:
    """The columns in the dtypes that scikit-learn gives their categories, wherever that changes no value."""
    if isinstance(adapter_for(table), ColumnarAdapter):
        return _in_one_dtype(list(columns))
    if isinstance(table, np.ndarray):
        return iter(columns)
    return map(_from_nullable, columns, table.dtypes, strict=True)


def _read_array(values: Array, words: list[str]) -> Column:
    return column_of(Part(values))


def _with_null(values: Array, among_objects: float | None) -> Array:
    """The values and then a missing one, whose form follows their type alone."""
    kind = values.dtype.kind
    if kind in "iu":
        values = _cast(values, np.dtype(float))
    elif kind == "b":
        values = values.astype(object)
    null = among_objects if kind in "Ob" else "NaT" if kind in "mM" else np.nan
    return np.append(values, np.array([null], values.dtype))


def _from_nullable(column: CodedColumn, dtype: Any) -> CodedColumn:
    """Of pandas's nullable and Arrow dtypes, scikit-learn makes float64 of numbers and bools, and objects of dates."""
    values = column.values
    if not hasattr(dtype, "numpy_dtype"):
        return column
    if dtype.kind == "b":
        values = values.astype(float)
    elif values.dtype.kind in "iuf":
        values = _cast(values, np.dtype(float))
    elif values.dtype == "M8[D]":
        values = np.where(np.isnat(values), np.nan, values.astype(object))
    return column._replace(values=values)


def _in_one_dtype(columns: list[CodedColumn]) -> Iterator[CodedColumn]:
    """scikit-learn makes one array of a Polars or Arrow table."""
    dtypes = {column.values.dtype for column in columns}
    kinds = {dtype.kind for dtype in dtypes}
    shared = np.dtype(object) if "O" in kinds else np.result_type(*dtypes) if kinds <= set("biuf") else None
    columns.reverse()
    while columns:  # so that each can be freed once it is learned
        column = columns.pop()
        yield column if shared is None else column._replace(values=_cast(column.values, shared))


def _cast(values: Array, dtype: DType) -> Array:
    """In that dtype if it holds them, and else as objects."""
    if dtype.kind == "O" and values.dtype.kind in "mM" and np.datetime_data(values.dtype)[0] == "ns":
        return values  # whose objects would be integers
    if values.dtype.kind == "O":
        return values
    is_rounded = (
        dtype.kind == "f" and values.dtype.kind in "iu" and (abs(values.astype(float)) >= EXACT_IN_FLOATS).any()
    )
    return values.astype(object if is_rounded else dtype, copy=False)
