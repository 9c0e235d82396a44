"""The gathers in NumPy.

The result's axes fall into three groups: leading ones that are slices of the data, middle ones that depend on the
indices, and trailing ones that are slices again. We walk the middle axes in chunks.
"""

import math
from collections.abc import Sequence

import numpy as np

from hotgather._fallback.items import raw
from hotgather._rules import chunks
from hotgather._rules.bounds import BAD, MISSING, all_valid, resolve
from hotgather._rules.layout import ABSENT, MAX_RANK, Layout
from hotgather._rules.plans import GatherPlan
from hotgather._rules.types import Array, Box, Shape

_SMALL_DATA = 2**19  # data of up to this many bytes is worth copying, if the result is larger
_LONG_ROW = 8192  # a row of this many bytes is worth one iteration of a Python loop


def gather(
    data: Array, coordinates: Sequence[Array], plan: GatherPlan, shape: Shape, out: Array | None
) -> Array | None:
    layout = plan.layout
    paired = any(ABSENT not in pair for pair in layout.axes)
    if out is None and not paired and _can_use_take(data, coordinates, plan, shape):
        try:
            return data.take(coordinates[0], layout.indexed[0], mode="clip" if plan.rule.mode == "clip" else "raise")
        except IndexError:
            return None

    result = np.empty(shape, data.dtype) if out is None else out
    if out is not None or result.nbytes == 0 or data.size == 0:
        pairs = zip(coordinates, layout.indexed, strict=True)
        if not all(all_valid(coordinate, data.shape[axis], plan.rule) for coordinate, axis in pairs):
            return None
    source, target, fill = raw(data), raw(result), raw(plan.fill)
    if result.nbytes == 0 or data.size == 0:
        target[...] = fill
        return result
    # Copy small data to make it contiguous. The copy has fill values just past the end, where missing indices point.
    padded = list(data.shape)
    if plan.rule.mode == "fill" or plan.rule.ignore is not None:
        for axis in layout.indexed:
            padded[axis] += 1
    if math.prod(padded) * data.itemsize <= min(_SMALL_DATA, result.nbytes // 2):
        source = np.full(padded, fill)
        source[tuple(map(slice, data.shape))] = raw(data)

    leading = 0 if paired else layout.indexed[0]
    last = max([layout.indexed[-1], *(data_axis for data_axis, index_axis in layout.axes if index_axis != ABSENT)])
    trailing = data.ndim - 1 - last
    middle = layout._replace(axes=layout.axes[leading : len(shape) - trailing])
    # `take` is the quickest way, but would copy all of any other array first.
    flat = _is_flat(source) and _is_flat(target) and (paired or not picks_channels(data, coordinates[0], layout))
    # Other indexing makes a temporary, which must have room for whole rows.
    row_bytes = math.prod(shape[len(shape) - trailing :]) * data.itemsize
    chunk = chunks.CHUNK if flat else 8 * chunks.CHUNK // max(row_bytes, 8)
    starts: dict[Shape, Array] = {}
    for box in chunks.boxes(shape[leading : len(shape) - trailing], chunk):
        keys, missing = _index_arrays(data.shape, coordinates, plan, middle, box, use_mask=source.shape == data.shape)
        if keys is None:
            return None
        part = target[(slice(None),) * leading + box + (...,)]
        if flat:
            first, offsets = _offsets(source.shape, keys, middle, box, last, starts)
            _take(source, first, offsets, part, leading, trailing)
        else:
            keys |= _aranges(data.shape, middle, box)
            _index(source, [keys[axis] for axis in sorted(keys)], part, leading, trailing)
        if missing is not None:
            np.copyto(part, fill, where=missing.reshape(missing.shape[: len(box)] + (1,) * trailing))
    return result


def _is_flat(array: Array) -> bool:
    return array.flags.c_contiguous and array.flags.aligned


def picks_channels(data: Array, indices: Array, layout: Layout) -> bool:
    """Whether a few items are picked from each of many rows. `take` would start a loop for each row."""
    return indices.size <= 3 and layout.indexed == (data.ndim - 1,) and data.size > _LONG_ROW * data.shape[-1]


def _can_use_take(data: Array, coordinates: Sequence[Array], plan: GatherPlan, shape: Shape) -> bool:
    """Whether one call of `np.take` follows the rule, and copies little.

    It copies arrays that are strided, and indices that are narrow or read-only. We let that be up to 8 MiB of indices.
    """
    indices = coordinates[0]
    return (
        len(coordinates) == 1
        and plan.rule.ignore is None
        and (plan.rule.mode, plan.rule.wrap_negative) in (("raise", True), ("clip", False))
        and ((indices.dtype == np.intp and indices.flags.writeable) or indices.size <= 16 * chunks.CHUNK)
        and indices.dtype.kind in "iu"
        and np.can_cast(indices.dtype, np.intp)
        and all(array.size and array.ndim for array in (data, indices))
        and _is_flat(indices)
        and (_is_flat(data) or data.nbytes <= min(_SMALL_DATA, math.prod(shape) * data.itemsize // 2))
        and not picks_channels(data, indices, plan.layout)
    )


def _index_arrays(
    data_shape: Shape, coordinates: Sequence[Array], plan: GatherPlan, middle: Layout, box: Box, use_mask: bool
) -> tuple[dict[int, Array] | None, Array | None]:
    """The positions on each indexed axis, shaped to broadcast over the box, and a mask of the missing indices.

    Without `use_mask`, missing indices point just past the end instead. The positions are None if an index is bad.
    """
    keys: dict[int, Array] = {}
    cuts: list[slice | None] = []
    for (_, axis), cut in zip(middle.axes, box, strict=True):
        if axis == ABSENT:
            cuts.append(np.newaxis)
        else:
            cuts.append(cut if coordinates[0].shape[axis] > 1 else slice(None))
    missing = None
    for coordinate, axis in zip(coordinates, middle.indexed, strict=True):
        positions, worst = resolve(coordinate[tuple(cuts) or np.newaxis], data_shape[axis], plan.rule)
        if worst == BAD:
            return None, None
        if worst == MISSING and use_mask:
            found = positions < data_shape[axis]
            missing = ~found if missing is None else missing | ~found
            positions *= found
        keys[axis] = positions if box else positions.reshape(())
    return keys, missing


def _aranges(data_shape: Shape, middle: Layout, box: Box) -> dict[int, Array]:
    """An `arange` for each middle axis that runs along the data, shaped to broadcast over the box."""
    aranges = {}
    for position, ((axis, _), cut) in enumerate(zip(middle.axes, box, strict=True)):
        if axis != ABSENT:
            arange = np.arange(cut.start, cut.stop) if data_shape[axis] > 1 else np.zeros(1, np.intp)
            aranges[axis] = arange.reshape((-1,) + (1,) * (len(box) - position - 1))
    return aranges


def _offsets(
    data_shape: Shape, keys: dict[int, Array], middle: Layout, box: Box, last: int, starts: dict[Shape, Array]
) -> tuple[int, Array]:
    """The data rows that a box selects, as a first row and the offsets from it. This overwrites the arrays in `keys`.

    Broadcasting over short axes is slow, so `starts` caches the sum of the aranges for each shape of box.
    """

    def step(axis: int) -> int:
        return math.prod(data_shape[axis + 1 : last + 1])

    offsets, *others = (key if step(axis) == 1 else np.multiply(key, step(axis), key) for axis, key in keys.items())
    moving = [(axis, cut) for (axis, _), cut in zip(middle.axes, box, strict=True) if axis != ABSENT]
    if moving:
        sizes = tuple(cut.stop - cut.start for cut in box)
        if sizes not in starts:
            aranges = _aranges(data_shape, middle, tuple(slice(0, size) for size in sizes))
            starts[sizes] = sum((arange * step(axis) for axis, arange in aranges.items()), np.zeros(sizes, np.intp))
        others.append(starts[sizes])
    for other in others:
        offsets = np.add(offsets, other, out=offsets) if offsets.shape == other.shape else offsets + other
    return sum(cut.start * step(axis) for axis, cut in moving if data_shape[axis] > 1), np.ravel(offsets)


def _take(source: Array, first: int, offsets: Array, part: Array, leading: int, trailing: int) -> None:
    rows_per_table = math.prod(source.shape[leading : source.ndim - trailing])
    tables = source.reshape(math.prod(source.shape[:leading]), rows_per_table, -1)[:, first:]
    rows = part.reshape(len(tables), len(offsets), -1)
    # Any mode but "raise" lets `take` write straight to `out`.
    if rows.flags.c_contiguous:
        tables.take(offsets, 1, rows, "clip")
    else:
        for table, some_rows in zip(tables, rows, strict=True):
            table.take(offsets, 0, some_rows, "clip")


def _index(source: Array, keys: list[Array], part: Array, leading: int, trailing: int) -> None:
    end = part.ndim - trailing
    if len(keys) == MAX_RANK:  # NumPy takes one index array fewer, but most of so many axes must have size 1
        keys = [key for key, size in zip(keys, source.shape, strict=True) if size > 1]
        source = source.squeeze()
    if part.nbytes >= _LONG_ROW * math.prod(part.shape[leading:end]):
        # Each slice is a view, so it needs no temporary.
        everything = (slice(None),) * leading
        keys = [np.broadcast_to(key, part.shape[leading:end]) for key in keys]
        for at in np.ndindex(part.shape[leading:end]):
            part[everything + at + (...,)] = source[everything + tuple(int(key[at]) for key in keys) + (...,)]
        return
    room = 8 * chunks.CHUNK // (part.itemsize * math.prod(part.shape[leading:end]))
    for box in chunks.boxes(part.shape[:leading] + part.shape[end:], max(room, 1)):
        before, after = box[:leading], box[leading:]
        part[(*before, ..., *after)] = source[(*before, *keys, *after, ...)]
