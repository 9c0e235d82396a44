"""How a result is spread over devices: each of its axes as the axis of an input that it runs along."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import NamedSharding

from hotgather._adapters.base import parts_of
from hotgather._adapters.sources import stand_in
from hotgather._rules.layout import as_axis
from hotgather._rules.outline import outline_gather
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions, Options
from hotgather._standard.gather import origins_of
from hotgather._standard.library import Origins


def sharding_along(arrays: Sequence[Any], origins: Origins, sharding_of: Callable[[Any], Any]) -> Any:
    """None if no array is on a mesh. An axis of the mesh can serve only one axis of the result."""
    shardings = [sharding for sharding in map(sharding_of, arrays) if isinstance(sharding, NamedSharding)]
    mesh = next((sharding.mesh for sharding in shardings if not sharding.mesh.empty), None)
    if mesh is None:
        return None
    spec: list[Any] = []
    used: set[str] = set()
    for along in origins:
        offered = (_mesh_axes(sharding_of(array), axis, mesh) for array, axis in along)
        names = next((names for names in offered if names and used.isdisjoint(names)), ())
        spec.append(names or None)
        used.update(names)
    return NamedSharding(mesh, jax.P(*spec))


def sharded_like(inputs: tuple[Any, ...], options: Options, result: Any) -> Any:
    """For a result that the kernels have made on the host."""
    arrays = [part for value in inputs for part in parts_of(value) if isinstance(_sharding(part), NamedSharding)]
    if not arrays or not isinstance(result, jax.Array):
        return result
    first = inputs[0]
    origins: list[Sequence[tuple[Any, int]]]
    if isinstance(options, GatherOptions):
        origins = _origins_of_gather(first, inputs[1], options)
    elif isinstance(options, OneHotOptions):
        origins = [[(first, axis)] for axis in range(result.ndim - 1)]
        origins.insert(as_axis(options.axis, result.ndim), [])
    elif isinstance(options, DecodeOptions):
        origins = [[(first, axis)] for axis in range(first.ndim) if axis != as_axis(options.axis, first.ndim)]
    else:
        return result
    # An axis that is cropped or broadcast may not divide among the devices.
    fitting = [
        [(array, axis) for array, axis in along if np.shape(array)[axis : axis + 1] == (size,)]
        for along, size in zip(origins, result.shape, strict=False)
    ]
    return jax.device_put(result, sharding_along(arrays, fitting, _sharding))


def _origins_of_gather(data: Any, indices: Any, options: GatherOptions) -> list[Any]:
    parts = indices if options.is_in_parts(indices) else (indices,)
    blanks = tuple(stand_in(np.shape(part), int) for part in parts)
    given = blanks if options.is_in_parts(indices) else blanks[0]
    layout = outline_gather(stand_in(np.shape(data), object), given, options).plan.layout
    rank = max(blank.ndim for blank in blanks)
    return list(origins_of(layout, data, [part for part in parts if np.ndim(part) == rank]))


def _sharding(array: Any) -> Any:
    return array.sharding if isinstance(array, jax.Array) else None


def _mesh_axes(sharding: Any, axis: int, mesh: Any) -> tuple[str, ...]:
    if not isinstance(sharding, NamedSharding) or sharding.mesh != mesh or axis >= len(sharding.spec):
        return ()
    names = sharding.spec[axis]
    return () if names is None else names if isinstance(names, tuple) else (names,)
