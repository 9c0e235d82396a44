"""The categories of one column: learning them, checking those that are given, and finding values among them."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import repeat
from numbers import Integral

import numpy as np

from hotgather._adapters.columnar.arrow_objects import to_user_value
from hotgather._host.factorize import sorted_objects
from hotgather._rules.dummies import name_column_in_errors
from hotgather._rules.errors import CellTypeError
from hotgather._rules.labels.forms import object_array
from hotgather._rules.labels.keys import UNKNOWN, Time, is_missing, key_of, kind_of
from hotgather._rules.types import EXACT_IN_FLOATS, Array, DType
from hotgather._rules.values import convert
from hotgather.sklearn._columns import CodedColumn

_NAN = object()  # the key of every missing value except None, which scikit-learn treats as a separate category
_KEY_TYPES = {str, bytes, int, bool, type(None)}  # values of these types are their own keys
_MIN_VALUES_FOR_SEARCH = 50  # from this many values on, a binary search of sorted categories is faster than a dict


def keys_of(values: Array) -> list[Hashable]:
    """Return a dict key for each value. Equal values get equal keys, whatever their dtypes."""
    items: list[Hashable] = list(values) if values.dtype.kind in "mM" else values.tolist()
    if _KEY_TYPES.issuperset(map(type, items)):
        return items
    return [_NAN if (key := key_of(item)) is None and item is not None else key for item in items]


def _kind(key: Hashable) -> str | None:
    """Return a key's broad type, such as "text" or "numbers", or None for a missing value."""
    if key is None or key is _NAN:
        return None
    if type(key) is str:
        return "text"
    return "bytes" if isinstance(key, bytes) else kind_of(key)


def _kinds_of(values: Array) -> set[str]:
    if values.dtype.kind != "O":
        present = values[values == values]  # NaN and NaT differ from themselves
        values = present[:1]  # all have the same kind, so one is enough
    elif set(map(type, values.tolist())) == {str}:
        return {"text"}
    return {kind for kind in map(_kind, keys_of(values)) if kind is not None}


class CategoryIndex:
    """Looks up the code of each value, which is its index among the categories, or UNKNOWN."""

    def __init__(self, categories: Array) -> None:
        self._categories = categories

    @cached_property
    def _by_key(self) -> dict[Hashable, int]:
        codes = dict(zip(keys_of(self._categories), range(len(self._categories)), strict=True))
        # If there is one missing category, every missing value goes to it.
        for key, other in ((None, _NAN), (_NAN, None)):
            if key in codes:
                codes.setdefault(other, codes[key])
        return codes

    @cached_property
    def _by_datetime(self) -> dict[Hashable, int]:
        """Times in an hour that the clocks repeat are left out, as Python finds them equal to the hour before."""
        if self._categories.dtype != object or not isinstance(self._categories[0], datetime):
            return {}
        pairs = enumerate(self._categories.tolist())
        return {item: code for code, item in pairs if isinstance(item, datetime) and not item.fold}

    @cached_property
    def _kinds(self) -> set[str]:
        return _kinds_of(self._categories)

    @cached_property
    def _are_sorted(self) -> bool:
        """Whether the categories are sorted numbers or times, with any NaN last."""
        categories = self._categories
        return categories.dtype.kind in "iufmM" and np.array_equal(np.sort(categories), categories, equal_nan=True)

    def find(self, values: Array) -> Array:
        categories = self._categories
        use_search = (len(values) >= _MIN_VALUES_FOR_SEARCH or values.dtype.kind in "mM") and self._are_sorted
        needles = _cast_exactly(values, categories.dtype) if use_search else None
        if needles is None:
            return self._find_datetimes(values) if self._by_datetime else _look_up(self._by_key, keys_of(values))
        order = needles.argsort()  # searching in order keeps the categories in the CPU's cache
        codes = np.empty_like(order)
        codes[order] = categories[:-1].searchsorted(needles[order])
        found = categories[codes]
        return np.where((found == needles) | ((found != found) & (needles != needles)), codes, UNKNOWN)

    def find_plain(self, values: list[Hashable]) -> list[int]:
        """`find` for a few of Python's own strings, numbers and bools. NaN is UNKNOWN."""
        return list(map(self._by_key.get, values, repeat(UNKNOWN)))

    def _find_datetimes(self, values: Array) -> Array:
        """Keys for datetimes are slow to make, so try Python's own equality first, and use keys only for the rest."""
        items = [None if getattr(item, "fold", 0) else item for item in values.tolist()]
        codes = _look_up(self._by_datetime, items)
        not_found = codes == UNKNOWN
        if not_found.any():
            codes[not_found] = _look_up(self._by_key, keys_of(values[not_found]))
        return codes

    def refuse_other_types(self, column: CodedColumn, is_unknown: Array) -> None:
        """Raise for a value of another type, which was probably misread, such as a zip code parsed as a number."""
        if self._kinds and (others := _kinds_of(column.values[is_unknown]) - self._kinds):
            mask = np.array([_kind(key) == min(others) for key in keys_of(column.values)])
            problem = f", but its categories are {' and '.join(sorted(self._kinds))}. Read the column as that type"
            raise column.error(mask, f"Found {min(others)}", problem, CellTypeError)


