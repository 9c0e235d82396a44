"""The gathers on Dask arrays."""

import math
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.array.core import unify_chunks

from hotgather._adapters.base import Run, parts_of
from hotgather._adapters.dask.blocks import in_graph, map_blocks
from hotgather._rules.gather_shapes import GatherShapes, plan_gather
from hotgather._rules.layout import ABSENT, Layout
from hotgather._rules.plans import GatherOptions
from hotgather._rules.types import Array


def lazy_gather(run: Run, data: Any, indices: Any, options: GatherOptions) -> Any:
    """`data` and `indices` are NumPy or Dask arrays, and those of `gather_nd` may be a tuple of them."""
    if isinstance(indices, tuple):
        indices = _broadcast(indices)
    shapes = plan_gather(data, indices, options)
    layout = shapes.plan.layout
    layout.shape(_known(data.shape), _known(shapes.index_shape))  # raises if the shapes do not fit
    if options.fill_value is not None and not data.dtype.hasobject:
        options = options._replace(fill_value=shapes.plan.fill)  # a copy that the caller cannot change later

    split = [axis for axis in layout.indexed if isinstance(data, da.Array) and data.numblocks[axis] > 1]
    if split and options.operation != "gather":
        raise ValueError(
            f"{options.operation} needs each indexed axis of data in one chunk: "
            f"pass `data.rechunk({dict.fromkeys(split, -1)})`, or for a DataArray use `.chunk`"
        )
    if split and data.size and indices.size:
        return _across_chunks(data, indices, shapes)
    if split:
        # No value will be read, so the indexed axis needs its length and none of its blocks.
        data = da.empty(data.shape, dtype=data.dtype, chunks=data.chunks) if data.size == 0 else _cut(data, split[0], 0)
        data = data.rechunk(dict.fromkeys(split, -1))
    return _by_block(run, data, indices, layout, options)


