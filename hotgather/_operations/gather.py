"""Any of the four gathers."""

from typing import Any

from hotgather._operations.backends import backend_for
from hotgather._rules.arrays import as_array, as_indices
from hotgather._rules.blame import bad_index
from hotgather._rules.out import as_out, delivered, overlaps
from hotgather._rules.outline import outline_gather
from hotgather._rules.plans import GatherOptions


def gather(data: Any, indices: Any, out: Any, options: GatherOptions) -> Any:
    data = as_array(data, "data")
    indices = tuple(map(as_indices, indices)) if options.is_in_parts(indices) else as_indices(indices)
    outline = outline_gather(data, indices, options)
    plan, shape, coordinates = outline.plan, outline.shape(), outline.coordinates(indices)
    target = None if out is None else as_out(out, shape, data.dtype)
    direct = None if target is None or overlaps(target, [data, *coordinates]) else target

    result = backend_for(plan, data, *coordinates).gather(data, coordinates, plan, shape, direct)
    if result is None:
        raise bad_index(data.shape, coordinates, plan)
    return delivered(result, target, out)
