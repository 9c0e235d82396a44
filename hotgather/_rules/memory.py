"""Refusing a result that cannot fit in memory, before any of it is filled."""

import sys
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

_SMALL = 2**27  # bytes that are not worth a check
# What a table's library keeps for each column beside its values: objects, a name, and buffers of a least size.
COLUMN_BYTES = 2048


def fits(nbytes: int) -> bool:
    """Whether the system would give so much at once. The memory is never touched, so the answer is quick."""
    try:
        return nbytes < _SMALL or (nbytes <= sys.maxsize and np.empty(nbytes, np.uint8) is not None)
    except MemoryError:
        return False


def too_large(shape: tuple[int, ...], nbytes: int, cause: str) -> MemoryError:
    return MemoryError(f"cannot allocate a result of shape {shape}, which takes {nbytes / 2**30:,.1f} GiB. {cause}")


def many_classes(labels: int, depth: int, is_inferred: bool) -> str:
    """The cause, for an encoding of so many labels. `is_inferred` says that the largest of them decided the depth."""
    if not is_inferred:
        return f"There are {depth:,} classes. Encode fewer labels at a time, or pass sparse=True."
    remedy = "If the labels are ids, pass them as `classes`." if depth > labels else "Encode fewer at a time."
    return f"With no depth, the label {depth - 1} makes {depth:,} classes. {remedy}"


def many_values(names: Sequence[object], depths: Sequence[int]) -> str:
    """The cause, for a table whose columns have these names and give so many columns each."""
    depth, name = max(zip(depths, names, strict=True), key=itemgetter(0))
    column = "The column" if name is None or (type(name) is str and not name) else f"Column {name!r}"
    return f"{column} gives {depth:,} columns, one for each of its values."


def check_dummies_fit(rows: int, names: Sequence[object], depths: Sequence[int], column_bytes: int) -> None:
    """For a result that is made a few columns at a time, and so would fill the memory before it failed."""
    if not fits(nbytes := sum(depths) * column_bytes):
        remedy = "For so many, get a sparse result from hotgather.sklearn.OneHotEncoder."
        raise too_large((rows, sum(depths)), nbytes, f"{many_values(names, depths)} {remedy}")
