"""The structs of Arrow's C data interface, and their buffers as NumPy arrays. PyArrow is not needed."""

import ctypes
import sys
from collections.abc import Callable, Iterator
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_void_p
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from hotgather._rules.types import Array

_Release = ctypes.PYFUNCTYPE(None, c_void_p)
_Getter = ctypes.PYFUNCTYPE(c_int, c_void_p, c_void_p)
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


class ArrowSchema(ctypes.Structure):
    pass


class ArrowArray(ctypes.Structure):
    pass


class _ArrowStream(ctypes.Structure):
    _fields_ = (("get_schema", _Getter), ("get_next", _Getter))  # only the capsule uses the later fields


ArrowSchema._fields_ = (
    *((name, c_char_p) for name in ("format", "name")),
    ("metadata", c_void_p),
    *((name, c_int64) for name in ("flags", "n_children")),
    ("children", POINTER(POINTER(ArrowSchema))),
    ("dictionary", POINTER(ArrowSchema)),
    ("release", _Release),
    ("private_data", c_void_p),
)
ArrowArray._fields_ = (
    *((name, c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
    ("buffers", POINTER(c_void_p)),
    ("children", POINTER(POINTER(ArrowArray))),
    ("dictionary", POINTER(ArrowArray)),
    ("release", _Release),
    ("private_data", c_void_p),
)


class _Owner[Struct: (ArrowSchema, ArrowArray)]:
    """Releases a struct that a stream has filled, once nothing views its memory."""

    _release: Callable[[], object] = tuple  # a built-in that does nothing, for a struct that was never filled
    # Python ignores any error in `__del__`, so a Ctrl-C raised there would be lost. This calls `_release` without
    # running any Python code, so none can be raised.
    __del__ = property(attrgetter("_release"))

    def __init__(self, struct: Struct, getter: Callable[..., int], stream: _ArrowStream) -> None:
        self.struct: Struct = struct
        address = ctypes.addressof(struct)
        code = getter(byref(stream), address)
        if code:
            raise OSError(code, "the Arrow stream of the labels has failed")
        if struct.release:
            self._release = partial(struct.release, address)


class _Memory(ctypes.c_char * (sys.maxsize // 2)):  # type: ignore[misc]
    """A buffer of unknown length at an address. Its `owner` attribute keeps the memory alive."""


def exported_chunks(column: Any) -> Iterator[tuple[ArrowSchema, ArrowArray, object]]:
    """The schema, the array and their owner, for each chunk of a column that exports an Arrow array or stream."""
    # A ChunkedArray with no chunks becomes an empty array, since its type still says whether the rows are lists.
    # These ask the class, because Polars is slow to say that an object lacks an attribute.
    if hasattr(type(column), "num_chunks") and column.num_chunks < 2:
        column = column.chunk(0) if column.num_chunks else column.combine_chunks()
    if hasattr(type(column), "__arrow_c_array__"):
        capsules = column.__arrow_c_array__()
        schema = ArrowSchema.from_address(_capsule_pointer(capsules[0], b"arrow_schema"))
        yield schema, ArrowArray.from_address(_capsule_pointer(capsules[1], b"arrow_array")), capsules
        return
    capsule = column.__arrow_c_stream__()
    stream = _ArrowStream.from_address(_capsule_pointer(capsule, b"arrow_array_stream"))
    schema_owner = _Owner(ArrowSchema(), stream.get_schema, stream)
    while True:
        chunk = _Owner(ArrowArray(), stream.get_next, stream)
        if not chunk.struct.release:  # this marks the end of the stream
            return
        yield schema_owner.struct, chunk.struct, chunk


def buffer_view(array: ArrowArray, number: int, count: int, dtype: DTypeLike, owner: object) -> Array:
    """The first items of one of the array's buffers, without a copy."""
    if count <= 0:
        return np.empty(0, dtype)
    memory = _Memory.from_address(array.buffers[number])
    memory.owner = owner
    return np.frombuffer(memory, dtype, count)
