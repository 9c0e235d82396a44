"""The categories of one column: learning them, checking those that are given, and finding values among them."""

from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import repeat
from numbers import Integral
from typing import Any

import numpy as np

from hotgather._adapters.columnar.arrow_objects import as_public
from hotgather._host.factorize import sorted_objects
from hotgather._rules.dummies import naming_column
from hotgather._rules.labels.forms import objects
from hotgather._rules.labels.keys import UNKNOWN, Time, is_missing, key_of, kind_of
from hotgather._rules.types import EXACT_IN_FLOATS, Array, DType
from hotgather._rules.values import convert
from hotgather.sklearn._columns import CellTypeError, CodedColumn

_NAN = object()  # the key of every missing value but None, which scikit-learn keeps apart
_OWN_KEYS = {str, bytes, int, bool, type(None)}
_MANY = 50  # values, from which a search among sorted categories beats a dict


def keys_of(values: Array) -> list[Any]:
    """What tells values apart in a dict, whatever their dtype."""
    items = list(values) if values.dtype.kind in "mM" else values.tolist()
    if _OWN_KEYS.issuperset(map(type, items)):
        return items
    return [_NAN if (key := key_of(item)) is None and item is not None else key for item in items]


def _kind(key: Any) -> str | None:
    """The type of a value, as far as two tables that mean the same must agree on it. A missing value has none."""
    if key is None or key is _NAN:
        return None
    return "text" if type(key) is str else "bytes" if isinstance(key, bytes) else kind_of(key)


def _kinds_of(values: Array) -> set[str]:
    if values.dtype.kind != "O":
        values = values[values == values][:1]  # which stands for them all
    elif set(map(type, values.tolist())) == {str}:
        return {"text"}
    return {kind for kind in map(_kind, keys_of(values)) if kind is not None}


class Places:
    """Finds values among categories."""

    def __init__(self, categories: Array) -> None:
        self._categories = categories

    @cached_property
    def _by_key(self) -> dict[Any, int]:
        places = dict(zip(keys_of(self._categories), range(len(self._categories)), strict=True))
        # If there is one missing category, every missing value goes to it.
        for form, other in ((None, _NAN), (_NAN, None)):
            if form in places:
                places.setdefault(other, places[form])
        return places

    @cached_property
    def _by_datetime(self) -> dict[datetime, int]:
        """Without those in the hour that a zone repeats, which Python takes for the hour before."""
        if self._categories.dtype != object or not isinstance(self._categories[0], datetime):
            return {}
        pairs = enumerate(self._categories.tolist())
        return {item: place for place, item in pairs if isinstance(item, datetime) and not item.fold}

    @cached_property
    def _kinds(self) -> set[str]:
        return _kinds_of(self._categories)

    @cached_property
    def _are_sorted(self) -> bool:
        """Whether they are numbers or times in order, with any NaN last. Learned ones always are."""
        categories = self._categories
        return categories.dtype.kind in "iufmM" and np.array_equal(np.sort(categories), categories, equal_nan=True)

    def find(self, values: Array) -> Array:
        categories = self._categories
        is_worth_it = (len(values) >= _MANY or values.dtype.kind in "mM") and self._are_sorted
        if not is_worth_it or (same := _exactly_as(values, categories.dtype)) is None:
            return self._find_datetimes(values) if self._by_datetime else _look_up(self._by_key, keys_of(values))
        order = same.argsort()  # so that the search stays in the cache
        places = np.empty_like(order)
        places[order] = categories[:-1].searchsorted(same[order])
        found = categories[places]
        return np.where((found == same) | ((found != found) & (same != same)), places, UNKNOWN)

    def _find_datetimes(self, values: Array) -> Array:
        """Their keys are slow to make, so only those that Python's own comparison may miss get one."""
        items = [None if getattr(item, "fold", 0) else item for item in values.tolist()]
        places = _look_up(self._by_datetime, items)
        if (left := places == UNKNOWN).any():
            places[left] = _look_up(self._by_key, keys_of(values[left]))
        return places

    def refuse_other_types(self, column: CodedColumn, is_unknown: Array) -> None:
        """Such a value is not unknown but misread, like a zip code that one CSV reader parses and another does not."""
        if self._kinds and (others := _kinds_of(column.values[is_unknown]) - self._kinds):
            among = np.array([_kind(key) == min(others) for key in keys_of(column.values)])
            problem = f", but its categories are {' and '.join(sorted(self._kinds))}. Read the column as that type"
            raise column.error(among, f"Found {min(others)}", problem, CellTypeError)


