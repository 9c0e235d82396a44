"""Device arrays as offsets and strides, and the axes that a kernel walks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import floordiv

import numpy as np
import pyopencl as cl

from hotgather._rules.types import Array, DType, Shape

type Memory = cl.MemoryObject | cl.SVMPointer

VECTOR = 16  # bytes, the widest store


@dataclass(slots=True)
class View:
    """What a kernel needs of an array, under PyOpenCL's names. Its own views are slow to make, and cannot broadcast."""

    base_data: Memory
    offset: int
    shape: Shape
    strides: Shape
    dtype: DType

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @classmethod
    def of(cls, array: cl.array.Array) -> View:
        shape, strides = tuple(map(int, array.shape)), tuple(map(int, array.strides))
        return cls(array.base_data, int(array.offset), shape, strides, array.dtype)

    def alignment(self) -> int:
        """The widest piece, in bytes, that can be read at its start."""
        return math.gcd(VECTOR, _address(self.base_data), self.offset)

    def along(self, shape: Shape, axes: Sequence[int]) -> View:
        """With a new axis for each of `axes`. It repeats where that is negative, or where ours has one element."""
        strides = tuple(0 if axis < 0 or self.shape[axis] == 1 else self.strides[axis] for axis in axes)
        return View(self.base_data, self.offset, shape, strides, self.dtype)

    def broadcast_to(self, shape: Shape) -> View:
        return self.along(shape, range(self.ndim - len(shape), self.ndim))

    def unstacked(self) -> list[View]:
        """A view for each position on the last axis."""
        rest = replace(self, shape=self.shape[:-1], strides=self.strides[:-1])
        return [replace(rest, offset=self.offset + at * self.strides[-1]) for at in range(self.shape[-1])]

    def offset_of(self, position: Shape) -> int:
        return self.offset + sum(at * stride for at, stride in zip(position, self.strides, strict=True))


def merged_axes(*views: View) -> list[list[int]]:
    """The fewest axes that walk views of one shape, innermost first: each one's size, and then each view's stride."""
    axes: list[list[int]] = []
    for size, *strides in zip(views[0].shape[::-1], *(view.strides[::-1] for view in views), strict=True):
        if axes and strides == [stride * axes[-1][0] for stride in axes[-1][1:]]:
            axes[-1][0] *= size
        elif size != 1:
            axes.append([size, *strides])
    return axes or [[1, *[0] * len(views)]]


def axes_table(axes: list[list[int]], views: Sequence[View], widths: Sequence[int]) -> Array:
    """The kernels' `Axis` rows, with each view's bytes counted in its width."""
    rows = [[len(axes), *(view.offset for view in views)], *axes]
    unused = [0] * (3 - len(views))
    return np.array(
        [[*divisor(size), *map(floordiv, steps, widths, strict=True), *unused] for size, *steps in rows], np.int64
    )


def divisor(size: int) -> tuple[int, int, int]:
    """The kernels' `Divisor`: for any n under 2**31, `n // size` is `n * multiplier >> shift`."""
    shift = 31 + (size - 1).bit_length()
    return (size, -(-(1 << shift) // size), shift) if 0 < size <= 2**31 else (size, 0, 0)


def _address(memory: Memory) -> int:
    """Its address, where the user chose that. The runtime aligns all other memory for any type."""
    if isinstance(memory, cl.SVMPointer):
        return int(memory.svm_ptr)
    if memory is not None and memory.flags & cl.mem_flags.USE_HOST_PTR:
        return int(memory.get_host_array(1, np.uint8).ctypes.data)
    return 0


def may_overlap(first: cl.array.Array, second: cl.array.Array) -> bool:
    return (
        first.base_data is not None and second.base_data is not None and _parent_buffer(first) == _parent_buffer(second)
    )


def _parent_buffer(array: cl.array.Array) -> int | None:
    """The buffer that it is a part of. Memory at an address that the user chose may be anyone's."""
    memory = array.base_data
    return None if _address(memory) else int((memory.associated_memobject or memory).int_ptr)
