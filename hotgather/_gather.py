"""The gather family."""

from typing import Any

import numpy as np

from hotgather import _adapters, _backend
from hotgather._arrays import as_array, as_indices, as_out, overlaps
from hotgather._errors import bad_index
from hotgather._layout import MAX_RANK
from hotgather._options import GatherOptions
from hotgather._plans import gather_plans
from hotgather._types import Array, GatherMode, Shape


def gather(
    data: Any,
    indices: Any,
    axis: int | str | None = None,
    *,
    batch_dims: int = 0,
    mode: GatherMode = "raise",
    wrap_negative: bool | None = None,
    fill_value: Any = None,
    out: Any = None,
) -> Any:
    """Take slices of `data` along one axis, as `np.take`, `tf.gather` and ONNX Gather do.

    Args:
        data: An array of any dtype, which the result keeps.
        indices: Integers of any shape and dtype.
        axis: The axis to select along. The default is `batch_dims`.
        batch_dims: How many leading axes `data` and `indices` share.
        mode: What an index out of range does: "raise" an IndexError, give `fill_value` ("fill"),
            move to the nearest end ("clip"), or "wrap" around.
        wrap_negative: Whether negative indices count from the end. By default they do under "raise" only.
        fill_value: The value for mode="fill". The default is the dtype's zero.
        out: An array of exactly the result's shape and dtype to write to. An error leaves it unchanged.

    Returns:
        An array of shape `data.shape[:axis] + indices.shape[batch_dims:] + data.shape[axis + 1:]`,
        or a NumPy scalar if that is empty.
    """
    options = ("gather", axis, batch_dims, mode, wrap_negative, fill_value)
    return _backend.kernels.gather_shortcut(gather_plans, _general, data, indices, out, options)


def gather_elements(
    data: Any,
    indices: Any,
    axis: int | str = 0,
    *,
    mode: GatherMode = "raise",
    wrap_negative: bool | None = None,
    fill_value: Any = None,
    out: Any = None,
) -> Any:
    """Take one element for each index, as `torch.gather` and ONNX GatherElements do.

    `indices` has the rank of `data`, and the result has its shape. Where it is smaller than `data` on another
    axis, `data` is cropped. The other arguments are those of `gather`.
    """
    options = ("gather_elements", axis, 0, mode, wrap_negative, fill_value)
    return _backend.kernels.gather_shortcut(gather_plans, _general, data, indices, out, options)


def take_along_axis(
    data: Any,
    indices: Any,
    axis: int | str | None = -1,
    *,
    mode: GatherMode = "raise",
    wrap_negative: bool | None = None,
    fill_value: Any = None,
    out: Any = None,
) -> Any:
    """Take one element for each index, as `np.take_along_axis` does.

    `indices` has the rank of `data`, and the two broadcast on the other axes. `axis=None` flattens `data` first.
    The other arguments are those of `gather`.
    """
    options = ("take_along_axis", axis, 0, mode, wrap_negative, fill_value)
    return _backend.kernels.gather_shortcut(gather_plans, _general, data, indices, out, options)


def gather_nd(
    data: Any,
    indices: Any,
    *,
    batch_dims: int = 0,
    mode: GatherMode = "raise",
    wrap_negative: bool | None = None,
    fill_value: Any = None,
    out: Any = None,
) -> Any:
    """Take elements or slices by their coordinates, as `tf.gather_nd` and ONNX GatherND do.

    The last axis of `indices` lists `k` coordinates, and each is checked against its own axis. A tuple of `k`
    arrays that broadcast together works as in `data[i, j]`. The result has the shape
    `indices.shape[:-1] + data.shape[batch_dims + k:]`. The other arguments are those of `gather`.
    """
    options = ("gather_nd", None, batch_dims, mode, wrap_negative, fill_value)
    return _backend.kernels.gather_shortcut(gather_plans, _general, data, indices, out, options)


def run_gather(data: Any, indices: Any, out: Any, options: GatherOptions) -> Any:
    """Any gather by its options: what adapters call back."""
    return _backend.kernels.gather_shortcut(gather_plans, _general, data, indices, out, options)


def _general(data: Any, indices: Any, out: Any, given: Any) -> Any:
    options = GatherOptions._make(given)
    parts = indices if options.operation == "gather_nd" and isinstance(indices, tuple) else (indices,)
    if adapter := _adapters.find(data, *parts, out):
        return adapter.gather(run_gather, data, indices, out, options)

    data = as_array(data, "data")
    if options.operation == "take_along_axis" and options.axis is None:
        data, options = data.reshape(-1), options._replace(axis=0)
    coordinates, index_shape = _coordinates(indices, options.operation)
    count = index_shape[-1] if options.operation == "gather_nd" and index_shape else 0
    plan = gather_plans(data.dtype, data.ndim, len(index_shape), count, options)
    shape = plan.layout.shape(data.shape, index_shape)
    target = None if out is None else as_out(out, shape, data.dtype)
    direct = None if target is None or overlaps(target, [data, *coordinates]) else target

    kernels = _backend.kernels_for(data.dtype, *(coordinate.dtype for coordinate in coordinates))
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