def _look_up(places: dict[Any, int], keys: list[Any]) -> Array:
    return np.fromiter(map(places.get, keys, repeat(UNKNOWN)), np.intp, len(keys))


def _exactly_as(values: Array, dtype: DType) -> Array | None:
    """None if that dtype may not hold them all."""
    if values.dtype == dtype:
        return values
    if values.dtype.kind in "iu" and dtype == np.float64:
        floats = values.astype(dtype)
        return floats if abs(floats).max() < EXACT_IN_FLOATS else None
    if values.dtype.kind == dtype.kind != "f" or {values.dtype.kind, dtype.kind} == {"i", "u"}:
        with suppress(ValueError, OverflowError):
            return convert(values, dtype, "a value")
    return None


def learned(column: CodedColumn) -> Array:
    """The values in order, and then None and NaN."""
    values = column.values
    if values.dtype.kind != "O":
        return np.unique(values + 0 if values.dtype.kind == "f" else values).astype(values.dtype)  # with no -0.0
    items = values.tolist()
    types = set(map(type, items))
    present = items if types == {str} else [item for item in items if type(item) is str or not is_missing(item)]
    has_none = type(None) in types
    has_nan = len(present) + (has_none and sum(item is None for item in items)) < len(items)
    if float in types and any(map(_is_float_zero, present)):  # 0.0 and -0.0 are one category
        present = [0.0, *(item for item in present if not _is_float_zero(item))]
    try:
        present = sorted_objects(present)
    except TypeError:
        first = type(present[0])
        others = np.array([type(value) is not first and not is_missing(value) for value in values])
        row, value = column.first_of(others) if others.any() else (None, None)
        raise TypeError(
            f"column {column.name!r} has values that cannot be sorted: {present[0]!r:.40}"
            + ("" if row is None else f", and {value!r:.40} at row {row}")
            + ". Each column of the argument must be all strings or all numbers"
        ) from None
    if Time in types:
        with naming_column(column.name, list):
            present = list(map(as_public, present))
    return objects([*present, *[None] * has_none, *[np.nan] * has_nan])


def _is_float_zero(value: object) -> bool:
    return type(value) is float and value == 0


def checked(given: Any, column: CodedColumn) -> Array:
    """Categories that the user has listed."""
    where = f"the categories of column {column.name!r}"
    listed = given if isinstance(given, np.ndarray) else np.array(given, object)
    if listed.ndim != 1 or not len(listed):
        raise ValueError(f"{where} must be a flat list with at least one item, not {given!r:.100}")
    categories = _in_dtype_of(column, listed)
    keys = keys_of(categories)
    if _NAN in keys[:-1]:
        raise ValueError(f"{where} may have NaN only as their last")
    if len(set(keys)) < len(keys):
        raise ValueError(f"{where} have one twice")
    if categories.dtype.kind not in "OSU" and (categories[1:] < categories[:-1]).any():
        raise ValueError(f"{where} are numbers, so they must be sorted")
    return categories


def _in_dtype_of(column: CodedColumn, listed: Array) -> Array:
    """In the column's dtype if that holds them, and else as they are. Text stays objects, which NumPy cannot crop."""
    dtype, kinds = column.values.dtype, _kinds_of(listed)
    as_given = listed.copy() if listed.dtype.kind in "mM" else listed.astype(object)
    if dtype.kind == "S" and kinds <= {"bytes", "text"}:
        return np.array([word.encode() if isinstance(word, str) else word for word in listed.tolist()])
    if dtype.kind in "mM" or (dtype.kind in "biufc" and kinds <= {"numbers"}):
        if any(map(is_missing, as_given[:-1])):  # among numbers, only the last may be
            return as_given
        if dtype.kind == "f" and is_missing(as_given[-1]):
            listed = objects([*as_given[:-1], np.nan])
        with suppress(ValueError, OverflowError):
            return convert(listed, dtype, "a category").copy()
    return as_given


def infrequent(counts: Array, rows: int, min_frequency: Any, max_categories: Any) -> Array:
    """A mask of the categories that share one column. Of two that are equally frequent, the later stays."""
    least = 0 if min_frequency is None else min_frequency * (1 if isinstance(min_frequency, Integral) else rows)
    rare: Array = counts < least
    if max_categories is not None and len(counts) - rare.sum() >= max_categories:
        rare[counts.argsort(kind="stable")[: len(counts) - int(max_categories) + 1]] = True
    return rare
