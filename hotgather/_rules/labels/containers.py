"""Python's and NumPy's containers as `Labels`, and any labels as numbers."""

from array import array as typed_array
from collections import deque
from typing import Any

import numpy as np

from hotgather._rules.arrays import (
    as_array,
    as_numbers,
    first_leaf,
    nested_levels,
    nesting_depth,
    nesting_error,
    unreadable_error,
)
from hotgather._rules.labels.classes import Classes
from hotgather._rules.labels.forms import (
    DictionaryCodes,
    Labels,
    Part,
    RowOffsets,
    Text,
    object_array,
    offsets_from_counts,
)
from hotgather._rules.labels.keys import is_missing, key_of, kind_of
from hotgather._rules.layout import MAX_RANK
from hotgather._rules.types import EXACT_IN_FLOATS, Array, DType, Shape, number_kind

_LISTS = (list, tuple, deque, range)
_SETS = (set, frozenset)


def as_labels(value: object, classes: Classes | None, multi: bool) -> Labels:
    """Read any container of labels. With `multi`, the innermost lists or sets may differ in length."""
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        array = as_array(value, "indices")
        return Labels(array.shape, [Part(array)])
    if isinstance(value, bytearray):
        value = memoryview(value) if classes is None or classes.are_integers else bytes(value)
    reader = _ListReader(classes, multi)
    if isinstance(value, reader.containers):
        return reader.read_numbers(value) or reader.flatten((), [value])
    if not isinstance(value, Labels):
        if not _is_array(value):
            if isinstance(value, str | bytes | tuple | frozenset) or not _is_collection(value):
                return Labels((), [Part([value])])
            raise unreadable_error(value, "indices")
        array = as_array(value, "indices")
        value = Labels(array.shape, [Part(array)])
    return _read_list_items(value, reader, multi)


def _read_list_items(value: Labels, reader: _ListReader, multi: bool) -> Labels:
    if value.rows is not None and not multi:
        return _lists_as_colours(value, reader)
    # Only `multi_hot` and colours give a meaning to the lists in a column of objects.
    holds_objects = len(value.parts) == 1 and getattr(value.parts[0].values, "dtype", None) == np.dtype(object)
    is_column = len(value.shape) == 1
    if holds_objects and value.rows is None and (multi or reader.channels):
        items = value.tolist()
        if reader.ragged and is_column and first_present(items) is None:  # each missing value is a missing list
            return missing_rows(len(items))
        return reader.flatten(value.shape, items)
    return value


def missing_rows(count: int) -> Labels:
    return Labels((count,), [Part([])], RowOffsets(np.zeros(count + 1, np.int64), np.ones(count, bool)))


def _is_array(value: object) -> bool:
    if hasattr(value, "__array__") and not isinstance(value, np.generic | type):
        return True
    return isinstance(value, typed_array | memoryview)


def _is_collection(value: object) -> bool:
    return not isinstance(value, np.generic | type) and (hasattr(value, "__iter__") or hasattr(value, "__getitem__"))


class _ListReader:
    """Reads nested lists. It descends for as long as the first item that is not missing is itself a list."""

    def __init__(self, classes: Classes | None, multi: bool) -> None:
        self.channels = 0 if classes is None else classes.channels
        self.are_numbers = classes is None or classes.are_integers
        self.ragged = multi and not self.channels
        # If the classes are tuples, for example, then a tuple is one label and not a list of labels.
        class_types = set() if classes is None or self.channels else classes.types
        candidates = (*_LISTS, *_SETS) if multi else _LISTS
        self.containers = tuple(kind for kind in candidates if not any(issubclass(x, kind) for x in class_types))

    def is_container(self, item: Any) -> bool:
        return isinstance(item, self.containers) or (_is_array(item) and np.ndim(item) > 0)

    def read_numbers(self, value: object) -> Labels | None:
        """Fast path: let NumPy read plain lists of numbers or of arrays. Returns None for anything else."""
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

    def flatten(self, shape: Shape, items: list[Any]) -> Labels:
        path: list[object] = []  # the first list at each level
        while self.is_container(first := first_present(items)):
            if len(shape) > MAX_RANK or (len(first) and any(first is outer for outer in path)):
                raise nesting_error("indices")
            path.append(first)
            nulls = None
            if not all(issubclass(kind, self.containers) for kind in set(map(type, items))):
                nulls = np.fromiter(map(is_missing, items), bool, len(items))
                blank = [None] * (0 if self.ragged else len(first))
                items = [blank if null else self._as_list(item) for item, null in zip(items, nulls, strict=True)]
            counts = np.fromiter(map(len, items), np.int64, len(items))
            items = items[0] if len(items) == 1 and type(items[0]) is list else concatenate_lists(items)
            if self.ragged and shape and not self.is_container(first_present(items)):
                return Labels(shape, [Part(items)], RowOffsets(offsets_from_counts(counts), nulls))
            if counts.min() != counts.max():
                raise ValueError("indices is ragged: its rows must all have the same length")
            shape = (*shape, int(counts[0]))
        return Labels(shape, [Part(items)])

    def _as_list(self, item: object) -> object:
        if not self.is_container(item):
            error_type = ValueError if self.are_numbers else TypeError
            raise error_type(f"indices is ragged: it mixes lists with labels such as {item!r}")
        return item if isinstance(item, self.containers) else array_to_list(item)


