"""Fast paths for small calls on plain arrays. Each makes a few NumPy calls, prepared once for each plan and shape.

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

_MAX_SIZE = 4096  # the most indices for which offsets are kept
_TABLE_BYTES = 2**15
_UNSIGNED = {np.dtype(code): np.dtype(code.upper()) for code in "bhilqBHILQ"}
_ndarray = np.ndarray

# A loop passes the very same objects again, so they are compared by identity. With `==`, 0 is -0.0 and 1 is True.
_last_plans: dict[object, tuple[tuple[object, ...], Any]] = {}
_identity_tables: dict[int, tuple[Array, OneHotPlan]] = {}  # holding a plan keeps its id valid


@outside_compiler
def gather_shortcut(
    plans: Memo[GatherPlan], otherwise: Callable[..., object], data: object, indices: object, out: object, *options: Any
) -> object:
    fields = options[0] if len(options) == 1 else options
    if out is None and type(data) is _ndarray:
        is_nd = fields[0] == "gather_nd"
        index_array = _as_small_integers(indices, is_nd)
        if index_array is not None:
            count = index_array.shape[-1] if is_nd else 0
            plan = _cached_plan(plans, (data.dtype, data.ndim, index_array.ndim, count, *fields))
            if plan is not None and (result := _gather(data, index_array, plan)) is not None:
                return result
    return otherwise(data, indices, out, fields)


@outside_compiler
def one_hot_shortcut(
    plans: Memo[OneHotPlan], otherwise: Callable[..., object], indices: object, out: object, *options: Any
) -> object:
    fields = options[0] if len(options) == 1 else options
    if type(indices) is str and indices.isascii():
        labels, is_text = _as_small_integers(np.frombuffer(indices.encode(), np.uint8), False), True
    else:
        labels, is_text = _as_small_integers(indices, False), False
    if out is None and labels is not None and (plan := _cached_plan(plans, (None, labels.ndim, *fields))) is not None:
        # Text needs an alphabet, and an alphabet accepts integers only from an array.
        fits = labels is indices or is_text == (plan.classes is not None and plan.classes.alphabet is not None)
        if fits and (result := _one_hot(labels, plan)) is not None:
            return result
    return otherwise(indices, out, fields)


@outside_compiler
def decode_shortcut(
    plans: Memo[DecodePlan], otherwise: Callable[..., object], encoded: object, *options: Any
) -> object:
    fields = options[0] if len(options) == 1 else options
    if type(encoded) is _ndarray and encoded.ndim > 1 and 0 < encoded.size <= chunks.CHUNK:
        plan = _cached_plan(plans, (encoded.dtype, encoded.ndim, *fields))
        if plan is not None and encoded.dtype.isbuiltin == 1 and (off := plan.off.item()) == off:
            found = encoded.argmax(plan.axis)
            # Only a row that starts with the off value, and has none larger, can be all off.
            firsts = encoded[(slice(None),) * plan.axis + (0,)]
            if np.count_nonzero(np.logical_or(found, firsts != plan.off if off else firsts)) == found.size:
                return found.astype(np.int64, "C", copy=False)
    return otherwise(encoded, fields)


def _cached_plan[Plan](plans: Memo[Plan], arguments: tuple[object, ...]) -> Plan | None:
    last: tuple[tuple[object, ...], Plan] | None = _last_plans.get(plans)
    if last is not None and all(map(is_, last[0], arguments)):  # noqa: B912, since `strict` slows a tiny call
        return last[1]
    try:
        plan = plans.get_if_cacheable(*arguments)
    except Exception:
        return None  # the general path raises it, in its proper order
    if plan is not None:
        _last_plans[plans] = arguments, plan
    return plan


def _as_small_integers(value: Any, in_parts: bool) -> Array | None:
    """The value as an array of native integers, or None if it is something else, 0-d, empty or larger than a chunk."""
    if type(value) is not _ndarray:
        if type(value) is list and 0 < len(value) <= _MAX_SIZE and set(map(type, value)) == {int}:
            value = np.array(value)
        elif type(value) is tuple and in_parts and set(map(type, value)) == {_ndarray} and value[0].size <= _MAX_SIZE:
            if len({(part.shape, part.dtype) for part in value}) > 1 or value[0].ndim != 1:
                return None
            value = np.array(value).T
        else:
            return None
    return value if value.dtype in _UNSIGNED and value.ndim and 0 < value.size <= chunks.CHUNK else None


def _all_below(indices: Array, end: int) -> bool:
    """Whether all lie in [0, end). `argmax` has much less overhead than `max`."""
    unsigned = indices.view(_UNSIGNED[indices.dtype])
    largest: int = unsigned.item(unsigned.argmax())
    return largest < end and not largest >> (8 * indices.itemsize - 1)


def _gather(data: Array, indices: Array, plan: GatherPlan) -> object:
    layout, rule = plan.layout, plan.rule
    if not data.size or rule.ignore is not None:
        return None
    recipe = _index_recipe(layout, data.shape, indices.shape)
    if recipe is None:
        return None
    # NumPy's own rule is our default, except that it would take a large uint64 for a negative.
    must_check = rule.mode != "raise" or not rule.wrap_negative or indices.dtype.char in "LQ"
    if must_check:
        indices = indices.copy()  # which no other thread can change after the check
    coordinates = [indices[..., n] for n in range(len(layout.indexed))] if layout.packed else [indices]
    if must_check:
        for coordinate, axis in zip(coordinates, layout.indexed, strict=True):
            if not _all_below(coordinate, data.shape[axis]):
                return None
    before, after, coordinate_shape = recipe
    try:
        if coordinate_shape is None:
            flags = data.flags  # `take` would first copy all of an array that is strided or unaligned
            if flags.c_contiguous and flags.aligned and not picks_channels(data, indices, layout):
                return data.take(coordinates[0], layout.indexed[0])
            return None
        if coordinate_shape:
            coordinates = [part.reshape(coordinate_shape) for part in coordinates]
        result = data[(*before, *coordinates, *after)]
    except IndexError, TypeError:
        return None
    return result if result.flags.c_contiguous else result.copy()


@lru_cache(64)
def _index_recipe(
    layout: Layout, data_shape: Shape, index_shape: Shape
) -> tuple[list[Array], list[Array], Shape | None] | None:
    """The index arrays that go before and after the coordinates, and the shape that the coordinates must be given.

    That shape is `()` if they need no reshaping, and None if `take` can be used instead.
    """
    try:
        shape = layout.shape(data_shape, index_shape)
    except ValueError:
        return None
    if len(layout.indexed) == 1 and all(ABSENT in pair for pair in layout.axes):
        return [], [], None
    # The result's axes up to the last that runs along the indices need index arrays. The rest are slices.
    leading_ndim = 1 + max((axis for axis, pair in enumerate(layout.axes) if pair[1] != ABSENT), default=ABSENT)
    if not leading_ndim or math.prod(shape) > chunks.CHUNK or sum(shape[:leading_ndim]) > _MAX_SIZE:
        return None
    if any(axis < layout.indexed[0] for axis, _ in layout.axes[leading_ndim:]):
        return None  # slices between the batch and the indexed axis
    grids = np.indices(shape[:leading_ndim], sparse=True)
    keys = [(axis, at % data_shape[axis]) for (axis, _), at in zip(layout.axes, grids, strict=False) if axis != ABSENT]
    coordinate_shape = tuple(1 if axis == ABSENT else index_shape[axis] for _, axis in layout.axes[:leading_ndim])
    before = [key for axis, key in keys if axis < layout.indexed[0]]
    after = [key for _, key in keys[len(before) :]]
    if len(coordinate_shape) + layout.packed == len(index_shape):
        return before, after, ()
    return before, after, coordinate_shape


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
    use_table = axis == labels.ndim and depth * depth * on.itemsize <= _TABLE_BYTES
    if not _all_below(labels, depth if rule.ignore is None or rule.ignore < 0 else min(depth, rule.ignore)):
        if not use_table:
            return None
        labels, worst = resolve(labels, depth, rule._replace(table=None) if classes else rule)
        if worst == BAD:
            return None
    if use_table and labels.dtype.char not in "LQ":
        return _identity_table(plan, depth).take(labels, 0)
    if labels.size > _MAX_SIZE:
        return None
    shape, starts, inner = _flat_offsets(labels.shape, depth, axis, multi)
    result = np.full(shape, off) if any(off.tobytes()) else np.zeros(shape, off.dtype)
    columns = labels.astype(np.intp, copy=False)
    result.put(starts + (columns if inner == 1 else columns * inner), on)
    return result


def _identity_table(plan: OneHotPlan, depth: int) -> Array:
    known = _identity_tables.get(id(plan))
    if known is None:
        if len(_identity_tables) >= 64:
            _identity_tables.clear()
        table = identity_rows(depth, plan.on, plan.off, plan.fill).view(plan.on.dtype)
        known = _identity_tables[id(plan)] = table, plan
    return known[0]


@lru_cache(64)
def _flat_offsets(labels: Shape, depth: int, axis: int, multi: bool) -> tuple[Shape, Array, int]:
    """The result's shape, the flat offset of each label's first class, and the step from one class to the next."""
    inner = 1 if multi else math.prod(labels[axis:])
    outer = np.arange(math.prod(labels[:axis]))[:, np.newaxis] * depth * inner
    return layouts.one_hot(labels, depth, axis, multi), (outer + np.arange(inner)).reshape(*labels[:-1], -1), inner
