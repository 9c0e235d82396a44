"""Which dummies each row of a column sets, for a column of tags or one whose categories are given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hotgather._host.factorize import Factorization, code_dtype, factorize, levels_of, recode, sort_levels
from hotgather._host.tables import HotColumns, TagCodes
from hotgather._host.tags import holds_tags, read_tags
from hotgather._rules.dummies import ColumnRule, DummyOptions
from hotgather._rules.errors import UnsortableError, describe_column
from hotgather._rules.labels.column import Column
from hotgather._rules.labels.forms import Part
from hotgather._rules.labels.keys import key_of
from hotgather._rules.types import Array

MISSING_RANK, UNKNOWN_RANK = -1, -2  # in place of a value's rank among the categories


class Dummies(NamedTuple):
    codes: HotColumns
    levels: list[object]  # the value that each dummy stands for


def needs_own_levels(column: Column, rule: ColumnRule) -> bool:
    """Whether `find_dummies` must read the column. For any other, each library orders the values in its own way."""
    return rule.categories is not None or holds_tags(column, rule)


def find_dummies(column: Column, rule: ColumnRule, options: DummyOptions) -> Dummies:
    factors, rows = read_tags(column, rule) if holds_tags(column, rule) else (factorize(column), None)
    ranks: Sequence[int] | Array
    if rule.categories is None:
        levels, ranks = sorted_levels(factors.distinct, rule)
    else:
        levels, ranks = rule.categories, rank_among(ranks_by_key(rule.categories), factors.distinct)
        if not options.ignores_unknown:
            _refuse_unknown(factors, ranks == UNKNOWN_RANK, rows, rule)
    return dummies_from_ranks(factors.codes, ranks, levels, options, rows, column.shape[0])


def dummies_from_ranks(
    codes: Array,
    ranks: Sequence[int] | Array,
    levels: list[object],
    options: DummyOptions,
    rows: Array | None = None,
    row_count: int = 0,
) -> Dummies:
    """`ranks` has the level of each code. If there are `rows`, they say which row each code belongs to."""
    codes = recode(codes, options.dummy_codes(ranks, len(levels), code_dtype(len(levels) + 1)))
    levels = [*levels, np.nan] if options.dummy_na else levels
    levels = levels[1:] if options.drop_first else levels
    return Dummies(codes if rows is None else TagCodes.of(codes, rows, row_count), levels)


def levels_in(column: Column, rule: ColumnRule) -> list[object]:
    """The values that get a dummy each, where no categories are given."""
    if holds_tags(column, rule):
        return sorted_levels(read_tags(column, rule).factors.distinct, rule)[0]
    return printable_levels(levels_of(column).values)


def sorted_levels(distinct: Array, rule: ColumnRule) -> tuple[list[object], Sequence[int] | Array]:
    """`sort_levels`, with an error that names the column."""
    try:
        levels, ranks = sort_levels(distinct)
    except TypeError as error:
        raise UnsortableError(f"the values of {describe_column(rule.name)} cannot be sorted: {error}") from None
    return printable_levels(levels), ranks


def printable_levels(levels: Array) -> list[object]:
    """The levels as Python objects. `tolist` would turn times in nanoseconds into integers."""
    if levels.dtype.kind in "mM" and np.datetime_data(levels.dtype)[0] == "ns":
        if (levels.astype(np.int64) % 1000).any():
            return list(levels)
        levels = levels.astype(f"{levels.dtype.kind}8[us]")
    return list(levels.tolist())


def ranks_by_key(categories: Sequence[object]) -> dict[object, int]:
    ranks: dict[object, int] = dict(zip(map(key_of, categories), range(len(categories)), strict=True))
    return ranks | {None: MISSING_RANK}


def rank_among(ranks: dict[object, int], values: Array) -> Array:
    """Each value's index among the categories, or else MISSING_RANK or UNKNOWN_RANK.

    `ranks` is from `ranks_by_key`.
    """
    if values.dtype.kind == "f" and values.itemsize < 8:  # 0.1 also stands for the float32 that is nearest to it
        with np.errstate(over="ignore"):
            rounded = {values.dtype.type(key).item(): rank for key, rank in ranks.items() if type(key) is float}
        ranks = rounded | ranks
    return np.array([ranks.get(key_of(value), UNKNOWN_RANK) for value in Part(values).tolist()], np.intp)


def _refuse_unknown(factors: Factorization, is_unknown: Array, rows: Array | None, rule: ColumnRule) -> None:
    if is_unknown.any():
        first = int(recode(factors.codes, np.append(is_unknown, False)).argmax())
        value = Part(factors.distinct).item(factors.codes[first])
        problem = ', which is not among its categories. For a row of zeros, pass handle_unknown="ignore"'
        raise rule.error(value, first if rows is None else int(rows[first]), problem)
