"""Sending a memory-mapped array to another process with no read of its contents."""

import os
import sys
from functools import cached_property
from typing import BinaryIO, NamedTuple

import numpy as np

from hotgather._rules.types import Array, DType, Shape


class PickledByFilename:
    """An array for a task graph. If it maps a file, its pickle names the file and has no values."""

    def __init__(self, source: Array | _FileRegion) -> None:
        self._source = source

    @cached_property
    def array(self) -> Array:
        # The file is mapped here and not on unpickling, because Dask reports an error inside a task more clearly.
        return self._source.mapped() if isinstance(self._source, _FileRegion) else self._source

    def __reduce__(self) -> tuple[type[PickledByFilename], tuple[Array | _FileRegion]]:
        source = self._source
        if not isinstance(source, _FileRegion):
            source = _find_region(source) or source
        return PickledByFilename, (source,)


class _FileRegion(NamedTuple):
    """Where in a file an array lies."""

    filename: str
    stamp: tuple[int, ...]
    shape: Shape
    dtype: DType
    offset: int
    strides: Shape

    def mapped(self) -> Array:
        with open(self.filename, "rb") as file:
            if _stamp(file) != self.stamp:
                raise OSError(
                    f"{self.filename} is not the file that the table maps, or has changed since the work was sent. "
                    "To send the values instead, pass `np.array(table)`"
                )
            return np.ndarray(self.shape, self.dtype, np.memmap(file, mode="r"), self.offset, self.strides)


def _stamp(file: BinaryIO) -> tuple[int, ...]:
    """This changes if the file is edited or replaced. It omits the device, whose number differs between hosts."""
    status = os.fstat(file.fileno())
    return status.st_ino, status.st_size, status.st_mtime_ns


def _find_region(array: Array) -> _FileRegion | None:
    """Where the array lies in its file, or None unless the file of that name is sure to have the same values."""
    root = array
    while isinstance(root.base, np.ndarray):
        root = root.base
    # A copy-on-write map may differ from its file.
    if not (array.size and isinstance(root, np.memmap) and root.mode != "c" and os.path.isfile(root.filename or "")):
        return None
    filename, offset = str(root.filename), root.offset + array.ctypes.data - root.ctypes.data
    try:
        with open(filename, "rb") as file:
            # Windows lets nobody replace a mapped file.
            if sys.platform == "win32" or _map_same_file(root, np.memmap(file, mode="r", shape=1)):
                return _FileRegion(filename, _stamp(file), array.shape, array.dtype, offset, array.strides)
    except OSError, ValueError:  # the system does not list its maps, or the name now has an empty file
        pass
    return None


def _map_same_file(*arrays: Array) -> bool:
    """Ask Linux, because a memmap knows only a file name, which may belong to another file by now."""
    addresses, files = [array.ctypes.data for array in arrays], []
    with open("/proc/self/maps", "rb") as maps:
        for line in maps:
            span, _, _, device, inode = line.split()[:5]
            start, end = (int(edge, 16) for edge in span.split(b"-"))
            files += [(device, inode) for address in addresses if start <= address < end]
    return len(files) == len(arrays) and len(set(files)) == 1
