"""What an index means: the rule for values out of range, and that rule applied with NumPy."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hotgather._chunks import boxes
from hotgather._dtypes import number_kind
from hotgather._types import Array, Box

# What an index resolves to when it selects no position.
MISSING = -1
BAD = -2


class Rule(NamedTuple):
    mode: str
    wrap_negative: bool = False
    ignore: int | None = None
    # With a table, label `low + i` stands for index `table[i]`, and other labels stand for -1.
    table: Array | None = None
    low: int = 0


def resolve(indices: Array, size: int, rule: Rule) -> tuple[Array, int]:
    """Positions along an axis of `size`, or MISSING or BAD; and the worst of those two that occurs, else 0.

    `indices` is a chunk with at least one axis and one element.
    """
    ignores_a_position = rule.ignore is not None and 0 <= rule.ignore < size
    if indices.dtype.kind in "iub" and rule.table is None and not ignores_a_position:
        positions = indices.astype(np.intp)  # a copy, which no other thread can change after the check
        if positions.view(np.uintp).max() < size:
            return positions, 0

    positions, ignored, fractional = _true_values(indices, size, rule)
    if rule.table is not None:
        listed = (positions >= rule.low) & (positions < rule.low + len(rule.table))
        positions = np.where(listed, rule.table.take(positions - rule.low, mode="clip"), np.intp(-1))
    if rule.wrap_negative:
        positions += (positions < 0) * size
    if rule.mode == "clip" and size:
        positions.clip(0, size - 1, out=positions)
    else:
        outside = positions.view(np.uintp) >= size
        positions = np.where(outside, MISSING if rule.mode == "fill" else BAD, positions)
    for mask, code in ((ignored, MISSING), (fractional, BAD)):
        if mask is not None:
            np.putmask(positions, mask, code)
    return positions, min(int(positions.min()), 0)


def _true_values(indices: Array, size: int, rule: Rule) -> tuple[Array, Array | None, Array | None]:
    """A new intp array that compares with any axis as the indices do, and masks of the ignored and the fractional."""
    ignore, fractional = rule.ignore, None
    if number_kind(indices.dtype) == "float":
        indices = indices.astype(np.longdouble if indices.itemsize > 8 else np.float64)
        fractional = ~np.isfinite(indices) | (indices != np.floor(indices))
        if ignore is not None and int(indices.dtype.type(ignore)) != ignore:
            ignore = None
        values = np.where(fractional, 0, indices).clip(-(2.0**62), 2.0**62)
    elif indices.dtype.kind == "O":
        values = indices % size if rule.mode == "wrap" and size else indices.clip(-sys.maxsize - 1, sys.maxsize)
    else:
        unsigned = indices.dtype.kind == "u" and indices.itemsize == 8
        values = indices = indices if unsigned else indices.astype(np.int64, copy=False)
        if rule.mode == "wrap" and size:
            values = indices - indices // size * size  # NumPy vectorises this division, and not `%`
        elif unsigned:
            values = np.minimum(indices, sys.maxsize)
    return values.astype(np.intp), None if ignore is None else indices == ignore, fractional


def resolved_chunks(indices: Array, size: int, rule: Rule) -> Iterator[tuple[Box, Array, int]]:
    """`resolve` for each box of an array of any size, in C order. A 0-d array counts as 1-d."""
    indices = np.atleast_1d(indices)
    for box in boxes(indices.shape):
        yield box, *resolve(indices[box], size, rule)


def accepts(indices: Array, size: int, rule: Rule) -> bool:
    """Whether no index is bad."""
    return all(worst != BAD for _, _, worst in resolved_chunks(indices, size, rule))


def first_bad(indices: Array, size: int, rule: Rule) -> tuple[int, ...] | None:
    """The position of the first bad index in C order."""
    for box, positions, worst in resolved_chunks(indices, size, rule):
        if worst == BAD:
            within = np.unravel_index(positions.argmin(), positions.shape)
            return tuple(int(cut.start + at) for cut, at in zip(box, within, strict=True))[: indices.ndim]
    return None
