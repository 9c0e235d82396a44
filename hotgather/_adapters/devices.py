"""A call whose arrays the kernels cannot read, on the array API back end."""

from typing import Any

from hotgather._adapters.base import with_index_defaults
from hotgather._adapters.registry import adapter_for, plain_array, plain_value
from hotgather._operations import on_library
from hotgather._rules.arrays import as_indices
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions
from hotgather._standard.library import Library


def serve_on(library: Library, inputs: tuple[Any, ...], out: Any, options: Any) -> Any:
    if out is not None and not library.owns(out):
        raise TypeError(f"out is a {type(out).__name__}, but the result stays on its device or in its trace")
    with library.running():
        options = with_index_defaults(inputs[-1], _plain_options(library, options))
        if isinstance(options, GatherOptions):
            data = _own(library, inputs[0], "data")
            indices = (
                tuple(_indices(library, part, options) for part in inputs[1])
                if options.is_in_parts(inputs[1])
                else _indices(library, inputs[1], options)
            )
            result = on_library.gather(library, data, indices, options)
        elif isinstance(options, OneHotOptions):
            dtype = None if out is None else library.numpy_dtype(out.dtype)
            result = on_library.one_hot(library, _labels(library, inputs[0]), options, dtype)
        elif isinstance(options, DecodeOptions):
            result = on_library.decode(library, _own(library, inputs[0], "encoded"), options)
        else:
            raise TypeError("this operation cannot run on arrays that are on a device or being traced")
        return result if out is None else _written(library, library.placed(out, "out"), result)


def _plain_options(library: Library, options: Any) -> Any:
    def plain(value: Any, name: str) -> Any:
        if name == "depth" and library.is_size(value):
            return value
        if name in on_library.VALUES and library.owns(value) and not isinstance(options, DecodeOptions):
            return library.placed(value, name)
        if name == "dtype" and type(value).__module__.partition(".")[0] == library.xp.__name__:
            return library.numpy_dtype(value)
        return plain_value(library.plain_option(value), name)

    return options._make(map(plain, options, options._fields))


def _own(library: Library, value: Any, name: str) -> Any:
    return library.placed(value, name) if library.owns(value) else library.from_numpy(plain_array(value, name))


def _indices(library: Library, indices: Any, options: GatherOptions) -> Any:
    if library.owns(indices):
        return library.placed(indices, "indices")
    owner = adapter_for(indices)
    return as_indices(indices if owner is None else owner.unwrap_indices(indices, options))


def _labels(library: Library, labels: Any) -> Any:
    """Plain labels come here beside an `out` or a value of the library's."""
    if library.owns(labels) and library.owns(labels := library.placed(labels, "indices")):
        return labels
    array = plain_array(labels, "indices")
    if array.dtype.kind not in "biuf":
        raise TypeError(f"labels of dtype {array.dtype} cannot go to a device or into a trace: encode them on the CPU")
    return library.from_indices(array)


def _written(library: Library, out: Any, result: Any) -> Any:
    if out.dtype != result.dtype:
        given, needed = map(library.numpy_dtype, (out.dtype, result.dtype))
        raise TypeError(f"out has dtype {given}, but the result has dtype {needed}")
    if tuple(out.shape) != tuple(result.shape):
        raise ValueError(f"out has shape {tuple(out.shape)}, but the result has shape {tuple(result.shape)}")
    library.write(out, result)
    return out
