"""A `Column` from Arrow's C data interface, which PyArrow and Polars both export. Buffers are not copied."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from hotgather._adapters.columnar.arrow_objects import decimals, times_of_day, zoned_times
from hotgather._adapters.columnar.arrow_structs import ArrowArray, ArrowSchema, buffer_view, exported_chunks
from hotgather._host.factorize import factorize
from hotgather._rules.errors import MalformedError
from hotgather._rules.labels.column import (
    Column,
    check_offsets,
    column_of,
    column_of_lists,
    concatenate_chunks,
    part_from_codes,
    with_nulls,
)
from hotgather._rules.labels.forms import (
    MAX_INLINE_BYTES,
    DictionaryCodes,
    Part,
    Text,
    object_array,
    offsets_from_counts,
)
from hotgather._rules.types import Array

# The keys of these tables are from Arrow's format strings, which name the type of an array.
_NUMBERS = dict(zip("cCsSiIlLefg", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"], strict=True))
_UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns"}
_OFFSETS = {"+l": "i4", "+L": "i8", "+vl": "i4", "+vL": "i8", "u": "i4", "U": "i8", "z": "i4", "Z": "i8"}
_FEW_BUFFERS = 16


class UnsupportedTypeError(TypeError):
    """The column holds records or nested lists, which only its own library can turn into Python's objects."""


def read_arrow(column: object) -> Column:
    """A column that exports itself as an Arrow array or stream."""
    dictionaries: dict[Hashable, Part] = {}
    return concatenate_chunks([_Node(*chunk, dictionaries).column() for chunk in exported_chunks(column)])


