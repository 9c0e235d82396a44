"""Finding a column's distinct values, and each row's code among them.

The caller decides how the values are ordered and which are missing. That way a library's own rules run only on the
distinct values, and never on every row.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from hotgather._host import kernels
from hotgather._rules.chunks import boxes
from hotgather._rules.errors import MalformedError
from hotgather._rules.labels.column import Categories, Column, column_of
from hotgather._rules.labels.forms import DictionaryCodes, Part, object_array
from hotgather._rules.labels.keys import Time, is_missing, key_of
from hotgather._rules.plans import GatherOptions, gather_plans
from hotgather._rules.types import Array, DType

_FEW_ROWS = 2000  # below this, NumPy's `take` is quicker than ours because it has less overhead
_TAKE = GatherOptions("gather", 0, 0, "raise", None, None)
_CODE_DTYPES = [(2 ** (8 * size - 1) - 1, np.dtype(f"i{size}")) for size in (1, 2, 4)]


class Factorization(NamedTuple):
    codes: Array  # each row's position among the distinct values, or -1 for a null
    distinct: Array

    def has_nulls(self) -> bool:
        return bool(self.codes.size) and self.codes.item(self.codes.argmin()) < 0

    def counts(self) -> Array:
        """How often each distinct value occurs, followed by the number of nulls."""
        size = len(self.distinct) + 1
        counts = np.zeros(size, np.intp)
        for box in boxes((len(self.codes),), size + 2**16):
            counts += np.bincount(self.codes[box] + np.intp(1), minlength=size)
        return np.roll(counts, -1)


class Levels(NamedTuple):
    """The values of a column that each get a column of a result."""

    codes: Array  # one for each row
    ranks: Sequence[int] | Array  # for each code, its index in `values`, or -1 if it stands for a missing one
    values: Any  # in order: an array, or for pandas a list or an Index


def factorize(column: Column) -> Factorization:
    """Find the values that occur, in any order. NaN, -0.0 and missing objects count as ordinary distinct values."""
    if column.holds_lists():
        raise TypeError("it holds lists")
    return _factorize_parts(column.parts)


def _factorize_listed(column: Column) -> Factorization:
    """Use every category that a column lists, in its order. A repeated one counts once, and a missing one is null."""
    if not column.parts:
        return _factorize_parts([])
    coded = [part.values for part in column.parts if isinstance(part.values, DictionaryCodes)]
    listed = _factorize_parts(_unique_categories(coded))
    levels, ranks = _drop_missing(listed.distinct)
    ranks = _with_null_entry(ranks, len(levels))[listed.codes]
    # Number the levels by where each is first listed.
    order = np.unique(ranks[ranks >= 0], return_index=True)[1].argsort()
    new_codes = _with_null_entry(order.argsort(), len(levels))[ranks]
    return Factorization(_recode_all(coded, new_codes, len(levels)), levels[order])


def levels_of(column: Column) -> Levels:
    if column.categories is Categories.LISTED:
        codes, values = _factorize_listed(column)
        return Levels(codes, range(len(values)), values)
    codes, distinct = factorize(column)
    try:
        values, ranks = sort_levels(distinct)
    except TypeError as error:
        raise TypeError(f"its values cannot be sorted: {error}") from None
    return Levels(codes, ranks, values)


def unify_categories(columns: list[Column]) -> tuple[Array | None, list[Column]]:
    """The shared levels of categorical columns, and the columns as codes into them. None if none is categorical."""
    if len(columns) > 1 and all(column.categories is Categories.IN_USE for column in columns):
        # The type lists no categories, so they are the values that occur in any of the columns.
        parts = [part for column in columns for part in column.parts]
        together = levels_of(Column((sum(part.size for part in parts),), parts))
        found = [together._replace(codes=codes) for codes in np.split(together.codes, len(columns))]
    else:
        found = [levels_of(column) for column in columns if column.categories is not Categories.NONE]
    if not found:
        return None, columns
    values = found[0].values
    if len(found) < len(columns) or not all(np.array_equal(each.values, values) for each in found[1:]):
        raise ValueError("the columns have different categories: give them one categorical type, or pass `classes`")
    codes = [recode(each.codes, _with_null_entry(each.ranks, len(values))) for each in found]
    return values, [column_of(Part(DictionaryCodes(each, Part(values)))) for each in codes]


def sort_levels(distinct: Array) -> tuple[Array, Sequence[int] | Array]:
    """Sort the values and drop the missing ones. Also return each value's index in the result, or -1 if missing."""
    if distinct.dtype.kind != "O":
        return _drop_missing(distinct)
    values = distinct.tolist()
    if set(map(type, values)) <= {str}:
        levels = sorted(values)
    else:
        levels = sorted_objects([value for value in values if type(value) is str or not is_missing(value)])
    rank_by_identity = dict(zip(map(id, levels), range(len(levels)), strict=True))
    return object_array(levels), list(map(rank_by_identity.get, map(id, values), repeat(-1)))


def sorted_objects[Value](values: list[Value]) -> list[Value]:
    """Times are sorted by their instant. Python compares those of one zone by the wall clock, which may go back."""
    if Time in set(map(type, values)) or _has_repeated_hour(values, values):
        return sorted(values, key=key_of)
    return sorted(values)  # type: ignore[type-var]


