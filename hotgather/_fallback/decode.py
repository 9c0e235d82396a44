"""`from_one_hot` in NumPy."""

import numpy as np

from hotgather._rules import chunks
from hotgather._rules.plans import DecodePlan
from hotgather._rules.types import Array


def decode(encoded: Array, plan: DecodePlan) -> Array:
    axis, off, missing = plan
    rows = np.moveaxis(encoded, axis, -1)
    if rows.strides[-1] == 0:
        rows = rows[..., :1]  # the first of equal values wins
    depth = rows.shape[-1]
    if depth == 0:
        return np.full(rows.shape[:-1], missing, np.int64)
    result = np.empty(rows.shape[:-1], np.int64)
    rows, columns = np.atleast_2d(rows), np.atleast_1d(result)
    for box in chunks.boxes(columns.shape, max(4 * chunks.CHUNK // depth, 1)):
        chunk, found = rows[box], columns[box]
        if chunk.dtype.isbuiltin == 2:
            chunk = chunk.astype(np.float32)  # holds bfloat16, float8 and int4 exactly, and ranks NaN as NumPy does
        if off != off:  # the off value is NaN
            is_off = chunk != chunk
            largest = np.fmax.reduce(chunk, axis=-1, keepdims=True)
            found[...] = np.where(is_off.all(axis=-1), missing, (chunk == largest).argmax(axis=-1))
            continue
        chunk.argmax(axis=-1, out=found)
        # Only a row that starts with the off value, and has none larger, can be all off.
        candidates = (found == 0) & (chunk[..., 0] == off)
        if candidates.any():
            found[candidates] = np.where((chunk[candidates] == off).all(axis=-1), missing, 0)
    return result
