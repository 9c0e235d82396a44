"""What an index means: the rule for values out of range, and that rule applied with NumPy."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hotgather._rules.chunks import boxes
from hotgather._rules.types import Array, Box, DType, number_kind

# The outcomes for an index, from best to worst. A missing index gives the fill value, and a bad one is an error.
FOUND, MISSING, BAD = range(3)
_OUT_OF_RANGE = -sys.maxsize - 1  # outside any axis, even counted from its end


class Rule(NamedTuple):
    mode: str
    wrap_negative: bool = False
    ignore: int | None = None
    # With a table, label `low + i` means index `table[i]`. Any other label gets the table's last entry, which is -1.
    table: Array | None = None
    low: int = 0
    extra_ignored: tuple[int, ...] = ()  # more indices that are ignored
    ignores_missing: bool = False  # whether NaN is ignored; otherwise it is out of range


def rule_ignoring(
    mode: str, wrap_negative: bool, ignored: Sequence[int | None], table: Array | None = None, low: int = 0
) -> Rule:
    """Make a rule that ignores these indices. None among them stands for a missing label."""
    indices = tuple(dict.fromkeys(index for index in ignored if index is not None))
    first = indices[0] if indices else None
    return Rule(mode, wrap_negative, first, table, low, extra_ignored=indices[1:], ignores_missing=None in ignored)


def representable_labels(columns: Mapping[Any, int], dtype: DType, signed: DType) -> list[tuple[int, int]]:
    """Sorted pairs of label and column, for the labels that `dtype` can hold. Each label is as cast to `signed`.

    The cast turns a float that is too large into the smallest integer, so a float label cannot have that value.
    """
    end = 2 ** (8 * signed.itemsize - 1)
    labels = [(int(label), column) for label, column in columns.items() if label is not None]
    if number_kind(dtype) == "float":
        valid = range(-end + 1, end)
        for label, _ in labels:
            if label not in valid and abs(label) < 2**1000 and float(label) == label:
                raise TypeError(
                    f"float labels on a device or in a trace cannot be matched with {label}: it is too large"
                )
    elif dtype.kind == "u" and dtype.itemsize == signed.itemsize:
        valid = range(2 * end)  # the upper half wraps around to negative numbers
    else:
        valid = range(-end, end)
    return sorted(((label + end) % (2 * end) - end, column) for label, column in labels if label in valid)


def resolve(indices: Array, size: int, rule: Rule) -> tuple[Array, int]:
    """Apply the rule to a chunk of indices, and return their positions along the axis and the worst outcome.

    A missing index gets the position `size`, and a bad one -1. The chunk must have at least one axis and one element.
    The positions are a copy, so no other thread can change them after the check.
    """
    positions, ignored, fractional = _as_intp(indices, size, rule)
    unsigned = positions.view(np.uintp)  # so that one comparison also catches negative positions
    if rule.table is not None:
        positions -= rule.low
        np.minimum(unsigned, len(rule.table) - 1, out=unsigned)
        rule.table.take(positions, out=positions, mode="clip")

    outcome = FOUND
    always_in_range = indices.dtype.kind == "u" and 256**indices.itemsize <= size and rule.table is None
    in_range = always_in_range or unsigned.max() < size
    if not in_range and rule.wrap_negative:
        positions += (positions < 0) * size
        in_range = unsigned.max() < size
    if in_range:
        pass
    elif size and rule.mode == "clip":
        np.maximum(np.minimum(positions, size - 1, out=positions), 0, out=positions)
    elif size and rule.mode == "wrap":
        positions -= positions // size * size  # NumPy vectorises this division, and not `%`
    elif rule.mode == "fill":
        np.minimum(unsigned, size, out=unsigned)
        outcome = MISSING
    else:
        positions |= -(unsigned >= size).astype(np.intp)
        outcome = BAD

    for mask, mark in ((ignored, size), (fractional, -1)):
        if mask is not None and mask.any():
            np.putmask(positions, mask, mark)
            outcome = BAD if positions.min() < 0 else MISSING
    return positions, outcome


def _as_intp(indices: Array, size: int, rule: Rule) -> tuple[Array, Array | None, Array | None]:
    """Copy indices to intp without moving any into or out of range. Also mask the ignored and the fractional ones."""
    ignored = [index for index in (rule.ignore, *rule.extra_ignored) if index is not None]
    fractional = is_nan = None
    if indices.dtype.kind == "O":
        is_nan, fractional = indices != indices, np.array([x % 1 != 0 for x in indices.flat]).reshape(indices.shape)
        values = np.where(fractional, _OUT_OF_RANGE, indices)
        values = values % size if rule.mode == "wrap" and size else values.clip(_OUT_OF_RANGE, sys.maxsize)
    elif indices.dtype.kind not in "iu" and number_kind(indices.dtype) == "float":
        indices = indices.astype(np.longdouble if indices.itemsize > 8 else np.float64)
        is_nan, fractional = np.isnan(indices), np.isinf(indices) | (indices != np.floor(indices))
        ignored = [index for index in ignored if abs(index) < 2**1000 and int(indices.dtype.type(index)) == index]
        values = np.where((indices >= -(2.0**63)) & (indices < 2.0**63) & ~fractional, indices, _OUT_OF_RANGE)
    elif indices.dtype.kind == "u" and indices.itemsize == 8:
        values = indices % size if rule.mode == "wrap" and size else np.minimum(indices, sys.maxsize)
        ignored = [index for index in ignored if 0 <= index < 2**64]
    else:
        values = indices = indices.astype(np.intp, order="C")
        ignored = [index for index in ignored if _OUT_OF_RANGE <= index <= sys.maxsize]

    mask = None
    if ignored:
        mask = indices == ignored[0] if len(ignored) == 1 else np.isin(indices, np.array(ignored, indices.dtype))
    if is_nan is not None and fractional is not None:
        fractional &= ~is_nan
        if rule.ignores_missing:
            mask = is_nan if mask is None else mask | is_nan
    return values.astype(np.intp, order="C", copy=False), mask, fractional


def resolved_chunks(indices: Array, size: int, rule: Rule) -> Iterator[tuple[Box, Array, int]]:
    """`resolve` for each box of an array of any size, in C order. A 0-d array counts as 1-d."""
    indices = np.atleast_1d(indices)
    for box in boxes(indices.shape):
        yield box, *resolve(indices[box], size, rule)


def unbroadcast(array: Array) -> Array:
    """Cut each broadcast axis to one element. Such an axis takes no memory, so it may be too long to scan."""
    return array[(*(slice(None if stride else 1) for stride in array.strides), ...)]


def all_valid(indices: Array, size: int, rule: Rule) -> bool:
    """Whether no index is bad."""
    if number_kind(indices.dtype) in ("int", "bool") and (rule.mode == "fill" or (rule.mode != "raise" and size)):
        return True
    return all(worst != BAD for _, _, worst in resolved_chunks(unbroadcast(indices), size, rule))


def first_bad(indices: Array, size: int, rule: Rule) -> tuple[int, ...] | None:
    """The position of the first bad index in C order."""
    for box, positions, worst in resolved_chunks(unbroadcast(indices), size, rule):
        if worst == BAD:
            within = np.unravel_index(positions.argmin(), positions.shape)
            return tuple(int(cut.start + at) for cut, at in zip(box, within, strict=True))[: indices.ndim]
    return None