def concatenate_lists(lists: list[Any]) -> list[Any]:
    items: list[Any] = []
    for each in lists:
        items.extend(each)  # `chain` takes longer, as it goes item by item
    return items


def first_present(items: Any) -> Any:
    return next((item for item in items if not is_missing(item)), None)


def array_to_list(row: object) -> object:
    array = as_array(row, "indices")
    to_list = getattr(row, "to_pylist", None) or getattr(row, "to_list", None)
    # If there is a null, NumPy rounds integers to floats, and reads a null in an Arrow dictionary as some other value.
    if to_list and array.dtype.kind not in "mM" and (array.dtype.kind == "f" or hasattr(row, "to_pylist")):
        return to_list()
    return list(array) if array.dtype.kind in "mM" else array.tolist()


def _lists_as_colours(labels: Labels, reader: _ListReader) -> Labels:
    """Read a column of lists for `one_hot`, where a list can only be a colour."""
    if not reader.channels or labels.rows is None:
        raise TypeError("indices is a column of lists, where labels belong: for several labels a row, use multi_hot")
    items, (offsets, nulls) = labels.tolist(), labels.rows
    rows = [
        None if nulls is not None and nulls[row] else items[offsets[row] : offsets[row + 1]]
        for row in range(len(offsets) - 1)
    ]
    return reader.flatten(labels.shape, rows)


def as_label_numbers(labels: Labels) -> Array:
    """Convert labels that must be class numbers to an array of integers, bools or floats. A missing one is NaN."""
    arrays = [_part_as_numbers(part) for part in labels.parts] or [np.empty(0, np.int64)]
    if len(arrays) == 1:
        return arrays[0] if arrays[0].shape == labels.shape and labels.rows is None else labels.reshape_flat(arrays[0])
    rounds = np.result_type(*arrays).kind == "f" and any(map(_exceeds_float_precision, arrays))
    return labels.reshape_flat(np.concatenate(arrays, dtype=object if rounds else None))


def _part_as_numbers(part: Part) -> Array:
    values, nulls = part
    if isinstance(values, DictionaryCodes):
        values = values.drop_unused()
        is_null = values.codes < 0
        categories = np.empty(0) if is_null.all() else _part_as_numbers(values.categories)
        nulls = is_null if nulls is None else nulls | is_null
        values = categories.take(values.codes) if len(categories) else np.zeros(len(is_null), np.int8)
    elif isinstance(values, list) or (isinstance(values, np.ndarray) and values.dtype.kind in "OT"):
        return _objects_as_numbers(part.tolist())
    elif isinstance(values, Text) or number_kind(values.dtype) not in ("int", "bool", "float"):
        is_empty_text = isinstance(values, Text) and not len(values)
        if not is_empty_text and (nulls is None or not nulls.all()):
            raise _not_numbers_error("text" if isinstance(values, Text) else values.dtype)
        values = np.zeros(0 if nulls is None else nulls.shape)
    if nulls is None or not nulls.any():
        return values
    values = values.astype(
        object if values.dtype.kind == "O" or _exceeds_float_precision(values[~nulls]) else np.float64
    )
    values[nulls] = np.nan
    return values


def _exceeds_float_precision(numbers: Array) -> bool:
    if numbers.dtype.kind not in "iu" or not numbers.size:
        return False
    return max(-int(numbers.min()), int(numbers.max())) > EXACT_IN_FLOATS


def _objects_as_numbers(items: list[Any]) -> Array:
    types = set(map(type, items))
    if not types <= {int, bool, float}:
        keys = [key_of(item[()] if _is_array(item) else item) for item in items]
        items = [np.nan if key is None else key for key in keys]
        items = [np.asarray(item).item() if _is_array(item) and not np.ndim(item) else item for item in items]
        for item in items:
            if not isinstance(item, int | float):
                raise _not_numbers_error("text" if kind_of(item) == "text" else type(item).__name__)
    numbers = object_array(items)
    if any(abs(item) > EXACT_IN_FLOATS and item % 1 == 0 for item in items):
        return object_array([int(item) if item % 1 == 0 else item for item in items])
    return numbers.astype(np.float64 if float in set(map(type, items)) else np.int64)


def _not_numbers_error(kind: str | DType) -> TypeError:
    is_text = kind == "text" if isinstance(kind, str) else kind.kind in ("S", "U", "T")
    hint = ". For text labels, pass `classes` of strings" if is_text else ""
    return TypeError(f"labels must be integers, bools or whole floats, not {kind}{hint}")
