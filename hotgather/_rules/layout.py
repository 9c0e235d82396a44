"""The shape rules of every operation, for sizes that may be numbers, names or unknown."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from numpy.exceptions import AxisError

from hotgather._rules.arguments import as_count, as_int
from hotgather._rules.types import Size

MAX_RANK = 64  # NumPy's limit
ABSENT = -1


class Layout(NamedTuple):
    """How the axes of a gather's result follow those of its inputs. It depends on ranks alone."""

    # For each result axis: the data axis and the index axis that it runs along, or ABSENT.
    axes: tuple[tuple[int, int], ...]
    # The data axes that the indices select along.
    indexed: tuple[int, ...]
    # Where a result axis runs along both inputs, how their sizes must relate: "equal", "crop" or "broadcast".
    pairing: str = "equal"
    # Whether the last index axis lists one coordinate for each indexed axis.
    packed: bool = False

    def shape[AnySize: (int, Size)](
        self, data: tuple[AnySize, ...], indices: tuple[AnySize, ...]
    ) -> tuple[AnySize, ...]:
        sizes = []
        for data_axis, index_axis in self.axes:
            if index_axis == ABSENT:
                sizes.append(data[data_axis])
            elif data_axis == ABSENT or (self.pairing != "crop" and data[data_axis] == indices[index_axis]):
                sizes.append(indices[index_axis])
            else:
                try:
                    sizes.append(_PAIRINGS[self.pairing](data[data_axis], indices[index_axis]))
                except ValueError as error:
                    raise ValueError(
                        f"data of shape {data} and indices of shape {indices} do not fit on axis {data_axis}: {error}"
                    ) from None
        return tuple(sizes)


def _is_number(size: Size) -> bool:
    """Whether the size can be compared with another. A tracer's symbol can, but a name or None cannot."""
    return size is not None and not isinstance(size, str)


def _equal[AnySize: (int, Size)](data: AnySize, indices: AnySize) -> AnySize:
    if _is_number(data) and _is_number(indices):
        raise ValueError("batch axes must have equal sizes")
    return indices if isinstance(indices, int) or data is None else data


def _crop(data: Any, indices: Any) -> Any:
    if _is_number(data) and _is_number(indices) and indices > data:
        raise ValueError("indices may be smaller than data there, but not larger")
    return indices


def _broadcast(data: Size, indices: Size) -> Size:
    if data == 1 or indices == 1:
        return indices if data == 1 else data
    if _is_number(data) and _is_number(indices):
        raise ValueError("the sizes must be equal, or one of them 1")
    # Either of two different names may stand for 1.
    return next((size for size in (data, indices) if isinstance(size, int)), None)


_PAIRINGS: dict[str, Callable[..., Any]] = {"equal": _equal, "crop": _crop, "broadcast": _broadcast}


def as_axis(axis: object, ndim: int) -> int:
    number = as_int(axis, "axis")
    if not -ndim <= number < ndim:
        raise AxisError(number, ndim)
    return number % ndim


def check_rank(ndim: int) -> None:
    if ndim > MAX_RANK:
        raise ValueError(f"the result would have {ndim} axes, and NumPy allows {MAX_RANK}")


def _layout(data_ndim: int, index_ndim: int, batch: int, indexed: Sequence[int], packed: bool) -> Layout:
    """Batch axes first; then the data's axes, with those of the indices in place of the indexed ones."""
    axes = (
        *((axis, axis) for axis in range(batch)),
        *((axis, ABSENT) for axis in range(batch, indexed[0])),
        *((ABSENT, axis) for axis in range(batch, index_ndim - packed)),
        *((axis, ABSENT) for axis in range(indexed[-1] + 1, data_ndim)),
    )
    check_rank(len(axes))
    return Layout(axes, tuple(indexed), packed=packed)


def gather(data_ndim: int, index_ndim: int, axis: object, batch_dims: object) -> Layout:
    batch = as_count(batch_dims, "batch_dims")
    if batch > index_ndim or (batch and batch >= data_ndim):
        raise ValueError(
            f"batch_dims={batch} must be below the rank of data ({data_ndim}) "
            f"and at most that of indices ({index_ndim})"
        )
    along = as_axis(batch if axis is None else axis, data_ndim)
    if along < batch:
        raise ValueError(f"axis {axis} is a batch axis: it must not come before batch_dims={batch}")
    return _layout(data_ndim, index_ndim, batch, [along], packed=False)


def elementwise(data_ndim: int, index_ndim: int, axis: object, pairing: str) -> Layout:
    along = as_axis(axis, data_ndim)
    if data_ndim != index_ndim:
        raise ValueError(f"data and indices must have the same rank, not {data_ndim} and {index_ndim}")
    return Layout(tuple((ABSENT if other == along else other, other) for other in range(data_ndim)), (along,), pairing)


def gather_nd(data_ndim: int, index_ndim: int, coordinates: int, batch_dims: object) -> Layout:
    batch = as_count(batch_dims, "batch_dims")
    if index_ndim == 0:
        raise ValueError("indices must have a last axis that lists coordinates, but it is a scalar")
    if batch >= min(data_ndim, index_ndim):
        raise ValueError(f"batch_dims={batch} must be below the ranks of data ({data_ndim}) and indices ({index_ndim})")
    if not 1 <= coordinates <= data_ndim - batch:
        raise ValueError(
            f"each index must have 1 to {data_ndim - batch} coordinates for data of rank {data_ndim} "
            f"with batch_dims={batch}, not {coordinates}"
        )
    return _layout(data_ndim, index_ndim, batch, range(batch, batch + coordinates), packed=True)


def class_axis(index_ndim: int, axis: object, multi: bool = False) -> int:
    """The axis of an encoding that runs over the classes. With `multi` it replaces the last axis of the labels."""
    if multi and index_ndim == 0:
        raise ValueError("multi_hot needs a last axis that lists each item's labels, but indices is a scalar")
    ndim = index_ndim if multi else index_ndim + 1
    check_rank(ndim)
    return as_axis(axis, ndim)


def one_hot[AnySize: (int, Size)](
    indices: tuple[AnySize, ...], depth: AnySize, axis: int, multi: bool = False
) -> tuple[AnySize, ...]:
    """The shape of an encoding, for an axis that `class_axis` gave."""
    sizes = list(indices)
    if multi:
        sizes[axis : axis + 1] = [depth]
    else:
        sizes.insert(axis, depth)
    return tuple(sizes)
