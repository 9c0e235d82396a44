"""The general path of every call that no shortcut takes: to the adapter of its arrays, or else to the operation.

Each operation has two functions here. `general_*` is what its shortcut hands a call to. `again_*` starts a call
afresh from the shortcut, so an adapter may hand on plain arrays, or those of another library.
"""

from typing import Any

import numpy as np

from hotgather._adapters.base import Run, flattened, with_gather_defaults
from hotgather._adapters.devices import serve_on
from hotgather._adapters.registry import SEQUENCES, adapters, find, plain_options, refuse_recorded_items
from hotgather._operations import backends
from hotgather._operations.decode import decode
from hotgather._operations.gather import gather
from hotgather._operations.one_hot import one_hot
from hotgather._operations.plain import as_plain_call
from hotgather._rules.dynamo import keep_dynamo_out, outside_compiler
from hotgather._rules.plans import (
    DecodeOptions,
    GatherOptions,
    OneHotOptions,
    Options,
    decode_plans,
    gather_plans,
    one_hot_plans,
)

_NUMBERS = (int, np.integer)
_named = tuple.__new__  # `_make` takes twice as long


def again_gather(data: Any, indices: Any, out: Any, options: GatherOptions) -> Any:
    return backends.kernels.gather_shortcut(gather_plans, general_gather, data, indices, out, options)


def again_one_hot(indices: Any, out: Any, options: OneHotOptions) -> Any:
    return backends.kernels.one_hot_shortcut(one_hot_plans, general_one_hot, indices, out, options)


def again_decode(encoded: Any, out: None, options: DecodeOptions) -> Any:
    return backends.kernels.decode_shortcut(decode_plans, general_decode, encoded, options)


def general_gather(data: Any, indices: Any, out: Any, fields: tuple[Any, ...]) -> Any:
    options = _named(GatherOptions, fields)
    if isinstance(indices, _NUMBERS) and (
        isinstance(options.axis, list) or len(getattr(options.axis, "shape", ())) > 0
    ):
        raise TypeError(
            f"axis is an array and indices is the number {indices}. The order differs from torch.gather's: "
            "write gather_elements(data, indices, axis), or gather(data, indices, axis) for index_select"
        )
    if options.axis is None and options.operation == "take_along_axis":
        return _gather_flattened(data, indices, out, options._replace(axis=0))
    return _serve(again_gather, gather, (data, indices), out, options)


@outside_compiler
def _gather_flattened(given: Any, indices: Any, out: Any, options: GatherOptions) -> Any:
    data, options = flattened(given), with_gather_defaults((given, indices), options)
    # A flat DataFrame is a NumPy array, which would leave the kind of the result to the indices.
    if type(data) is np.ndarray and adapters[type(given)] and (adapter := find((given, indices, out))):
        refuse_recorded_items(indices, "indices")
        return adapter.serve(again_gather, (data, indices), out, plain_options(options))
    return _serve(again_gather, gather, (data, indices), out, options)


def general_one_hot(indices: Any, out: Any, fields: tuple[Any, ...]) -> Any:
    options = _named(OneHotOptions, fields)
    # Another library's `out` may be checked against the classes.
    if options.depth is None and adapters[type(out)] is None and (plain := as_plain_call(indices, options)) is not None:
        return backends.kernels.one_hot_shortcut(one_hot_plans, general_one_hot, plain[0], out, plain[1])
    return _serve(again_one_hot, one_hot, (indices,), out, options)


def general_decode(encoded: Any, fields: tuple[Any, ...]) -> Any:
    return _serve(again_decode, decode, (encoded,), None, _named(DecodeOptions, fields))


def _serve(run: Run, operation: Run, inputs: tuple[Any, ...], out: Any, options: Options) -> Any:
    keep_dynamo_out()
    adapter = adapters[type(inputs[0])] or adapters[type(inputs[-1])]
    if adapter is not None and (result := adapter.shortcut(run, inputs, out, options)) is not None:
        return result
    return _serve_in_full(run, operation, inputs, out, options)


@outside_compiler
def _serve_in_full(run: Run, operation: Run, inputs: tuple[Any, ...], out: Any, options: Options) -> Any:
    arrays = [*inputs, out]
    for number, value in enumerate(inputs):
        if isinstance(value, SEQUENCES):
            is_in_parts = number and isinstance(options, GatherOptions) and options.is_in_parts(value)
            for part in value if is_in_parts else [value]:
                refuse_recorded_items(part, options.inputs[number])
            if is_in_parts:
                arrays[number : number + 1] = value
    if (adapter := find(arrays)) is None:
        return operation(*inputs, out, plain_options(options))
    if (place := adapter.place_for(arrays, options)) is None:
        return adapter.serve(run, inputs, out, plain_options(options))
    if out is None and (result := adapter.around_device_call(run, inputs, options)) is not None:
        return result
    options = adapter.for_encoding(options) if type(options) is OneHotOptions else options
    return serve_on(place, adapter.steps, inputs, out, options)
