"""The steps of `from_dummies` that are the same for every kind of table."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hotgather._host.factorize import code_dtype
from hotgather._rules.dummies import ColumnRule, as_separator, name_column_in_errors
from hotgather._rules.errors import CellError, CellTypeError
from hotgather._rules.labels.column import Column
from hotgather._rules.labels.containers import as_label_numbers
from hotgather._rules.labels.keys import is_missing
from hotgather._rules.types import Array


class Decoded(NamedTuple):
    """One column of the result."""

    name: str
    categories: list[object]
    codes: Array  # each row's index among the categories


class _Group(NamedTuple):
    """The dummies of one column."""

    positions: list[int]
    categories: list[object]


def decode_dummies(
    names: Sequence[object],
    read_column: Callable[[int], Column],
    rows: int,
    sep: object,
    default_category: object,
    prefixes: Iterable[object] | None,
) -> Iterable[Decoded]:
    """Decode a table, whose columns have these names and are read by their positions."""
    groups = _find_groups(names, sep, prefixes)
    defaults = _defaults(default_category, list(groups))

    def read_dummy(position: int) -> Array:
        with name_column_in_errors(names[position], list):
            return _as_bools(read_column(position), ColumnRule(names[position], position))

    for prefix, (positions, categories) in groups.items():
        # A row's code is the number of dummies that come before the one that is set.
        codes, is_unset, ones = np.zeros(rows, code_dtype(len(positions))), np.ones(rows, bool), 0
        for dummy in map(read_dummy, positions):
            np.greater(is_unset, dummy, out=is_unset)
            codes += is_unset.view(np.int8)
            ones += int(np.count_nonzero(dummy))
        unset = np.count_nonzero(is_unset)
        if ones + unset > rows:
            raise _several_ones_error(names, positions, read_dummy, codes)
        if unset and prefix not in defaults:
            subject = f"no dummy of {prefix!r} is set" if prefix else "no dummy is set"
            remedy = ". If a value was dropped or missing, pass it as default_category"
            raise CellError.about(None, subject, (int(is_unset.argmax()),), remedy)
        yield Decoded(prefix, [*categories, defaults[prefix]] if unset else categories, codes)


def _find_groups(names: Sequence[object], sep: object, prefixes: Any) -> dict[str, _Group]:
    if sep is None:
        if prefixes is not None:
            raise ValueError("prefixes needs `sep`, which joins each prefix to its values")
        return {"": _Group(list(range(len(names))), list(names))}
    sep = as_separator(sep)
    if prefixes is not None and (isinstance(prefixes, str) or not np.iterable(prefixes)):
        raise TypeError(f"prefixes must be a list of names, not {prefixes!r}")
    groups = {str(prefix): _Group([], []) for prefix in (() if prefixes is None else prefixes)}
    for position, name in enumerate(names):
        if not isinstance(name, str) or sep not in name:
            raise ValueError(f"column {name!r} has no separator {sep!r} in its name. Pass only the columns of dummies")
        prefix = name.partition(sep)[0] if prefixes is None else _longest_prefix(name, sep, groups)
        group = groups.setdefault(prefix, _Group([], []))
        group.positions.append(position)
        group.categories.append(name[len(prefix) + len(sep) :])
    return groups


def _longest_prefix(name: str, sep: str, groups: dict[str, _Group]) -> str:
    end = name.rfind(sep)
    while end >= 0 and name[:end] not in groups:
        end = name.rfind(sep, 0, end + len(sep) - 1)
    if end < 0:
        raise ValueError(f"column {name!r} starts with none of the prefixes {list(groups)}")
    return name[:end]


def _defaults(default_category: object, prefixes: list[str]) -> Mapping[str, object]:
    if default_category is None:
        return {}
    if isinstance(default_category, Mapping):
        if len(default_category) != len(prefixes) or any(prefix not in default_category for prefix in prefixes):
            raise ValueError(f"default_category has the keys {list(default_category)}, but the prefixes are {prefixes}")
        return default_category
    if not isinstance(default_category, Hashable):
        raise TypeError(f"default_category must be one value, or a mapping from each prefix, not {default_category!r}")
    return dict.fromkeys(prefixes, default_category)


def _as_bools(column: Column, rule: ColumnRule) -> Array:
    if column.holds_lists():
        raise TypeError("it holds lists")
    try:
        numbers = as_label_numbers(column)
    except TypeError:
        raise _not_a_dummy_error(column, rule) from None
    if numbers.dtype == bool:
        return numbers
    is_set: Array = numbers == 1
    if np.count_nonzero(is_set) != np.count_nonzero(numbers != 0):
        raise _not_a_dummy_error(column, rule)
    return is_set


def _not_a_dummy_error(column: Column, rule: ColumnRule) -> Exception:
    for row, value in enumerate(column.tolist()):
        if is_missing(value):
            return rule.error(value, row, ", but a dummy cannot be missing")
        if not isinstance(value, int | float | np.number | np.bool_) or value not in (0, 1):
            return rule.error(value, row, ", but a dummy is a bool, 0 or 1", CellTypeError)
    return TypeError("it holds no bools or numbers")


def _several_ones_error(
    names: Sequence[object], positions: list[int], read_dummy: Callable[[int], Array], codes: Array
) -> CellError:
    """`codes` has the first dummy that is set in each row."""
    seconds = ((read_dummy(position) & (codes < number), position) for number, position in enumerate(positions))
    row, second = min((int(is_second.argmax()), position) for is_second, position in seconds if is_second.any())
    subject = f"columns {names[positions[codes[row]]]!r} and {names[second]!r} are both set"
    return CellError.about(1, subject, (row, second), ", so that row has no one value")
