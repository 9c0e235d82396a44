"""Looking labels up with Python's dicts and NumPy."""

from itertools import repeat
from typing import Any

import numpy as np

from hotgather._rules.chunks import boxes
from hotgather._rules.labels.forms import Text
from hotgather._rules.labels.keys import UNKNOWN, Keys
from hotgather._rules.types import Array

_SCATTER = np.uint64(0x9E3779B97F4A7C15)


def look_up(keys: Keys, values: Any) -> Array:
    if isinstance(values, Text):
        return _in_dict(keys.of_bytes if values.is_bytes else keys.of_text, values.tolist(), keys)
    if isinstance(values, list) or values.dtype.kind == "O":
        return _in_dict(keys.of_objects, values if isinstance(values, list) else values.tolist(), keys)
    is_text = values.ndim == 1
    form = "numpy", values.dtype.kind if is_text else values.dtype, values.shape[1:]
    if form not in keys.tables:
        keys.tables[form] = keys.of_numpy_text(values.dtype.kind) if is_text else _Table(keys, values)
    table, columns = keys.tables[form], np.empty(len(values), keys.dtype)
    for box in boxes(columns.shape):
        columns[box] = _in_dict(table, values[box].tolist(), keys) if is_text else table.find(values[box])
    return columns


def _in_dict(columns: dict[Any, int], labels: list[Any], keys: Keys) -> Array:
    try:
        return np.fromiter(map(columns.get, labels, repeat(UNKNOWN)), keys.dtype, len(labels))
    except TypeError:  # the caller names what cannot be hashed or compared
        return np.full(len(labels), UNKNOWN, keys.dtype)


class _Table:
    """Rows of numbers. One probe finds most, and a search those that share a slot."""

    def __init__(self, keys: Keys, like: Array) -> None:
        rows, columns = keys.of_dtype(like.dtype, like.shape[1])
        order = _packed(rows).argsort()
        self.keys, self.columns = _packed(rows)[order], columns[order]
        self.shift = np.uint64(60 - len(rows).bit_length())
        if self.keys.dtype.kind == "u":
            self.slots = np.zeros(1 << 64 - int(self.shift), np.int32)
            self.slots[self._slot(self.keys)] = np.arange(len(rows))

    def _slot(self, packed: Array) -> Array:
        return (packed * _SCATTER >> self.shift).view(np.int64)

    def find(self, rows: Array) -> Array:
        packed = _packed(rows)
        if not len(self.keys):
            return np.full(len(rows), UNKNOWN)
        at = self.slots.take(self._slot(packed)) if packed.dtype.kind == "u" else np.zeros(len(rows), np.intp)
        columns, others = self.columns.take(at), np.flatnonzero(self.keys.take(at) != packed)
        at = self.keys.searchsorted(packed[others]).clip(max=len(self.keys) - 1)
        columns[others] = np.where(self.keys[at] == packed[others], self.columns[at], UNKNOWN)
        return columns


def _packed(rows: Array) -> Array:
    """One value for the bits of each row."""
    width = rows.shape[1] * rows.itemsize
    if width > 8:
        return np.ascontiguousarray(rows).view(f"S{width}")[:, 0]
    channels = rows.view(f"u{rows.itemsize}").T
    packed: Array = channels[0].astype(np.uint64, copy=len(channels) > 1)
    for channel in channels[1:]:
        packed <<= np.uint64(8 * rows.itemsize)
        packed |= channel
    return packed
