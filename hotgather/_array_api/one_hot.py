"""One-hot and multi-hot encoding, and the depth that labels need."""

import numpy as np

from hotgather._array_api.library import Library
from hotgather._array_api.positions import IndexValues, Mask, either, ignored_among
from hotgather._rules.bounds import Rule
from hotgather._rules.types import DeviceArray


def one_hot(
    library: Library,
    columns: DeviceArray,
    missing: Mask,
    depth: int,
    axis: int,
    on: DeviceArray,
    off: DeviceArray,
    fill: DeviceArray | None,
) -> DeviceArray:
    """The values are 0-d arrays. `fill` is None if it is the same as `off`."""
    new_axis = (*[slice(None)] * axis, None, ...)
    if fill is not None and missing is not None:
        off = library.where(missing[new_axis], fill, off)
    return library.one_hot(columns[new_axis], depth, axis, on, off)


def multi_hot(
    library: Library,
    columns: DeviceArray,
    missing: Mask,
    depth: int,
    on: DeviceArray,
    off: DeviceArray,
    fill: DeviceArray | None,
) -> DeviceArray:
    if fill is not None and missing is not None:
        off = library.where(library.xp.any(missing, axis=-1, keepdims=True), fill, off)
    return library.where(library.multi_hot_mask(columns, depth), on, off)


def extremes(library: Library, values: IndexValues, rule: Rule) -> DeviceArray:
    """The largest label or -1, the least or 0, and whether any is a fraction. Ignored labels do not count.

    The three are in one array, so that to read them takes only one wait for the device.
    """
    xp, numbers, index = library.xp, values.numbers, library.index_dtype
    if values.too_large is not None:
        numbers = xp.where(values.too_large, int(np.iinfo(index).max), numbers)
    ignored = ignored_among(library, values, rule)

    def flat(array: DeviceArray, skipped: Mask, neutral: int) -> DeviceArray:
        kept = xp.reshape(array if skipped is None else xp.where(skipped, neutral, array), (-1,))
        return xp.concat([kept, library.item(neutral, index)[None]])  # so that none is empty

    largest = xp.max(flat(numbers, either(ignored, values.fractional), -1))
    least = xp.min(flat(numbers, ignored, 0))
    has_fraction = 0 if values.fractional is None else xp.any(values.fractional)
    return xp.stack([largest, least, library.item(has_fraction, index)])
