"""Users' inputs as plain arrays, and the rules for `out`."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from hotgather._adapters import unwrap
from hotgather._dtypes import number_kind
from hotgather._types import Array, DType, Shape

# Exact overlap tests can take exponential time. Past this effort we assume an overlap.
_OVERLAP_EFFORT = 10_000


def as_array(value: Any, name: str) -> Array:
    """A base-class array of the value, with no copy if it already is one."""
    if type(value) is np.ndarray:
        return value
    try:
        array = np.asarray(unwrap(value, name))
    except ValueError as error:
        if "inhomogeneous" not in str(error):
            raise
        raise ValueError(f"{name} is ragged: its rows must all have the same length") from error
    _refuse_masks(value, array.ndim, name)
    return array


def _refuse_masks(value: Any, ndim: int, name: str) -> None:
    """NumPy drops masks silently, also those of arrays inside lists."""
    if (ma := sys.modules.get("numpy.ma")) is None:
        return
    level = [value]
    for depth in range(max(ndim, 1)):
        if depth:
            level = list(chain.from_iterable(row for row in level if isinstance(row, list | tuple)))
        if any(issubclass(kind, ma.MaskedArray) for kind in set(map(type, level))):
            raise TypeError(f"{name} is a masked array, and its mask would be lost: pass `.filled(value)` instead")


def as_numbers(value: Any, name: str) -> Array:
    """Like `as_array`, but Python ints keep their true value: as objects, if int64 cannot hold them."""
    array = as_array(value, name)
    # NumPy picks float64 for an empty list, and for ints that no single integer dtype holds.
    guessed = array.dtype.kind == "f" and not hasattr(value, "dtype")
    if guessed and (array.size == 0 or isinstance(first_leaf(value), int | np.integer)):
        array = np.array(value, dtype=object)
    if array.dtype.kind != "O":
        return array
    leaves = array.ravel().tolist()
    kinds = set(map(type, leaves))
    if bool in kinds or not all(issubclass(kind, int | np.integer) for kind in kinds):
        return as_array(leaves, name).reshape(array.shape) if all(map(np.isscalar, leaves)) else array
    exact = np.array(list(map(int, leaves)), dtype=object).reshape(array.shape)
    with suppress(OverflowError):
        return exact.astype(np.int64)
    return exact


def first_leaf(value: Any) -> Any:
    """The first item of nested lists that are not empty."""
    while isinstance(value, list | tuple):
        value = value[0]
    return value


def _kind(array: Array) -> str | None:
    if array.dtype.kind == "O":
        return "int" if all(type(value) is int for value in array.flat) else None
    return number_kind(array.dtype)


def as_indices(value: Any) -> Array:
    """The indices of a gather: integers only."""
    indices = as_numbers(value, "indices")
    kind = _kind(indices)
    if kind != "int":
        hint = ". For a mask, pass `np.flatnonzero(mask)`" if kind == "bool" else ""
        raise TypeError(f"indices must be integers, not {indices.dtype}{hint}")
    return indices


def as_labels(value: Any) -> Array:
    """The labels of an encoding: integers, bools, or floats, which must turn out to be whole."""
    labels = as_numbers(value, "indices")
    if _kind(labels) not in ("int", "bool", "float"):
        hint = ". For text labels, pass `classes` of strings" if labels.dtype.kind in "SUTO" else ""
        raise TypeError(f"labels must be integers, bools or whole floats, not {labels.dtype}{hint}")
    return labels


def out_dtype(out: Any) -> DType:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    return as_array(out, "out").dtype


def as_out(out: Any, shape: Shape, dtype: DType) -> Array:
    """A base-class view of `out`, which must be able to take exactly this result."""
    if out_dtype(out) != dtype:
        raise TypeError(f"out has dtype {out.dtype}, but the result has dtype {dtype}")
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    if out.nbytes and any(size > 1 and stride == 0 for size, stride in zip(shape, out.strides, strict=True)):
        raise ValueError("out is a broadcast view, whose elements share memory")
    return np.asarray(out)


def overlaps(out: Array, inputs: Iterable[Array]) -> bool:
    return any(np.may_share_memory(out, array, max_work=_OVERLAP_EFFORT) for array in inputs)  # type: ignore[arg-type]
