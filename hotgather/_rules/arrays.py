"""Converting users' inputs to plain NumPy arrays."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from hotgather._rules.layout import MAX_RANK
from hotgather._rules.types import Array, DType, number_kind


def as_array(value: object, name: str) -> Array:
    """A base-class array of the value, with no copy if it already is one."""
    if type(value) is np.ndarray:
        return value
    if isinstance(value, (list, tuple)):
        nesting_depth(value, name)  # raises for a list that contains itself, on which NumPy could hang
    elif getattr(value, "requires_grad", False) is True or getattr(value, "stop_gradient", True) is False:
        raise TypeError(f"{name} is a {type(value).__name__} that needs a gradient, which NumPy would lose: detach it")
    try:
        array = np.asarray(value)
    except ValueError as error:
        if "inhomogeneous" not in str(error):
            raise
        raise ValueError(f"{name} is ragged: its rows must all have the same length") from error
    if _is_opaque(value, array, name):
        raise unreadable_error(value, name)
    _refuse_masks(value, array.ndim, name)
    return array


def nested_levels(value: object, count: int) -> Iterator[list[object]]:
    """Yield the items at each of the first `count` depths of nested lists, starting with `[value]`."""
    level = [value]
    for depth in range(count):
        if depth:
            level = list(chain.from_iterable(row for row in level if isinstance(row, list | tuple)))
        yield level


def _refuse_masks(value: object, ndim: int, name: str) -> None:
    """Raise for a masked array, even one inside a list, because NumPy would silently drop its mask."""
    if (ma := sys.modules.get("numpy.ma")) is None:
        return
    for level in nested_levels(value, max(ndim, 1)):
        if any(issubclass(kind, ma.MaskedArray) for kind in set(map(type, level))):
            raise TypeError(f"{name} is a masked array, and its mask would be lost: pass `.filled(value)` instead")


def _is_opaque(value: object, array: Array, name: str) -> bool:
    """Whether NumPy missed the contents. It reads an unknown container as one item, and a mapping as its keys."""
    if array.ndim:
        return type(value) is not list and isinstance(value, Mapping)
    if array.dtype.kind not in "OSU" or hasattr(value, "__array__"):
        return False
    is_container = array.dtype.kind == "O" and (hasattr(value, "__iter__") or hasattr(value, "__getitem__"))
    return is_container or name in ("data", "encoded")


def unreadable_error(value: object, name: str) -> TypeError:
    kind = type(value)
    label = kind.__name__ if kind.__module__ == "builtins" else f"{kind.__module__.partition('.')[0]} {kind.__name__}"
    remedy = "`.toarray()`" if hasattr(value, "toarray") else "an array or a list"
    return TypeError(f"{name} is a {label}, which hotgather cannot read as an array: pass {remedy}")


def as_numbers(value: object, name: str) -> Array:
    """Like `as_array`, but Python ints stay exact. If int64 cannot hold them, the result has dtype object."""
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


def exact_array(labels: list[Any]) -> Array:
    """A flat array in which each label keeps its value."""
    types = set(map(type, labels))
    if types in ({np.datetime64}, {np.timedelta64}) or types == {float}:
        return np.array(labels)
    if types in ({str}, {bytes}):  # NumPy pads every string to the longest, so their lengths must be similar
        suits_numpy = max(map(len, labels)) <= 64 + 4 * min(map(len, labels))
    else:  # it would turn a number among strings into text
        suits_numpy = types <= {int, bool} or all(issubclass(kind, np.integer | int) for kind in types)
    if suits_numpy:
        array = np.array(labels)
        if array.tolist() == labels and array.dtype.kind != "f":  # large ints can become floats
            return array
    return np.fromiter(labels, object, len(labels))


def first_leaf(value: Any, name: str = "the list") -> object:
    """The first item of nested lists, or the first list that is empty."""
    for _ in range(nesting_depth(value, name)):
        value = value[0]
    return value


def nesting_depth(value: object, name: str) -> int:
    """How many levels of lists enclose the first item. Raises if there are more than NumPy allows."""
    depth = 0
    while isinstance(value, (list, tuple)) and value:
        value, depth = value[0], depth + 1
        if depth > MAX_RANK:
            raise nesting_error(name)
    return depth


def nesting_error(name: str) -> ValueError:
    return ValueError(f"{name} is a list that contains itself, or has more than {MAX_RANK} levels")


def _element_kind(array: Array) -> str | None:
    if array.dtype.kind == "O":
        return "int" if all(type(value) is int for value in array.flat) else None
    return number_kind(array.dtype)


def as_indices(value: object) -> Array:
    """The indices of a gather: integers only."""
    indices = as_numbers(value, "indices")
    if _element_kind(indices) != "int":
        raise not_integers_error(indices.dtype)
    return indices


def broadcast_parts(parts: Sequence[Array]) -> Sequence[Array]:
    """Broadcast the coordinate arrays of `gather_nd`. NumPy is slow to notice that their shapes are already equal."""
    return parts if len({part.shape for part in parts}) < 2 else np.broadcast_arrays(*parts)


def not_integers_error(dtype: DType) -> TypeError:
    hint = ". For a mask, pass `np.flatnonzero(mask)`" if dtype.kind == "b" else ""
    return TypeError(f"indices must be integers, not {dtype}{hint}")
