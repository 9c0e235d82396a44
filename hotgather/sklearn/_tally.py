"""What fitting has seen of a column, and how two chunks' worth of that becomes one."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from hotgather._rules.labels.forms import object_array
from hotgather._rules.labels.keys import is_missing
from hotgather._rules.types import Array
from hotgather.sklearn._categories import CategoryIndex, keys_of, learn_categories
from hotgather.sklearn._columns import CodedColumn, append_null, cast_or_box

NO_ROWS = np.empty(0, np.int32)


class Tally(NamedTuple):
    name: Hashable
    categories: Array
    counts: Array | None  # the rows of each category, which are counted only if some may be infrequent

    def with_given(self, later: Tally) -> Tally:
        """Add a chunk's tally of the same categories, which the user gave. Only their dtype may differ."""
        categories, both = self.categories, (self.categories, later.categories)
        if categories.dtype != later.categories.dtype:
            bools = [each for each in both if _only_type(each) is bool]  # beside blanks, these are read as objects
            typed = [each for each in both if each.dtype != object]
            categories = bools[0].astype(object) if bools else typed[0].astype(np.result_type(*typed))
        counts = None if self.counts is None or later.counts is None else self.counts + later.counts
        return Tally(self.name, categories, counts)

    def with_learned(self, later: Tally, is_columnar: bool) -> Tally:
        """Add a chunk's tally, so that the result is that of both chunks together.

        `is_columnar` says that the chunks are from Polars or Arrow.
        """
        both = self.categories, later.categories
        if is_columnar:
            # Beside a column of text, numbers are held as objects. They must still join as numbers do.
            values = _join(_unbox(both[0]), _unbox(both[1]), null=None)
            if all(each.dtype == object for each in both if not _is_blank(each)) and values.dtype.kind in "iuf":
                values = np.unique(values).astype(object)
        else:
            values = _join(*both, null=np.nan)
        categories = learn_categories(CodedColumn(self.name, 0, NO_ROWS, values))
        if self.counts is None or later.counts is None:
            return Tally(self.name, categories, None)
        index, counts = CategoryIndex(categories), np.zeros(len(categories), np.int64)
        np.add.at(counts, index.find(self.categories), self.counts)
        np.add.at(counts, index.find(later.categories), later.counts)
        return Tally(self.name, categories, counts)


def _join(first: Array, second: Array, null: float | None) -> Array:
    """The values of two chunks, in the dtype that one reader of both would give them. Numbers may be repeated.

    `null` is what the chunks' library puts for a missing value among objects.
    """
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
        return np.concatenate([cast_or_box(first, dtype), cast_or_box(second, dtype)])
    by_key: dict[Hashable, object] = {}
    for each in (second, first):  # of two equal values, the earlier stays
        by_key |= dict(zip(keys_of(each), each if each.dtype.kind in "mM" else each.tolist(), strict=True))
    return object_array(by_key.values())


def _unbox(values: Array) -> Array:
    """Objects that are all floats, or all integers that fit, as an array of numbers."""
    kind = _only_type(values) if values.dtype == object else None
    if kind is float or (kind is int and -(2**63) <= values[0] <= values[-1] < 2**63):
        return values.astype(kind)
    return values


def _is_blank(values: Array) -> bool:
    return len(values) <= 2 and all(map(is_missing, values))


def _only_type(values: Array) -> type | None:
    types = set(map(type, values.tolist()))
    return types.pop() if len(types) == 1 else None
