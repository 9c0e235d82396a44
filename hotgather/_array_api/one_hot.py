"""One-hot and multi-hot encoding, and the depth that labels need."""

from typing import Any

import numpy as np

from hotgather._array_api.library import Library
from hotgather._array_api.positions import IndexValues, either, ignored_among
from hotgather._rules.bounds import Rule
from hotgather._rules.types import DeviceArray


def one_hot(
    library: Library,
    columns: DeviceArray,
    missing: DeviceArray | None,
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
    missing: DeviceArray | None,
    depth: int,
    on: DeviceArray,
    off: DeviceArray,
    fill: DeviceArray | None,
) -> DeviceArray:
    if fill is not None and missing is not None:
        off = library.where(library.xp.any(missing, axis=-1, keepdims=True), fill, off)
    return library.where(library.multi_hot_mask(columns, depth), on, off)


def extremes(library: Library, values: IndexValues, rule: Rule) -> Any:
    """In one array, so that one wait reads them: the largest label or -1, the least or 0, and whether one is not whole.

    Ignored labels do not count.
    """
    xp, numbers, index = library.xp, values.numbers, library.index_dtype
    if values.too_large is not None:
        numbers = xp.where(values.too_large, int(np.iinfo(index).max), numbers)
    ignored = ignored_among(library, values, rule)

    def flat(array: Any, skipped: Any, neutral: int) -> Any:
        kept = xp.reshape(array if skipped is None else xp.where(skipped, neutral, array), (-1,))
        return xp.concat([kept, library.item(neutral, index)[None]])  # so that none is empty

    largest, least = xp.max(flat(numbers, either(ignored, values.fractional), -1)), xp.min(flat(numbers, ignored, 0))
    is_broken = (
        library.item(0, index) if values.fractional is None else library.astype(xp.any(values.fractional), index)
    )
    return xp.stack([largest, least, is_broken])
