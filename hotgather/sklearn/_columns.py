"""The columns of an estimator's input, each as codes and distinct values."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.utils import check_array

from hotgather._adapters.columnar.adapter import ColumnarAdapter
from hotgather._adapters.registry import adapter_for
from hotgather._adapters.tables import table_library
from hotgather._host.factorize import Factorization, factorize, recode
from hotgather._host.labels import NO_KNOWN_WORDS
from hotgather._rules.arrays import nested_levels
from hotgather._rules.dummies import name_column_in_errors
from hotgather._rules.errors import CellError
from hotgather._rules.labels.column import Column, column_of
from hotgather._rules.labels.forms import Part
from hotgather._rules.types import EXACT_IN_FLOATS, Array, DType

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

type FrameOrArray = pd.DataFrame | pl.DataFrame | pa.Table | pa.RecordBatch | Array

_FEW_ROWS = 32
_PLAIN_TYPES = {str, int, float, bool}


class CodedColumn(NamedTuple):
    """One column of the input, as a code for each row and the distinct values that occur.

    If the column has nulls, the last value is the missing value, so that their code of -1 indexes it.
    """

    name: Hashable
    position: int
    codes: Array
    values: Array

    def counts(self) -> Array:
        counts = Factorization(self.codes, self.values).counts()
        counts[-2] += counts[-1]  # the nulls are counted last, and belong to the last value
        return counts[:-1]

    def first_match(self, mask: Array) -> tuple[int, object]:
        """Return the first row whose value is selected by `mask`, which runs over `values`, and that value."""
        row = int(recode(self.codes, mask).argmax())
        value = self.values[self.codes[row]]
        return row, value.item() if isinstance(value, np.generic) and value.dtype.kind not in "mM" else value

    def error(self, mask: Array, subject: str, problem: str, kind: type[CellError] = CellError) -> CellError:
        row, value = self.first_match(mask)
        subject = f"{subject} in column {self.name!r}, such as {value!r:.100}"
        return kind.about(value, subject, (row, self.position), problem)


def as_table(data: Any) -> FrameOrArray:
    """Return a table of pandas, Polars or Arrow as it is, and anything else as a 2-D array."""
    if (library := table_library(data)) is not None and library.names(data) is not None:
        if 0 in data.shape:
            raise ValueError(f"X has shape {data.shape}, but it needs at least one row and one column")
        return data
    if isinstance(data, list | tuple) and _needs_object_dtype([*nested_levels(data, 3)][-1]):
        return check_array(data, dtype=object, ensure_all_finite=False)
    array = check_array(data, dtype=None, ensure_all_finite=False)
    is_converted_text = array.dtype.kind == "U" and not hasattr(data, "dtype")  # NumPy may have turned 1 into "1"
    return check_array(data, dtype=object, ensure_all_finite=False) if is_converted_text else array


def is_columnar(table: object) -> bool:
    """Whether it is a table of Polars or Arrow."""
    return isinstance(adapter_for(table), ColumnarAdapter)


def _needs_object_dtype(cells: list[object]) -> bool:
    """Whether NumPy's common dtype could change a cell. It turns numbers beside text into text, and rounds big ints."""
    types = set(map(type, cells))
    if any(issubclass(kind, str | bytes) for kind in types):
        return True
    has_floats = any(issubclass(kind, float | np.floating) for kind in types)
    largest = EXACT_IN_FLOATS if has_floats else 2**63 - 1
    return any(isinstance(cell, (int, np.integer)) and abs(int(cell)) > largest for cell in cells)


def read_columns(table: Any) -> Iterator[CodedColumn]:
    """Yield the columns. As in scikit-learn, a null among objects is None in Polars and Arrow, and NaN in pandas."""
    library = table_library(table)
    named: Iterable[tuple[Hashable, Any]]
    read: Callable[[Any, list[str]], Column]
    list_items: Callable[[Any], list[object]]
    if library is None:
        named, read, list_items = enumerate(table.T), _read_array, _list_array
    else:
        named = zip(library.names(table) or [], library.columns(table), strict=True)
        read, list_items = library.read_column, library.to_list
    null = None if library is None or is_columnar(table) else np.nan
    for position, (name, column) in enumerate(named):
        with name_column_in_errors(name, partial(list_items, column)):
            factors = factorize(read(column, NO_KNOWN_WORDS))
        values = append_null(factors.distinct, null) if factors.has_nulls() else factors.distinct
        yield CodedColumn(name, position, factors.codes, values)


