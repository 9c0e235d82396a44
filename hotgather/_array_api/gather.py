"""The gathers, from positions that are all in range."""

from collections.abc import Sequence

from hotgather._array_api.library import Library
from hotgather._rules.layout import ABSENT, Layout
from hotgather._rules.types import DeviceArray, Shape


def gather(
    library: Library, data: DeviceArray, positions: Sequence[DeviceArray], layout: Layout, shape: Shape
) -> DeviceArray:
    def move(table: DeviceArray, *keys: DeviceArray) -> DeviceArray:
        return _move(library, table, keys, layout, shape)

    return library.with_accurate_gradient(move, data, positions)


def _move(
    library: Library, data: DeviceArray, positions: Sequence[DeviceArray], layout: Layout, shape: Shape
) -> DeviceArray:
    xp, axis = library.xp, layout.indexed[0]
    if not library.can_take(data):
        return library.index(data, keys_for(library, data.shape, positions, layout, shape))
    if layout.pairing == "crop":
        return library.take_cropped(data, positions[0], axis)
    if layout.pairing == "broadcast":
        return library.take_along_axis(data, positions[0], axis)
    if is_one_take(layout):
        return xp.reshape(library.take(data, xp.reshape(positions[0], (-1,)), axis), shape)
    batch = sum(ABSENT not in pair for pair in layout.axes)
    # This changes nothing, but fails in a trace that meets unequal batches, which the keys would broadcast.
    data = xp.reshape(data, (*positions[0].shape[:batch], *data.shape[batch:]))
    return library.index(data, keys_for(library, data.shape, positions, layout, shape))


def is_one_take(layout: Layout) -> bool:
    return len(layout.indexed) == 1 and all(ABSENT in pair for pair in layout.axes)


def aligned(array: DeviceArray, axes: Sequence[tuple[int, int]]) -> DeviceArray:
    """An array in the shape of the indices, with an axis of one for each of these result axes that it lacks."""
    return array[(*(None if index_axis == ABSENT else slice(None) for _, index_axis in axes), ...)]


def keys_for(
    library: Library, data_shape: Shape, positions: Sequence[DeviceArray], layout: Layout, shape: Shape
) -> list[DeviceArray]:
    """An array for each leading axis of the data, such that `data[*keys]` is the result."""
    trailing = 0 if layout.pairing != "equal" else len(data_shape) - 1 - layout.indexed[-1]
    axes = layout.axes[: len(layout.axes) - trailing]
    keys = {axis: aligned(each, axes) for axis, each in zip(layout.indexed, positions, strict=True)}
    for at, (axis, _) in enumerate(axes):
        if axis != ABSENT:
            keys[axis] = library.ramp(shape[at] if layout.pairing == "crop" else data_shape[axis], at, len(axes))
    return [keys[axis] for axis in sorted(keys)]
