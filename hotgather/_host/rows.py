"""Encodings that are built from each row's list of columns: sparse ones, and those of ragged labels."""

import math
from copy import copy
from functools import lru_cache
from typing import Any

import numpy as np

from hotgather._host import kernels
from hotgather._rules.bounds import BAD, FOUND, Rule, resolve, resolved_chunks
from hotgather._rules.extras import require
from hotgather._rules.labels.forms import RowOffsets, index_dtype, offsets_from_counts
from hotgather._rules.plans import FillPlan, OneHotPlan
from hotgather._rules.types import Array, Shape


def encode_by_rows(
    numbers: Array, rows: RowOffsets | None, plan: OneHotPlan, shape: Shape, missing: float
) -> tuple[object, Shape | None]:
    """Return the result, or None and the position of the first bad label. `missing` is the code of a missing label."""
    if plan.sparse and len(shape) != 2:
        raise ValueError(f"sparse=True needs a 2-D result, but this one has shape {shape}")
    depth = shape[plan.axis]
    columns, offsets, drops_others = _compress_in_range(numbers, depth, plan.rule)
    if not plan.multi and (len(columns) == numbers.size or drops_others):
        return _sparse_result(columns, offsets, False, plan, depth), None
    worst = FOUND
    if len(columns) != numbers.size:
        columns, worst = _resolve_all(numbers, depth, plan.rule)
    if rows is None:
        each = numbers.shape[1] if plan.multi else 1
        offsets = np.arange(len(numbers) + 1, dtype=index_dtype(numbers.size, len(numbers))) * each
    elif rows.nulls is None or not rows.nulls.any():
        offsets = rows.offsets
    else:
        # A row that is None is treated as [None], whatever labels its offsets span.
        column, outcome = resolve(np.array([missing]), depth, plan.rule)
        counts = np.diff(rows.offsets)
        columns, counts = columns[~rows.nulls.repeat(counts)], counts * ~rows.nulls
        columns = np.insert(columns, offsets_from_counts(counts)[:-1][rows.nulls], column[0])
        offsets, worst = offsets_from_counts(counts + rows.nulls), max(worst, outcome)

    if worst == BAD and (columns < 0).any():
        at = int(columns.argmin())
        row = int(np.searchsorted(offsets, at, "right")) - 1
        position = tuple(map(int, np.unravel_index(row, shape[: plan.axis] + shape[plan.axis + 1 :])))
        return None, (*position, at - int(offsets[row])) if plan.multi else position
    if plan.sparse:
        return _sparse_result(columns, offsets, worst != FOUND, plan, depth), None
    return _dense_result(columns, offsets, plan, shape), None


def _compress_in_range(numbers: Array, depth: int, rule: Rule) -> tuple[Array, Array, bool]:
    """CSR indices and offsets of the labels that are their own columns, and whether the rule drops all the others."""
    if numbers.dtype.kind not in "iu" or rule.table is not None:
        return np.empty(0, np.int32), np.zeros(1, np.int32), False
    plain = min([depth, *(label for label in (rule.ignore, *rule.extra_ignored) if label is not None and label >= 0)])
    columns, offsets = kernels.active.compress([numbers.reshape(-1)], [plain])
    return columns, offsets, plain == depth and rule.mode == "fill" and not rule.wrap_negative


def _resolve_all(numbers: Array, depth: int, rule: Rule) -> tuple[Array, int]:
    """Return the column of each label as a flat array, and the worst outcome."""
    columns, worst = np.empty(numbers.shape, index_dtype(numbers.size, depth)), FOUND
    for box, positions, outcome in resolved_chunks(numbers, depth, rule):
        columns[box], worst = positions, max(worst, outcome)
    return columns.reshape(-1), worst


def _sparse_result(columns: Array, offsets: Array, has_gaps: bool, plan: OneHotPlan, depth: int) -> object:
    if has_gaps:
        stored = columns != depth
        columns, offsets = columns[stored], offsets_from_counts(stored)[offsets]
    result = make_csr(columns, offsets, plan.on, depth)
    if plan.multi:
        with np.errstate(all="ignore"):
            result.sum_duplicates()
        result.data[...] = plan.on
    return result if plan.axis == 1 else result.T.tocsr()


def make_csr(columns: Array, offsets: Array, on: Array, depth: int, kind: str = "csr_array") -> Any:
    """SciPy's checks take longer than a small job, so this fills in a copy of an empty array."""
    dtype = index_dtype(len(columns), len(offsets), depth)
    result = copy(_empty_csr(kind, len(offsets) - 1, depth))
    result.indices, result.indptr = columns.astype(dtype, copy=False), offsets.astype(dtype, copy=False)
    result.data = full((len(columns),), on)
    return result


@lru_cache(64)
def _empty_csr(kind: str, rows: int, depth: int) -> Any:
    empty = getattr(require("scipy.sparse", extra="sparse", feature="sparse=True"), kind)((rows, depth))
    empty.indptr = None  # it has an item for each row, so it is too large to keep in the cache
    return empty


def _dense_result(columns: Array, offsets: Array, plan: OneHotPlan, shape: Shape) -> Array:
    depth, count = shape[-1], math.prod(shape[:-1])
    if plan.on.dtype.kind == "T":  # NumPy's indexing garbles long strings
        on, off, fill = (item.astype(object) for item in (plan.on, plan.off, plan.fill))
        return _dense_result(columns, offsets, plan._replace(on=on, off=off, fill=fill), shape).astype(plan.on.dtype)
    result = full(shape, plan.off)
    table, rows = result.reshape(count, depth), np.arange(count).repeat(np.diff(offsets))
    is_missing = columns == depth
    if is_missing.any():
        table[rows[is_missing]] = plan.fill
        rows, columns = rows[~is_missing], columns[~is_missing]
    table.put(rows * depth + columns, plan.on)
    return result


def full(shape: Shape, item: Array) -> Array:
    plan = FillPlan(item)
    return kernels.kernels_for(plan).full(shape, plan)