def few_plain_cells(table: Any, names: list[str] | None) -> list[list[Hashable]] | None:
    """Return the cells of each column, if the table is small, has these names, and holds only strings and numbers."""
    if table.shape[0] > _FEW_ROWS:
        return None
    adapter = adapter_for(table)
    try:
        if adapter is None and names is None and table.dtype.kind in "OUbiuf":
            columns = table.T.tolist()
        elif isinstance(adapter, ColumnarAdapter) and adapter.names(table) == names:
            columns = list(map(adapter.to_list, adapter.columns(table)))
        elif hasattr(type(table), "iloc") and table.columns.tolist() == names:
            columns = table.to_numpy(object).T.tolist()
        else:
            return None
    except Exception:
        return None  # the general path can read more types, and names the column that it cannot
    return columns if _PLAIN_TYPES.issuperset(map(type, chain.from_iterable(columns))) else None


def cast_like_sklearn(table: FrameOrArray, columns: Iterable[CodedColumn]) -> Iterator[CodedColumn]:
    """Cast the columns to the dtypes that scikit-learn gives their categories, wherever that changes no value."""
    if is_columnar(table):
        return _cast_to_common_dtype(list(columns))
    if isinstance(table, np.ndarray):
        return iter(columns)
    return map(_cast_nullable, columns, table.dtypes, strict=True)


def _list_array(values: Array) -> list[object]:
    return list(values)


def _read_array(values: Array, words: list[str]) -> Column:
    return column_of(Part(values))


def append_null(values: Array, object_null: float | None) -> Array:
    """Append a missing value: `object_null` for objects and bools, NaT for times, and otherwise NaN."""
    kind = values.dtype.kind
    if kind in "iu":
        values = cast_or_box(values, np.dtype(float))
    elif kind == "b":
        values = values.astype(object)
    null = {"O": object_null, "b": object_null, "m": "NaT", "M": "NaT"}.get(kind, np.nan)
    return np.append(values, np.array([null], values.dtype))


def _cast_nullable(column: CodedColumn, dtype: DType | pd.api.extensions.ExtensionDtype) -> CodedColumn:
    """For pandas's nullable and Arrow dtypes, scikit-learn casts numbers and bools to float64, and dates to objects."""
    values = column.values
    if not hasattr(dtype, "numpy_dtype"):
        return column
    if dtype.kind == "b":
        values = values.astype(float)
    elif values.dtype.kind in "iuf":
        values = cast_or_box(values, np.dtype(float))
    elif values.dtype == "M8[D]":
        values = np.where(np.isnat(values), np.nan, values.astype(object))
    return column._replace(values=values)


def _cast_to_common_dtype(columns: list[CodedColumn]) -> Iterator[CodedColumn]:
    """scikit-learn converts a Polars or Arrow table to a single array, so its columns share a dtype."""
    dtypes = {column.values.dtype for column in columns}
    kinds = {dtype.kind for dtype in dtypes}
    common: DType | None = None
    if "O" in kinds:
        common = np.dtype(object)
    elif kinds <= set("biuf"):
        common = np.result_type(*dtypes)
    columns.reverse()
    while columns:  # popping lets each column be freed once it is fitted
        column = columns.pop()
        yield column if common is None else column._replace(values=cast_or_box(column.values, common))


def cast_or_box(values: Array, dtype: DType) -> Array:
    """Cast to `dtype`, or to objects if that would round an integer."""
    if dtype.kind == "O" and values.dtype.kind in "mM" and np.datetime_data(values.dtype)[0] == "ns":
        return values  # as objects, nanosecond times would become integers
    if values.dtype.kind == "O":
        return values
    is_rounded = (
        dtype.kind == "f" and values.dtype.kind in "iu" and (abs(values.astype(float)) >= EXACT_IN_FLOATS).any()
    )
    return values.astype(object if is_rounded else dtype, copy=False)
