"""One-hot and multi-hot encoding in NumPy."""

import math
from collections.abc import Iterator

import numpy as np

from hotgather._fallback.items import as_strings, raw
from hotgather._rules import chunks
from hotgather._rules.bounds import BAD, FOUND, MISSING, Rule, all_valid, resolve, resolved_chunks
from hotgather._rules.plans import OneHotPlan
from hotgather._rules.types import Array, Box, Shape

_TABLE_BYTES = 2**18


def one_hot(labels: Array, plan: OneHotPlan, shape: Shape, out: Array | None) -> Array | None:
    depth, dtype = shape[plan.axis], plan.on.dtype
    if dtype.kind == "T":
        plan = plan._replace(on=plan.on.astype(object), off=plan.off.astype(object), fill=plan.fill.astype(object))
        return as_strings(one_hot(labels, plan, shape, None), dtype, out)
    off_is_zero = not dtype.hasobject and not any(plan.off.tobytes())
    inner = math.prod(shape[plan.axis + 1 :])
    contiguous = out is None or out.flags.c_contiguous
    if not plan.multi and inner == 1 and contiguous and depth * depth * dtype.itemsize <= _TABLE_BYTES:
        strategy = _copy_rows
    elif off_is_zero and _is_one(plan.on) and inner >= 64 and depth * dtype.itemsize <= 128:
        strategy = _compare
    else:
        strategy = _scatter

    # Fresh pages are zero already, so `zeros` saves a pass.
    zeroed = out is None and off_is_zero and strategy is _scatter
    allocate = np.zeros if zeroed else np.empty
    result = allocate(shape, dtype) if out is None else out
    if (out is not None or result.nbytes == 0) and not all_valid(labels, depth, plan.rule):
        return None
    if result.nbytes == 0:
        return result
    if strategy is _scatter and not zeroed:
        if off_is_zero and contiguous:
            result.reshape(-1).view(np.uint8).fill(0)
        else:
            raw(result)[...] = raw(plan.off)
    # With the class axis last, a box of labels is a box of rows.
    rows = np.moveaxis(raw(result), plan.axis, -1)
    return result if strategy(labels, plan, rows if labels.ndim else rows[np.newaxis]) else None


def _byte_chunks(labels: Array, depth: int, rule: Rule) -> Iterator[tuple[Box, Array, int]]:
    """`resolved_chunks`, but one- and two-byte labels are not widened, and so go in larger chunks."""
    if labels.dtype.kind not in "iu" or labels.itemsize > 2 or depth >= 255 or labels.size < chunks.CHUNK:
        yield from resolved_chunks(labels, depth, rule)
        return
    # Labels from 0 to 255 go through a table of their columns, where 255 marks the bad ones.
    table = resolve(np.arange(256), depth, rule)[0].astype(np.uint8).tobytes()
    plain = next((label for label, column in enumerate(table[:depth]) if label != column), depth)
    for box in chunks.boxes(labels.shape, 2 * chunks.CHUNK):
        chunk = labels[box]
        if chunk.dtype != np.uint8 and not 0 <= chunk.min() <= chunk.max() <= 255:
            yield box, *resolve(chunk, depth, rule)
            continue
        columns = chunk.astype(np.uint8, order="C")
        if not plain or (largest := columns.max()) >= plain:
            columns = np.frombuffer(columns.tobytes().translate(table), np.uint8).reshape(chunk.shape)
            largest = columns.max()
        if largest < depth:
            yield box, columns, FOUND
        else:
            yield box, columns, MISSING if largest == depth else BAD


def identity_rows(depth: int, on: Array, off: Array, fill: Array) -> Array:
    """The encoded row of each class as bare bits, followed by the row of a missing label."""
    table = np.full((depth + 1, depth), raw(off))
    table[np.arange(depth), np.arange(depth)] = raw(on)
    table[depth] = raw(fill)
    return table


def _copy_rows(labels: Array, plan: OneHotPlan, rows: Array) -> bool:
    depth = rows.shape[-1]
    table = identity_rows(depth, plan.on, plan.off, plan.fill)
    for box, columns, worst in _byte_chunks(labels, depth, plan.rule):
        if worst == BAD:
            return False
        table.take(columns, 0, rows[box], "clip")
    return True


def _is_one(item: Array) -> bool:
    return item.dtype.kind in "biuf" and item.dtype.char != "e" and bool(item == 1)


def _compare(labels: Array, plan: OneHotPlan, rows: Array) -> bool:
    """Encode by comparing the labels with each class. On and off must be 1 and 0, which `np.equal` writes directly."""
    depth, dtype = rows.shape[-1], plan.on.dtype
    classes = np.arange(depth, dtype=np.uint8).reshape((-1,) + (1,) * (labels.ndim - plan.axis))
    rule = plan.rule
    needs_no_check = rule.mode == "fill" and rule.table is None and rule.ignore is None and not rule.wrap_negative
    is_direct = needs_no_check and labels.dtype.kind in "iu" and not _has_own_fill(plan)
    for box, columns, worst in [((), labels, FOUND)] if is_direct else _byte_chunks(labels, depth, rule):
        if worst == BAD:
            return False
        planes = np.moveaxis(rows[box], -1, plan.axis).view(bool if dtype.itemsize == 1 else dtype)
        columns = columns if is_direct else columns.astype(np.uint8, copy=False)
        np.equal(np.expand_dims(columns, plan.axis), classes, out=planes)
        if worst == MISSING and _has_own_fill(plan):
            rows[box][columns == depth] = raw(plan.fill)
    return True


def _scatter(labels: Array, plan: OneHotPlan, rows: Array) -> bool:
    """Set the on values in rows that are all off."""
    depth = rows.shape[-1]
    if _has_own_fill(plan):
        # This needs a pass of its own, or it could erase the on values of a row whose labels lie in two chunks.
        for box, columns, _ in resolved_chunks(labels, depth, plan.rule):
            missing = columns == depth
            _rows_of(rows, box, plan)[missing.any(axis=-1) if plan.multi else missing] = raw(plan.fill)
    for box, columns, worst in resolved_chunks(labels, depth, plan.rule):
        if worst == BAD:
            return False
        some_rows = _rows_of(rows, box, plan)
        block = some_rows if plan.multi or not labels.ndim else np.moveaxis(some_rows, -1, plan.axis)
        if block.flags.c_contiguous:
            # One flat index is much quicker than one for each axis.
            inner = math.prod(columns.shape[plan.axis :])
            columns = columns.reshape(-1, inner)
            starts = np.arange(0, block.size, block.size // len(columns))[:, np.newaxis]
            offsets = columns + starts if plan.multi or inner == 1 else columns * inner + starts + np.arange(inner)
            block.reshape(-1)[offsets[columns != depth] if worst == MISSING else offsets.ravel()] = raw(plan.on)
            continue
        long_axes = [size for size in some_rows.shape[:-1] if size > 1]  # others only slow the indexing down
        some_rows, columns = some_rows.reshape(*long_axes, depth), columns.reshape(*long_axes, -1)
        if worst == MISSING:
            where = np.nonzero(columns != depth)
            some_rows[(*where[:-1], columns[where])] = raw(plan.on)
        else:
            some_rows[(*np.indices(columns.shape, sparse=True)[:-1], columns)] = raw(plan.on)
    return True


def _rows_of(rows: Array, box: Box, plan: OneHotPlan) -> Array:
    return rows[box[:-1] if plan.multi else box]


def _has_own_fill(plan: OneHotPlan) -> bool:
    return plan.fill is not plan.off
