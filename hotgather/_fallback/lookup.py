"""Looking labels up with Python's dicts and NumPy."""

import math
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from hotgather._rules import chunks
from hotgather._rules.labels.forms import Text
from hotgather._rules.labels.keys import UNKNOWN, Keys
from hotgather._rules.types import Array

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def look_up(keys: Keys, values: Text | list[Any] | Array) -> Array:
    if isinstance(values, Text):
        return _look_up_in_dict(keys, "bytes" if values.is_bytes else "text", values.tolist())
    if isinstance(values, list) or values.dtype.kind == "O":
        return _look_up_in_dict(keys, "objects", values if isinstance(values, list) else values.tolist())
    if values.ndim == 1:
        is_worth_a_table = len(values) > max(len(keys.columns), 256) and values.itemsize
        find = _text_finder(keys, values) if is_worth_a_table else None
    else:
        form = "numpy", values.dtype, values.shape[1]
        if form not in keys.tables:
            keys.tables[form] = _NumberTable(keys, values)
        find = keys.tables[form].find
    columns = np.empty(len(values), keys.dtype)
    for box in chunks.boxes(columns.shape, 4 * chunks.CHUNK // max(values[:1].nbytes, 8)):
        columns[box] = find(values[box]) if find else _look_up_in_dict(keys, values.dtype.kind, values[box].tolist())
    return columns


def _look_up_in_dict(keys: Keys, form: str, labels: Sequence[object]) -> Array:
    is_narrow = keys.dtype.itemsize == 1
    columns = keys.tables.get(("dict", form))
    if columns is None:
        columns = keys.of_form(form)
        if is_narrow:
            columns = {key: column % 256 for key, column in columns.items()}
        keys.tables["dict", form] = columns
    try:
        if is_narrow:  # a `bytearray` reads an iterator faster than NumPy does
            return np.frombuffer(bytearray(map(columns.get, labels, repeat(UNKNOWN % 256))), keys.dtype)
        return np.fromiter(map(columns.get, labels, repeat(UNKNOWN)), keys.dtype, len(labels))
    except TypeError:  # the caller names what cannot be hashed or compared
        return np.full(len(labels), UNKNOWN, keys.dtype)


def _slots(hashes: Array, hash_table: Array) -> Array:
    return (hashes * _HASH_MULTIPLIER >> np.uint64(65 - len(hash_table).bit_length())).view(np.int64)


def _hash_table(hashes: Array) -> Array:
    """A table with the index of one key that hashes to each slot. An empty slot has 0, so a hit must be verified."""
    hash_table = np.zeros(16 << max(len(hashes).bit_length(), 9), np.int32)
    hash_table[_slots(hashes, hash_table)] = np.arange(len(hashes))
    return hash_table


def _text_finder(keys: Keys, like: Array) -> Callable[[Array], Array] | None:
    """Make a look-up for NumPy strings of this width. One probe finds most labels, and the dict finds the rest."""
    kind, unit = like.dtype.kind, np.dtype(f"u{math.gcd(like.itemsize, 8)}")
    longest = like.itemsize // (4 if kind == "U" else 1)
    fitting = [key for key in keys.of_form(kind) if len(key) <= longest]
    if not fitting:
        return None

    def words(text: Array) -> Array:
        return np.ascontiguousarray(text)[:, np.newaxis].view(unit)

    known = np.array(fitting, like.dtype)
    known, columns = words(known), _look_up_in_dict(keys, kind, known.tolist())
    factors = np.arange(3, 2 * known.shape[1] + 3, 2, dtype=np.promote_types(unit, np.uint32)) ** 41
    hash_table = _hash_table(known @ factors)

    def find(text: Array) -> Array:
        rows = words(text)
        at = hash_table.take(_slots(np.einsum("ij,j", rows, factors), hash_table))
        found, differs = columns.take(at), known.take(at, 0) != rows
        if differs.any():
            others = np.flatnonzero(differs.any(axis=1))
            found[others] = _look_up_in_dict(keys, kind, text[others].tolist())
        return found

    return find


class _NumberTable:
    """A look-up for rows of numbers. One probe finds most rows, and a binary search finds those that collide."""

    def __init__(self, keys: Keys, like: Array) -> None:
        rows, columns = keys.of_dtype(like.dtype, like.shape[1])
        order = _pack_rows(rows).argsort()
        self.keys, self.columns = _pack_rows(rows)[order], columns[order]
        self.hash_table = _hash_table(self.keys) if self.keys.dtype.kind == "u" else None

    def find(self, rows: Array) -> Array:
        packed = _pack_rows(rows)
        if not len(self.keys):
            return np.full(len(rows), UNKNOWN)
        if self.hash_table is None:
            at = np.zeros(len(rows), np.intp)
        else:
            at = self.hash_table.take(_slots(packed, self.hash_table))
        columns: Array = self.columns.take(at)
        others = np.flatnonzero(self.keys.take(at) != packed)
        at = self.keys.searchsorted(packed[others]).clip(max=len(self.keys) - 1)
        columns[others] = np.where(self.keys[at] == packed[others], self.columns[at], UNKNOWN)
        return columns


def _pack_rows(rows: Array) -> Array:
    """Pack the bits of each row into one value."""
    width = rows.shape[1] * rows.itemsize
    if width > 8:
        return np.ascontiguousarray(rows).view(f"S{width}")[:, 0]
    channels = rows.view(f"u{rows.itemsize}").T
    packed: Array = channels[0].astype(np.uint64, copy=len(channels) > 1)
    for channel in channels[1:]:
        packed <<= np.uint64(8 * rows.itemsize)
        packed |= channel
    return packed
