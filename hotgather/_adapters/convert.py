"""The arguments of a call in the forms that Python and NumPy have, whichever library they come from."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from hotgather._adapters.base import Inputs, parts_of
from hotgather._adapters.recording import refuse_recorded_items
from hotgather._adapters.registry import adapter_for
from hotgather._rules.arrays import as_array
from hotgather._rules.labels.classes import Classes
from hotgather._rules.plans import GatherOptions, Options
from hotgather._rules.types import Array, number_kind
from hotgather._rules.values import Defaults

# The usual types of options, which need no conversion.
_NUMPY_DTYPES = (type(np.dtype(code)) for code in np.typecodes["All"])
_PLAIN_TYPES = {type(None), bool, int, float, str, type, Classes, Defaults, *_NUMPY_DTYPES}


# Arrays


def read_array(value: object, name: str) -> Any:
    """The NumPy array behind another library's array. A lazy array stays lazy, and anything else is as it was."""
    adapter = adapter_for(value)
    return value if adapter is None else adapter.read_array(value, name)


def read_indices(indices: object, options: GatherOptions) -> Any:
    """`read_array` for one array of a gather's indices."""
    adapter = adapter_for(indices)
    return indices if adapter is None else adapter.read_indices(indices, options)


def map_parts(convert: Callable[[Any], Any], indices: object, options: GatherOptions) -> Any:
    """Convert a gather's indices, which for `gather_nd` may be a tuple of arrays."""
    return tuple(map(convert, parts_of(indices))) if options.is_coordinate_tuple(indices) else convert(indices)


def read_inputs(inputs: Inputs, options: Options, keep: Callable[[object], bool] = lambda value: False) -> Inputs:
    """`read_array` for each input of any operation. Those that `keep` accepts stay as they are."""
    first = inputs[0] if keep(inputs[0]) else read_array(inputs[0], options.input_names[0])
    if not isinstance(options, GatherOptions):
        return (first,)
    return first, map_parts(lambda part: part if keep(part) else read_indices(part, options), inputs[1], options)


def plain_array(value: object, name: str) -> Array:
    """A NumPy array in every case, or else an error."""
    refuse_recorded_items(value, name)
    return as_array(read_array(value, name), name)


def flatten(data: object) -> object:
    adapter = adapter_for(data)
    return plain_array(data, "data").reshape(-1) if adapter is None else adapter.flatten(data)


# Options


def plain_options[SomeOptions: Options](options: SomeOptions) -> SomeOptions:
    """`plain_value` for each field, whatever the operation."""
    if _PLAIN_TYPES.issuperset(map(type, options)):
        return options
    return map_options(plain_value, options)


def map_options[SomeOptions: Options](convert: Callable[[object, str], object], options: SomeOptions) -> SomeOptions:
    """New options, with `convert(value, name)` in each field."""
    return tuple.__new__(type(options), map(convert, options, options._fields, strict=True))


def plain_value(value: object, name: str) -> Any:
    """An argument that is one value, or a dtype. Any other array is left for the rules to judge."""
    if (adapter := adapter_for(value)) is None:
        refuse_recorded_items(value, name)
        return numpy_dtype(value) if name == "dtype" else value
    adapter.refuse_recorded(value, name)
    if getattr(value, "ndim", 1):  # Polars and Arrow have no such attribute, and no 0-d arrays
        return value
    array = np.asarray(adapter.read_array(value, name))
    # An array of objects would keep the array itself, and so share the caller's memory.
    return array[()] if number_kind(array.dtype) and array.dtype.isnative else array


def plain_classes(classes: object) -> object:
    classes = plain_value(classes, "classes")
    adapter = adapter_for(classes)
    return classes if adapter is None else adapter.read_classes(classes)


def numpy_dtype(dtype: object) -> Any:
    """NumPy's form of another library's dtype object. Anything else is returned as it is."""
    if type(dtype).__module__ == "torch":
        return import_module("hotgather._adapters.torch.dtypes").numpy_dtype(dtype)
    return getattr(dtype, "as_numpy_dtype", dtype)  # that is TensorFlow's way, and NumPy itself reads those of JAX


def with_gather_defaults(inputs: Inputs, options: Options) -> Options:
    """The options, with the defaults of each library that a gather's data or indices come from."""
    if isinstance(options, GatherOptions):
        for array in (inputs[0], *parts_of(inputs[1])):
            if (adapter := adapter_for(array)) is not None:
                options = adapter.with_gather_defaults(options)
    return options
