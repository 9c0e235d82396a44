"""What a call will do, known before it runs: for adapters that must place labels or blocks."""

from typing import Any, NamedTuple

import numpy as np

from hotgather._adapters._base import plain_indices
from hotgather._adapters._registry import unwrap
from hotgather._arrays import as_array, as_indices
from hotgather._bounds import BAD, MISSING, resolved_chunks
from hotgather._errors import bad_index
from hotgather._options import GatherOptions
from hotgather._plans import GatherPlan, gather_plans
from hotgather._types import Array, Shape
from hotgather._values import convert


class GatherOutline(NamedTuple):
    plan: GatherPlan
    data_shape: Shape
    # The shape of the indices as a whole: for a tuple, that of its arrays stacked on a last axis.
    index_shape: Shape

    def positions(self, indices: Any) -> list[Array]:
        """For each indexed axis, the positions that in-memory indices select. -1 stands for the fill value."""
        layout = self.plan.layout
        if isinstance(indices, tuple):
            coordinates = list(np.broadcast_arrays(*map(as_indices, indices)))
        else:
            indices = as_indices(indices)
            coordinates = [indices[..., n] for n in range(len(layout.indexed))] if layout.packed else [indices]
        found = [np.empty(coordinate.shape, np.intp) for coordinate in coordinates]
        for coordinate, axis, positions in zip(coordinates, layout.indexed, found, strict=True):
            for box, chunk, worst in resolved_chunks(coordinate, self.data_shape[axis], self.plan.rule):
                if worst == BAD:
                    raise bad_index(self.data_shape, coordinates, self.plan)
                if worst == MISSING:
                    chunk[chunk == self.data_shape[axis]] = -1
                np.atleast_1d(positions)[box] = chunk
        return found


def outline_gather(data: Any, indices: Any, options: GatherOptions) -> GatherOutline:
    """Check a gather's options. The inputs are arrays, and only `gather_nd`'s indices may be a tuple of them."""
    if isinstance(indices, tuple):
        shape = (*np.broadcast_shapes(*(part.shape for part in indices)), len(indices))
    else:
        shape = indices.shape
    count = shape[-1] if options.operation == "gather_nd" and shape else 0
    return GatherOutline(gather_plans(data.dtype, data.ndim, len(shape), count, *options), data.shape, shape)


def is_lazy(value: Any) -> bool:
    return hasattr(value, "__dask_graph__")


def bare(value: Any, name: str) -> Any:
    """A gather's "data" or "indices" as a Dask array if it is lazy, and else as the array that the core would use."""
    value = unwrap(value, name)
    if is_lazy(value):
        return value
    return as_indices(value) if name == "indices" else as_array(value, name)


def bare_indices(indices: Any, options: GatherOptions) -> Any:
    return plain_indices(indices, options, lambda part: bare(part, "indices"))


def flattens(options: GatherOptions) -> bool:
    return options.operation == "take_along_axis" and options.axis is None


def refuse_rounded_times(values: Any, held: Any) -> None:
    """pandas and xarray silently change a unit of time that they lack. `held` is the dtype that they chose."""
    if type(values) is np.ndarray and values.dtype.kind in "mM" and held != values.dtype:
        convert(values, held, "a labelled result")
