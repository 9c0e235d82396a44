"""What a gather will do, known from shapes and dtypes alone. So it serves lazy and labelled arrays too."""

from typing import Any, NamedTuple

import numpy as np

from hotgather._rules.arrays import as_indices
from hotgather._rules.blame import bad_index
from hotgather._rules.bounds import BAD, MISSING, resolved_chunks
from hotgather._rules.plans import GatherOptions, GatherPlan, gather_plans
from hotgather._rules.types import Array, Shape


class GatherOutline(NamedTuple):
    plan: GatherPlan
    data_shape: Shape
    # The shape of the indices as a whole: for a tuple, that of its arrays stacked on a last axis.
    index_shape: Shape

    def shape(self) -> Shape:
        """That of the result, or an error if the inputs do not fit."""
        return self.plan.layout.shape(self.data_shape, self.index_shape)

    def coordinates(self, indices: Any) -> list[Array]:
        """For each indexed axis, an array of in-memory indices. All have one shape."""
        if not isinstance(indices, tuple):
            layout = self.plan.layout
            return [indices[..., number] for number in range(len(layout.indexed))] if layout.packed else [indices]
        shape = self.index_shape[:-1]
        return [part if part.shape == shape else np.broadcast_to(part, shape) for part in indices]

    def positions(self, indices: Any) -> list[Array]:
        """The same as the positions that they select. -1 stands for the fill value."""
        coordinates = self.coordinates(indices if isinstance(indices, tuple) else as_indices(indices))
        found = [np.empty(coordinate.shape, np.intp) for coordinate in coordinates]
        for coordinate, axis, positions in zip(coordinates, self.plan.layout.indexed, found, strict=True):
            for box, chunk, worst in resolved_chunks(coordinate, self.data_shape[axis], self.plan.rule):
                if worst == BAD:
                    raise bad_index(self.data_shape, coordinates, self.plan)
                if worst == MISSING:
                    chunk[chunk == self.data_shape[axis]] = -1
                np.atleast_1d(positions)[box] = chunk
        return found


def outline_gather(data: Any, indices: Any, options: GatherOptions) -> GatherOutline:
    """Check a gather's options. The inputs need only a shape and a dtype. The indices may be in parts."""
    if isinstance(indices, tuple):
        shapes = {part.shape for part in indices}
        shape = (*(shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)), len(indices))
    else:
        shape = indices.shape
    count = shape[-1] if options.operation == "gather_nd" and shape else 0
    return GatherOutline(gather_plans(data.dtype, len(data.shape), len(shape), count, *options), data.shape, shape)
