"""Refusing a result that cannot fit in memory, before any of it is filled."""

import sys
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

_SMALL_BYTES = 2**27  # a smaller result is not worth a check
# The overhead of one column in a dataframe library: Python objects, a name, and the minimum size of its buffers.
COLUMN_BYTES = 2048


def fits_in_memory(nbytes: int) -> bool:
    """Whether this many bytes can be allocated at once. The memory is never touched, so the answer is quick."""
    if nbytes < _SMALL_BYTES:
        return True
    if nbytes > sys.maxsize:
        return False
    try:
        np.empty(nbytes, np.uint8)
    except MemoryError:
        return False
    return True


def too_large_error(shape: tuple[int, ...], nbytes: int, cause: str) -> MemoryError:
    return MemoryError(f"cannot allocate a result of shape {shape}, which takes {nbytes / 2**30:,.1f} GiB. {cause}")


def explain_many_classes(labels: int, depth: int, is_inferred: bool) -> str:
    """Explain why an encoding is too large. `is_inferred` says that the largest label decided the depth."""
    if not is_inferred:
        return f"There are {depth:,} classes. Encode fewer labels at a time, or pass sparse=True."
    remedy = "If the labels are ids, pass them as `classes`." if depth > labels else "Encode fewer at a time."
    return f"With no depth, the label {depth - 1} makes {depth:,} classes. {remedy}"


def explain_many_values(names: Sequence[object], depths: Sequence[int]) -> str:
    """Explain why a table's encoding is too large, by naming the column that has the most distinct values."""
    depth, name = max(zip(depths, names, strict=True), key=itemgetter(0))
    column = "The column" if name is None or (type(name) is str and not name) else f"Column {name!r}"
    return f"{column} gives {depth:,} columns, one for each of its values."


def check_dummies_fit(rows: int, names: Sequence[object], depths: Sequence[int], column_bytes: int) -> None:
    """Raise early, because a result that is built a few columns at a time would fill the memory before it failed."""
    nbytes = sum(depths) * column_bytes
    if not fits_in_memory(nbytes):
        remedy = "For so many, get a sparse result from hotgather.sklearn.OneHotEncoder."
        raise too_large_error((rows, sum(depths)), nbytes, f"{explain_many_values(names, depths)} {remedy}")
