"""The few forms that any container of labels takes."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from hotgather._rules.errors import malformed_text_error
from hotgather._rules.types import Array, Box, DType, Shape

MAX_INLINE_BYTES = 12  # the longest string, in bytes, that is stored inside its view
_INDEX_DTYPES = np.dtype(np.int32), np.dtype(np.int64)


@dataclass(slots=True)
class Text:
    """Strings in Arrow's layouts: offsets into one buffer, or views of 16 bytes that point into a list of buffers."""

    entries: Array  # 1-D offsets, one more than there are strings; or 2-D views, with four int32 for each string
    buffers: Sequence[Array]
    is_bytes: bool

    def __len__(self) -> int:
        return len(self.entries) - 1 if self.entries.ndim == 1 else len(self.entries)

    def __getitem__(self, cut: slice) -> Text:
        stop = cut.stop + 1 if self.entries.ndim == 1 else cut.stop
        return replace(self, entries=self.entries[cut.start : stop])

    def take(self, positions: Array) -> Text:
        if self.entries.ndim == 2:
            return replace(self, entries=self.entries[positions])
        starts, ends, data = self.entries[positions], self.entries[positions + 1], self.buffers[0].data
        if self._outside_buffer(starts, ends).any():
            raise malformed_text_error()
        joined = b"".join([data[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)])
        return Text(offsets_from_counts(ends - starts), [np.frombuffer(joined, np.uint8)], self.is_bytes)

    def check(self, nulls: Array | None) -> None:
        """Raise if a string that is not null lies outside the buffers. The compiled look-up has its own check."""
        if self.entries.ndim == 1:
            starts, ends = self.entries[:-1], self.entries[1:]
            if (
                self.entries[0] >= 0
                and self.entries[-1] <= len(self.buffers[0])
                and not np.count_nonzero(ends < starts)
            ):
                return
            is_broken = self._outside_buffer(starts, ends)
        else:
            sizes, _, sources, starts = self.entries.view(np.uint32).T  # so that a negative one is too large
            if not np.count_nonzero(sizes > MAX_INLINE_BYTES):
                return
            room = np.array([*map(len, self.buffers), 0]).take(sources, mode="clip")
            is_broken = (sizes > MAX_INLINE_BYTES) & (sizes > room - starts)
        if np.count_nonzero(is_broken if nulls is None else is_broken & ~nulls):
            raise malformed_text_error()

    def _outside_buffer(self, starts: Array, ends: Array) -> Array:
        outside: Array = (starts < 0) | (ends < starts) | (ends > len(self.buffers[0]))
        return outside

    def tolist(self) -> list[Any]:
        """Call `check` first, or a broken string would be cut short."""
        if self.entries.ndim == 1:
            offsets, data = self.entries.tolist(), self.buffers[0].data
            first = max(min(offsets), 0)
            text = bytes(data[first : max(offsets)])
            items = [text[start - first : end - first] for start, end in pairwise(offsets)]
        else:
            # The view of a null may point anywhere.
            buffers: dict[int, bytes | memoryview] = defaultdict(bytes, enumerate(each.data for each in self.buffers))
            inline = self.entries.tobytes()
            items = [
                inline[16 * row + 4 : 16 * row + 4 + size]
                if size <= MAX_INLINE_BYTES
                else bytes(buffers[source][at : at + size])
                for row, (size, _, source, at) in enumerate(self.entries.tolist())
            ]
        return items if self.is_bytes else [item.decode(errors="surrogateescape") for item in items]


@dataclass(slots=True)
class DictionaryCodes:
    """Codes into a list of categories. A missing label has the code -1, so a part of this form needs no null mask."""

    codes: Array
    categories: Part
    is_factorized: bool = False  # the categories are known to be distinct strings or bytes that are all in use

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, cut: slice) -> DictionaryCodes:
        return DictionaryCodes(self.codes[cut], self.categories)

    def drop_unused(self) -> DictionaryCodes:
        """Drop unused categories if they far outnumber the rows, so that the cost depends only on the rows."""
        if len(self.categories.values) <= 8 * len(self.codes):
            return self
        codes, used = compact_codes(self.codes)
        return DictionaryCodes(codes, self.categories.take(used))


# An array holds numbers, times, NumPy's strings or objects. A list holds objects.
type PartValues = Array | list[Any] | Text | DictionaryCodes


