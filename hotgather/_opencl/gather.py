"""The gathers, and a copy between any strides, which is one of them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hotgather._opencl.positions import LONG, Bounds, bounds, first_bad, new_report, resolve
from hotgather._opencl.queue import Program, Queue, is_narrow
from hotgather._opencl.views import VECTOR, View, axes_table, merged_axes
from hotgather._rules.bounds import Rule
from hotgather._rules.layout import Layout
from hotgather._rules.types import Array, Shape

_ANY_OFFSET = bounds(Rule("fill"), 2**62, LONG)


def gather(
    queue: Queue, data: View, coordinates: Sequence[View], layout: Layout, rule: Rule, fill: Array | View, result: View
) -> Shape | None:
    """The position of the first bad index, if there is one. Then `out` is as it was."""
    shape, count = coordinates[0].shape, len(coordinates)
    each = [bounds(rule, data.shape[axis], part.dtype) for part, axis in zip(coordinates, layout.indexed, strict=True)]
    report = new_report(queue, shape) if any(limits.may_fail for limits in each) else None
    indices, limits, step = coordinates[0], each[0], data.strides[layout.indexed[0]]
    # A new result can be thrown away, so its indices are checked as they are used.
    checks_late = report is not None and count == 1 and 0 not in result.shape and not queue.is_out(result)

    if count > 1:  # the coordinates become one offset, from the lowest element
        steps = [data.strides[axis] for axis in layout.indexed]
        step = math.gcd(VECTOR, *steps)
        indices, limits = queue.temporary(shape, LONG), _ANY_OFFSET
        start = sum(min(0, stride * (data.shape[axis] - 1)) for stride, axis in zip(steps, layout.indexed, strict=True))
        for number, part in enumerate(coordinates):
            resolve(queue, part, each[number], report, indices, -1 if number else -start // step, steps[number] // step)
        data = replace(data, offset=data.offset + start)
    elif report is not None and not checks_late:
        resolve(queue, indices, limits, report, None)
    if report is not None and not checks_late and (position := first_bad(queue, report, shape)) is not None:
        return position

    data_axes, index_axes = ([pair[side] for pair in layout.axes] for side in range(2))
    views = indices.along(result.shape, index_axes), data.along(result.shape, data_axes), result
    _move(queue, views, limits, step, fill if any(limits.may_miss for limits in each) else None, report)
    if report is None or not checks_late or first_bad(queue, report, shape) is None:
        return None
    resolve(queue, indices, limits, report := new_report(queue, shape), None)
    return first_bad(queue, report, shape)


def copy(queue: Queue, source: View, target: View) -> None:
    zero = queue.upload(np.zeros((), LONG)).broadcast_to(target.shape)
    _move(queue, (zero, source, target), _ANY_OFFSET, 0, None, None)


def _move(
    queue: Queue, views: Sequence[View], limits: Bounds, step: int, fill: Array | View | None, report: View | None
) -> None:
    """`views` are the indices, the data and the result, all in the result's shape."""
    indices, data, result = views
    axes, size = merged_axes(*views), data.dtype.itemsize
    width, (length, *strides) = size, axes[0]
    if strides == [0, size, size] and not isinstance(fill, View):  # whole rows move, in the widest pieces that align
        outer = (stride for axis in axes[1:] for stride in axis[2:])
        width = math.gcd(data.alignment(), result.alignment(), length * size, step, *outer)
        axes[0] = [length * size // width, 0, width, width]
    if isinstance(fill, np.ndarray):
        fill = np.tile(fill, width // size)
    count, table = math.prod(axis[0] for axis in axes), axes_table(axes, views, [indices.dtype.itemsize, width, width])
    program = Program(is_narrow(count), indices.dtype, width, plain=limits.plain_for(axes))
    arguments = count, table, indices, limits.rule, limits.known, report, data, step // width, fill, result
    queue.launch(program, "gather", count, *arguments)
