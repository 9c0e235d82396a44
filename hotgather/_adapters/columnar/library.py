"""The operations that Polars and Arrow each provide, and the lossless conversions to and from NumPy built on them."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Protocol, Self, TypeIs

import numpy as np

from hotgather._adapters.base import NO_INDEX
from hotgather._adapters.tables import TableLibrary
from hotgather._host.from_dummies import Decoded
from hotgather._host.tables import TagCodes, encode_transposed
from hotgather._rules.arrays import as_indices
from hotgather._rules.errors import OutOfRangeError
from hotgather._rules.types import EXACT_IN_FLOATS, Array, DType, HasShape
from hotgather._rules.values import as_item

_SCALAR_TYPES = {str, bytes, int, float, bool, date}  # both libraries store these without loss


class SeriesLike(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, rows: slice, /) -> Self: ...


class FrameLike(HasShape, Protocol):
    def __len__(self) -> int: ...


class ColumnarLibrary[Series: SeriesLike, Frame: FrameLike](TableLibrary[Series, Frame]):
    """A library of typed columns with nulls."""

    # What the library raises for a value that a dtype cannot represent.
    conversion_errors: tuple[type[Exception], ...]

    # Inspecting

    @abstractmethod
    def is_table(self, array: Series | Frame) -> TypeIs[Frame]: ...

    @abstractmethod
    def dtype(self, column: Series) -> object:
        """The library's own dtype object."""

    @abstractmethod
    def numpy_dtype(self, column: Series) -> DType | None:
        """The equivalent NumPy dtype of numbers or times, if there is one."""

    # Reading values

    @abstractmethod
    def zero_copy_view(self, column: Series) -> Array | None:
        """A view of the column's memory, if it is one chunk of integers or floats with no nulls."""

    @abstractmethod
    def try_non_null_values(self, column: Series) -> tuple[Array | None, Array | None]:
        """The values that are not null, or None if NumPy cannot represent them; and a mask of the nulls, if any."""

    @abstractmethod
    def item(self, column: Series) -> object:
        """The value in a column of length one."""

    def non_null_values(self, column: Series, name: str) -> tuple[Array, Array | None]:
        """Like `try_non_null_values`, but raise if NumPy cannot represent the values."""
        values, nulls = self.try_non_null_values(column)
        if values is None:
            raise TypeError(f"{name} has dtype {self.dtype(column)}, which a NumPy array cannot hold: cast it first")
        return values, nulls

    def to_numpy(self, array: Series | Frame, name: str) -> Array:
        """Convert a column or a table, and raise if that would change a value."""
        pairs = [self.non_null_values(column, name) for column in self.columns(array)]
        if any(nulls is not None for _, nulls in pairs):
            raise ValueError(f"{name} has nulls, which a plain array cannot hold: use `.fill_null` first")
        return self._in_shape_of(array, [values for values, _ in pairs], name)

    def to_indices(self, array: Series | Frame, accept_nulls: bool) -> Array:
        """Convert a gather's indices. A null becomes `NO_INDEX`, which is out of range for every axis."""
        pairs = [self.non_null_values(column, "indices") for column in self.columns(array)]
        columns = [_insert_no_index(as_indices(values), nulls) for values, nulls in pairs]
        if not accept_nulls:
            first_nulls = [(int(nulls.argmax()), n) for n, (_, nulls) in enumerate(pairs) if nulls is not None]
            if first_nulls:
                row, column = min(first_nulls)
                position = (row, column) if self.is_table(array) else (row,)
                raise OutOfRangeError.about(None, "the index", position, 'is missing. Pass mode="fill" to accept it.')
        return self._in_shape_of(array, columns, "indices")

    def _in_shape_of(self, array: Series | Frame, columns: list[Array], name: str) -> Array:
        if not self.is_table(array):
            return columns[0]
        return _stack_exactly(columns, name) if columns else np.empty(array.shape, np.int64)

    # Making columns

    @abstractmethod
    def make_column(self, values: Array | Sequence[object], like: Series | None = None) -> Series:
        """A column with the dtype, class and name of `like`. Nothing checks that the values are unchanged."""

    @abstractmethod
    def empty_column(self, dtype: object) -> Series | None:
        """A column with no rows, or None if `dtype` is not one of the library's own."""

    @abstractmethod
    def take(self, column: Series, positions: Array) -> Series:
        """The values at these positions, with a null for each -1, in a column of the same class."""

    @abstractmethod
    def concat(self, columns: list[Series]) -> Series:
        """Columns of one dtype, end to end, with no name."""

    def make_columns(self, rows: Array) -> list[Series]:
        """`make_column` for each row of a 2-D array."""
        return list(map(self.make_column, rows))

    def exact_column(self, values: Array) -> Series | None:
        """A 1-D array as a column, or None if the library cannot represent it exactly."""
        kind = values.dtype.kind
        try:
            if kind in "OSUT":
                items = values.tolist()
                if not items and kind != "O":  # the library needs an item to infer the dtype from
                    return self.make_column([b"" if kind == "S" else ""])[:0]
                types = set(map(type, items)) - {type(None)}
                return self.make_column(items) if len(types) <= 1 and types <= _SCALAR_TYPES else None
            if kind not in "biufmM" or values.dtype.isbuiltin == 2:
                return None
            values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
            column = self.make_column(values)
        except self.conversion_errors:
            return None
        dtype = self.numpy_dtype(column)
        if dtype is None or dtype != values.dtype:
            return None
        # Days are stored in 32 bits, and may have wrapped around.
        if kind in "mM" and not np.array_equal(self.non_null_values(column, "a time")[0], values[~np.isnat(values)]):
            return None
        return column

    def exact_columns(self, rows: Array) -> list[Series] | None:
        """Each row of a 2-D array as a column, or None if the library cannot represent them exactly."""
        if len(rows) > 1 and rows.dtype.kind in "biuf" and rows.flags.c_contiguous and rows.dtype.isnative:
            # For numbers only the dtype matters, so one empty column is a sufficient check.
            return None if self.exact_column(rows[0, :0]) is None else self.make_columns(rows)
        columns = [column for column in map(self.exact_column, rows) if column is not None]
        return columns if len(columns) == len(rows) else None

    def indicator_columns(self, codes: Array, depth: int) -> list[Series]:
        """A column of bools for each code. The library stores bits, so only about 1 MiB exists as bytes at a time."""
        step = 2**20 // max(len(codes), 1) + 1
        columns = []
        for first in range(0, depth, step):
            batch = np.arange(first, min(first + step, depth), dtype=codes.dtype)
            columns += self.make_columns(codes == batch[:, np.newaxis])
        return columns

    def tag_columns(self, tags: TagCodes, depth: int) -> list[Series]:
        """`indicator_columns` for tags. Each batch takes a pass over them, so it is larger."""
        step = 2**24 // max(tags.row_count, 1) + 1
        columns = []
        for first in range(0, depth, step):
            size = min(step, depth - first)
            batch = tags if size == depth else tags.between(first, first + size)
            columns += self.make_columns(encode_transposed([batch], [size], tags.row_count, np.dtype(bool)))
        return columns

    def take_or_fill(self, column: Series, positions: Array, fill_value: object) -> Series:
        """Like `take`, but -1 gives `fill_value` unless that is None."""
        taken = self.take(column, positions)
        if fill_value is None:
            return taken
        fill, missing = self.cast_fill_value(fill_value, column), positions < 0
        return self.fill_where(taken, missing, fill) if missing.any() else taken

    def fill_where(self, column: Series, mask: Array, fill: Series) -> Series:
        """Replace the masked values with the one item of the column `fill`."""
        return self.take(self.concat([column, fill]), np.where(mask, len(column), np.arange(len(column))))

    def cast_fill_value(self, value: object, like: Series) -> Series:
        """The fill value as a column of one item, or an error if the dtype of `like` would change it."""
        if (dtype := self.numpy_dtype(like)) is not None:
            column = self.exact_column(as_item(value, dtype, "fill_value").reshape(1))
        else:
            value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
            try:
                column = self.make_column([value], like)
                column = column if self.to_list(column) == [value] else None
            except self.conversion_errors:
                column = None
        if column is None:
            raise ValueError(f"fill_value: dtype {self.dtype(like)} cannot hold {value!r}")
        return column

    # Making tables

    @abstractmethod
    def make_table(self, columns: list[Series], names: list[str]) -> Frame: ...

    @abstractmethod
    def empty_table(self, rows: int, like: Frame | None = None) -> Frame:
        """A table with so many rows and no columns, of the same class as `like`."""

    def make_decoded_table(self, columns: Iterable[Decoded], dummies: Frame) -> Frame:
        decoded = {}
        for name, categories, codes in columns:
            if categories and not isinstance(categories[-1], str | None):
                raise TypeError(f"default_category must be text or None, as the names are, not {categories[-1]!r}")
            decoded[name] = self.take(self.make_column(categories, self.make_column([""])), codes)
        return self.make_table(list(decoded.values()), list(decoded)) if decoded else self.empty_table(len(dummies))

    def make_encoded_table(self, encoded: Array, names: list[str], like: Frame) -> Frame:
        columns = self.exact_columns(np.ascontiguousarray(encoded.T))
        if columns is None:
            raise TypeError(f"a table of this library cannot hold dtype {encoded.dtype}")
        return self.make_table(columns, names) if columns else self.empty_table(len(like))

    def make_table_like(self, table: Frame, columns: list[Series], origins: list[int]) -> Frame:
        """A table whose columns have the names and metadata of those at the positions `origins` in `table`."""
        names = self.names(table) or []
        return self.make_table(columns, [names[origin] for origin in origins])

    def select_and_append(self, table: Frame, kept: list[int], columns: list[Series], names: list[str]) -> Frame:
        """The columns of `table` at the positions `kept`, followed by new ones."""
        if not kept and not columns:
            return self.empty_table(len(table))
        old_columns, old_names = self.columns(table), self.names(table) or []
        return self.make_table([old_columns[n] for n in kept] + columns, [old_names[n] for n in kept] + names)


