"""Python's and NumPy's containers as `Labels`, and any labels as numbers."""

from array import array as typed_array
from collections import deque
from itertools import chain
from typing import Any

import numpy as np

from hotgather._rules.arrays import (
    as_array,
    as_numbers,
    endless,
    first_leaf,
    nested_levels,
    nesting_depth,
    unknown_kind,
)
from hotgather._rules.labels.classes import Classes
from hotgather._rules.labels.forms import Coded, Labels, Part, Rows, Text, objects, offsets_of
from hotgather._rules.labels.keys import is_missing, key_of, kind_of
from hotgather._rules.layout import MAX_RANK
from hotgather._rules.types import EXACT_IN_FLOATS, Array, Shape, number_kind

_LISTS = (list, tuple, deque, range)
_SETS = (set, frozenset)


def as_labels(value: Any, classes: Classes | None, multi: bool) -> Labels:
    """With `multi`, the innermost lists or sets may differ in length."""
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        array = as_array(value, "indices")
        return Labels(array.shape, [Part(array)])
    if isinstance(value, bytearray):
        value = memoryview(value) if classes is None or classes.are_integers else bytes(value)
    nesting = _Nesting(classes, multi)
    if isinstance(value, nesting.containers):
        return nesting.of_numbers(value) or nesting.flattened((), [value])
    if not isinstance(value, Labels):
        if not _is_array(value) and (isinstance(value, str | bytes | tuple | frozenset) or not _has_items(value)):
            return Labels((), [Part([value])])
        if not _is_array(value):
            raise unknown_kind(value, "indices")
        array = as_array(value, "indices")
        value = Labels(array.shape, [Part(array)])
    return _with_lists_read(value, nesting, multi)


def _with_lists_read(value: Labels, nesting: _Nesting, multi: bool) -> Labels:
    if value.rows is not None and not multi:
        return _rectangular(value, nesting)
    # Only `multi_hot` and colours give a meaning to the lists in a column of objects.
    holds_objects = len(value.parts) == 1 and getattr(value.parts[0].values, "dtype", None) == np.dtype(object)
    is_column = len(value.shape) == 1
    if holds_objects and value.rows is None and (multi or nesting.channels):
        items = value.tolist()
        if nesting.ragged and is_column and _first_present(items) is None:  # it has no list to show that it holds them
            return missing_rows(len(items))
        return nesting.flattened(value.shape, items)
    return value


def missing_rows(count: int) -> Labels:
    return Labels((count,), [Part([])], Rows(np.zeros(count + 1, np.int64), np.ones(count, bool)))


def _is_array(value: Any) -> bool:
    return (hasattr(value, "__array__") and not isinstance(value, np.generic | type)) or isinstance(
        value, typed_array | memoryview
    )


def _has_items(value: Any) -> bool:
    return not isinstance(value, np.generic | type) and (hasattr(value, "__iter__") or hasattr(value, "__getitem__"))


class _Nesting:
    """Goes down nested lists, for as long as the first item that is not missing is another."""

    def __init__(self, classes: Classes | None, multi: bool) -> None:
        self.channels = 0 if classes is None else classes.channels
        self.are_numbers = classes is None or classes.are_integers
        self.ragged = multi and not self.channels
        own = set() if classes is None or self.channels else classes.types
        self.containers = tuple(kind for kind in (*_LISTS, *_SETS * multi) if not any(issubclass(x, kind) for x in own))

    def is_container(self, item: Any) -> bool:
        return isinstance(item, self.containers) or (_is_array(item) and np.ndim(item) > 0)

    def of_numbers(self, value: Any) -> Labels | None:
        """Plain lists of numbers, or of arrays, which NumPy reads much sooner."""
        first = first_leaf(value, "indices")
        is_codes = isinstance(first, np.ndarray) and first.dtype.kind in "iu"
        if not (is_codes or (self.are_numbers and (_is_array(first) or kind_of(first) == "numbers"))):
            return None
        # NumPy would pad text to the longest, and lose the nulls of an Arrow dictionary.
        *_, leaves = nested_levels(value, nesting_depth(value, "indices") + 1)
        if any(issubclass(kind, str | bytes) or hasattr(kind, "to_pylist") for kind in set(map(type, leaves))):
            return None
        try:
            array = as_numbers(value, "indices")
        except ValueError:
            return None  # ragged
        is_rounded = array.dtype.kind == "f" and (abs(array) >= np.float64(EXACT_IN_FLOATS)).any()
        return None if is_rounded or array.dtype.kind in "OSU" else Labels(array.shape, [Part(array)])

    def flattened(self, shape: Shape, items: list[Any]) -> Labels:
        path: list[Any] = []  # the first list at each level
        while self.is_container(first := _first_present(items)):
            if len(shape) > MAX_RANK or (len(first) and any(first is outer for outer in path)):
                raise endless("indices")
            path.append(first)
            nulls = None
            if not all(issubclass(kind, self.containers) for kind in set(map(type, items))):
                nulls = np.fromiter(map(is_missing, items), bool, len(items))
                blank = [None] * (0 if self.ragged else len(first))
                items = [blank if null else self._as_list(item) for item, null in zip(items, nulls, strict=True)]
            counts = np.fromiter(map(len, items), np.int64, len(items))
            items = items[0] if len(items) == 1 and type(items[0]) is list else list(chain.from_iterable(items))
            if self.ragged and shape and not self.is_container(_first_present(items)):
                return Labels(shape, [Part(items)], Rows(offsets_of(counts), nulls))
            if counts.min() != counts.max():
                raise ValueError("indices is ragged: its rows must all have the same length")
            shape = (*shape, int(counts[0]))
        return Labels(shape, [Part(items)])

    def _as_list(self, item: Any) -> Any:
        if not self.is_container(item):
            raise (TypeError if not self.are_numbers else ValueError)(
                f"indices is ragged: it mixes lists with labels such as {item!r}"
            )
        return item if isinstance(item, self.containers) else _as_items(item)


