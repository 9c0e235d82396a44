"""Looking labels up with Python's dicts and NumPy."""

import math
from collections.abc import Callable
from itertools import repeat
from typing import Any

import numpy as np

from hotgather._rules import chunks
from hotgather._rules.labels.forms import Text
from hotgather._rules.labels.keys import UNKNOWN, Keys
from hotgather._rules.types import Array

_SCATTER = np.uint64(0x9E3779B97F4A7C15)


def look_up(keys: Keys, values: Any) -> Array:
    if isinstance(values, Text):
        return _in_dict(keys, "bytes" if values.is_bytes else "text", values.tolist())
    if isinstance(values, list) or values.dtype.kind == "O":
        return _in_dict(keys, "objects", values if isinstance(values, list) else values.tolist())
    if values.ndim == 1:
        find = _text_finder(keys, values) if len(values) > max(len(keys.columns), 256) and values.itemsize else None
    else:
        if (form := ("numpy", values.dtype, values.shape[1])) not in keys.tables:
            keys.tables[form] = _Table(keys, values)
        find = keys.tables[form].find
    columns = np.empty(len(values), keys.dtype)
    for box in chunks.boxes(columns.shape, 4 * chunks.CHUNK // max(values[:1].nbytes, 8)):
        columns[box] = find(values[box]) if find else _in_dict(keys, values.dtype.kind, values[box].tolist())
    return columns


def _in_dict(keys: Keys, form: str, labels: list[Any]) -> Array:
    is_narrow = keys.dtype.itemsize == 1
    if (columns := keys.tables.get(("dict", form))) is None:
        columns = keys.of_form(form)
        columns = keys.tables["dict", form] = {key: n % 256 for key, n in columns.items()} if is_narrow else columns
    try:
        if is_narrow:  # a `bytearray` reads an iterator sooner than NumPy does
            return np.frombuffer(bytearray(map(columns.get, labels, repeat(UNKNOWN % 256))), keys.dtype)
        return np.fromiter(map(columns.get, labels, repeat(UNKNOWN)), keys.dtype, len(labels))
    except TypeError:  # the caller names what cannot be hashed or compared
        return np.full(len(labels), UNKNOWN, keys.dtype)


def _slots(hashes: Array, owners: Array) -> Array:
    return (hashes * _SCATTER >> np.uint64(65 - len(owners).bit_length())).view(np.int64)


def _owners(hashes: Array) -> Array:
    """For each slot, one of the keys that have it, if any does."""
    owners = np.zeros(16 << max(len(hashes).bit_length(), 9), np.int32)
    owners[_slots(hashes, owners)] = np.arange(len(hashes))
    return owners


def _text_finder(keys: Keys, like: Array) -> Callable[[Array], Array] | None:
    """For NumPy's text of this width. One probe finds most labels, and the dict the rest."""
    kind, unit = like.dtype.kind, np.dtype(f"u{math.gcd(like.itemsize, 8)}")
    longest = like.itemsize // (4 if kind == "U" else 1)
    fitting = [key for key in keys.of_form(kind) if len(key) <= longest]
    if not fitting:
        return None

    def words(text: Array) -> Array:
        return np.ascontiguousarray(text)[:, np.newaxis].view(unit)

    known = np.array(fitting, like.dtype)
    known, columns = words(known), _in_dict(keys, kind, known.tolist())
    factors = np.arange(3, 2 * known.shape[1] + 3, 2, dtype=np.promote_types(unit, np.uint32)) ** 41
    owners = _owners(known @ factors)

    def find(text: Array) -> Array:
        rows = words(text)
        at = owners.take(_slots(np.einsum("ij,j", rows, factors), owners))
        found, differs = columns.take(at), known.take(at, 0) != rows
        if differs.any():
            others = np.flatnonzero(differs.any(axis=1))
            found[others] = _in_dict(keys, kind, text[others].tolist())
        return found

    return find


class _Table:
    """Rows of numbers. One probe finds most, and a search those that share a slot."""

    def __init__(self, keys: Keys, like: Array) -> None:
        rows, columns = keys.of_dtype(like.dtype, like.shape[1])
        order = _packed(rows).argsort()
        self.keys, self.columns = _packed(rows)[order], columns[order]
        self.owners = _owners(self.keys) if self.keys.dtype.kind == "u" else None

    def find(self, rows: Array) -> Array:
        packed = _packed(rows)
        if not len(self.keys):
            return np.full(len(rows), UNKNOWN)
        at = np.zeros(len(rows), np.intp) if self.owners is None else self.owners.take(_slots(packed, self.owners))
        columns: Array = self.columns.take(at)
        others = np.flatnonzero(self.keys.take(at) != packed)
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
