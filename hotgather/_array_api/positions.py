"""The rule for values out of range, as `_rules/bounds.py` has it, on a library's own arrays."""

from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from hotgather._array_api.library import Library
from hotgather._rules.bounds import Rule, representable_labels
from hotgather._rules.labels.keys import UNKNOWN, Keys
from hotgather._rules.types import DeviceArray, DType, number_kind

type Mask = DeviceArray | None
"""An array of bools, or None if the dtype or the options show that none of them can be true."""


class IndexValues(NamedTuple):
    """Indices in the library's index dtype, with masks of those that this dtype cannot show."""

    numbers: DeviceArray
    dtype: DType  # before the cast
    too_large: Mask = None  # unsigned, and negative since the cast
    is_nan: Mask = None
    fractional: Mask = None


class Resolved(NamedTuple):
    positions: DeviceArray  # out of range where they are missing or bad
    missing: Mask
    bad: Mask


def either(*masks: Mask) -> Mask:
    given = [mask for mask in masks if mask is not None]
    return reduce(or_, given) if given else None


def as_index_values(library: Library, indices: DeviceArray) -> IndexValues:
    xp, dtype, index = library.xp, library.numpy_dtype(indices.dtype), library.index_dtype
    if number_kind(dtype) != "float":
        numbers = library.astype(indices, index)
        may_overflow = dtype.kind == "u" and dtype.itemsize == index.itemsize
        return IndexValues(numbers, dtype, too_large=numbers < 0 if may_overflow else None)
    floats = indices if dtype.itemsize >= 4 else library.astype(indices, np.dtype(np.float32))
    is_nan, end = xp.isnan(floats), 2.0 ** (8 * index.itemsize - 1)
    fractional = (xp.isinf(floats) | (library.comparable(floats) != library.comparable(xp.floor(floats)))) & ~is_nan
    numbers = library.astype(xp.where((floats > -end) & (floats < end), floats, -end), index)
    return IndexValues(numbers, dtype, is_nan=is_nan, fractional=fractional)


def ignored_among(library: Library, values: IndexValues, rule: Rule) -> Mask:
    ignored = dict.fromkeys((rule.ignore, *rule.extra_ignored), 0)
    masks = (values.numbers == number for number, _ in representable_labels(ignored, values.dtype, library.index_dtype))
    return either(*masks, values.is_nan if rule.ignores_missing else None)


def resolve(library: Library, values: IndexValues, size: int, rule: Rule) -> Resolved:
    xp, numbers, largest = library.xp, values.numbers, int(np.iinfo(library.index_dtype).max)
    ignored = ignored_among(library, values, rule)
    moves_into_range = rule.mode in ("clip", "wrap") and not is_empty(size)
    if values.too_large is not None:
        beyond = largest
        if moves_into_range and rule.mode == "wrap":  # such a value is 2 * (largest + 1) more than it seems
            beyond = (numbers & largest) % size - (size - 1 - largest % size)
        numbers = xp.where(values.too_large, beyond, numbers)
    if rule.wrap_negative:
        numbers = xp.where(numbers < 0, numbers + size, numbers)

    outside = None
    if moves_into_range:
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
    nearest = clipped(library, xp.searchsorted(known, numbers), len(table))
    found = xp.where(library.take(known, nearest, 0) == numbers, library.take(columns, nearest, 0), UNKNOWN)
    found = xp.reshape(found, values.numbers.shape)
    if values.is_nan is not None:
        found = xp.where(values.is_nan, keys.missing, found)
    return IndexValues(found, index, fractional=values.fractional)


def clipped(library: Library, positions: DeviceArray, size: int) -> DeviceArray:
    """This avoids `xp.clip`, which in CuPy waits for the device."""
    first, last = (library.item(end, library.index_dtype) for end in (0, size - 1))
    return library.xp.minimum(library.xp.maximum(positions, first), last)


def is_empty(size: int) -> bool:
    """A tracer's symbol never stands for zero, and to compare it would fix its value in the graph."""
    return isinstance(size, int) and size == 0
