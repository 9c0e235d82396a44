"""Sending a memory-mapped array to another process with no read of its contents."""

import os
from typing import Any

import numpy as np

from hotgather._types import Array, DType, Shape


class Shipped:
    """An array for a task graph. If it maps a file, its pickle names the file and holds no values."""

    def __init__(self, array: Array) -> None:
        self.array = array

    def __reduce__(self) -> tuple[Any, ...]:
        array = root = self.array
        while isinstance(root.base, np.ndarray):
            root = root.base
        # A copy-on-write map may differ from its file.
        if array.size and isinstance(root, np.memmap) and root.mode != "c" and os.path.isfile(root.filename or ""):
            offset = root.offset + array.ctypes.data - root.ctypes.data
            return _reopen, (str(root.filename), array.shape, array.dtype, offset, array.strides)
        return Shipped, (array,)


def _reopen(filename: str, shape: Shape, dtype: DType, offset: int, strides: Shape) -> Shipped:
    return Shipped(np.ndarray(shape, dtype, np.memmap(filename, mode="r"), offset, strides))
