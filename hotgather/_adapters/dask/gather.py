"""The gathers on Dask arrays."""

import math
from collections.abc import Sequence
from functools import partial

import dask.array as da
import numpy as np
from dask.array.core import unify_chunks

from hotgather._adapters.base import Run, parts_of
from hotgather._adapters.dask.blocks import from_numpy, map_blocks
from hotgather._rules.gather_shapes import GatherShapes, gather_shapes
from hotgather._rules.layout import ABSENT, Layout
from hotgather._rules.plans import GatherOptions
from hotgather._rules.types import Array

type NumpyOrDask = Array | da.Array


def lazy_gather(
    run: Run, data: NumpyOrDask, indices: NumpyOrDask | tuple[NumpyOrDask, ...], options: GatherOptions
) -> da.Array:
    if isinstance(indices, tuple):
        indices = _broadcast(indices)
    shapes = gather_shapes(data.dtype, data.shape, indices, options)
    layout = shapes.plan.layout
    layout.shape(_known_sizes(data.shape), _known_sizes(shapes.index_shape))  # raises if the shapes do not fit
    if options.fill_value is not None and not data.dtype.hasobject:
        options = options._replace(fill_value=shapes.plan.fill)  # a copy that the caller cannot change later

    chunked_axes = [axis for axis in layout.indexed if isinstance(data, da.Array) and data.numblocks[axis] > 1]
    if not chunked_axes:
        return _gather_blockwise(run, data, indices, layout, options)
    if options.operation != "gather" or isinstance(indices, tuple):
        raise ValueError(
            f"{options.operation} needs each indexed axis of data in one chunk: "
            f"pass `data.rechunk({dict.fromkeys(chunked_axes, -1)})`, or for a DataArray use `.chunk`"
        )
    return _gather_across_chunks(run, data, indices, shapes, options)


def _known_sizes(shape: Sequence[int]) -> tuple[int | None, ...]:
    """Dask has NaN for an unknown size, where `Layout` has None."""
    return tuple(None if math.isnan(size) else size for size in shape)


def _require_known_sizes(*arrays: NumpyOrDask) -> None:
    if any(None in _known_sizes(array.shape) for array in arrays):
        raise ValueError("this gather needs to know the sizes of the chunks: call `.compute_chunk_sizes()` first")


def _crop(array: NumpyOrDask, axis: int, size: int) -> NumpyOrDask:
    return array[(slice(None),) * axis + (slice(size),)]


def _broadcast(parts: tuple[NumpyOrDask, ...]) -> tuple[NumpyOrDask, ...]:
    if not any(isinstance(part, da.Array) for part in parts):
        return tuple(np.broadcast_arrays(*parts))
    _require_known_sizes(*parts)
    return tuple(da.broadcast_arrays(*parts))


def _gather_blockwise(
    run: Run, data: NumpyOrDask, indices: NumpyOrDask | tuple[NumpyOrDask, ...], layout: Layout, options: GatherOptions
) -> da.Array:
    """A gather whose indexed axes are one chunk each, so that a block of the result needs one block of each input."""
    parts = list(parts_of(indices))
    if layout.packed and isinstance(indices, da.Array):
        parts = [indices.rechunk({indices.ndim - 1: -1})]
    lazy_data, parts = _align_chunks(data, parts, layout)

    chunks = []
    for data_axis, index_axis in layout.axes:
        follows_data = index_axis == ABSENT or (data_axis != ABSENT and parts[0].shape[index_axis] == 1)
        chunks.append(lazy_data.chunks[data_axis] if follows_data else parts[0].chunks[index_axis])
    data_to_result = {data_axis: axis for axis, (data_axis, _) in enumerate(layout.axes)}
    index_to_result = {index_axis: axis for axis, (_, index_axis) in enumerate(layout.axes)}
    inputs = [(lazy_data, list(map(data_to_result.get, range(data.ndim))))]
    inputs += [(part, list(map(index_to_result.get, range(part.ndim)))) for part in parts]
    task = partial(_gather_block, run, options, isinstance(indices, tuple), not chunks)
    return map_blocks(options.operation, task, inputs, chunks, data.dtype)


