"""A gather from a table in storage, in few reads and with little read in vain.

The indices select points, each of which is a whole slice along the other axes. Points that lie in one block of the
storage share a read.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from hotgather._adapters.sources import sources
from hotgather._rules.gather_shapes import GatherShapes, plan_gather
from hotgather._rules.layout import ABSENT
from hotgather._rules.out import as_out
from hotgather._rules.plans import GatherOptions
from hotgather._rules.types import Array, Shape
from hotgather._rules.values import convert

# To read less than this many bytes saves nothing.
_PAGE = 4096
# The time that HDF5 takes for a list of positions grows with the square of its length.
_LONGEST_LIST = 256


class StoredTable:
    """`source` has a shape and a dtype, and takes slices with at most one rising list. `flat` ravels it."""

    def __init__(self, source: Any, chunks: Shape | None, flat: bool = False) -> None:
        self.source, self.chunks, self.flat = source, chunks, flat
        self.shape: Shape = (math.prod(source.shape),) if flat else tuple(source.shape)
        self.dtype, self.ndim = source.dtype, len(self.shape)

    # These two let a DataArray hold the table unread.
    __array_ufunc__ = None

    def __array_function__(self, *call: Any) -> Any:
        return NotImplemented

    def read_all(self) -> Array:
        return self._read(...).reshape(self.shape)

    def gather(self, indices: Any, out: Any, options: GatherOptions) -> Any:
        """The indices are plain arrays."""
        shapes = plan_gather(self, indices, options)
        shape = shapes.result_shape()
        result = np.empty(shape, self.dtype) if out is None else as_out(out, shape, self.dtype)
        along = sources(shapes, indices, whole=False)
        if result.size:
            self._fill(result, along, shapes)
        if out is not None:
            return out
        return result if shape else result[()]

    def _fill(self, result: Array, along: dict[int, Array], shapes: GatherShapes) -> None:
        """`along` has the positions to read on each axis of the table that the indices decide."""
        # The axes of the points go first. One more serves a single point, which has none.
        axes = [axis for axis, (_, index_axis) in enumerate(shapes.plan.layout.axes) if index_axis != ABSENT]
        view = np.moveaxis(result, axes, range(len(axes)))[np.newaxis]
        grid = view.shape[: len(axes) + 1]
        spread = [size if axis in axes else 1 for axis, size in enumerate(result.shape)]
        points = np.stack([np.broadcast_to(positions, spread).reshape(-1) for positions in along.values()])
        is_found = (points >= 0).all(axis=0)
        view[~is_found.reshape(grid)] = shapes.plan.fill
        found, points, pointed = np.flatnonzero(is_found), points[:, is_found], list(along)
        if self.flat and found.size:
            points = np.stack(np.unravel_index(points[0], self.source.shape))
            pointed = list(range(len(points)))
        for group in self._groups(points, pointed):
            view[np.unravel_index(found[group], grid)] = self._read_points(points[:, group], pointed)

    def _groups(self, points: Array, axes: list[int]) -> Iterator[Array]:
        """The numbers of the points in each block that has any. `points` has a row for each of these axes."""
        if not points.size:
            return
        blocks = points // np.array(self._block(axes, points.shape[1]))[:, np.newaxis]
        order = np.lexsort(blocks[::-1])
        starts = np.flatnonzero(np.diff(blocks[:, order], prepend=-1).any(axis=0))
        for start, stop in pairwise([*starts.tolist(), len(order)]):
            yield order[start:stop]

    def _block(self, axes: list[int], points: int) -> list[int]:
        """A block's size on these axes: whole chunks, and so few that the reads span at most a page for each point."""
        shape = self.source.shape
        sizes = [self.chunks[axis] if self.chunks else 1 for axis in axes]
        slice_bytes = self.dtype.itemsize * math.prod(size for axis, size in enumerate(shape) if axis not in axes)
        # On one axis a list skips the gaps. On several, a large block is worth reading only if the points are dense.
        is_large = len(axes) == 1 or points * _PAGE >= self.dtype.itemsize * math.prod(shape)
        room = _PAGE * (_LONGEST_LIST if is_large else 1) // max(slice_bytes * math.prod(sizes), 1)
        for number in reversed(range(len(axes))):
            count = max(min(room, -(-shape[axes[number]] // sizes[number])), 1)
            sizes[number] *= count
            room //= count
        return sizes

    def _read_points(self, points: Array, axes: list[int]) -> Any:
        """The slice at each point, from one read: of a short list where one will do, or else of the box around them."""
        low, high = points.min(axis=1), points.max(axis=1) + 1
        key: list[Any] = [slice(None)] * len(self.source.shape)
        for axis, start, stop in zip(axes, low.tolist(), high.tolist(), strict=True):
            key[axis] = slice(start, stop)
        within = tuple(points - low[:, np.newaxis])
        if len(axes) == 1:
            listed = np.unique(points)
            if len(listed) <= _LONGEST_LIST and len(listed) < high[0] - low[0]:
                key[axes[0]], within = listed, (listed.searchsorted(points[0]),)
        return np.moveaxis(self._read(tuple(key)), axes, range(len(axes)))[within]

    def _read(self, key: Any) -> Array:
        # A file that is decoded as it is read may not give the dtype that it promised.
        return convert(np.asarray(self.source[key]), self.dtype, "a stored value")
