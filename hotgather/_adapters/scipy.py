"""Decoding SciPy's sparse arrays, in time proportional to the number of stored values."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from hotgather._rules.types import Array, Shape

if TYPE_CHECKING:
    from scipy import sparse


def is_sparse(value: object) -> bool:
    return hasattr(value, "toarray") and hasattr(value, "tocoo")


def decode_sparse(
    columns_of: Callable[[Array, int], Array], encoded: sparse.sparray | sparse.spmatrix, axis: int
) -> Array:
    """What `columns_of(encoded.toarray(), axis)` gives: for each row a column, or -1.

    Among equal values only the first can win, so each row is cut down to its stored values and its first other zero.
    """
    depth, shape = encoded.shape[axis], encoded.shape[:axis] + encoded.shape[axis + 1 :]
    rows, columns, values = _entries(encoded.tocoo(), axis, shape)
    counts = np.bincount(rows, minlength=math.prod(shape))
    starts, result = counts.cumsum() - counts, np.full(len(counts), -1, np.int64)
    # Rows with the same number of stored values are decoded together, as one dense array.
    by_count = counts.argsort(kind="stable")
    sizes, firsts = np.unique(counts[by_count], return_index=True)
    for count, group in zip(sizes, np.split(by_count, firsts)[1:], strict=True):
        stored = starts[group, np.newaxis] + np.arange(count)
        candidates, scores = columns[stored], values[stored]
        if count < depth:
            candidates, scores = _with_first_zero(candidates, scores)
        winners = columns_of(scores, 1)
        found = winners >= 0
        result[group[found]] = candidates[found, winners[found]]
    decoded: Array = result.reshape(shape)[()]  # a scalar if the input has one axis
    return decoded


def _entries(coo: sparse.coo_array, axis: int, shape: Shape) -> tuple[Array, Array, Array]:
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


def _with_first_zero(columns: Array, scores: Array) -> tuple[Array, Array]:
    """Rows of stored values in column order, each with a zero put in at the first column that it lacks."""
    rows, count = columns.shape
    first_gaps = (columns == np.arange(count)).sum(axis=1)
    flat_index = np.arange(rows) * count + first_gaps
    columns, scores = np.insert(columns, flat_index, first_gaps), np.insert(scores, flat_index, 0)
    return columns.reshape(rows, -1), scores.reshape(rows, -1)