class _Node:
    """Some rows of one array in a chunk: of the chunk itself, of its items, or of its dictionary."""

    def __init__(
        self, schema: ArrowSchema, array: ArrowArray, owner: object, dictionaries: dict[Hashable, Part]
    ) -> None:
        self._schema, self._array, self._owner, self._dictionaries = schema, array, owner, dictionaries
        self._format: str = schema.format.decode()
        self._start: int = array.offset
        self._length: int = array.length

    def column(self) -> Column:
        if self._format in ("+l", "+L"):  # lists
            items, offsets = self._child(0), self._offsets()
            check_offsets(offsets, items._length)
            first, end = int(offsets[0]), int(offsets[-1])
            return column_of_lists(items._slice(first, end).part(), offsets - first, self._nulls())
        if self._format in ("+vl", "+vL"):
            return self._list_views()
        if self._format.startswith("+w:"):  # lists of a fixed size
            size, nulls = int(self._format[3:]), self._nulls()
            part = self._child(0)._slice(self._start * size, (self._start + self._length) * size).part()
            return Column((self._length, size), [part if nulls is None else with_nulls(part, nulls.repeat(size))])
        return column_of(self.part())

    def part(self) -> Part:
        """Read rows that are single values, and not lists."""
        kind = self._format
        if kind == "n":  # the null type
            return Part(object_array([None] * self._length), np.ones(self._length, bool))
        if kind == "+r":
            return self._runs()
        if kind.startswith("+"):  # the other nested types
            raise UnsupportedTypeError(kind)
        nulls = self._nulls()
        if self._schema.dictionary:
            return part_from_codes(self._items(_NUMBERS[kind]), self._dictionary(), nulls)
        if kind in _NUMBERS:
            return Part(self._items(_NUMBERS[kind]), nulls)
        if kind == "b":
            return Part(self._bits(1), nulls)
        if kind in _OFFSETS:  # strings or bytes
            # Only the last offset of the whole array is known to lie within its buffer.
            offsets = self._offsets()
            all_offsets = offsets if self._length == self._array.length else self._unsliced()._offsets()
            size = int(all_offsets[-1])
            return Part(Text(offsets, [self._buffer(2, size, "u1")], is_bytes=kind in "zZ"), nulls)
        if kind in ("vu", "vz"):
            return Part(self._string_views(), nulls)
        if kind.startswith("t") and not kind.startswith("ti"):  # "ti" is an interval
            return self._times(nulls)
        if kind == "w:0":
            return Part(object_array([b""] * self._length), nulls)
        if kind.startswith("w:"):  # bytes of a fixed size
            return _as_objects(self._items(f"V{kind[2:]}"), nulls, list)
        if kind.startswith("d:"):
            _, scale, *width = map(int, kind[2:].split(","))
            bits = width[0] if width else 128
            return _as_objects(self._items(f"V{bits // 8}"), nulls, partial(decimals, scale=scale))
        raise UnsupportedTypeError(kind)

    def _times(self, nulls: Array | None) -> Part:
        kind, unit, zone = self._format[1], self._format[2], self._format[4:]
        if kind == "d":  # dates
            return Part(self._items("i4" if unit == "D" else "M8[ms]").astype("M8[D]"), nulls)
        if kind == "t":
            ticks = self._items("i4" if unit in "sm" else "i8")
            return _as_objects(ticks, nulls, partial(times_of_day, unit=unit))
        if zone:
            return _as_objects(self._items("i8"), nulls, partial(zoned_times, unit=unit, zone_name=zone))
        dtype = "M8" if kind == "s" else "m8"  # timestamps, or else durations
        return Part(self._items(f"{dtype}[{_UNITS[unit]}]"), nulls)

    def _string_views(self) -> Text:
        views, count = self._items("V16").view(np.int32).reshape(-1, 4), self._array.n_buffers - 3
        sizes = self._buffer(count + 2, count, "i8")
        numbers: Sequence[int] = range(count)
        # A slice lists all the buffers of its whole array. Where they are many for its rows, keep only those in use.
        if count > _FEW_BUFFERS + len(views) // 64:
            is_long = (views[:, 0] > MAX_INLINE_BYTES) & (views[:, 2] >= 0) & (views[:, 2] < count)
            used, views = np.unique(views[is_long, 2]), views.copy()
            views[is_long, 2] = used.searchsorted(views[is_long, 2])
            numbers = used.tolist()
        buffers = [self._buffer(2 + number, int(sizes[number]), "u1") for number in numbers]
        return Text(views, buffers, is_bytes=self._format == "vz")

    def _dictionary(self) -> Part:
        """Chunks often share a dictionary, so it is cached by the addresses of its buffers."""
        array = self._array.dictionary[0]
        node = _Node(self._schema.dictionary[0], array, self._owner, self._dictionaries)
        if array.dictionary or array.n_children:
            return node.part()
        buffers = array.buffers[: array.n_buffers]
        if node._format in ("vu", "vz"):
            buffers.pop()  # the last buffer lists the sizes of the others, and each export allocates a new one
        identity = (array.offset, array.length, *buffers)
        if identity not in self._dictionaries:
            self._dictionaries[identity] = node.part()
        return self._dictionaries[identity]

    def _runs(self) -> Part:
        """Read a run-end encoded array as codes into its values."""
        run_ends, values, end = self._child(0), self._child(1), self._start + self._length
        ends = run_ends._items(_NUMBERS[run_ends._format])
        first, last = ends.searchsorted([self._start, end - 1], "right").tolist() if self._length else (0, -1)
        if not first - 1 <= last < min(len(ends), values._length):
            raise MalformedError(f"its runs do not cover its {self._length} rows")
        offsets = np.concatenate([[0], np.minimum(ends[first : last + 1], end) - self._start], dtype=np.int64)
        check_offsets(offsets, self._length)
        codes = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
        return part_from_codes(codes, values._slice(first, last + 1).part())

    def _list_views(self) -> Column:
        """Each list has its own start and size, so the items become codes into those that are stored."""
        items, nulls, dtype = self._child(0), self._nulls(), _OFFSETS[self._format]
        starts, sizes = self._items(dtype).astype(np.int64), self._items(dtype, 2).astype(np.int64)
        if nulls is not None:
            sizes[nulls] = 0
        is_bad = (sizes != 0) & ((sizes < 0) | (starts < 0) | (sizes > items._length - starts))
        if is_bad.any():
            raise MalformedError(f"it has {items._length} items, but its row {is_bad.argmax()} lies outside them")
        offsets = offsets_from_counts(sizes)
        positions = (starts - offsets[:-1]).repeat(sizes) + np.arange(offsets[-1])
        first, end = (int(positions.min()), int(positions.max()) + 1) if positions.size else (0, 0)
        return column_of_lists(part_from_codes(positions - first, items._slice(first, end).part()), offsets, nulls)

    def _child(self, number: int) -> _Node:
        return _Node(self._schema.children[number][0], self._array.children[number][0], self._owner, self._dictionaries)

    def _unsliced(self) -> _Node:
        return _Node(self._schema, self._array, self._owner, self._dictionaries)

    def _slice(self, first: int, end: int) -> _Node:
        """Some of the rows, so that a slice of a long array reads no more than it has."""
        node = self._unsliced()
        node._start, node._length = self._start + first, end - first
        return node

    def _buffer(self, number: int, count: int, dtype: DTypeLike) -> Array:
        return buffer_view(self._array, number, count, dtype, self._owner)

    def _items(self, dtype: DTypeLike, number: int = 1) -> Array:
        if not self._length:  # then there may be no buffer
            return np.empty(0, dtype)
        return self._buffer(number, self._start + self._length, dtype)[self._start :]

    def _offsets(self) -> Array:
        if not self._length:
            return np.zeros(1, _OFFSETS[self._format])
        return self._buffer(1, self._start + self._length + 1, _OFFSETS[self._format])[self._start :]

    def _bits(self, number: int) -> Array:
        if not self._length:
            return np.empty(0, bool)
        packed = self._buffer(number, (self._start + self._length + 7) // 8, "u1")[self._start // 8 :]
        return np.unpackbits(packed, bitorder="little")[self._start % 8 :][: self._length].view(bool)

    def _nulls(self) -> Array | None:
        return ~self._bits(0) if self._array.null_count and self._array.buffers[0] else None


def _as_objects(stored: Array, nulls: Array | None, convert: Callable[[list[Any]], list[Any]]) -> Part:
    """Factorize first, so that each distinct value is converted once, and the arbitrary bytes under a null never."""
    codes, distinct = factorize(column_of(Part(stored, nulls)))
    return Part(DictionaryCodes(codes, Part(object_array(convert(distinct.tolist())))))