class Part(NamedTuple):
    """Labels of one form. Only an array may have several axes, and only as the sole part."""

    values: PartValues
    nulls: Array | None = None

    def cut(self, start: int, stop: int) -> Part:
        return Part(self.values[start:stop], None if self.nulls is None else self.nulls[start:stop])

    def take(self, positions: Array) -> Part:
        """Some items of a flat part, in the same form."""
        values, nulls = self.values, None if self.nulls is None else self.nulls[positions]
        if isinstance(values, DictionaryCodes):
            return Part(DictionaryCodes(values.codes[positions], values.categories), nulls)
        if isinstance(values, Text):
            return Part(values.take(positions), nulls)
        return Part([values[at] for at in positions] if isinstance(values, list) else values[positions], nulls)

    def tolist(self) -> list[Any]:
        values = self.values
        if isinstance(values, Text):
            values.check(self.nulls)
        if isinstance(values, DictionaryCodes):
            values = values.drop_unused()
            items: list[Any] = object_array([*values.categories.tolist(), None])[values.codes].tolist()
        elif isinstance(values, np.ndarray):
            items = list(values.flat) if values.dtype.kind in "mM" else values.ravel().tolist()
        else:
            items = values if isinstance(values, list) else values.tolist()
        if self.nulls is None:
            return items
        return [None if null else item for item, null in zip(items, self.nulls.ravel().tolist(), strict=True)]

    def item(self, at: int) -> Any:
        if not isinstance(self.values, np.ndarray):
            return self.cut(at, at + 1).tolist()[0]
        cell: Box = (*(slice(index, index + 1) for index in np.unravel_index(at, self.values.shape)), ...)
        return Part(self.values[cell], None if self.nulls is None else self.nulls.flat[at : at + 1]).tolist()[0]

    @property
    def size(self) -> int:
        return self.values.size if isinstance(self.values, np.ndarray) else len(self.values)


class RowOffsets(NamedTuple):
    """The offset of each row's labels, with one more for the end, and a mask of the rows that are null."""

    offsets: Array
    nulls: Array | None = None


@dataclass(slots=True)
class Labels:
    """Labels stored as consecutive parts. With `rows`, each element of `shape` is a list of any number of labels."""

    shape: Shape
    parts: Sequence[Part]
    rows: RowOffsets | None = None
    order: Literal["C", "F"] = "C"  # "F" for the columns of a table

    def reshape_flat(self, flat: Array) -> Array:
        """Give an array with one value for each label the labels' shape. With `rows`, it stays flat."""
        return flat.reshape(self.shape, order=self.order) if self.rows is None else flat.reshape(-1)

    def tolist(self) -> list[Any]:
        """Flat, and in C order."""
        items = self.parts[0].tolist() if len(self.parts) == 1 else [x for part in self.parts for x in part.tolist()]
        return items if self.order == "C" else self.reshape_flat(object_array(items)).ravel().tolist()

    def item(self, position: Shape) -> Any:
        if self.rows is None:
            at = int(np.ravel_multi_index(position, self.shape, order=self.order)) if self.shape else 0
        else:
            row = int(np.ravel_multi_index(position[:-1], self.shape)) if self.shape else 0
            if self.rows.nulls is not None and self.rows.nulls[row]:
                return None
            at = int(self.rows.offsets[row]) + position[-1]
        for part in self.parts:
            if at < part.size:
                break
            at -= part.size
        return part.item(at)


def stack_columns(shape: Shape, columns: Sequence[Labels]) -> Labels:
    """The columns of a table, side by side."""
    if any(column.rows is not None or len(column.shape) > 1 for column in columns):
        raise TypeError("a column of the table holds lists, where labels belong: pass that column alone to multi_hot")
    return Labels(shape, [part for column in columns for part in column.parts], order="F")


def compact_codes(codes: Array) -> tuple[Array, Array]:
    """Renumber codes to skip unused categories, and also return the old codes that are used. A null stays -1."""
    used, codes = np.unique(codes, return_inverse=True)
    if used.size and used[0] < 0:
        return codes - 1, used[1:]
    return codes, used


def object_array(items: Collection[object]) -> Array:
    """A flat array of exactly these items. `np.array` would go into tuples, and pad text to the longest."""
    return np.fromiter(items, object, len(items))


def offsets_from_counts(counts: Sequence[int] | Array) -> Array:
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def index_dtype(*sizes: int) -> DType:
    """The dtype of a sparse result's indices and offsets, as SciPy chooses it."""
    return _INDEX_DTYPES[max(sizes) >= 2**31 - 1]
