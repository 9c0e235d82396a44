"""Validate an operation and infer the shape of its result, with no data.

A size is an int, a name such as "batch", or None where it is unknown. Each function raises the error that the
operation would raise for those shapes, as far as the known sizes show one.

Example:
    >>> import hotgather as hg
    >>> hg.shapes.one_hot(("batch",), 10)
    ('batch', 10)
"""

from collections.abc import Iterable
from typing import SupportsIndex

from hotgather._adapters.convert import plain_value
from hotgather._rules import layout
from hotgather._rules.arguments import as_count
from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.types import Size, SizeLike

__all__ = ["gather", "gather_elements", "gather_nd", "one_hot", "take_along_axis"]


@outside_compiler
def one_hot(indices_shape: Iterable[SizeLike], depth: SizeLike, axis: SupportsIndex = -1) -> tuple[Size, ...]:
    """Return the shape of `hotgather.one_hot`'s result, with no data.

    A size is an int, a name such as "batch", or None if it is unknown.

    Args:
        indices_shape: The shape of the labels.
        depth: The size of the class axis.
        axis: Where the class axis goes.

    Returns:
        `indices_shape`, with `depth` inserted at `axis`.

    Raises:
        TypeError: A shape is not a sequence of sizes, or another argument has the wrong type.
        ValueError: A size is negative, or there are too many axes.
        numpy.exceptions.AxisError: `axis` is out of range.

    Example:
        >>> import hotgather as hg
        >>> hg.shapes.one_hot(("batch", 32, 32), 21, axis=1)
        ('batch', 21, 32, 32)
    """
    indices = _as_shape(indices_shape, "indices_shape")
    return layout.one_hot(indices, _as_size(depth, "depth"), layout.class_axis(len(indices), axis))


@outside_compiler
def gather(
    data_shape: Iterable[SizeLike],
    indices_shape: Iterable[SizeLike],
    axis: SupportsIndex | None = None,
    batch_dims: SupportsIndex = 0,
) -> tuple[Size, ...]:
    """Return the shape of `hotgather.gather`'s result, with no data.

    A size is an int, a name such as "batch", or None if it is unknown.

    Args:
        data_shape: The shape of the data.
        indices_shape: The shape of the indices.
        axis: The axis to select along. The default is `batch_dims`.
        batch_dims: How many leading axes the two share.

    Returns:
        `data_shape[:axis] + indices_shape[batch_dims:] + data_shape[axis + 1:]`.

    Raises:
        TypeError: A shape is not a sequence of sizes, or another argument has the wrong type.
        ValueError: A size is negative, or the known sizes do not fit together.
        numpy.exceptions.AxisError: `axis` is out of range.

    Example:
        >>> import hotgather as hg
        >>> hg.shapes.gather((50_000, 768), ("batch", None))
        ('batch', None, 768)
    """
    data, indices = _as_shapes(data_shape, indices_shape)
    return layout.gather(len(data), len(indices), axis, batch_dims).shape(data, indices)


@outside_compiler
def gather_elements(
    data_shape: Iterable[SizeLike], indices_shape: Iterable[SizeLike], axis: SupportsIndex = 0
) -> tuple[Size, ...]:
    """Return the shape of `hotgather.gather_elements`'s result, with no data.

    A size is an int, a name such as "batch", or None if it is unknown.

    Args:
        data_shape: The shape of the data.
        indices_shape: The shape of the indices: of the same rank, and no larger on the other axes.
        axis: The axis to select along.

    Returns:
        `indices_shape`, as a tuple.

    Raises:
        TypeError: A shape is not a sequence of sizes, or another argument has the wrong type.
        ValueError: A size is negative, or the known sizes do not fit together.
        numpy.exceptions.AxisError: `axis` is out of range.

    Example:
        >>> import hotgather as hg
        >>> hg.shapes.gather_elements(("batch", 10), ("batch", 1), axis=1)
        ('batch', 1)
    """
    data, indices = _as_shapes(data_shape, indices_shape)
    return layout.elementwise(len(data), len(indices), axis, "crop").shape(data, indices)


@outside_compiler
def take_along_axis(
    data_shape: Iterable[SizeLike], indices_shape: Iterable[SizeLike], axis: SupportsIndex = -1
) -> tuple[Size, ...]:
    """Return the shape of `hotgather.take_along_axis`'s result, with no data.

    A size is an int, a name such as "batch", or None if it is unknown.

    Args:
        data_shape: The shape of the data.
        indices_shape: The shape of the indices, of the same rank. The two broadcast on the other axes.
        axis: The axis to select along.

    Returns:
        The size of the indices on `axis`, and the broadcast sizes elsewhere.

    Raises:
        TypeError: A shape is not a sequence of sizes, or another argument has the wrong type.
        ValueError: A size is negative, or the known sizes do not fit together.
        numpy.exceptions.AxisError: `axis` is out of range.

    Example:
        >>> import hotgather as hg
        >>> hg.shapes.take_along_axis((8, 10), (1, 3))
        (8, 3)
    """
    data, indices = _as_shapes(data_shape, indices_shape)
    return layout.elementwise(len(data), len(indices), axis, "broadcast").shape(data, indices)


@outside_compiler
def gather_nd(
    data_shape: Iterable[SizeLike], indices_shape: Iterable[SizeLike], batch_dims: SupportsIndex = 0
) -> tuple[Size, ...]:
    """Return the shape of `hotgather.gather_nd`'s result, with no data.

    A size is an int, a name such as "batch", or None if it is unknown.

    Args:
        data_shape: The shape of the data.
        indices_shape: The shape of the indices. Its last size, `k`, counts the coordinates and must be an int.
        batch_dims: How many leading axes the two share.

    Returns:
        `indices_shape[:-1] + data_shape[batch_dims + k:]`.

    Raises:
        TypeError: A shape is not a sequence of sizes, or another argument has the wrong type.
        ValueError: `k` is unknown, a size is negative, or the known sizes do not fit together.

    Example:
        >>> import hotgather as hg
        >>> hg.shapes.gather_nd((480, 640, 3), ("points", 2))
        ('points', 3)
    """
    data, indices = _as_shapes(data_shape, indices_shape)
    coordinates = indices[-1] if indices else 0
    if not isinstance(coordinates, int):
        raise ValueError(f"the last size of indices_shape decides the result's rank, so it cannot be {coordinates!r}")
    return layout.gather_nd(len(data), len(indices), coordinates, batch_dims).shape(data, indices)


def _as_size(size: object, name: str) -> Size:
    return size if size is None or isinstance(size, str) else as_count(plain_value(size, name), name)


def _as_shape(shape: object, name: str) -> tuple[Size, ...]:
    if isinstance(shape, str) or not isinstance(shape, Iterable):
        raise TypeError(f"{name} must be a sequence of sizes, not {shape!r}")
    return tuple(_as_size(size, f"a size in {name}") for size in shape)


def _as_shapes(data_shape: object, indices_shape: object) -> tuple[tuple[Size, ...], tuple[Size, ...]]:
    return _as_shape(data_shape, "data_shape"), _as_shape(indices_shape, "indices_shape")
