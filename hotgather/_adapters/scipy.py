"""Decoding SciPy's sparse arrays, at a cost that follows the stored values."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from hotgather._rules.types import Array


def is_sparse(value: Any) -> bool:
    return hasattr(value, "toarray") and hasattr(value, "tocoo")


def sparse_columns(columns_of: Callable[[Array, int], Array], encoded: Any, axis: int) -> Any:
    """What `columns_of(encoded.toarray(), axis)` gives: for each row a column, or -1.

    Among equal values only the first can win, so each row is cut down to its stored values and its first other zero.
    """
    depth, shape = encoded.shape[axis], encoded.shape[:axis] + encoded.shape[axis + 1 :]
    rows, columns, values = _entries(encoded.tocoo(), axis, shape)
    counts = np.bincount(rows, minlength=math.prod(shape))
    starts, result = counts.cumsum() - counts, np.full(len(counts), -1, np.int64)
    by_count = counts.argsort(kind="stable")
    sizes, firsts = np.unique(counts[by_count], return_index=True)
    for count, group in zip(sizes, np.split(by_count, firsts)[1:], strict=True):
        stored = starts[group, np.newaxis] + np.arange(count)
        places, scores = columns[stored], values[stored]
        if count < depth:
            places, scores = _with_first_zero(places, scores)
        winners = columns_of(scores, 1)
        found = winners >= 0
        result[group[found]] = places[found, winners[found]]
    return result.reshape(shape)[()]


def _entries(coo: Any, axis: int, shape: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """The row, column and value of each stored element, in order, with duplicates added up as `toarray` does."""
    others = list(coo.coords)
    columns = others.pop(axis)
    rows = np.ravel_multi_index(others, shape) if others and len(columns) else np.zeros(len(columns), np.intp)
    order = np.lexsort((columns, rows))
    rows, columns = np.asarray(rows)[order], columns[order]
    is_new = (np.diff(rows, prepend=-1) != 0) | (np.diff(columns, prepend=-1) != 0)
    values = np.zeros(is_new.sum(), coo.dtype)
    with np.errstate(all="ignore"):
        np.add.at(values, is_new.cumsum() - 1, coo.data[order])
    return rows[is_new], columns[is_new], values


def _with_first_zero(places: Array, scores: Array) -> tuple[Array, Array]:
    """Rows of stored values in column order, each with a zero put in at the first column that it lacks."""
    gaps = (places == np.arange(places.shape[1])).sum(axis=1)
    at, shape = np.arange(len(places)) * places.shape[1] + gaps, (len(places), -1)
    return np.insert(places, at, gaps).reshape(shape), np.insert(scores, at, 0).reshape(shape)
