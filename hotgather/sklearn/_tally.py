"""What fitting has seen of a column, and how two chunks' worth of that becomes one."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from hotgather._rules.labels.forms import object_array
from hotgather._rules.labels.keys import is_missing
from hotgather._rules.types import EXACT_IN_FLOATS, Array, DType
from hotgather.sklearn._categories import CategoryIndex, keys_of, learn_categories
from hotgather.sklearn._columns import CodedColumn, append_null, cast_or_box

NO_ROWS = np.empty(0, np.int32)


class Tally(NamedTuple):
    name: Hashable
    categories: Array
    counts: Array | None  # the rows of each category, which are counted only if some may be infrequent

    def as_column(self) -> CodedColumn:
        return CodedColumn(self.name, 0, NO_ROWS, self.categories)

    def with_given(self, later: Tally) -> Tally:
        """Add a chunk's tally of the same categories, which the user gave. Only their dtype may differ."""
        categories, both = self.categories, (self.categories, later.categories)
        if categories.dtype != later.categories.dtype:
            bools = [each for each in both if _only_type(each) is bool]  # beside blanks, these are read as objects
            typed = [each for each in both if each.dtype != object]
            categories = bools[0].astype(object) if bools else typed[0].astype(np.result_type(*typed))
        counts = None if self.counts is None or later.counts is None else self.counts + later.counts
        return Tally(self.name, categories, counts)

    def with_learned(self, later: Tally, null: float | None) -> Tally:
        """Add a chunk's tally, so that the result is that of both chunks together.

        `null` is what the chunks' library puts for a missing value among objects.
        """
        values = _join(self.categories, later.categories, null)
        categories = learn_categories(self._replace(categories=values).as_column())
        if self.counts is None or later.counts is None:
            return Tally(self.name, categories, None)
        index, counts = CategoryIndex(categories), np.zeros(len(categories), np.int64)
        np.add.at(counts, index.find(self.categories), self.counts)
        np.add.at(counts, index.find(later.categories), later.counts)
        return Tally(self.name, categories, counts)


def _join(first: Array, second: Array, null: float | None) -> Array:
    """The values of two chunks, in the dtype that one reader of both would give them. Numbers may be repeated."""
    if first.dtype != second.dtype and (_is_blank(first) or _is_blank(second)):
        # A reader has to guess the dtype of a chunk in which the column is blank, so that dtype does not count.
        blank, typed = (first, second) if _is_blank(first) else (second, first)
        if typed.dtype == object and is_missing(typed[-1]):
            return typed
        typed = typed.astype(object) if typed.dtype.kind in "SU" else typed
        return append_null(typed, blank[0] if blank.dtype == object else null)
    kinds = {first.dtype.kind, second.dtype.kind}
    if kinds <= set("iuf") or (len(kinds) == 1 and kinds != {"O"}):
        dtype = np.result_type(first, second)
        first, second = cast_or_box(first, dtype), cast_or_box(second, dtype)
        if first.dtype == second.dtype == dtype:
            return np.concatenate([first, second])
    first, second = _as_wide_integers(first, second), _as_wide_integers(second, first)
    by_key: dict[Hashable, object] = {}
    for each in (second, first):  # of two equal values, the earlier stays
        by_key |= dict(zip(keys_of(each), each if each.dtype.kind in "mM" else each.tolist(), strict=True))
    return object_array(by_key.values())


def _as_wide_integers(values: Array, other: Array) -> Array:
    """Beside a null, integers are read as floats, unless one is too large for that. Then they all stay integers."""
    is_wide = other.dtype == object and any(type(item) is int and abs(item) >= EXACT_IN_FLOATS for item in other)
    if is_wide and values.dtype.kind == "f":
        return object_array([int(item) if item.is_integer() else item for item in values.tolist()])
    return values


def restore_dtype(categories: Array, dtype: DType) -> Array:
    """Undo `cast_like_sklearn`, which changes no value."""
    if categories.dtype == object and dtype.kind in "mM":
        categories = object_array([None if is_missing(item) else item for item in categories])
    return categories.astype(dtype, copy=False)


def _is_blank(values: Array) -> bool:
    return len(values) <= 2 and all(map(is_missing, values))


def _only_type(values: Array) -> type | None:
    types = set(map(type, values.tolist()))
    return types.pop() if len(types) == 1 else None
