"""Running an operation on the blocks of Dask arrays."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count, product
from uuid import uuid4

import dask.array as da
import numpy as np
from dask.array.core import slices_from_chunks
from dask.layers import ArraySliceDep

from hotgather._adapters.dask.memmap import PickledByFilename
from hotgather._ext.threads import single_threaded
from hotgather._rules.errors import ElementError
from hotgather._rules.types import Array, Box, DType


def from_numpy(array: Array, chunks: Sequence[tuple[int, ...]]) -> da.Array:
    """An in-memory array as an input for `map_blocks`: each block is one key, however many tasks read it.

    `da.from_array` would copy and hash the array, and so read all of a memory map.
    """
    name = f"hotgather-table-{uuid4().hex}"
    keys = product([name], *(range(len(sizes)) for sizes in chunks))
    blocks = (PickledByFilename(array[(*box, ...)]) for box in slices_from_chunks(chunks))
    meta = np.empty((0,) * array.ndim, array.dtype)
    return da.Array(dict(zip(keys, blocks, strict=True)), name, tuple(chunks), meta=meta)


def map_blocks(
    name: str,
    function: Callable[..., object],
    inputs: Sequence[tuple[da.Array, Sequence[int | None]]],
    chunks: Sequence[tuple[int, ...]],
    dtype: DType,
) -> da.Array:
    """Apply `function` to matching blocks, to make an array with these chunks.

    Each input comes with the result axis that each of its axes runs along, or None for an axis that the function
    needs whole, and that is one chunk. A position in an error is taken to be one in the last input.
    """
    arguments: list[da.Array | tuple[int, ...]] = []
    unused_axes = count(len(chunks))
    for array, axes in inputs:
        arguments += [array, tuple(next(unused_axes) if axis is None else axis for axis in axes)]
    input_axes = {axis for _, axes in inputs for axis in axes}
    last, last_axes = inputs[-1][0], arguments[-1]
    chunked_axes = tuple(n for n, blocks in enumerate(last.numblocks) if blocks > 1)
    return da.blockwise(
        _Task(function, chunked_axes, repr(dtype)),
        tuple(range(len(chunks))),
        # Tells each task where its block lies on the axes that have several.
        ArraySliceDep(tuple(last.chunks[n] for n in chunked_axes)),
        tuple(last_axes[n] for n in chunked_axes),
        *arguments,
        new_axes={axis: sizes for axis, sizes in enumerate(chunks) if axis not in input_axes},
        adjust_chunks=dict(enumerate(chunks)),
        align_arrays=False,
        meta=np.empty((0,) * len(chunks), dtype),
        token=name,
    )


@dataclass(frozen=True)
class _Task:
    function: Callable[..., object]
    chunked_axes: tuple[int, ...]
    dtype: str  # for the task's key, since Dask gives the dtypes int4 and uint4 the same token

    def __call__(self, box: Box, *blocks: object) -> object:
        try:
            with single_threaded():  # Dask keeps every core busy already
                return self.function(*map(_unwrap_block, blocks))
        except ElementError as error:
            starts = {axis: block_slice.start for axis, block_slice in zip(self.chunked_axes, box, strict=True)}
            raise _with_global_position(error, starts) from None


def _unwrap_block(block: object) -> object:
    """Dask puts a block into a list for each axis that the result lacks. Its `concatenate=True` would make a copy."""
    while isinstance(block, list):
        (block,) = block
    return block.array if isinstance(block, PickledByFilename) else block


def _with_global_position(error: ElementError, starts: dict[int, float]) -> ElementError:
    """The error of a block, with its position counted in the whole array. An unknown start is NaN."""
    if error.position is None:
        return error
    if any(map(math.isnan, starts.values())):
        return error.with_block_position()
    return error.with_position(tuple(n + int(starts.get(axis, 0)) for axis, n in enumerate(error.position)))