def _insert_no_index(indices: Array, nulls: Array | None) -> Array:
    if nulls is None:
        return indices
    fits_int64 = not indices.size or (int(indices.min()) >= NO_INDEX and int(indices.max()) < -NO_INDEX)
    result = np.full(len(nulls), NO_INDEX, np.int64 if fits_int64 else object)
    result[~nulls] = indices
    return result


def _stack_exactly(columns: list[Array], name: str) -> Array:
    """Columns side by side, in one dtype that changes no value."""
    dtypes = {column.dtype for column in columns}
    kinds = {dtype.kind for dtype in dtypes}
    if len(dtypes) == 1:
        return np.stack(columns).T
    if kinds <= set("iuO") and np.result_type(*dtypes).kind in "fO":  # no one integer dtype covers them all
        return np.stack(columns, dtype=object).T
    if kinds <= set("biuf"):
        rows = np.stack(columns)
        if not any(map(_is_rounded, columns, rows, strict=True)):
            return rows.T
    raise TypeError(f"no one dtype holds the columns of {name}, which are {sorted(map(str, dtypes))}: cast them first")


def _is_rounded(original: Array, promoted: Array) -> bool:
    if original.dtype.kind not in "iu":
        return False
    is_large = abs(promoted) >= np.float64(EXACT_IN_FLOATS)
    # Unlike NumPy, Python compares an int with a float exactly.
    return bool(promoted[is_large].tolist() != original[is_large].tolist())
