"""One-hot and multi-hot encoding, and the depth that labels need."""

from typing import Any

import numpy as np

from hotgather._rules.bounds import Rule
from hotgather._standard.library import Library
from hotgather._standard.positions import Resolved, Values, either, ignored_among


def one_hot(library: Library, labels: Resolved, depth: Any, axis: int, on: Any, off: Any, fill: Any) -> Any:
    """The values are 0-d arrays. `fill` is None where it is `off`."""
    spread = (*[slice(None)] * axis, None, ...)
    if fill is not None and labels.missing is not None:
        off = library.where(labels.missing[spread], fill, off)
    return library.spread(labels.positions[spread], depth, axis, on, off)


def multi_hot(library: Library, labels: Resolved, depth: Any, on: Any, off: Any, fill: Any) -> Any:
    xp = library.xp
    if fill is not None and labels.missing is not None:
        off = library.where(xp.any(labels.missing, axis=-1, keepdims=True), fill, off)
    return library.where(library.hits(labels.positions, depth), on, off)


def extremes(library: Library, values: Values, rule: Rule) -> Any:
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
