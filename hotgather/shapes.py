"""Validate an operation and infer the shape of its result, with no data.

A size is an int, a name such as "batch", or None where it is unknown. Each function raises the error that the
operation would raise for those shapes, as far as the known sizes show one.
"""

from collections.abc import Iterable
from typing import Any, SupportsIndex

from hotgather._rules import layout
from hotgather._rules.arguments import as_count
from hotgather._rules.types import Size, SizeLike

__all__ = ["gather", "gather_elements", "gather_nd", "one_hot", "take_along_axis"]


def one_hot(indices_shape: Iterable[SizeLike], depth: SizeLike, axis: SupportsIndex = -1) -> tuple[Size, ...]:
    """Return the shape of `hotgather.one_hot`'s result."""
    indices = _as_shape(indices_shape, "indices_shape")
    return layout.one_hot(indices, _as_size(depth, "depth"), layout.class_axis(len(indices), axis))


def gather(
    data_shape: Iterable[SizeLike],
    indices_shape: Iterable[SizeLike],
    axis: SupportsIndex | None = None,
    batch_dims: SupportsIndex = 0,
) -> tuple[Size, ...]:
    """Return the shape of `hotgather.gather`'s result."""
    data, indices = _as_shapes(data_shape, indices_shape)
    return layout.gather(len(data), len(indices), axis, batch_dims).shape(data, indices)


def gather_elements(
    data_shape: Iterable[SizeLike], indices_shape: Iterable[SizeLike], axis: SupportsIndex = 0
) -> tuple[Size, ...]:
    """Return the shape of `hotgather.gather_elements`'s result."""
    data, indices = _as_shapes(data_shape, indices_shape)
    return layout.elementwise(len(data), len(indices), axis, "crop").shape(data, indices)


def take_along_axis(
    data_shape: Iterable[SizeLike], indices_shape: Iterable[SizeLike], axis: SupportsIndex = -1
) -> tuple[Size, ...]:
    """Return the shape of `hotgather.take_along_axis`'s result."""
    data, indices = _as_shapes(data_shape, indices_shape)
    return layout.elementwise(len(data), len(indices), axis, "broadcast").shape(data, indices)


def gather_nd(
    data_shape: Iterable[SizeLike], indices_shape: Iterable[SizeLike], batch_dims: SupportsIndex = 0
) -> tuple[Size, ...]:
    """Return the shape of `hotgather.gather_nd`'s result. The last size of `indices_shape` must be known."""
    data, indices = _as_shapes(data_shape, indices_shape)
    coordinates = indices[-1] if indices else 0
    if not isinstance(coordinates, int):
        raise ValueError(f"the last size of indices_shape decides the result's rank, so it cannot be {coordinates!r}")
    return layout.gather_nd(len(data), len(indices), coordinates, batch_dims).shape(data, indices)


def _as_size(size: Any, name: str) -> Size:
    return size if size is None or isinstance(size, str) else as_count(size, name)


def _as_shape(shape: Any, name: str) -> tuple[Size, ...]:
    if isinstance(shape, str) or not isinstance(shape, Iterable):
        raise TypeError(f"{name} must be a sequence of sizes, not {shape!r}")
    return tuple(_as_size(size, f"a size in {name}") for size in shape)


def _as_shapes(data_shape: Any, indices_shape: Any) -> tuple[tuple[Size, ...], tuple[Size, ...]]:
    return _as_shape(data_shape, "data_shape"), _as_shape(indices_shape, "indices_shape")
