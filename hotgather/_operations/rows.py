"""Encodings that are built from each row's list of columns: sparse ones, and those of ragged labels."""

import math
from typing import Any

import numpy as np

from hotgather._operations import backends
from hotgather._rules.bounds import BAD, FOUND, resolve, resolved_chunks
from hotgather._rules.extras import require
from hotgather._rules.labels.forms import Rows, offsets_of
from hotgather._rules.plans import FillPlan, OneHotPlan
from hotgather._rules.types import Array, Shape


def by_rows(
    numbers: Array, rows: Rows | None, plan: OneHotPlan, shape: Shape, missing: float
) -> tuple[Any, Shape | None]:
    """The result, or else the position of the first bad label. `missing` is the number of a missing one."""
    if plan.sparse and len(shape) != 2:
        raise ValueError(f"sparse=True needs a 2-D result, but this one has shape {shape}")
    depth = shape[plan.axis]
    dtype = np.int32 if max(numbers.size, *shape) < 2**31 - 1 else np.int64
    columns, worst = _positions(numbers, depth, plan, dtype)
    if rows is None:
        each = numbers.shape[1] if plan.multi else 1
        offsets = np.arange(0, columns.size + 1, each, dtype=dtype) if each else np.zeros(len(numbers) + 1, dtype)
    elif rows.nulls is None or not rows.nulls.any():
        offsets = rows.offsets
    else:
        # A missing item has one missing label, whatever lies beneath it.
        column, outcome = resolve(np.array([missing]), depth, plan.rule)
        counts = np.diff(rows.offsets)
        columns, counts = columns[~rows.nulls.repeat(counts)], counts * ~rows.nulls
        columns = np.insert(columns, offsets_of(counts)[:-1][rows.nulls], column[0])
        offsets, worst = offsets_of(counts + rows.nulls), max(worst, outcome)

    if worst == BAD and (columns < 0).any():
        at = int(columns.argmin())
        row = int(np.searchsorted(offsets, at, "right")) - 1
        items = np.unravel_index(row, shape[: plan.axis] + shape[plan.axis + 1 :])
        return None, (*map(int, items), *[at - int(offsets[row])] * plan.multi)
    if plan.sparse:
        return _sparse(columns, offsets, worst != FOUND, plan, depth), None
    return _dense(columns, offsets, plan, shape), None


def _positions(numbers: Array, depth: int, plan: OneHotPlan, dtype: Any) -> tuple[Array, int]:
    """Flat, and with the worst outcome."""
    rule = plan.rule
    if numbers.dtype.kind in "iu" and rule.table is None and numbers.size:
        columns = numbers.astype(dtype, order="C").reshape(-1)
        plain = min([depth, *(label for label in (rule.ignore, *rule.also) if label is not None and label >= 0)])
        # A copy is checked, so that no other thread can change it. Narrowing may have hidden a label's size.
        is_whole = numbers.itemsize <= columns.itemsize or _below(
            numbers.astype(numbers.dtype.newbyteorder("="), copy=False), plain
        )
        if is_whole and _below(columns, plain):
            return columns, FOUND
    columns, worst = np.empty(numbers.shape, dtype), FOUND
    for box, positions, outcome in resolved_chunks(numbers, depth, rule):
        columns[box], worst = positions, max(worst, outcome)
    return columns.reshape(-1), worst


def _below(numbers: Array, end: int) -> bool:
    unsigned = numbers.view(f"u{numbers.itemsize}")
    return bool((unsigned.item(unsigned.argmax()) if unsigned.size < 1000 else unsigned.max()) < end)


def _sparse(columns: Array, offsets: Array, has_gaps: bool, plan: OneHotPlan, depth: int) -> Any:
    if has_gaps:
        stored = columns != depth
        columns, offsets = columns[stored], offsets_of(stored)[offsets]
    values = _full((len(columns),), plan.on)
    csr_array = require("scipy.sparse", extra="sparse", feature="sparse=True").csr_array
    result = csr_array((values, columns, offsets.astype(columns.dtype, copy=False)), (len(offsets) - 1, depth))
    if plan.multi:
        with np.errstate(all="ignore"):
            result.sum_duplicates()
        result.data[...] = plan.on
    return result if plan.axis == 1 else result.T.tocsr()


def _dense(columns: Array, offsets: Array, plan: OneHotPlan, shape: Shape) -> Array:
    depth, count = shape[-1], math.prod(shape[:-1])
    if plan.on.dtype.kind == "T":  # NumPy's indexing garbles long strings
        on, off, fill = (item.astype(object) for item in (plan.on, plan.off, plan.fill))
        return _dense(columns, offsets, plan._replace(on=on, off=off, fill=fill), shape).astype(plan.on.dtype)
    result = _full(shape, plan.off)
    table, rows = result.reshape(count, depth), np.arange(count).repeat(np.diff(offsets))
    if (absent := columns == depth).any():
        table[rows[absent]] = plan.fill
        rows, columns = rows[~absent], columns[~absent]
    table.put(rows * depth + columns, plan.on)
    return result


def _full(shape: Shape, item: Array) -> Array:
    plan = FillPlan(item)
    return backends.backend_for(plan).full(shape, plan)
