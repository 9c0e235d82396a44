"""What Polars and Arrow each provide, and their columns and tables as exact NumPy arrays."""

from abc import ABC, abstractmethod
from datetime import date
from typing import Any

import numpy as np

from hotgather._adapters.base import NO_INDEX
from hotgather._rules.arrays import as_indices
from hotgather._rules.errors import OutOfRangeError
from hotgather._rules.labels.column import Column
from hotgather._rules.types import Array, DType
from hotgather._rules.values import as_item


class Columns(ABC):
    """A library of typed columns with nulls, and of tables that name them."""

    # What the library raises for a value that a dtype cannot hold.
    refusals: tuple[type[Exception], ...]

    @abstractmethod
    def names(self, array: Any) -> list[str] | None:
        """Those of a table's columns, or None for a column."""

    @abstractmethod
    def columns(self, array: Any) -> list[Any]:
        """Those of a table, or the column itself."""

    @abstractmethod
    def dtype(self, column: Any) -> Any:
        """The library's own."""

    @abstractmethod
    def numpy_dtype(self, column: Any) -> DType | None:
        """The dtype of numbers or times that means the same, if NumPy has one."""

    @abstractmethod
    def shared(self, column: Any) -> Array | None:
        """The column's own memory, if it is one piece of plain numbers with no nulls."""

    @abstractmethod
    def split(self, column: Any) -> tuple[Array | None, Array | None]:
        """The values that are not null, or None if NumPy cannot hold them; and a mask of the nulls, if any."""

    @abstractmethod
    def read_column(self, column: Any, words: list[str] | None = None) -> Column:
        """The one way to read a column's labels.

        With `words`, each value will be looked up or counted, so the library may turn them into codes first where it
        does that sooner than the back end. The list has the values to expect, and may be empty.
        """

    @abstractmethod
    def is_encoded(self, column: Any) -> bool:
        """Whether `get_dummies` encodes it by default: it has text, bytes or categories."""

    @abstractmethod
    def empty(self, dtype: Any) -> Any:
        """A column with no rows of one of the library's own dtypes, or None for any other argument."""

    @abstractmethod
    def to_list(self, column: Any) -> list[Any]: ...

    @abstractmethod
    def item(self, column: Any) -> Any:
        """The only one."""

    @abstractmethod
    def build(self, values: Array | list[Any], like: Any = None) -> Any:
        """A column, with no check that it holds the values. It has the dtype, kind and name of the column `like`."""

    @abstractmethod
    def take(self, column: Any, positions: Array) -> Any:
        """A column of the same kind, with a null for each -1."""

    @abstractmethod
    def chained(self, columns: list[Any]) -> Any:
        """Columns of one dtype, end to end, with no name."""

    @abstractmethod
    def no_columns(self, rows: int, like: Any = None) -> Any:
        """A table that has only a length. It has the kind of the table `like`."""

    @abstractmethod
    def joined(self, columns: list[Any], names: list[str]) -> Any:
        """Columns side by side, as a table."""

    def rejoined(self, table: Any, columns: list[Any], origins: list[int]) -> Any:
        """The same for columns that come from those with these numbers in `table`, and keep what it says of them."""
        names = self.names(table) or []
        return self.joined(columns, [names[origin] for origin in origins])

    def extended(self, table: Any, kept: list[int], columns: list[Any], names: list[str]) -> Any:
        """These columns of a table, and then new ones."""
        own, own_names = self.columns(table), self.names(table) or []
        if not kept and not columns:
            return self.no_columns(len(table))
        return self.joined([*(own[at] for at in kept), *columns], [*(own_names[at] for at in kept), *names])

    def filled(self, column: Any, where: Array, fill: Any) -> Any:
        """The column with the one item of the column `fill` in these places."""
        return self.take(self.chained([column, fill]), np.where(where, len(column), np.arange(len(column))))

    def column(self, values: Array) -> Any:
        """A 1-D array as a column, or None if the library cannot hold it exactly."""
        kind = values.dtype.kind
        try:
            if kind in "OSUT":
                items = values.tolist()
                types = set(map(type, items)) - {type(None)}
                if not items and kind != "O":
                    return self.build([b"" if kind == "S" else ""])[:0]
                return self.build(items) if len(types) <= 1 and types <= {str, bytes, int, float, bool, date} else None
            if kind not in "biufmM" or values.dtype.isbuiltin == 2:
                return None
            values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
            column = self.build(values)
        except self.refusals:
            return None
        if (dtype := self.numpy_dtype(column)) is None or dtype != values.dtype:
            return None
        # Days are kept in 32 bits, and may have wrapped around.
        is_kept = kind not in "mM" or np.array_equal(self.present(column, "a time")[0], values[~np.isnat(values)])
        return column if is_kept else None

    def planes(self, rows: Array) -> list[Any] | None:
        """Each row of a 2-D array as a column, or None if the library cannot hold them exactly."""
        if len(rows) > 1 and rows.dtype.kind in "biuf" and rows.flags.c_contiguous and rows.dtype.isnative:
            return None if self.column(rows[0, :0]) is None else self.build_each(rows)
        columns = list(map(self.column, rows))
        return None if any(column is None for column in columns) else columns

    def build_each(self, rows: Array) -> list[Any]:
        return list(map(self.build, rows))

    def indicators(self, codes: Array, depth: int) -> list[Any]:
        """A column of bools for each code. The library keeps bits, so only a few are made as bytes at once."""
        step = 2**20 // max(len(codes), 1) + 1
        ramps = (np.arange(first, min(first + step, depth), dtype=codes.dtype) for first in range(0, depth, step))
        return [column for ramp in ramps for column in self.build_each(codes == ramp[:, np.newaxis])]

    def table(self, columns: list[Array], names: list[str]) -> Any:
        """1-D arrays as a Polars DataFrame or an Arrow Table."""
        held = list(map(self.column, columns))
        for column, values in zip(held, columns, strict=True):
            if column is None:
                raise TypeError(f"a table cannot hold these values of dtype {values.dtype}: use NumPy arrays")
        return self.joined(held, names)

    def cast_fill_value(self, value: Any, like: Any) -> Any:
        """The fill value as a column of one item, or an error if the dtype of `like` would change it."""
        if (dtype := self.numpy_dtype(like)) is not None:
            column = self.column(as_item(value, dtype, "fill_value").reshape(1))
        else:
            value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
            try:
                column = self.build([value], like)
                column = column if self.to_list(column) == [value] else None
            except self.refusals:
                column = None
        if column is None:
            raise ValueError(f"fill_value: dtype {self.dtype(like)} cannot hold {value!r}")
        return column

    def present(self, column: Any, name: str) -> tuple[Array, Array | None]:
        """`split`, or an error."""
        values, nulls = self.split(column)
        if values is None:
            raise TypeError(f"{name} has dtype {self.dtype(column)}, which a NumPy array cannot hold: cast it first")
        return values, nulls

    def to_numpy(self, array: Any, name: str) -> Array:
        """A column or a table, exactly."""
        parts = [self.present(column, name) for column in self.columns(array)]
        if any(nulls is not None for _, nulls in parts):
            raise ValueError(f"{name} has nulls, which a plain array cannot hold: use `.fill_null` first")
        return self._shaped(array, [values for values, _ in parts], name)

    def to_indices(self, array: Any, accept_nulls: bool) -> Array:
        """A gather's indices, where a null is out of every range."""
        parts = [self.present(column, "indices") for column in self.columns(array)]
        columns = [_with_nulls(as_indices(values), nulls) for values, nulls in parts]
        if not accept_nulls:
            firsts = [(int(nulls.argmax()), number) for number, (_, nulls) in enumerate(parts) if nulls is not None]
            if firsts:
                position = min(firsts)[: 1 if self.names(array) is None else 2]
                raise OutOfRangeError.about(None, "the index", position, 'is missing. Pass mode="fill" to accept it.')
        return self._shaped(array, columns, "indices")

    def _shaped(self, array: Any, columns: list[Array], name: str) -> Array:
        if self.names(array) is None:
            return columns[0]
        return _stacked(columns, name) if columns else np.empty(array.shape, np.int64)