def code_dtype(largest: int) -> DType:
    for limit, dtype in _CODE_DTYPES:
        if largest < limit:
            return dtype
    return np.dtype(np.int64)


def _with_null_entry(numbers: Sequence[int] | Array, count: int) -> Array:
    """Append -1 to numbers that are below `count`, so that `recode` maps a null to a null."""
    table = np.empty(len(numbers) + 1, code_dtype(count))
    table[:-1], table[-1] = numbers, -1
    return table


def recode(codes: Array, numbers: Array, out: Array | None = None) -> Array:
    """Compute `numbers[codes]`. A null has the code -1, so it gets the last number."""
    if len(codes) < _FEW_ROWS:
        return numbers.take(codes, out=out)
    plan = gather_plans(numbers.dtype, 1, 1, 0, *_TAKE)
    result = kernels.active.gather(numbers, [codes], plan, codes.shape, out)
    if result is None:
        raise MalformedError("its codes were changed while it was read")
    return result


def _factorize_parts(parts: Sequence[Part]) -> Factorization:
    values = parts[0].values if parts else []
    if isinstance(values, DictionaryCodes):
        return _factorize_codes(
            [part.values.drop_unused() for part in parts if isinstance(part.values, DictionaryCodes)]
        )
    if isinstance(values, list) or (isinstance(values, np.ndarray) and values.dtype.hasobject):
        return _factorize_objects(parts)
    return Factorization(*kernels.active.factorize(parts))


def _factorize_objects(parts: Sequence[Part]) -> Factorization:
    if len(parts) == 1 and isinstance(parts[0].values, list) and parts[0].nulls is None:
        return _factorize_items(parts[0].values)
    if len(parts) == 1 and isinstance(parts[0].values, np.ndarray):
        items = parts[0].values.astype(object, copy=False)
    else:
        items = object_array([item for part in parts for item in Part(part.values).tolist()])
    if all(part.nulls is None for part in parts):
        return _factorize_items(items)
    present = np.concatenate([np.ones(part.size, bool) if part.nulls is None else ~part.nulls for part in parts])
    codes = np.full(len(items), -1, np.int32)
    codes[present], distinct = _factorize_items(items[present])
    return Factorization(codes, distinct)


def _factorize_items(items: Array | list[object]) -> Factorization:
    codes, distinct = kernels.active.factorize([Part(items)])
    if _has_repeated_hour(items, distinct.tolist()):  # the dict may have merged two different instants
        keys = [key_of(item) if isinstance(item, datetime) and item == item else item for item in items]
        codes, _ = kernels.active.factorize([Part(object_array(keys))])
        distinct = object_array(items)[np.unique(codes, return_index=True)[1]]
    return Factorization(codes, distinct)


def _has_repeated_hour(items: Iterable[object], distinct: Iterable[object]) -> bool:
    """Whether any item is in the hour that repeats when clocks go back. Python's datetimes compare wrongly there."""
    has_datetimes = any(issubclass(kind, datetime) for kind in set(map(type, distinct)))
    return has_datetimes and any(getattr(item, "fold", 0) for item in items)


def _factorize_codes(coded: list[DictionaryCodes]) -> Factorization:
    if len(coded) == 1 and coded[0].is_factorized:
        return Factorization(coded[0].codes, object_array(coded[0].categories.tolist()))
    listed = _factorize_parts(_unique_categories(coded))
    found = Factorization(_recode_all(coded, listed.codes, len(listed.distinct)), listed.distinct)
    first_rows = found._replace(codes=found.codes[: 16 * len(found.distinct)])
    if len(found.codes) > _FEW_ROWS and first_rows.counts()[:-1].all():
        return found  # the first rows often show that every category is used
    is_used = found.counts()[:-1] > 0
    if is_used.all():
        return found
    numbers = _with_null_entry(is_used.cumsum() - 1, len(is_used))
    return Factorization(recode(found.codes, numbers), found.distinct[is_used])


def _unique_categories(coded: list[DictionaryCodes]) -> list[Part]:
    return list({id(each.categories): each.categories for each in coded}.values())


def _recode_all(coded: list[DictionaryCodes], numbers: Array, count: int) -> Array:
    """Recode and concatenate the parts. `numbers` has a code below `count` for each of `_unique_categories`' items."""
    if len(coded) == 1 and np.array_equal(numbers, np.arange(len(numbers))):
        return coded[0].codes
    tables, first = {}, 0
    for categories in _unique_categories(coded):
        tables[id(categories)] = _with_null_entry(numbers[first : first + categories.size], count)
        first += categories.size
    codes = [recode(each.codes, tables[id(each.categories)]) for each in coded]
    return codes[0] if len(codes) == 1 else np.concatenate(codes)


def _drop_missing(distinct: Array) -> tuple[Array, Array]:
    """Drop the missing values, and sort numbers and times. Also return each value's index in the result, or -1."""
    ranks = np.full(len(distinct), -1)
    if distinct.dtype.kind == "O":
        present = np.array([type(value) is str or not is_missing(value) for value in distinct.tolist()], bool)
        ranks[present] = np.arange(np.count_nonzero(present))
        return distinct[present], ranks
    present = distinct == distinct
    levels, ranks[present] = np.unique(distinct[present], return_inverse=True)
    if levels.dtype.kind == "f":
        levels = levels + 0  # turns -0.0 into 0.0
    return levels, ranks
