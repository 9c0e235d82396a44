"""`gather`, `gather_elements`, `take_along_axis` and `gather_nd`, which differ only in their `Layout`."""

from hotgather._rules.backend import Backend
from hotgather._rules.gather_shapes import gather_shapes
from hotgather._rules.out import check_out
from hotgather._rules.plans import GatherOptions
from hotgather._rules.types import Array, HasShape


def gather[OwnArray: HasShape, OwnLabels: HasShape](
    backend: Backend[OwnArray, OwnLabels], data: object, indices: object, out: object, options: GatherOptions
) -> object:
    table = backend.read_array(data, "data")
    picks: OwnArray | Array | tuple[OwnArray | Array, ...]
    if isinstance(indices, tuple) and options.is_coordinate_tuple(indices):
        picks = tuple(backend.broadcast(tuple(map(backend.read_indices, indices))))
    else:
        picks = backend.read_indices(indices)

    dtype = backend.dtype_of(table)
    shapes = gather_shapes(dtype, tuple(table.shape), picks, options)
    shape = shapes.result_shape()
    if out is None:
        return backend.gather(table, picks, shapes, shape, None)

    target = backend.read_out(out)
    check_out(backend.dtype_of(target), target.shape, dtype, shape)
    backend.write(target, backend.gather(table, picks, shapes, shape, target))
    return out
