"""A gather, step by step: adapt, check, plan, run."""

from typing import Any

import numpy as np

from hotgather import _adapters, _backend
from hotgather._arrays import as_array, as_indices
from hotgather._errors import bad_index
from hotgather._layout import MAX_RANK
from hotgather._options import GatherOptions
from hotgather._out import as_out, overlaps
from hotgather._plans import gather_plans
from hotgather._types import Array, Shape


def run_gather(data: Any, indices: Any, out: Any, options: GatherOptions) -> Any:
    """Any gather by its options: what adapters call back."""
    return _backend.kernels.gather_shortcut(gather_plans, checked_gather, data, indices, out, options)


def checked_gather(data: Any, indices: Any, out: Any, given: Any) -> Any:
    """The general path, for every call that no shortcut takes."""
    options = GatherOptions._make(given)
    parts = indices if options.operation == "gather_nd" and isinstance(indices, tuple) else (indices,)
    if adapter := _adapters.find(data, *parts, out):
        return adapter.gather(run_gather, data, indices, out, options)

    data = as_array(data, "data")
    if options.operation == "take_along_axis" and options.axis is None:
        data, options = data.reshape(-1), options._replace(axis=0)
    coordinates, index_shape = _coordinates(indices, options.operation)
    count = index_shape[-1] if options.operation == "gather_nd" and index_shape else 0
    plan = _backend.kernels.remembered(gather_plans, (data.dtype, data.ndim, len(index_shape), count, *options))
    shape = plan.layout.shape(data.shape, index_shape)
    target = None if out is None else as_out(out, shape, data.dtype)
    direct = None if target is None or overlaps(target, [data, *coordinates]) else target

    kernels = _backend.kernels_for(plan, *(coordinate.dtype for coordinate in coordinates))
    result = kernels.gather(data, coordinates, plan, shape, direct)
    if result is None:
        raise bad_index(data.shape, coordinates, plan)
    if target is None:
        return result if result.ndim else result[()]
    if direct is None:
        target[...] = result
    return out


def _coordinates(indices: Any, operation: str) -> tuple[list[Array], Shape]:
    """One index array for each indexed axis, and the shape of the indices as a whole."""
    if operation != "gather_nd":
        indices = as_indices(indices)
        return [indices], indices.shape
    if not isinstance(indices, tuple):
        indices = as_indices(indices)
        # More coordinates than any array has axes are refused by the plan, so need no views.
        count = min(indices.shape[-1], MAX_RANK + 1) if indices.ndim else 0
        return [indices[..., number] for number in range(count)], indices.shape
    parts = [as_indices(part) for part in indices]
    if len({part.shape for part in parts}) > 1:
        parts = list(np.broadcast_arrays(*parts))
    return parts, (*(parts[0].shape if parts else ()), len(parts))