def _with_nulls(indices: Array, nulls: Array | None) -> Array:
    if nulls is None:
        return indices
    fits = not indices.size or (int(indices.min()) >= NO_INDEX and int(indices.max()) < -NO_INDEX)
    result = np.full(len(nulls), NO_INDEX, np.int64 if fits else object)
    result[~nulls] = indices
    return result


def _stacked(columns: list[Array], name: str) -> Array:
    """Columns side by side, in one dtype that changes no value."""
    dtypes = {column.dtype for column in columns}
    kinds = {dtype.kind for dtype in dtypes}
    if len(dtypes) == 1:
        return np.stack(columns).T
    if kinds <= set("iuO") and np.result_type(*dtypes).kind in "fO":  # no one integer dtype holds them all
        return np.stack(columns, dtype=object).T
    if kinds <= set("biuf"):
        rows = np.stack(columns)
        wide = [(row, column) for row, column in zip(rows, columns, strict=True) if column.dtype.kind in "iu"]
        # Python compares an int with a float exactly, and floats hold every int below 2**53.
        if all(row[(big := abs(row) >= np.float64(2**53))].tolist() == column[big].tolist() for row, column in wide):
            return rows.T
    raise TypeError(f"no one dtype holds the columns of {name}, which are {sorted(map(str, dtypes))}: cast them first")
