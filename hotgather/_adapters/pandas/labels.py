"""pandas objects as the plain numbers that the core reads, with their missing values kept apart."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from hotgather._rules.arguments import as_flag, as_int
from hotgather._rules.errors import OutOfRangeError
from hotgather._rules.plans import OneHotOptions
from hotgather._rules.types import Array, Shape

# Stands in for a missing number. It is outside every axis, even counted from the end, and exact as a float.
_NO_NUMBER = -(2**63)
# The columns of a category that has none, and of the one that `ignore_index` names. pandas codes a missing value -1.
_UNKNOWN, _IGNORED = -1, -2


def columns_of(array: Any) -> list[Any]:
    return [column for _, column in array.items()] if array.ndim == 2 else [array]


def by_column(read: Callable[[Any], Array], array: Any) -> Array:
    """`read` for one column, or the same for each column of a DataFrame, side by side."""
    if array.ndim == 1:
        return read(array)
    columns = list(map(read, columns_of(array)))
    if not columns:
        return np.empty(array.shape, np.int64)
    # To find one dtype for uint64 and a signed integer, NumPy would round them to floats.
    is_mixed = any(c.dtype == np.uint64 for c in columns) and any(c.dtype.kind == "i" for c in columns)
    return np.stack(columns, 1, dtype=object if is_mixed else None)


def no_label(options: OneHotOptions) -> int:
    """A stand-in for a missing number that is neither a class nor ignored."""
    taken = () if options.classes is None else options.classes.columns
    return next(n for n in count(_NO_NUMBER, 2**10) if n not in taken and n != options.ignore_index)


def plain(column: Any, text: bool = False, absent: int = _NO_NUMBER) -> Array:
    """A column's values, where a missing one is something that equals no class or position: for `text`, None."""
    if text and column.dtype.kind == "O":
        return np.asarray(column)  # no marker of a missing value equals a string, and to look for them is slow
    missing = np.asarray(pd.isna(column))
    if not missing.any():
        return np.asarray(column)
    present = np.asarray(getattr(column, "array", column)[~missing])
    kind = present.dtype.kind
    if kind == "O" or not present.size or (kind == "u" and present.max() >= 2**63):
        values = np.full(len(column), None if text else absent, object)
    elif kind in "biuf":
        values = np.full(len(column), absent, np.float64 if kind == "f" else np.int64)
    else:
        return np.asarray(column)  # which the core refuses
    values[~missing] = present
    return values


def categories_of(labels: Any, options: OneHotOptions) -> Any:
    """The categories of labels that are categorical, or None if they count by their values."""
    found: list[Any] = [getattr(column.dtype, "categories", None) for column in columns_of(labels)]
    classes = options.classes
    if all(categories is None for categories in found):
        return None
    shared = all(categories is not None and categories.equals(found[0]) for categories in found)
    if classes is None:
        if not shared:
            raise ValueError("the columns have different categories: give them one CategoricalDtype, or pass `classes`")
        return found[0]
    # With classes, the codes are only a quick way to the values. The core judges anything unusual.
    usual = shared and options.depth is None and found[0].inferred_type == ("string" if classes.is_text else "integer")
    return found[0] if usual else None


def coded(labels: Any, categories: Any, options: OneHotOptions) -> tuple[Array, OneHotOptions]:
    """Categorical labels as column numbers, and the options that encode those."""
    codes = by_column(lambda column: getattr(column, "array", column).codes, labels)
    classes, ignore = options.classes, options.ignore_index
    as_flag(options.wrap_negative, "wrap_negative")  # a category is no position, so none counts from the end
    depth = len(categories) if classes is None else classes.depth
    if options.depth is not None and as_int(options.depth, "depth") != depth:
        raise ValueError(
            f"the {depth} categories give the classes, but depth is {options.depth}: leave it out, or pass `classes`"
        )
    if classes is not None or ignore is not None:
        columns = range(depth) if classes is None else [classes.columns.get(name, _UNKNOWN) for name in categories]
        table = np.array([*columns, _UNKNOWN], np.min_scalar_type(_IGNORED - depth))
        table[:-1][categories.isin([] if ignore is None else [ignore])] = _IGNORED
        codes = table.take(codes)
    ignore = None if ignore is None else _IGNORED
    return codes, options._replace(depth=depth, classes=None, wrap_negative=False, ignore_index=ignore)


@contextmanager
def naming_bad_labels(labels: Any, classes: Any = None) -> Iterator[None]:
    """Reword an error about a stand-in number. `classes` is given where the labels went to the core as codes."""
    try:
        yield
    except OutOfRangeError as error:
        if error.position is None:
            raise
        label = _item(labels, error.position)
        if pd.isna(label) is True:
            raise missing_value(labels, error.position[: labels.ndim], "the value") from None
        if classes is None:
            raise
        label = str(label) if classes.is_text else int(label)
        problem = f'is not one of the classes {classes}. Pass mode="fill" to accept it.'
        raise OutOfRangeError.about(label, f"category {label!r}", error.position, problem) from None


def missing_value(array: Any, position: Shape, subject: str) -> OutOfRangeError:
    problem = 'is missing. Pass mode="fill" to accept it.'
    return OutOfRangeError.about(_item(array, position), subject, position, problem)


def _item(array: Any, position: Shape) -> Any:
    """`position` may go on into the characters of a string."""
    if array.ndim == 2:
        return array.iat[position[:2]]
    return array.iat[position[0]] if isinstance(array, pd.Series) else array[position[0]]