def _first_present(items: list[Any]) -> Any:
    return next((item for item in items if not is_missing(item)), None)


def _as_items(row: Any) -> Any:
    array = as_array(row, "indices")
    listed = getattr(row, "to_pylist", None) or getattr(row, "to_list", None)
    # With a null, NumPy rounds integers, and takes another value for it in an Arrow dictionary.
    if listed and array.dtype.kind not in "mM" and (array.dtype.kind == "f" or hasattr(row, "to_pylist")):
        return listed()
    return list(array) if array.dtype.kind in "mM" else array.tolist()


def _rectangular(labels: Labels, nesting: _Nesting) -> Labels:
    """A column of lists for `one_hot`, where a list can only be a colour."""
    if not nesting.channels or labels.rows is None:
        raise TypeError("indices is a column of lists, where labels belong: for several labels a row, use multi_hot")
    items, (offsets, nulls) = labels.tolist(), labels.rows
    rows = [
        None if nulls is not None and nulls[row] else items[offsets[row] : offsets[row + 1]]
        for row in range(len(offsets) - 1)
    ]
    return nesting.flattened(labels.shape, rows)


def as_label_numbers(labels: Labels) -> Array:
    """Labels that must be class numbers, in an array of integers, bools or floats. NaN stands for a missing one."""
    arrays = [_numbers(part) for part in labels.parts] or [np.empty(0, np.int64)]
    if len(arrays) == 1:
        return arrays[0] if arrays[0].shape == labels.shape and labels.rows is None else labels.arranged(arrays[0])
    rounds = np.result_type(*arrays).kind == "f" and any(map(_is_wide, arrays))
    return labels.arranged(np.concatenate(arrays, dtype=object if rounds else None))


def _numbers(part: Part) -> Array:
    values, nulls = part
    if isinstance(values, Coded):
        values = values.trimmed()
        absent = values.codes < 0
        categories = np.empty(0) if absent.all() else _numbers(values.categories)
        nulls = absent if nulls is None else nulls | absent
        values = categories.take(values.codes) if len(categories) else np.zeros(len(absent), np.int8)
    elif isinstance(values, list) or (isinstance(values, np.ndarray) and values.dtype.kind in "OT"):
        return _exact(part.tolist())
    elif isinstance(values, Text) or number_kind(values.dtype) not in ("int", "bool", "float"):
        is_empty_text = isinstance(values, Text) and not len(values)
        if not is_empty_text and (nulls is None or not nulls.all()):
            raise _not_numbers("text" if isinstance(values, Text) else values.dtype)
        values = np.zeros(0 if nulls is None else nulls.shape)
    if nulls is None or not nulls.any():
        return values
    values = values.astype(object if values.dtype.kind == "O" or _is_wide(values[~nulls]) else np.float64)
    values[nulls] = np.nan
    return values


def _is_wide(numbers: Array) -> bool:
    return (
        numbers.dtype.kind in "iu"
        and bool(numbers.size)
        and max(-int(numbers.min()), int(numbers.max())) > EXACT_IN_FLOATS
    )


def _exact(items: list[Any]) -> Array:
    types = set(map(type, items))
    if not types <= {int, bool, float}:
        items = [np.nan if (key := key_of(item[()] if _is_array(item) else item)) is None else key for item in items]
        items = [np.asarray(item).item() if _is_array(item) and not np.ndim(item) else item for item in items]
        if wrong := next(([item] for item in items if not isinstance(item, int | float)), None):
            raise _not_numbers("text" if kind_of(wrong[0]) == "text" else type(wrong[0]).__name__)
    numbers = objects(items)
    if any(abs(item) > EXACT_IN_FLOATS and item % 1 == 0 for item in items):
        return objects([int(item) if item % 1 == 0 else item for item in items])
    return numbers.astype(np.float64 if float in set(map(type, items)) else np.int64)


def _not_numbers(kind: Any) -> TypeError:
    hint = (
        ". For text labels, pass `classes` of strings"
        if kind == "text" or getattr(kind, "kind", "") in ("S", "U", "T")
        else ""
    )
    return TypeError(f"labels must be integers, bools or whole floats, not {kind}{hint}")
