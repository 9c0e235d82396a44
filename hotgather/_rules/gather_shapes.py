"""What a gather will do, worked out from shapes and dtypes alone, so that lazy and labelled arrays can use it too."""

from typing import Any, NamedTuple

import numpy as np

from hotgather._rules.arrays import as_indices
from hotgather._rules.bounds import BAD, MISSING, resolved_chunks
from hotgather._rules.index_errors import make_index_error
from hotgather._rules.plans import GatherOptions, GatherPlan, gather_plans
from hotgather._rules.types import Array, DType, HasShape, Shape


class GatherShapes(NamedTuple):
    plan: GatherPlan
    data_shape: Shape
    # The shape of the indices as a whole: for a tuple, that of its arrays stacked on a last axis.
    index_shape: Shape

    def result_shape(self) -> Shape:
        """This raises if the inputs do not fit together."""
        return self.plan.layout.shape(self.data_shape, self.index_shape)

    def coordinates(self, indices: Any) -> list[Array]:
        """For each indexed axis, an array of in-memory indices. All have one shape."""
        if not isinstance(indices, tuple):
            layout = self.plan.layout
            if not layout.packed:
                return [indices]
            return [indices[..., number] for number in range(len(layout.indexed))]
        shape = self.index_shape[:-1]
        return [part if part.shape == shape else np.broadcast_to(part, shape) for part in indices]

    def positions(self, indices: object) -> list[Array]:
        """Like `coordinates`, but with the rule applied. A position of -1 stands for the fill value."""
        coordinates = self.coordinates(indices if isinstance(indices, tuple) else as_indices(indices))
        found = [np.empty(coordinate.shape, np.intp) for coordinate in coordinates]
        for coordinate, axis, positions in zip(coordinates, self.plan.layout.indexed, found, strict=True):
            for box, chunk, worst in resolved_chunks(coordinate, self.data_shape[axis], self.plan.rule):
                if worst == BAD:
                    raise make_index_error(self.data_shape, coordinates, self.plan)
                if worst == MISSING:
                    chunk[chunk == self.data_shape[axis]] = -1
                np.atleast_1d(positions)[box] = chunk
        return found


def gather_shapes(
    dtype: DType, data_shape: Shape, indices: HasShape | tuple[HasShape, ...], options: GatherOptions
) -> GatherShapes:
    """Check a gather's options. The indices may be lazy, and may be a tuple with an array for each coordinate."""
    if isinstance(indices, tuple):
        first = tuple(indices[0].shape) if indices else ()
        are_equal = all(part.shape == first for part in indices[1:])  # `broadcast_shapes` is slow to notice that
        shape = first if are_equal else np.broadcast_shapes(*(part.shape for part in indices))
        index_shape = (*shape, len(indices))
    else:
        index_shape = tuple(indices.shape)
    coordinates = int(index_shape[-1]) if options.operation == "gather_nd" and index_shape else 0
    plan = gather_plans(dtype, len(data_shape), len(index_shape), coordinates, *options)
    return GatherShapes(plan, data_shape, index_shape)
