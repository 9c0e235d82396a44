"""`from_one_hot`."""

import numpy as np

from hotgather._array_api.library import Library
from hotgather._array_api.positions import is_empty
from hotgather._rules.plans import DecodePlan
from hotgather._rules.types import DeviceArray, number_kind
from hotgather._rules.values import as_item


def decode(library: Library, encoded: DeviceArray, plan: DecodePlan) -> DeviceArray:
    xp, index, axis, off = library.xp, library.index_dtype, plan.axis, plan.off
    missing = library.item(as_item(plan.missing, index, "missing"), index)
    if is_empty(encoded.shape[axis]):
        return xp.broadcast_to(missing, (*encoded.shape[:axis], *encoded.shape[axis + 1 :])) + 0  # a copy
    if off != off:  # NaN
        scores = _in_comparable_dtype(library, encoded)
        is_off = xp.isnan(scores)
        largest = first_largest(library, xp.where(is_off, -np.inf, scores), axis)
        # Where the largest is -inf, a NaN before it must not stand for it.
        has_finite = xp.any(scores > -np.inf, axis=axis)
        largest = xp.where(has_finite, largest, first_largest(library, ~is_off, axis))
    else:
        is_off = library.comparable(encoded) == library.comparable(library.item(off, off.dtype))
        largest = first_largest(library, encoded, axis)
    return xp.where(xp.all(is_off, axis=axis), missing, largest)


def first_largest(library: Library, encoded: DeviceArray, axis: int) -> DeviceArray:
    scores = library.comparable(_in_comparable_dtype(library, encoded))
    return library.astype(library.xp.argmax(scores, axis=axis), library.index_dtype)


def _in_comparable_dtype(library: Library, encoded: DeviceArray) -> DeviceArray:
    """The values in a dtype that every library can compare, with the same order."""
    dtype, index = library.numpy_dtype(encoded.dtype), library.index_dtype
    if dtype.kind == "u" and dtype.itemsize > 1:
        signed = library.astype(encoded, index)
        return signed ^ int(np.iinfo(index).min) if dtype.itemsize == index.itemsize else signed
    if dtype.kind == "b" or (dtype.isbuiltin == 2 and dtype.itemsize == 1):
        return library.astype(encoded, np.dtype(np.float32 if number_kind(dtype) == "float" else np.int8))
    return encoded
