"""A gather from a table in storage, in few reads that fetch little more than is needed.

The indices select points, each of which is a whole slice along the other axes. Points that lie in one block of the
storage share a read.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from types import EllipsisType
from typing import Protocol

import numpy as np

from hotgather._adapters.sources import IndexArrays, source_positions
from hotgather._rules.gather_shapes import GatherShapes, gather_shapes
from hotgather._rules.layout import ABSENT
from hotgather._rules.out import as_out
from hotgather._rules.plans import GatherOptions
from hotgather._rules.types import Array, DType, HasShape, Shape
from hotgather._rules.values import convert

# A read of fewer bytes than this is no faster.
_PAGE_BYTES = 4096
# The time that HDF5 takes for a list of positions grows with the square of its length.
_LONGEST_LIST = 256


type _Key = EllipsisType | tuple[slice | Array, ...]  # has at most one array, which is sorted


class Source(HasShape, Protocol):
    """An h5py dataset, a Zarr array, or an xarray Variable that is not loaded."""

    @property
    def dtype(self) -> DType: ...
    def __getitem__(self, key: _Key, /) -> object: ...


class StoredTable:
    """An array that is read only where a gather needs it. With `flat`, it stands for the ravelled array."""

    def __init__(self, source: Source, chunks: Shape | None, flat: bool = False) -> None:
        self.source, self.chunks, self.flat = source, chunks, flat
        self.shape: Shape = (math.prod(source.shape),) if flat else tuple(source.shape)
        self.dtype, self.ndim = source.dtype, len(self.shape)

    # These two let a DataArray wrap the table without reading it.
    __array_ufunc__ = None

    def __array_function__(self, *call: object) -> object:
        return NotImplemented

    def read_all(self) -> Array:
        return self._read(...).reshape(self.shape)

    def gather(self, indices: IndexArrays, out: Array | None, options: GatherOptions) -> object:
        shapes = gather_shapes(self.dtype, self.shape, indices, options)
        shape = shapes.result_shape()
        result = np.empty(shape, self.dtype) if out is None else as_out(out, shape, self.dtype)
        by_axis = source_positions(shapes, indices, skip_full_axes=True)
        if result.size:
            self._read_into(result, by_axis, shapes)
        if out is not None:
            return out
        return result if shape else result[()]

    def _read_into(self, result: Array, by_axis: dict[int, Array], shapes: GatherShapes) -> None:
        """`by_axis` has the positions to read on each axis of the table that the indices decide."""
        # The axes of the points go first. The new axis is for a single point, which has no axes to index.
        axes = [axis for axis, (_, index_axis) in enumerate(shapes.plan.layout.axes) if index_axis != ABSENT]
        view = np.moveaxis(result, axes, range(len(axes)))[np.newaxis]
        grid = view.shape[: len(axes) + 1]
        points_shape = [size if axis in axes else 1 for axis, size in enumerate(result.shape)]
        points = np.stack([np.broadcast_to(positions, points_shape).reshape(-1) for positions in by_axis.values()])
        is_found = (points >= 0).all(axis=0)
        view[~is_found.reshape(grid)] = shapes.plan.fill
        found, points = np.flatnonzero(is_found), points[:, is_found]
        source_axes = list(by_axis)
        if self.flat and found.size:
            points = np.stack(np.unravel_index(points[0], self.source.shape))
            source_axes = list(range(len(points)))
        for group in self._group_by_block(points, source_axes):
            view[np.unravel_index(found[group], grid)] = self._read_points(points[:, group], source_axes)

    def _group_by_block(self, points: Array, axes: list[int]) -> Iterator[Array]:
        """Yield the numbers of the points in each block. `points` has a row for each axis and a column per point."""
        if not points.size:
            return
        blocks = points // np.array(self._block_shape(axes, points.shape[1]))[:, np.newaxis]
        order = np.lexsort(blocks[::-1])
        starts = np.flatnonzero(np.diff(blocks[:, order], prepend=-1).any(axis=0))
        for start, stop in pairwise([*starts.tolist(), len(order)]):
            yield order[start:stop]

    def _block_shape(self, axes: list[int], point_count: int) -> list[int]:
        """A block's size on these axes: whole chunks, and so few that the reads span at most a page for each point."""
        shape = self.source.shape
        sizes = [self.chunks[axis] if self.chunks else 1 for axis in axes]
        slice_bytes = self.dtype.itemsize * math.prod(size for axis, size in enumerate(shape) if axis not in axes)
        # On one axis a list skips the gaps. On several, a large block is worth reading only if the points are dense.
        is_large = len(axes) == 1 or point_count * _PAGE_BYTES >= self.dtype.itemsize * math.prod(shape)
        max_bytes = _PAGE_BYTES * _LONGEST_LIST if is_large else _PAGE_BYTES
        max_chunks = max_bytes // max(slice_bytes * math.prod(sizes), 1)
        for number in reversed(range(len(axes))):
            chunks_on_axis = (shape[axes[number]] + sizes[number] - 1) // sizes[number]
            count = max(min(max_chunks, chunks_on_axis), 1)
            sizes[number] *= count
            max_chunks //= count
        return sizes

    def _read_points(self, points: Array, axes: list[int]) -> Array:
        """The slice at each point, from one read: of a short list where one will do, or else of the box around them."""
        low, high = points.min(axis=1), points.max(axis=1) + 1
        key: list[slice | Array] = [slice(None)] * len(self.source.shape)
        for axis, start, stop in zip(axes, low.tolist(), high.tolist(), strict=True):
            key[axis] = slice(start, stop)
        within = tuple(points - low[:, np.newaxis])
        if len(axes) == 1:
            unique = np.unique(points)
            if len(unique) <= _LONGEST_LIST and len(unique) < high[0] - low[0]:
                key[axes[0]] = unique
                within = (unique.searchsorted(points[0]),)
        slices: Array = np.moveaxis(self._read(tuple(key)), axes, range(len(axes)))[within]
        return slices

    def _read(self, key: _Key) -> Array:
        # A file that is decoded as it is read may not give the dtype that it promised.
        return convert(np.asarray(self.source[key]), self.dtype, "a stored value")
