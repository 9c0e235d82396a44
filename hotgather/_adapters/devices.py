"""A call whose arrays the CPU's kernels cannot read: its arguments go to their place, and the steps run there."""

from types import ModuleType
from typing import Any

from hotgather._adapters.base import with_gather_defaults
from hotgather._adapters.registry import adapter_for, plain_array, plain_value
from hotgather._operations.placed import VALUES
from hotgather._rules.arrays import as_indices
from hotgather._rules.place import Place
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions


def serve_on(place: Place, steps: ModuleType, inputs: tuple[Any, ...], out: Any, options: Any) -> Any:
    if out is not None and not place.owns(out):
        raise TypeError(f"out is a {type(out).__name__}, but the result stays on its device or in its trace")
    with place.running():
        target = None if out is None else place.placed(out, "out")
        options = with_gather_defaults(inputs, _plain_options(place, options))
        if isinstance(options, GatherOptions):
            data = _own(place, inputs[0], "data")
            indices = (
                tuple(_indices(place, part, options) for part in inputs[1])
                if options.is_in_parts(inputs[1])
                else _indices(place, inputs[1], options)
            )
            result = steps.gather(place, data, indices, options)
        elif isinstance(options, OneHotOptions):
            dtype = None if out is None else place.numpy_dtype(out.dtype)
            result = steps.one_hot(place, _labels(place, inputs[0]), options, dtype)
        elif isinstance(options, DecodeOptions):
            result = steps.decode(place, _own(place, inputs[0], "encoded"), options)
        else:
            raise TypeError("this operation cannot run on arrays that are on a device or being traced")
        if out is None:
            return result
        _write(place, target, result)
        return out


def _plain_options(place: Place, options: Any) -> Any:
    def plain(value: Any, name: str) -> Any:
        if name == "depth" and place.is_size(value):
            return value
        value = place.plain_option(value, name)
        if name in VALUES and place.owns(value) and not isinstance(options, DecodeOptions):
            return place.placed(value, name)
        return plain_value(value, name)

    return options._make(map(plain, options, options._fields, strict=True))


def _own(place: Place, value: Any, name: str) -> Any:
    return place.placed(value, name) if place.owns(value) else place.from_numpy(plain_array(value, name))


def _indices(place: Place, indices: Any, options: GatherOptions) -> Any:
    if place.owns(indices):
        return place.placed(indices, "indices")
    if place.is_size(indices):
        return place.from_size(indices)
    owner = adapter_for(indices)
    return as_indices(indices if owner is None else owner.unwrap_indices(indices, options))


def _labels(place: Place, labels: Any) -> Any:
    """Plain labels come here beside an `out` or a value of the library's."""
    if place.owns(labels):
        return place.placed(labels, "indices")
    array = plain_array(labels, "indices")
    if array.dtype.kind not in "biuf":
        raise TypeError(f"labels of dtype {array.dtype} cannot go to a device or into a trace: encode them on the CPU")
    return place.from_indices(array)


def _write(place: Place, out: Any, result: Any) -> None:
    if out.dtype != result.dtype:
        given, needed = map(place.numpy_dtype, (out.dtype, result.dtype))
        raise TypeError(f"out has dtype {given}, but the result has dtype {needed}")
    if tuple(out.shape) != tuple(result.shape):
        raise ValueError(f"out has shape {tuple(out.shape)}, but the result has shape {tuple(result.shape)}")
    place.write(out, result)