def _known(shape: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(None if math.isnan(size) else size for size in shape)


def _require_known(*arrays: Any) -> None:
    if any(None in _known(array.shape) for array in arrays):
        raise ValueError("this gather needs to know the sizes of the chunks: call `.compute_chunk_sizes()` first")


def _cut(array: Any, axis: int, size: int) -> Any:
    return array[(slice(None),) * axis + (slice(size),)]


def _broadcast(parts: tuple[Any, ...]) -> tuple[Any, ...]:
    if not any(isinstance(part, da.Array) for part in parts):
        return tuple(np.broadcast_arrays(*parts))
    _require_known(*parts)
    return tuple(da.broadcast_arrays(*parts))


def _by_block(run: Run, data: Any, indices: Any, layout: Layout, options: GatherOptions) -> Any:
    """A gather whose indexed axes are one chunk each, so that a block of the result needs one block of each input."""
    parts = list(parts_of(indices))
    if layout.packed and isinstance(indices, da.Array):
        parts = [indices.rechunk({indices.ndim - 1: -1})]
    data, parts = _aligned(data, parts, layout)

    chunks = []
    for data_axis, index_axis in layout.axes:
        follows_data = index_axis == ABSENT or (data_axis != ABSENT and parts[0].shape[index_axis] == 1)
        chunks.append(data.chunks[data_axis] if follows_data else parts[0].chunks[index_axis])
    data_axes, index_axes = ({pair[side]: axis for axis, pair in enumerate(layout.axes)} for side in (0, 1))
    inputs = [(data, list(map(data_axes.get, range(data.ndim))))]
    inputs += [(part, list(map(index_axes.get, range(part.ndim)))) for part in parts]
    task = partial(_gather_block, run, options, isinstance(indices, tuple), not chunks)
    return map_blocks(options.operation, task, inputs, chunks, data.dtype)


def _gather_block(run: Run, options: GatherOptions, as_tuple: bool, scalar: bool, data: Array, *parts: Array) -> Any:
    # A block must be an array, where the core would return the item itself.
    return run(data, parts if as_tuple else parts[0], np.empty((), data.dtype) if scalar else None, options)


def _aligned(data: Any, parts: list[Any], layout: Layout) -> tuple[Any, list[Any]]:
    """The inputs as Dask arrays, with equal chunks on the axes that run side by side."""
    pairs = [pair for pair in layout.axes if ABSENT not in pair]
    if pairs:
        _require_known(data, *parts)
    if layout.pairing == "crop":
        for data_axis, index_axis in pairs:
            data = _cut(data, data_axis, parts[0].shape[index_axis])

    data_chunks, index_chunks = (list(getattr(x, "chunks", [(size,) for size in x.shape])) for x in (data, parts[0]))
    for data_axis, index_axis in pairs:
        if data.shape[data_axis] == parts[0].shape[index_axis]:
            common = _common(data_chunks[data_axis], index_chunks[index_axis])
            data_chunks[data_axis] = index_chunks[index_axis] = common
        elif data.shape[data_axis] == 1:
            data_chunks[data_axis] = (1,)
        else:
            index_chunks[index_axis] = (1,)
    return _chunked(data, data_chunks), [_chunked(part, index_chunks) for part in parts]


def _common(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...]:
    """Chunks that are cut wherever either of these is."""
    return tuple(np.diff(np.union1d(np.cumsum((0, *first)), np.cumsum(second))).tolist()) or (0,)


def _chunked(array: Any, chunks: list[tuple[int, ...]]) -> Any:
    if not isinstance(array, da.Array):
        return in_graph(array, chunks)
    if tuple(chunks) == array.chunks:
        return array
    return array.rechunk(chunks) if array.size else da.empty(array.shape, dtype=array.dtype, chunks=tuple(chunks))


def _across_chunks(data: Any, indices: Any, shapes: GatherShapes) -> Any:
    """`gather` along an axis of several chunks. We turn indices into positions, and Dask's indexing moves the data."""
    _require_known(data, indices)
    layout = shapes.plan.layout
    (axis,), batch = layout.indexed, sum(ABSENT not in pair for pair in layout.axes)
    if isinstance(indices, da.Array):
        inputs = [(indices, range(indices.ndim))]
        positions = map_blocks("positions", partial(_positions, shapes), inputs, indices.chunks, np.dtype(np.intp))
    else:
        positions = _positions(shapes, indices)

    # Dask's indexing takes a flat list along one axis, so the batch axes join the indexed one.
    table, rows = da.moveaxis(data, axis, batch), np.maximum(positions, 0)
    slice_shape = table.shape[batch + 1 :]
    if batch:
        table = table.rechunk(dict.fromkeys(range(batch), 1)).reshape((-1, *slice_shape))
        starts = np.arange(0, len(table), data.shape[axis])
        rows = rows + starts.reshape(data.shape[:batch] + (1,) * (indices.ndim - batch))
    if data.dtype.names:  # Dask's lazy indexing trips over a structured dtype, and has no need to know it
        table = da.Array(table.dask, table.name, table.chunks, object)
    taken = table[rows.reshape(-1)].reshape((*indices.shape, *slice_shape))

    _, (taken, positions) = unify_chunks(taken, range(taken.ndim), positions, range(indices.ndim), warn=False)
    inputs = [(taken, range(taken.ndim)), (positions, range(indices.ndim))]
    result = map_blocks("gather", partial(_filled, shapes.plan.fill), inputs, taken.chunks, data.dtype)
    between = range(axis - batch)
    return da.moveaxis(result, [indices.ndim + n for n in between], [batch + n for n in between])


def _positions(shapes: GatherShapes, indices: Array) -> Array:
    return shapes.positions(indices)[0]


def _filled(fill: Array, taken: Array, positions: Array) -> Array:
    """Also restores the dtype, since Dask's indexing may change the byte order."""
    missing = np.asarray(positions) < 0
    if not missing.any():
        return np.asarray(taken, fill.dtype)
    result = np.array(taken, fill.dtype)
    np.copyto(result, fill, where=missing.reshape(missing.shape + (1,) * (result.ndim - missing.ndim)))
    return result
