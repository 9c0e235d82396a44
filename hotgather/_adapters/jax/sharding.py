"""How a result is spread over devices: each of its axes as the axis of an input that it runs along."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, Sharding

from hotgather._adapters.base import Inputs, Run, parts_of
from hotgather._rules.gather_shapes import gather_shapes
from hotgather._rules.layout import ABSENT, as_axis
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions, Options

# For each axis of a result, the inputs that have it too, each with its own number for it. The first has priority.
type _Sources = list[list[tuple[jax.Array, int]]]


def sharded_like(inputs: Inputs, options: Options, result: object) -> object:
    """A result that the kernels have made on the host, on the mesh of its inputs if they have one."""
    mesh = next((part.sharding.mesh for part in _parts(inputs) if type(_concrete(part)) is NamedSharding), None)
    if mesh is None or not isinstance(result, jax.Array):
        return result
    return jax.device_put(result, _sharding(_sources(inputs, options, result.ndim), mesh, _concrete))


def are_explicitly_sharded(inputs: Inputs) -> bool:
    return any(map(_is_explicitly_sharded, _parts(inputs)))


def _is_explicitly_sharded(value: object) -> bool:
    return isinstance(value, jax.Array) and any(jax.typeof(value).sharding.spec)


def run_on_explicit_mesh(run: Run, inputs: Inputs, options: Options) -> jax.Array:
    """There JAX will not guess the sharding of a gather or a scatter. Given the result's, it finds the rest."""
    arrays = list(filter(_is_explicitly_sharded, _parts(inputs)))

    def run_on(*replacements: jax.Array) -> jax.Array:
        by_identity = dict(zip(map(id, arrays), replacements, strict=True))

        def replaced(value: Any) -> Any:
            return tuple(map(replaced, value)) if isinstance(value, tuple) else by_identity.get(id(value), value)

        return run(*replaced(inputs), None, options)

    ndim = np.ndim(inputs[0]) + (not options.multi) if isinstance(options, OneHotOptions) else 0
    sharding = _sharding(_sources(inputs, options, ndim), _abstract(arrays[0]).mesh, _abstract)
    return jax.sharding.auto_axes(run_on, out_sharding=sharding)(*arrays)


def _sources(inputs: Inputs, options: Options, encoding_ndim: int) -> _Sources:
    first = inputs[0]
    if isinstance(options, GatherOptions):
        return _sources_of_gather(first, inputs[1], options)
    if isinstance(options, DecodeOptions):
        return [[(first, axis)] for axis in range(first.ndim) if axis != as_axis(options.axis, first.ndim)]
    sources: _Sources = [[(first, axis)] for axis in range(encoding_ndim - 1)]
    sources.insert(as_axis(options.axis, encoding_ndim), [])
    return sources


def _sources_of_gather(data: jax.Array, indices: jax.Array, options: GatherOptions) -> _Sources:
    is_tuple = options.is_coordinate_tuple(indices)
    parts = indices if is_tuple else (indices,)
    # JAX's own broadcasting also takes symbolic sizes.
    outline = jax.ShapeDtypeStruct(jax.numpy.broadcast_shapes(*map(np.shape, parts)), int)
    plain = options._replace(fill_value=None, ignore_index=None)  # either may be traced, and neither moves an axis
    shapes = gather_shapes(np.dtype(bool), np.shape(data), (outline,) * len(parts) if is_tuple else outline, plain)
    parts = [part for part in parts if np.ndim(part) == outline.ndim]
    sources = []
    for (data_axis, index_axis), size in zip(shapes.plan.layout.axes, shapes.result_shape(), strict=True):
        along = [*((part, index_axis) for part in parts), (data, data_axis)]
        # An axis that is cropped or broadcast may not divide among the devices.
        sources.append([(array, axis) for array, axis in along if axis != ABSENT and np.shape(array)[axis] == size])
    return sources


def _sharding(sources: _Sources, mesh: Mesh, sharding_of: Callable[[object], Sharding | None]) -> NamedSharding:
    """An axis of the mesh can serve only one axis of the result."""
    spec: list[tuple[str, ...] | None] = []
    used: set[str] = set()
    for along in sources:
        offered = (_mesh_axes(sharding_of(array), axis, mesh) for array, axis in along)
        names = next((names for names in offered if names and used.isdisjoint(names)), ())
        spec.append(names or None)
        used.update(names)
    return NamedSharding(mesh, jax.P(*spec))


def _mesh_axes(sharding: Sharding | None, axis: int, mesh: Mesh) -> tuple[str, ...]:
    if not isinstance(sharding, NamedSharding) or sharding.mesh != mesh or axis >= len(sharding.spec):
        return ()
    names = sharding.spec[axis]
    return () if names is None else names if isinstance(names, tuple) else (names,)


def _parts(inputs: Inputs) -> list[jax.Array]:
    return [part for value in inputs for part in parts_of(value)]


def _concrete(value: object) -> Sharding | None:
    return value.sharding if isinstance(value, jax.Array) else None


def _abstract(value: object) -> Sharding:
    return jax.typeof(value).sharding if isinstance(value, jax.Array) else None
