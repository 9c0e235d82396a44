"""Where each element of a gather's result comes from, for data that the kernels cannot read."""

from typing import Any

import numpy as np

from hotgather._rules.gather_shapes import GatherShapes
from hotgather._rules.layout import ABSENT
from hotgather._rules.types import Array, Shape


def stand_in(shape: Shape, dtype: Any) -> Array:
    """An array that takes no memory, for the core to check a call on."""
    return np.broadcast_to(np.zeros((), dtype), shape)


def sources(shapes: GatherShapes, indices: Any, whole: bool = True) -> dict[int, Array]:
    """For each data axis, in order, positions along it that broadcast to the result. -1 stands for the fill value.

    Without `whole`, the axes that the result takes whole are left out.
    """
    layout, shape = shapes.plan.layout, shapes.result_shape()
    spread = tuple(None if index_axis == ABSENT else slice(None) for _, index_axis in layout.axes)
    found = {axis: at[(*spread, ...)] for axis, at in zip(layout.indexed, shapes.positions(indices), strict=True)}
    for axis, (data_axis, index_axis) in enumerate(layout.axes):
        if data_axis != ABSENT and (whole or index_axis != ABSENT):
            size = min(shape[axis], shapes.data_shape[data_axis])  # the data may be cropped, or broadcast
            found[data_axis] = np.arange(size).reshape((size,) + (1,) * (len(shape) - axis - 1))
    return dict(sorted(found.items()))