def _look_up(codes: Mapping[Hashable, int], keys: Sequence[Hashable]) -> Array:
    return np.fromiter(map(codes.get, keys, repeat(UNKNOWN)), np.intp, len(keys))


def _cast_exactly(values: Array, dtype: DType) -> Array | None:
    """Cast the values to `dtype`, or return None if that might change one."""
    if values.dtype == dtype:
        return values
    if values.dtype.kind in "iu" and dtype == np.float64:
        floats = values.astype(dtype)
        return floats if abs(floats).max() < EXACT_IN_FLOATS else None
    if (values.dtype.kind == dtype.kind and dtype.kind != "f") or {values.dtype.kind, dtype.kind} == {"i", "u"}:
        with suppress(ValueError, OverflowError):
            return convert(values, dtype, "a value")
    return None


def learn_categories(column: CodedColumn) -> Array:
    """Return the column's sorted values, followed by None and NaN if they occur."""
    values = column.values
    if values.dtype.kind != "O":
        # + 0 turns -0.0 to 0.0
        return np.unique(values + 0 if values.dtype.kind == "f" else values).astype(values.dtype)
    items = values.tolist()
    types = set(map(type, items))
    present = items if types == {str} else [item for item in items if type(item) is str or not is_missing(item)]
    none_count = sum(item is None for item in items) if type(None) in types else 0
    nan_count = len(items) - len(present) - none_count
    if float in types and any(map(_is_float_zero, present)):  # 0.0 and -0.0 are one category
        present = [0.0, *(item for item in present if not _is_float_zero(item))]
    try:
        present = sorted_objects(present)
    except TypeError:
        first = type(present[0])
        others = np.array([type(value) is not first and not is_missing(value) for value in values])
        row, value = column.first_match(others) if others.any() and len(column.codes) else (None, None)
        raise TypeError(
            f"column {column.name!r} has values that cannot be sorted: {present[0]!r:.40}"
            + ("" if row is None else f", and {value!r:.40} at row {row}")
            + ". Each column of the argument must be all strings or all numbers"
        ) from None
    if Time in types:
        with name_column_in_errors(column.name, list):
            present = list(map(to_user_value, present))
    missing: list[float | None] = [None] if none_count else []
    if nan_count:
        missing.append(np.nan)
    return object_array([*present, *missing])


def _is_float_zero(value: object) -> bool:
    return type(value) is float and value == 0


def check_categories(given: object, column: CodedColumn) -> Array:
    """Validate the categories that the user gave for a column, and return them as an array."""
    where = f"the categories of column {column.name!r}"
    categories = given if isinstance(given, np.ndarray) else np.array(given, object)
    if categories.ndim != 1 or not len(categories):
        raise ValueError(f"{where} must be a flat list with at least one item, not {given!r:.100}")
    categories = _cast_to_column_dtype(column, categories)
    keys = keys_of(categories)
    if _NAN in keys[:-1]:
        raise ValueError(f"{where} may have NaN only as their last")
    if len(set(keys)) < len(keys):
        raise ValueError(f"{where} have one twice")
    if categories.dtype.kind not in "OSU" and (categories[1:] < categories[:-1]).any():
        raise ValueError(f"{where} are numbers, so they must be sorted")
    return categories


def _cast_to_column_dtype(column: CodedColumn, categories: Array) -> Array:
    """Cast categories to the column's dtype if that is exact. Text stays as objects, so that it is not truncated."""
    dtype, kinds = column.values.dtype, _kinds_of(categories)
    as_given = categories.copy() if categories.dtype.kind in "mM" else categories.astype(object)
    if dtype.kind == "S" and kinds <= {"bytes", "text"}:
        return np.array([word.encode() if isinstance(word, str) else word for word in categories.tolist()])
    if dtype.kind in "mM" or (dtype.kind in "biufc" and kinds <= {"numbers"}):
        if any(map(is_missing, as_given[:-1])):  # in a numeric array, only the last category may be missing
            return as_given
        if dtype.kind == "f" and is_missing(as_given[-1]):
            categories = object_array([*as_given[:-1], np.nan])
        with suppress(ValueError, OverflowError):
            return convert(categories, dtype, "a category").copy()
    return as_given


def find_infrequent(counts: Array, rows: int, min_frequency: float | None, max_categories: int | None) -> Array:
    """Return a mask of the infrequent categories. Of two with equal counts, the earlier becomes infrequent first."""
    min_count = min_frequency or 0
    if not isinstance(min_count, Integral):  # a float is a fraction of the rows
        min_count = min_count * rows
    is_infrequent: Array = counts < min_count
    if max_categories is not None and len(counts) - is_infrequent.sum() >= max_categories:
        is_infrequent[counts.argsort(kind="stable")[: len(counts) - int(max_categories) + 1]] = True
    return is_infrequent
