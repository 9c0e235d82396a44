"""Labels from Arrow's C data interface. The buffers are read in place, and PyArrow is not needed."""

import ctypes
import sys
from collections.abc import Iterator
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_void_p
from typing import Any

import numpy as np

from hotgather._rules.labels.forms import Coded, Labels, Part, Rows, Text, objects, offsets_of
from hotgather._rules.labels.keys import utc_instants
from hotgather._rules.types import Array

_NUMBERS = dict(zip("cCsSiIlLefg", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"], strict=True))
_UNITS = {"s": "s", "m": "ms", "u": "us", "n": "ns"}
_NAMES = {"d:": "decimal", "tt": "time of day", "ti": "interval", "+s": "struct", "+m": "map", "+r": "run-end encoded"}
_Release = ctypes.PYFUNCTYPE(None, c_void_p)
_Getter = ctypes.PYFUNCTYPE(c_int, c_void_p, c_void_p)
_address_in = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


class _Schema(ctypes.Structure):
    pass


class _Array(ctypes.Structure):
    pass


class _Stream(ctypes.Structure):
    _fields_ = (("get_schema", _Getter), ("get_next", _Getter))  # and more, which its capsule uses


_Schema._fields_ = (
    *((name, c_char_p) for name in ("format", "name")),
    ("metadata", c_void_p),
    *((name, c_int64) for name in ("flags", "n_children")),
    ("children", POINTER(POINTER(_Schema))),
    ("dictionary", POINTER(_Schema)),
    ("release", _Release),
    ("private_data", c_void_p),
)
_Array._fields_ = (
    *((name, c_int64) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
    ("buffers", POINTER(c_void_p)),
    ("children", POINTER(POINTER(_Array))),
    ("dictionary", POINTER(_Array)),
    ("release", _Release),
    ("private_data", c_void_p),
)


class _Owner:
    """Releases a struct that a stream has filled, once nothing views its memory."""

    def __init__(self, struct: Any, getter: Any, stream: _Stream) -> None:
        self.struct, self._address = struct, ctypes.addressof(struct)
        if code := getter(byref(stream), self._address):
            raise OSError(code, "the Arrow stream of the labels has failed")

    def __del__(self) -> None:
        if self.struct.release:
            self.struct.release(self._address)


class _Memory(ctypes.c_char * (sys.maxsize // 2)):  # type: ignore[misc]
    """All that follows an address. Its `owner` keeps the part that is used alive."""


def arrow_labels(column: Any) -> Labels:
    """A column that exports itself as an Arrow array or stream."""
    pieces = [_piece(*chunk) for chunk in _chunks(column)] or [Labels((0,), [])]
    if len(pieces) == 1:
        return pieces[0]
    shape = (sum(piece.shape[0] for piece in pieces), *pieces[0].shape[1:])
    rows = [piece.rows for piece in pieces if piece.rows is not None]
    joined = None
    if rows:
        nulls = [np.zeros(len(row.offsets) - 1, bool) if row.nulls is None else row.nulls for row in rows]
        joined = Rows(offsets_of(np.concatenate([np.diff(row.offsets) for row in rows])), np.concatenate(nulls))
    return Labels(shape, [part for piece in pieces for part in piece.parts], joined)


def _chunks(column: Any) -> Iterator[tuple[Any, Any, Any]]:
    """The schema, the array and their owner, for each chunk."""
    if (count := getattr(column, "num_chunks", 2)) < 2:  # an empty chunk still has the type's shape
        column = column.chunk(0) if count else column.combine_chunks()
    if hasattr(column, "__arrow_c_array__"):
        capsules = column.__arrow_c_array__()
        schema = _Schema.from_address(_address_in(capsules[0], b"arrow_schema"))
        yield schema, _Array.from_address(_address_in(capsules[1], b"arrow_array")), capsules
        return
    capsule = column.__arrow_c_stream__()
    stream = _Stream.from_address(_address_in(capsule, b"arrow_array_stream"))
    described = _Owner(_Schema(), stream.get_schema, stream)
    while (chunk := _Owner(_Array(), stream.get_next, stream)).struct.release:
        yield described.struct, chunk.struct, chunk


def _piece(schema: Any, array: Any, owner: Any) -> Labels:
    kind, start, count = schema.format.decode(), array.offset, array.length
    if kind not in ("+l", "+L") and not kind.startswith("+w:"):
        return Labels((count,), [_part(schema, array, owner)])
    items, nulls = _part(schema.children[0][0], array.children[0][0], owner), _nulls(array, owner)
    if kind in ("+l", "+L"):
        offsets = _offsets(array, kind == "+L", owner)
        return Labels((count,), [items.cut(offsets[0], offsets[-1])], Rows(offsets - offsets[0], nulls))
    size = int(kind[3:])
    items = items.cut(start * size, (start + count) * size)
    if nulls is not None:
        items = items._replace(nulls=nulls.repeat(size) | (False if items.nulls is None else items.nulls))
    return Labels((count, size), [items])


def _part(schema: Any, array: Any, owner: Any) -> Part:
    kind, start, end = schema.format.decode(), array.offset, array.offset + array.length
    if kind == "n":
        return Part(objects([None] * array.length))

    def items(dtype: Any) -> Array:
        return _buffer(array, 1, end, dtype, owner)[start:]

    nulls = _nulls(array, owner)
    if schema.dictionary:
        codes = items(_NUMBERS[kind])
        if nulls is not None or codes.dtype.kind == "u":  # the code of a null may be anything
            codes = codes.astype(np.int32 if codes.itemsize < 4 else np.int64)
            codes[False if nulls is None else nulls] = -1
        return Part(Coded(codes, _part(schema.dictionary[0], array.dictionary[0], owner)))
    if kind in _NUMBERS:
        return Part(items(_NUMBERS[kind]), nulls)
    if kind == "b":
        return Part(_bits(array, 1, owner), nulls)
    if kind in ("u", "U", "z", "Z"):
        offsets = _offsets(array, kind.isupper(), owner)
        return Part(Text(offsets, [_buffer(array, 2, int(offsets[-1]), "u1", owner)], kind in "zZ"), nulls)
    if kind in ("vu", "vz"):
        sizes = _buffer(array, array.n_buffers - 1, array.n_buffers - 3, "i8", owner).tolist()
        buffers = [_buffer(array, 2 + number, size, "u1", owner) for number, size in enumerate(sizes)]
        views = items("V16").view(np.int32).reshape(-1, 4)
        return Part(Text(views, buffers, kind == "vz"), nulls)
    if kind.startswith("w:"):
        return Part(objects(items(f"V{kind[2:]}").tolist()) if kind != "w:0" else [b""] * array.length, nulls)
    if kind in ("tdD", "tdm"):
        return Part(items("i4").astype("M8[D]") if kind == "tdD" else items("i8").view("M8[ms]"), nulls)
    if kind[:2] in ("ts", "tD"):
        times = items("i8").view(f"{'M' if kind[1] == 's' else 'm'}8[{_UNITS[kind[2]]}]")
        if not kind[4:]:
            return Part(times, nulls)
        instants, codes = np.unique(times, return_inverse=True)
        return Part(Coded(codes, Part(objects(utc_instants(instants)))), nulls)
    name = "nested lists" if kind[:2] in ("+l", "+L", "+w") else _NAMES.get(kind[:2], repr(kind))
    raise TypeError(f"Arrow labels of the type {name} cannot be read: cast them, or pass a Python list")


def _buffer(array: Any, number: int, count: int, dtype: Any, owner: Any) -> Array:
    if not count:
        return np.empty(0, dtype)
    memory = _Memory.from_address(array.buffers[number])
    memory.owner = owner
    return np.frombuffer(memory, dtype, count)


def _offsets(array: Any, is_large: bool, owner: Any) -> Array:
    count, dtype = array.offset + array.length + 1, "i8" if is_large else "i4"
    return _buffer(array, 1, count, dtype, owner)[array.offset :] if array.length else np.zeros(1, dtype)


def _bits(array: Any, number: int, owner: Any) -> Array:
    first, end = array.offset, array.offset + array.length
    packed = _buffer(array, number, (end + 7) // 8, "u1", owner)[first // 8 :]
    return np.unpackbits(packed, bitorder="little")[first % 8 : first % 8 + array.length].view(bool)


def _nulls(array: Any, owner: Any) -> Array | None:
    return ~_bits(array, 0, owner) if array.null_count and array.buffers[0] else None
