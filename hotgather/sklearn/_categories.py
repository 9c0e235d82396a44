"""The categories of one column: learning them, checking those that are given, and finding values among them."""

from functools import cached_property
from itertools import repeat
from numbers import Integral
from typing import Any

import numpy as np

from hotgather._rules.labels.forms import objects
from hotgather._rules.labels.keys import is_missing, key_of
from hotgather._rules.types import Array
from hotgather.sklearn._columns import Column

UNKNOWN = -1

_NAN = object()  # the key of every missing value but None, which scikit-learn keeps apart
_OWN_KEYS = {str, bytes, int, bool, type(None)}


def keys_of(values: Array) -> list[Any]:
    """What tells values apart in a dict, whatever their dtype."""
    items = list(values) if values.dtype.kind in "mM" else values.tolist()
    if _OWN_KEYS.issuperset(map(type, items)):
        return items
    return [_NAN if item is not None and is_missing(item) else key_of(item) for item in items]


class Places:
    """Finds values among categories."""

    def __init__(self, categories: Array) -> None:
        self._categories = categories

    @cached_property
    def _by_key(self) -> dict[Any, int]:
        return dict(zip(keys_of(self._categories), range(len(self._categories)), strict=True))

    @cached_property
    def _are_sorted_numbers(self) -> bool:
        """With any NaN last. Learned numbers always are."""
        categories = self._categories
        return categories.dtype.kind in "iuf" and np.array_equal(np.sort(categories), categories, equal_nan=True)

    def find(self, values: Array) -> Array:
        categories = self._categories
        if values.dtype != categories.dtype or len(values) < 50 or not self._are_sorted_numbers:
            return np.fromiter(map(self._by_key.get, keys_of(values), repeat(UNKNOWN)), np.intp, len(values))
        order = values.argsort()  # so that the search stays in the cache
        places = np.empty_like(order)
        places[order] = categories[:-1].searchsorted(values[order])
        found = categories[places]
        return np.where((found == values) | ((found != found) & (values != values)), places, UNKNOWN)


def learned(column: Column) -> Array:
    """The values in order, and then None and NaN."""
    values = column.values
    if values.dtype.kind != "O":
        return np.unique(values + 0 if values.dtype.kind == "f" else values).astype(values.dtype)  # with no -0.0
    keys = keys_of(values)
    present = [value for value, key in zip(values.tolist(), keys, strict=True) if key is not None and key is not _NAN]
    try:
        present.sort()
    except TypeError:
        first = type(present[0])
        others = np.array([type(value) is not first and not is_missing(value) for value in values])
        row, value = column.first_of(others) if others.any() else (None, None)
        raise TypeError(
            f"column {column.name!r} has values that cannot be sorted: {present[0]!r:.40}"
            + ("" if row is None else f", and {value!r:.40} at row {row}")
            + ". Each column of the argument must be all strings or all numbers"
        ) from None
    return objects([*present, *[None] * (None in keys), *[np.nan] * (_NAN in keys)])


def checked(given: Any, column: Column) -> Array:
    """Categories that the user has listed, in the column's dtype. Text is kept as objects, which NumPy cannot crop."""
    dtype, where = column.values.dtype, f"the categories of column {column.name!r}"
    try:
        categories = np.array(given, object if dtype.kind == "U" else dtype.kind if dtype.kind == "S" else dtype)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{where} do not fit its dtype {dtype}: {error}") from None
    if categories.ndim != 1 or not len(categories):
        raise ValueError(f"{where} must be a flat list with at least one item, not {given!r:.100}")
    keys = keys_of(categories)
    if isinstance(keys[0], bytes) and not any(isinstance(value, bytes) for value in column.values):
        raise ValueError(f"{where} are bytes, but its values are not, such as {column.values[0]!r:.40}")
    if _NAN in keys[:-1]:
        raise ValueError(f"{where} may have NaN only as their last")
    if len(set(keys)) < len(keys):
        raise ValueError(f"{where} have one twice")
    if dtype.kind not in "OSU" and (categories[1:] < categories[:-1]).any():
        raise ValueError(f"{where} are numbers, so they must be sorted")
    return categories


def infrequent(counts: Array, rows: int, min_frequency: Any, max_categories: Any) -> Array:
    """A mask of the categories that share one column. Of two that are equally frequent, the later stays."""
    least = 0 if min_frequency is None else min_frequency * (1 if isinstance(min_frequency, Integral) else rows)
    rare: Array = counts < least
    if max_categories is not None and len(counts) - rare.sum() >= max_categories:
        rare[counts.argsort(kind="stable")[: len(counts) - int(max_categories) + 1]] = True
    return rare
