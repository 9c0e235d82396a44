"""A column's distinct values, and a code for each row that says which it has.

What the values mean, their order and which are missing, is for the caller to say. So a library's own rules run on a
few values, and never on the rows.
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
from hotgather._rules.labels.forms import Coded, Part, objects
from hotgather._rules.labels.keys import Time, is_missing, key_of
from hotgather._rules.plans import GatherOptions, gather_plans
from hotgather._rules.types import Array, DType

_FEW = 2000  # rows, for which NumPy's `take` starts sooner than ours
_TAKE = GatherOptions("gather", 0, 0, "raise", None, None)
_CODE_DTYPES = [(2 ** (8 * size - 1) - 1, np.dtype(f"i{size}")) for size in (1, 2, 4, 8)]


class Factors(NamedTuple):
    codes: Array  # each row's position among the distinct values, or -1 for a null
    distinct: Array

    def has_nulls(self) -> bool:
        return bool(self.codes.size) and self.codes.item(self.codes.argmin()) < 0

    def counts(self) -> Array:
        """Of each distinct value, and then of the nulls."""
        size = len(self.distinct) + 1
        parts = (
            np.bincount(self.codes[box] + np.intp(1), minlength=size) for box in boxes((len(self.codes),), size + 2**16)
        )
        return np.roll(sum(parts, np.zeros(size, np.intp)), -1)


class Levels(NamedTuple):
    """The values of a column that each get a column of a result."""

    codes: Array  # of the rows
    ranks: Sequence[int] | Array  # for each code its place among the values, or -1 if it stands for a missing one
    values: Any  # in order: an array, or for pandas a list or an Index


def factorize(column: Column) -> Factors:
    """The values that occur, in any order. NaN, -0.0 and objects that are missing are distinct values as any other."""
    if column.holds_lists():
        raise TypeError("it holds lists")
    return _factorize_parts(column.parts)


def listed_categories(column: Column) -> Factors:
    """All that a column lists, in their order. One that is listed twice counts once, and a missing one is a null."""
    if not column.parts:
        return _factorize_parts([])
    coded = [part.values for part in column.parts if isinstance(part.values, Coded)]
    listed = _factorize_parts(_each_list_once(coded))
    levels, ranks = _without_missing(listed.distinct)
    ranks = ending_in_null(ranks, len(levels))[listed.codes]
    # Number the levels by where each is first listed.
    order = np.unique(ranks[ranks >= 0], return_index=True)[1].argsort()
    return Factors(
        _codes_through(coded, ending_in_null(order.argsort(), len(levels))[ranks], len(levels)), levels[order]
    )


def levels_of(column: Column) -> Levels:
    if column.categories is Categories.LISTED:
        codes, values = listed_categories(column)
        return Levels(codes, range(len(values)), values)
    codes, distinct = factorize(column)
    try:
        values, ranks = in_order(distinct)
    except TypeError as error:
        raise TypeError(f"its values cannot be sorted: {error}") from None
    return Levels(codes, ranks, values)


def with_shared_levels(columns: list[Column]) -> tuple[Array | None, list[Column]]:
    """The levels that categorical columns share, and the columns as codes into them. If none is one, they stay."""
    found = [levels_of(column) for column in columns if column.categories is not Categories.NONE]
    if not found:
        return None, columns
    values = found[0].values
    if len(found) < len(columns) or not all(np.array_equal(each.values, values) for each in found[1:]):
        raise ValueError("the columns have different categories: give them one categorical type, or pass `classes`")
    codes = [recoded(each.codes, ending_in_null(each.ranks, len(values))) for each in found]
    return values, [column_of(Part(Coded(each, Part(values)))) for each in codes]


def in_order(distinct: Array) -> tuple[Array, Sequence[int] | Array]:
    """The levels, which are the values sorted and without the missing; and the level of each value, or -1."""
    if distinct.dtype.kind != "O":
        return _without_missing(distinct)
    values = distinct.tolist()
    if set(map(type, values)) <= {str}:
        levels = sorted(values)
    else:
        levels = sorted_objects([value for value in values if type(value) is str or not is_missing(value)])
    rank_by_identity = dict(zip(map(id, levels), range(len(levels)), strict=True))
    return objects(levels), list(map(rank_by_identity.get, map(id, values), repeat(-1)))


def sorted_objects[Value](values: list[Value]) -> list[Value]:
    """Times are sorted by their instant. Python compares those of one zone by the wall clock, which may go back."""
    if Time in set(map(type, values)) or _repeat_an_hour(values, values):
        return sorted(values, key=key_of)
    return sorted(values)  # type: ignore[type-var]


def code_dtype(largest: int) -> DType:
    return next(dtype for limit, dtype in _CODE_DTYPES if largest < limit)


def ending_in_null(numbers: Sequence[int] | Array, count: int) -> Array:
    """A table for `recoded` that keeps a null as it is. The numbers are below `count`."""
    table = np.empty(len(numbers) + 1, code_dtype(count))
    table[:-1], table[-1] = numbers, -1
    return table


def recoded(codes: Array, numbers: Array, out: Array | None = None) -> Array:
    """`numbers[codes]`, so the last is that of a null."""
    if len(codes) < _FEW:
        return numbers.take(codes, out=out)
    plan = gather_plans(numbers.dtype, 1, 1, 0, *_TAKE)
    if (result := kernels.active.gather(numbers, [codes], plan, codes.shape, out)) is None:
        raise MalformedError("its codes were changed while it was read")
    return result


def _factorize_parts(parts: Sequence[Part]) -> Factors:
    values = parts[0].values if parts else []
    if isinstance(values, Coded):
        return _factorize_codes([part.values.trimmed() for part in parts if isinstance(part.values, Coded)])
    if isinstance(values, list) or (isinstance(values, np.ndarray) and values.dtype.hasobject):
        return _factorize_objects(parts)
    return Factors(*kernels.active.factorize(parts))


def _factorize_objects(parts: Sequence[Part]) -> Factors:
    if len(parts) == 1 and isinstance(values := parts[0].values, np.ndarray):
        items = values.astype(object, copy=False)
    else:
        items = objects([item for part in parts for item in Part(part.values).tolist()])
    if all(part.nulls is None for part in parts):
        return _factorize_items(items)
    present = np.concatenate([np.ones(part.size, bool) if part.nulls is None else ~part.nulls for part in parts])
    codes = np.full(len(items), -1, np.int32)
    codes[present], distinct = _factorize_items(items[present])
    return Factors(codes, distinct)


def _factorize_items(items: Array) -> Factors:
    codes, distinct = kernels.active.factorize([Part(items)])
    if _repeat_an_hour(items, distinct.tolist()):  # then the dict has taken two instants for one
        keys = [key_of(item) if isinstance(item, datetime) and item == item else item for item in items.tolist()]
        codes, _ = kernels.active.factorize([Part(objects(keys))])
        distinct = items[np.unique(codes, return_index=True)[1]]
    return Factors(codes, distinct)


def _repeat_an_hour(items: Iterable[object], distinct: Iterable[object]) -> bool:
    """Whether one is a datetime in the hour after its zone's clocks went back. Python's own compare wrongly there."""
    return datetime in set(map(type, distinct)) and any(getattr(item, "fold", 0) for item in items)


def _factorize_codes(coded: list[Coded]) -> Factors:
    listed = _factorize_parts(_each_list_once(coded))
    found = Factors(_codes_through(coded, listed.codes, len(listed.distinct)), listed.distinct)
    first_rows = found._replace(codes=found.codes[: 16 * len(found.distinct)])
    if len(found.codes) > _FEW and first_rows.counts()[:-1].all():
        return found  # the first rows often show that every category is used
    if (is_used := found.counts()[:-1] > 0).all():
        return found
    numbers = ending_in_null(is_used.cumsum() - 1, len(is_used))
    return Factors(recoded(found.codes, numbers), found.distinct[is_used])


def _each_list_once(coded: list[Coded]) -> list[Part]:
    return list({id(each.categories): each.categories for each in coded}.values())


def _codes_through(coded: list[Coded], numbers: Array, count: int) -> Array:
    """New codes below `count` for all the rows. `numbers` has one for each category of `_each_list_once`."""
    if len(coded) == 1 and np.array_equal(numbers, np.arange(len(numbers))):
        return coded[0].codes
    tables, first = {}, 0
    for categories in _each_list_once(coded):
        tables[id(categories)] = ending_in_null(numbers[first : first + categories.size], count)
        first += categories.size
    codes = [recoded(each.codes, tables[id(each.categories)]) for each in coded]
    return codes[0] if len(codes) == 1 else np.concatenate(codes)


def _without_missing(distinct: Array) -> tuple[Array, Array]:
    """The values that are not missing, and where each value is among them, or -1. Numbers and times come sorted."""
    ranks = np.full(len(distinct), -1)
    if distinct.dtype.kind == "O":
        present = np.array([type(value) is str or not is_missing(value) for value in distinct.tolist()], bool)
        ranks[present] = np.arange(np.count_nonzero(present))
        return distinct[present], ranks
    present = distinct == distinct
    levels, ranks[present] = np.unique(distinct[present], return_inverse=True)
    return levels + 0 if levels.dtype.kind == "f" else levels, ranks  # with no -0.0
