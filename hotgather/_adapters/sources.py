"""Where each element of a gather's result comes from, for data that the kernels cannot read."""

import numpy as np

from hotgather._rules.gather_shapes import GatherShapes
from hotgather._rules.layout import ABSENT
from hotgather._rules.types import Array

type IndexArrays = Array | tuple[Array, ...]
"""A gather's indices after conversion. `gather_nd` may have a tuple, with an array for each coordinate."""

ANY_DTYPE = np.dtype(object)  # for planning a gather from columns that have no one NumPy dtype


def source_positions(shapes: GatherShapes, indices: IndexArrays, skip_full_axes: bool = False) -> dict[int, Array]:
    """For each data axis, in order, positions along it that broadcast to the result. -1 stands for the fill value.

    `skip_full_axes` leaves out the axes that the indices have no part in, which the result takes in full.
    """
    layout, shape = shapes.plan.layout, shapes.result_shape()
    expand = tuple(np.newaxis if index_axis == ABSENT else slice(None) for _, index_axis in layout.axes)
    indexed = zip(layout.indexed, shapes.positions(indices), strict=True)
    by_axis = {axis: positions[(*expand, ...)] for axis, positions in indexed}
    for axis, (data_axis, index_axis) in enumerate(layout.axes):
        if data_axis == ABSENT or (skip_full_axes and index_axis == ABSENT):
            continue
        size = min(shape[axis], shapes.data_shape[data_axis])  # the data may be cropped, or broadcast
        by_axis[data_axis] = np.arange(size).reshape((size,) + (1,) * (len(shape) - axis - 1))
    return dict(sorted(by_axis.items()))
