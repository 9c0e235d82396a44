"""The rule for values out of range, as `_rules/bounds.py` has it, on a library's own arrays."""

from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from hotgather._array_api.library import Library
from hotgather._rules.bounds import Rule, representable_labels
from hotgather._rules.labels.keys import UNKNOWN, Keys
from hotgather._rules.types import DType, number_kind


class IndexValues(NamedTuple):
    """Indices in the library's index dtype. Each mask is None where it cannot be true."""

    numbers: Any
    dtype: DType  # that they had
    too_large: Any = None  # unsigned, and now negative
    absent: Any = None  # NaN
    fractional: Any = None


class Resolved(NamedTuple):
    positions: Any  # out of range where they are missing or bad
    missing: Any
    bad: Any


def either(*masks: Any) -> Any:
    given = [mask for mask in masks if mask is not None]
    return reduce(or_, given) if given else None


def as_index_values(library: Library, indices: Any) -> IndexValues:
    xp, dtype, index = library.xp, library.numpy_dtype(indices.dtype), library.index_dtype
    if number_kind(dtype) != "float":
        numbers = library.astype(indices, index)
        return IndexValues(
            numbers, dtype, numbers < 0 if dtype.kind == "u" and dtype.itemsize == index.itemsize else None
        )
    floats = indices if dtype.itemsize >= 4 else library.astype(indices, np.dtype(np.float32))
    absent, end = xp.isnan(floats), 2.0 ** (8 * index.itemsize - 1)
    fractional = (xp.isinf(floats) | (library.comparable(floats) != library.comparable(xp.floor(floats)))) & ~absent
    numbers = library.astype(xp.where((floats > -end) & (floats < end), floats, -end), index)
    return IndexValues(numbers, dtype, None, absent, fractional)


def ignored_among(library: Library, values: IndexValues, rule: Rule) -> Any:
    held = representable_labels(dict.fromkeys((rule.ignore, *rule.extra_ignored), 0), values.dtype, library.index_dtype)
    masks = (values.numbers == number for number, _ in held)
    return either(*masks, values.absent if rule.ignores_missing else None)


def resolve(library: Library, values: IndexValues, size: Any, rule: Rule) -> Resolved:
    xp, numbers, largest = library.xp, values.numbers, int(np.iinfo(library.index_dtype).max)
    ignored, moves = ignored_among(library, values, rule), rule.mode in ("clip", "wrap") and not is_empty(size)
    if values.too_large is not None:
        # Such a value is 2 * (largest + 1) more than it seems.
        beyond = (numbers & largest) % size - (size - 1 - largest % size) if moves and rule.mode == "wrap" else largest
        numbers = xp.where(values.too_large, beyond, numbers)
    if rule.wrap_negative:
        numbers = xp.where(numbers < 0, numbers + size, numbers)

    outside = None
    if moves:
        numbers = numbers % size if rule.mode == "wrap" else clipped(library, numbers, size)
    else:
        outside = (numbers < 0) | (numbers >= size)
    if ignored is not None:
        numbers = xp.where(ignored, -1, numbers)
    if rule.mode == "fill" or outside is None:
        return Resolved(numbers, either(outside, ignored), values.fractional)
    return Resolved(numbers, ignored, either(outside if ignored is None else outside & ~ignored, values.fractional))


def looked_up(library: Library, values: IndexValues, keys: Keys) -> IndexValues:
    """Labels as the columns of integer classes: each is a column, UNKNOWN or IGNORED."""
    xp, index = library.xp, library.index_dtype
    table = np.array(representable_labels(keys.columns, values.dtype, index) or [(0, UNKNOWN)], index)
    known, columns = library.from_numpy(table[:, 0]), library.from_numpy(table[:, 1])
    numbers = xp.reshape(values.numbers, (-1,))
    places = clipped(library, xp.searchsorted(known, numbers), len(table))
    found = xp.where(library.take(known, places, 0) == numbers, library.take(columns, places, 0), UNKNOWN)
    found = xp.reshape(found, values.numbers.shape)
    if values.absent is not None:
        found = xp.where(values.absent, keys.missing, found)
    return IndexValues(found, index, fractional=values.fractional)


def clipped(library: Library, positions: Any, size: Any) -> Any:
    """Not by `clip`, which for CuPy waits for the device."""
    first, last = (library.item(end, library.index_dtype) for end in (0, size - 1))
    return library.xp.minimum(library.xp.maximum(positions, first), last)


def is_empty(size: Any) -> bool:
    """A symbol never stands for zero."""
    return isinstance(size, int) and size == 0
