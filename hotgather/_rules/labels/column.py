"""One column of a table, whichever library it comes from.

Each library has one function, `read_column`, which builds a `Column` with the functions here. They check its codes and
row offsets, so no later step needs to. The offsets of strings are checked later, as each string is read, because a
separate pass would take a good part of a look-up's time.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import groupby

import numpy as np

from hotgather._rules.errors import MalformedError
from hotgather._rules.labels.forms import DictionaryCodes, Labels, Part, RowOffsets, offsets_from_counts
from hotgather._rules.types import Array


class Categories(Enum):
    """What a column's dtype says about its categories."""

    NONE = "it is not categorical, though its values may be stored as codes"
    IN_USE = "they are the values that occur, sorted"
    LISTED = "they are those that the column lists, in that order, used or not"


@dataclass(slots=True)
class Column(Labels):
    """`parts` are its chunks: values or codes, each with its nulls. A column of lists has `rows` or a second axis."""

    categories: Categories = Categories.NONE

    def holds_lists(self) -> bool:
        return self.rows is not None or len(self.shape) > 1

    def as_categorical(self, categories: Categories) -> Column:
        return Column(self.shape, self.parts, self.rows, categories=categories)


def column_of(part: Part) -> Column:
    """A column of single values, in one chunk."""
    return Column((part.size,), [part])


def concatenate_chunks(chunks: Sequence[Column]) -> Column:
    """Concatenate chunks of one type. Neighbours that share their categories become one part."""
    if len(chunks) < 2:
        return chunks[0] if chunks else Column((0,), [])
    parts: list[Part] = []
    for shared, group in groupby((part for chunk in chunks for part in chunk.parts), _categories_id):
        neighbours = list(group)
        parts += neighbours if shared is None else [_concatenate_codes(neighbours)]
    rows = [chunk.rows for chunk in chunks if chunk.rows is not None]
    shape = (sum(chunk.shape[0] for chunk in chunks), *chunks[0].shape[1:])
    return Column(shape, parts, _concatenate_rows(rows) if rows else None)


def check_codes(codes: Array, count: int, nulls: Array | None = None, *, least: int = 0) -> None:
    """`least` is -1 in a library where that code means a null. The code under a null may be anything."""
    present = codes if nulls is None else codes[~nulls]
    if present.size and not _all_in_range(present, count) and (present.min() < least or present.max() >= count):
        is_bad = (codes < least) | (codes >= count)
        row = int((is_bad if nulls is None else is_bad & ~nulls).argmax())
        raise MalformedError(f"it has {count} categories, but its item {row} has the code {codes[row]}")


def part_from_codes(codes: Array, categories: Part, nulls: Array | None = None, *, least: int = 0) -> Part:
    """Check the codes, and return them as a part in which every null has the code -1."""
    check_codes(codes, categories.size, nulls, least=least)
    if nulls is not None or codes.dtype.kind == "u":
        codes = codes.astype(np.int32 if categories.size < 2**31 else np.int64)
    if nulls is not None:
        codes[nulls] = -1
    return Part(DictionaryCodes(codes, categories))


def check_offsets(offsets: Array, items: int) -> None:
    """Row offsets must never decrease, and must lie from 0 to `items`."""
    if (falls := offsets[1:] < offsets[:-1]).any():
        row = int(falls.argmax())
        raise MalformedError(f"the offsets of its row {row} fall from {offsets[row]} to {offsets[row + 1]}")
    if offsets[0] < 0 or offsets[-1] > items:
        raise MalformedError(f"it has {items} items, but its offsets run from {offsets[0]} to {offsets[-1]}")


def column_of_lists(items: Part, offsets: Array, nulls: Array | None) -> Column:
    """The offsets are checked already, and start at zero."""
    if nulls is not None:
        items = with_nulls(items, nulls.repeat(np.diff(offsets)))  # a null list may still span items
    return Column((len(offsets) - 1,), [items], RowOffsets(offsets, nulls))


def with_nulls(part: Part, nulls: Array) -> Part:
    """The part, with these items null too."""
    if not nulls.any():
        return part
    if isinstance(part.values, DictionaryCodes):
        codes = part.values.codes.copy()
        codes[nulls] = -1
        return Part(DictionaryCodes(codes, part.values.categories))
    return Part(part.values, nulls if part.nulls is None else nulls | part.nulls)


def _all_in_range(codes: Array, count: int) -> bool:
    """Whether all codes are in `range(count)`. One pass is enough, as a negative code is large when read unsigned."""
    return int(codes.view(f"u{codes.itemsize}").max()) < min(count, 2 ** (8 * codes.itemsize - 1))


def _categories_id(part: Part) -> int | None:
    return id(part.values.categories) if isinstance(part.values, DictionaryCodes) else None


def _concatenate_codes(parts: list[Part]) -> Part:
    coded = [part.values for part in parts if isinstance(part.values, DictionaryCodes)]
    return Part(DictionaryCodes(np.concatenate([each.codes for each in coded]), coded[0].categories))


def _concatenate_rows(rows: list[RowOffsets]) -> RowOffsets:
    nulls = [np.zeros(len(each.offsets) - 1, bool) if each.nulls is None else each.nulls for each in rows]
    return RowOffsets(
        offsets_from_counts(np.concatenate([np.diff(each.offsets) for each in rows])), np.concatenate(nulls)
    )
