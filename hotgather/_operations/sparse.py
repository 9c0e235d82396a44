"""Encodings as SciPy sparse arrays."""

from typing import Any

import numpy as np

from hotgather._rules.bounds import BAD, MISSING, resolved_chunks
from hotgather._rules.extras import require
from hotgather._rules.plans import OneHotPlan
from hotgather._rules.types import Array, Shape


def sparse_one_hot(labels: Array, plan: OneHotPlan, shape: Shape) -> Any:
    """The encoding as a `csr_array`, or None if a label is bad."""
    sparse = require("scipy.sparse", extra="sparse", feature="sparse=True")
    if len(shape) != 2:
        raise ValueError(f"sparse=True needs a 2-D result, but this one has shape {shape}")

    rows, depth = len(labels), shape[plan.axis]
    index_dtype = np.int32 if max(labels.size, rows, depth) < 2**31 else np.int64
    columns = np.empty((rows, labels.shape[1] if plan.multi else 1), index_dtype)
    has_gaps = False
    for box, positions, worst in resolved_chunks(labels.reshape(columns.shape), depth, plan.rule):
        if worst == BAD:
            return None
        columns[box] = positions
        has_gaps |= worst == MISSING

    if has_gaps or plan.multi:
        columns.sort(axis=1)
        stored = columns != depth
        stored[:, 1:] &= columns[:, 1:] != columns[:, :-1]  # SciPy would add up a repeated label
        starts = np.zeros(rows + 1, index_dtype)
        stored.sum(axis=1).cumsum(out=starts[1:])
        columns = columns[stored]
    else:
        starts = np.arange(rows + 1, dtype=index_dtype)
    result = sparse.csr_array((np.full(columns.size, plan.on), columns.ravel(), starts), shape=(rows, depth))
    return result if plan.axis == 1 else result.T.tocsr()
