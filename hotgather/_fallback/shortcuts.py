"""The quick way in for small calls on plain arrays: a few NumPy calls, prepared once for each plan and shape.

As in the compiled back end, a shortcut raises no error of its own, and hands anything unusual to the general path.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from operator import is_
from typing import Any

import numpy as np

from hotgather._fallback.gather import picks_channels
from hotgather._fallback.one_hot import identity_rows
from hotgather._rules import chunks
from hotgather._rules import layout as layouts
from hotgather._rules.bounds import BAD, resolve
from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.layout import ABSENT, Layout
from hotgather._rules.memo import Memo
from hotgather._rules.plans import DecodePlan, GatherPlan, OneHotPlan
from hotgather._rules.types import Array, Shape

_FEW = 4096  # the most indices for which offsets are kept
_TABLE_BYTES = 2**15
_UNSIGNED = {np.dtype(code): np.dtype(code.upper()) for code in "bhilqBHILQ"}
_ndarray = np.ndarray

# A loop passes the very same objects again. Equal ones will not do: 0 equals -0.0, and 1 equals True.
_last: dict[Memo[Any], tuple[tuple[Any, ...], Any]] = {}
_tables: dict[int, tuple[Array, OneHotPlan]] = {}  # holding a plan keeps its id valid


@outside_compiler
def gather_shortcut(
    plans: Memo[GatherPlan], otherwise: Callable[..., Any], data: Any, indices: Any, out: Any, *options: Any
) -> Any:
    fields = options[0] if len(options) == 1 else options
    if out is None and type(data) is _ndarray and (picks := _integers(indices, fields[0] == "gather_nd")) is not None:
        count = picks.shape[-1] if fields[0] == "gather_nd" else 0
        plan = _plan(plans, (data.dtype, data.ndim, picks.ndim, count, *fields))
        if plan is not None and (result := _gather(data, picks, plan)) is not None:
            return result
    return otherwise(data, indices, out, fields)


@outside_compiler
def one_hot_shortcut(
    plans: Memo[OneHotPlan], otherwise: Callable[..., Any], indices: Any, out: Any, *options: Any
) -> Any:
    fields = options[0] if len(options) == 1 else options
    is_text = type(indices) is str and indices.isascii()
    labels = _integers(np.frombuffer(indices.encode(), np.uint8) if is_text else indices, False)
    if out is None and labels is not None and (plan := _plan(plans, (None, labels.ndim, *fields))) is not None:
        # An alphabet takes no integers but an array's, and nothing else takes text.
        fits = labels is indices or is_text == (plan.classes is not None and plan.classes.alphabet is not None)
        if fits and (result := _one_hot(labels, plan)) is not None:
            return result
    return otherwise(indices, out, fields)


@outside_compiler
def decode_shortcut(plans: Memo[DecodePlan], otherwise: Callable[..., Any], encoded: Any, *options: Any) -> Any:
    fields = options[0] if len(options) == 1 else options
    if type(encoded) is _ndarray and encoded.ndim > 1 and 0 < encoded.size <= chunks.CHUNK:
        plan = _plan(plans, (encoded.dtype, encoded.ndim, *fields))
        if plan is not None and encoded.dtype.isbuiltin == 1 and (off := plan.off.item()) == off:
            found = encoded.argmax(plan.axis)
            # Only a row that starts with the off value, and has none larger, can be all off.
            firsts = encoded[(slice(None),) * plan.axis + (0,)]
            if np.count_nonzero(np.logical_or(found, firsts != plan.off if off else firsts)) == found.size:
                return found.astype(np.int64, "C", copy=False)
    return otherwise(encoded, fields)


def _plan(plans: Memo[Any], arguments: tuple[Any, ...]) -> Any:
    last = _last.get(plans)
    if last is not None and all(map(is_, last[0], arguments, strict=True)):
        return last[1]
    try:
        plan = plans.get_if_cacheable(*arguments)
    except Exception:
        return None  # the general path raises it, in its proper order
    if plan is not None:
        _last[plans] = arguments, plan
    return plan


def _integers(value: Any, in_parts: bool) -> Array | None:
    """A chunk at most of native integers, with an axis and an element."""
    if type(value) is not _ndarray:
        if type(value) is list and 0 < len(value) <= _FEW and set(map(type, value)) == {int}:
            value = np.array(value)
        elif type(value) is tuple and in_parts and set(map(type, value)) == {_ndarray} and value[0].size <= _FEW:
            if len({(part.shape, part.dtype) for part in value}) > 1 or value[0].ndim != 1:
                return None
            value = np.array(value).T
        else:
            return None
    return value if value.dtype in _UNSIGNED and value.ndim and 0 < value.size <= chunks.CHUNK else None


def _all_below(indices: Array, end: int) -> bool:
    """Whether all lie in [0, end). `argmax` starts much sooner than `max`."""
    unsigned = indices.view(_UNSIGNED[indices.dtype])
    largest: int = unsigned.item(unsigned.argmax())
    return largest < end and not largest >> (8 * indices.itemsize - 1)


def _gather(data: Array, indices: Array, plan: GatherPlan) -> Any:
    layout, rule = plan.layout, plan.rule
    if not data.size or rule.ignore is not None or (ramps := _ramps(layout, data.shape, indices.shape)) is None:
        return None
    # NumPy's own rule is our default, except that it would take a large uint64 for a negative.
    checks = rule.mode != "raise" or not rule.wrap_negative or indices.dtype.char in "LQ"
    if checks:
        indices = indices.copy()  # which no other thread can change after the check
    coordinates = [indices[..., n] for n in range(len(layout.indexed))] if layout.packed else [indices]
    if checks:
        for coordinate, axis in zip(coordinates, layout.indexed, strict=True):
            if not _all_below(coordinate, data.shape[axis]):
                return None
    before, after, spread = ramps
    try:
        if spread is None:
            # It would copy all of any other array first.
            flags = data.flags
            takes = flags.c_contiguous and flags.aligned and not picks_channels(data, indices, layout)
            return data.take(coordinates[0], layout.indexed[0]) if takes else None
        result = data[(*before, *([part.reshape(spread) for part in coordinates] if spread else coordinates), *after)]
    except IndexError, TypeError:
        return None
    return result if result.flags.c_contiguous else result.copy()


@lru_cache(64)
def _ramps(layout: Layout, data_shape: Shape, index_shape: Shape) -> tuple[list[Array], list[Array], Any] | None:
    """How to index data: the keys before and after the coordinates, and the shape that those need, if another.

    That shape is None where `take` serves.
    """
    try:
        shape = layout.shape(data_shape, index_shape)
    except ValueError:
        return None
    if len(layout.indexed) == 1 and all(ABSENT in pair for pair in layout.axes):
        return [], [], None
    reached = 1 + max((axis for axis, pair in enumerate(layout.axes) if pair[1] != ABSENT), default=ABSENT)
    if not reached or math.prod(shape) > chunks.CHUNK or sum(shape[:reached]) > _FEW:
        return None
    if any(axis < layout.indexed[0] for axis, _ in layout.axes[reached:]):
        return None  # slices between the batch and the indexed axis
    ramps = np.indices(shape[:reached], sparse=True)
    keys = [
        (axis, ramp % data_shape[axis]) for (axis, _), ramp in zip(layout.axes, ramps, strict=False) if axis != ABSENT
    ]
    spread = tuple(1 if axis == ABSENT else index_shape[axis] for _, axis in layout.axes[:reached])
    before = [key for axis, key in keys if axis < layout.indexed[0]]
    return (
        before,
        [key for _, key in keys[len(before) :]],
        () if len(spread) + layout.packed == len(index_shape) else spread,
    )


def _one_hot(labels: Array, plan: OneHotPlan) -> Array | None:
    multi, depth, axis, rule, classes, sparse, on, off, _, length = plan
    if not depth or sparse or length is not None or rule.extra_ignored or on.dtype.isbuiltin != 1:
        return None
    if classes is not None:
        if rule.table is None or rule.low or rule.ignore is not None or labels.dtype.char not in "BH":
            return None
        labels = rule.table.take(labels, mode="clip")
    else:
        labels = labels.copy()  # which no other thread can change after the check
    in_table = axis == labels.ndim and depth * depth * on.itemsize <= _TABLE_BYTES
    if not _all_below(labels, depth if rule.ignore is None or rule.ignore < 0 else min(depth, rule.ignore)):
        if not in_table:
            return None
        labels, worst = resolve(labels, depth, rule._replace(table=None) if classes else rule)
        if worst == BAD:
            return None
    if in_table and labels.dtype.char not in "LQ":
        return _rows(plan, depth).take(labels, 0)
    if labels.size > _FEW:
        return None
    shape, starts, inner = _starts(labels.shape, depth, axis, multi)
    result = np.full(shape, off) if any(off.tobytes()) else np.zeros(shape, off.dtype)
    columns = labels.astype(np.intp, copy=False)
    result.put(starts + (columns if inner == 1 else columns * inner), on)
    return result


def _rows(plan: OneHotPlan, depth: int) -> Array:
    if (known := _tables.get(id(plan))) is None:
        if len(_tables) >= 64:
            _tables.clear()
        known = _tables[id(plan)] = identity_rows(depth, plan.on, plan.off, plan.fill).view(plan.on.dtype), plan
    return known[0]


@lru_cache(64)
def _starts(labels: Shape, depth: int, axis: int, multi: bool) -> tuple[Shape, Array, int]:
    """The result's shape, where in it each label's first class lies, and the step to the next class."""
    inner = 1 if multi else math.prod(labels[axis:])
    outer = np.arange(math.prod(labels[:axis]))[:, np.newaxis] * depth * inner
    return layouts.one_hot(labels, depth, axis, multi), (outer + np.arange(inner)).reshape(*labels[:-1], -1), inner