def _gather_block(run: Run, options: GatherOptions, as_tuple: bool, scalar: bool, data: Array, *parts: Array) -> object:
    # A block must be a 0-d array, where the operation would return a scalar.
    out = np.empty((), data.dtype) if scalar else None
    return run(data, parts if as_tuple else parts[0], out, options)


def _align_chunks(data: NumpyOrDask, parts: list[NumpyOrDask], layout: Layout) -> tuple[da.Array, list[da.Array]]:
    """The inputs as Dask arrays, with equal chunks on the axes that run side by side."""
    pairs = [pair for pair in layout.axes if ABSENT not in pair]
    if pairs:
        _require_known_sizes(data, *parts)
    if layout.pairing == "crop":
        for data_axis, index_axis in pairs:
            data = _crop(data, data_axis, parts[0].shape[index_axis])

    data_chunks, index_chunks = _chunks_of(data), _chunks_of(parts[0])
    for data_axis, index_axis in pairs:
        if data.shape[data_axis] == parts[0].shape[index_axis]:
            common = _common_chunks(data_chunks[data_axis], index_chunks[index_axis])
            data_chunks[data_axis] = index_chunks[index_axis] = common
        elif data.shape[data_axis] == 1:
            data_chunks[data_axis] = (1,)
        else:
            index_chunks[index_axis] = (1,)
    return _with_chunks(data, data_chunks), [_with_chunks(part, index_chunks) for part in parts]


def _chunks_of(array: NumpyOrDask) -> list[tuple[int, ...]]:
    return list(array.chunks) if isinstance(array, da.Array) else [(size,) for size in array.shape]


def _common_chunks(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...]:
    """Chunks that are cut wherever either of these is."""
    return tuple(np.diff(np.union1d(np.cumsum((0, *first)), np.cumsum(second))).tolist()) or (0,)


def _with_chunks(array: NumpyOrDask, chunks: list[tuple[int, ...]]) -> da.Array:
    if not isinstance(array, da.Array):
        return from_numpy(array, chunks)
    if tuple(chunks) == array.chunks:
        return array
    return array.rechunk(chunks) if array.size else da.empty(array.shape, dtype=array.dtype, chunks=tuple(chunks))


def _gather_across_chunks(
    run: Run, data: da.Array, indices: NumpyOrDask, shapes: GatherShapes, options: GatherOptions
) -> da.Array:
    """`gather` along an axis of several chunks. We turn indices into positions, and Dask's indexing moves the data."""
    layout = shapes.plan.layout
    (axis,) = layout.indexed
    if not data.size or not indices.size:
        # No value will be read, so none of the blocks along the indexed axis is needed.
        data = da.empty(data.shape, dtype=data.dtype, chunks=data.chunks) if data.size == 0 else _crop(data, axis, 0)
        return _gather_blockwise(run, data.rechunk({axis: -1}), indices, layout, options)
    _require_known_sizes(data, indices)
    batch = len([pair for pair in layout.axes if ABSENT not in pair])  # the number of batch axes
    if isinstance(indices, da.Array):
        inputs = [(indices, range(indices.ndim))]
        positions = map_blocks("positions", partial(_positions, shapes), inputs, indices.chunks, np.dtype(np.intp))
    else:
        positions = _positions(shapes, indices)

    # Dask's indexing takes a flat list along one axis, so the batch axes are merged with the indexed one.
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
    result = map_blocks("gather", partial(_fill_block, shapes.plan.fill), inputs, taken.chunks, data.dtype)
    between = range(axis - batch)
    return da.moveaxis(result, [indices.ndim + n for n in between], [batch + n for n in between])


def _positions(shapes: GatherShapes, indices: Array) -> Array:
    return shapes.positions(indices)[0]


def _fill_block(fill: Array, taken: Array, positions: Array) -> Array:
    """Write the fill value for each -1, and restore the dtype, whose byte order Dask's indexing may change."""
    missing = np.asarray(positions) < 0
    if not missing.any():
        return np.asarray(taken, fill.dtype)
    result = np.array(taken, fill.dtype)
    np.copyto(result, fill, where=missing.reshape(missing.shape + (1,) * (result.ndim - missing.ndim)))
    return result
