"""The one way from a public call to its operation, for the calls that the shortcut does not take.

The inputs are converted once, the operation runs once, and the result is wrapped once. For a gather:

    dispatch_gather -> dispatch -> the operation's steps, if NumPy can read every array as it is
                                -> _run_on_device -> the operation's steps, on a device's back end
                                -> _call_adapter -> the adapter's `call` -> `run` -> the adapter wraps the result

`run` is `_gather_shortcut_or_steps`. It offers the converted arrays to the shortcut, and calls `_gather_steps` if that
declines. Nothing comes back to `dispatch`, apart from the array inside a DataArray and the blocks of a Dask array.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hotgather._adapters.base import AnyAdapter, Inputs, Run
from hotgather._adapters.convert import (
    flatten,
    map_options,
    plain_options,
    plain_value,
    read_inputs,
    with_gather_defaults,
)
from hotgather._adapters.recording import SEQUENCES, refuse_recorded_items
from hotgather._adapters.registry import adapters, choose_adapter
from hotgather._host import kernels
from hotgather._host.backend import host
from hotgather._host.few_labels import few_labels_to_codes
from hotgather._operations.decode import decode
from hotgather._operations.gather import gather
from hotgather._operations.one_hot import one_hot
from hotgather._rules.device import VALUE_OPTIONS, DeviceBackend
from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.plans import (
    DecodeOptions,
    GatherOptions,
    OneHotOptions,
    Options,
    decode_plans,
    gather_plans,
    one_hot_plans,
)

type Fields = tuple[Any, ...]  # those of an operation's options, in order

_INTEGERS = (int, np.integer)
_DEPTH, _CLASSES = OneHotOptions._fields.index("depth"), OneHotOptions._fields.index("classes")
_as_options = tuple.__new__  # `_make` takes twice as long


class Operation(NamedTuple):
    steps: Callable[..., object]  # from `_operations`: `steps(backend, *inputs, out, options)`
    run: Run  # what an adapter calls on the arrays that it has converted


def dispatch(
    operation: Operation, inputs: Inputs, out: object, options: Options, adapter: AnyAdapter | None = None
) -> object:
    """Run a call. `adapter` is given only if the inputs no longer show whose call it is."""
    likely = adapter or adapters[type(inputs[0])] or adapters[type(inputs[-1])]
    if likely is not None and (result := likely.fast_call(operation.run, inputs, out, options)) is not None:
        return result

    if likely is None and out is None and type(inputs[0]) is type(inputs[-1]) is np.ndarray:
        return operation.steps(host, *inputs, out, plain_options(options))  # NumPy arrays need no search for an adapter

    arrays = _arrays_of(inputs, out, options)
    adapter = adapter or choose_adapter(arrays)
    if adapter is None:
        return operation.steps(host, *inputs, out, plain_options(options))

    options = with_gather_defaults(inputs, options)
    if (backend := adapter.device_backend(arrays, options)) is not None:
        return adapter.call_on_device(partial(_run_on_device, operation, backend), inputs, out, options)

    options = plain_options(options)
    out_adapter = adapters[type(out)]
    if out_adapter is None or out_adapter.takes_own_out:
        return _call_adapter(operation, adapter, inputs, out, options)
    with out_adapter.writing_to(out) as memory:
        _call_adapter(operation, choose_adapter(arrays[:-1]), inputs, memory, options)
    return out


def _arrays_of(inputs: Inputs, out: object, options: Options) -> list[object]:
    """Each array of the call, with `out` last. A list is refused if it holds a tensor that is being traced."""
    arrays = list(inputs)
    if isinstance(options, GatherOptions) and options.is_coordinate_tuple(inputs[1]):
        arrays[1:] = inputs[1]
    for number, array in enumerate(arrays):
        if isinstance(array, SEQUENCES):
            refuse_recorded_items(array, options.input_names[min(number, 1)])
    arrays.append(out)
    return arrays


def _call_adapter(
    operation: Operation, adapter: AnyAdapter | None, inputs: Inputs, out: Any, options: Options
) -> object:
    if adapter is None:
        return operation.run(*inputs, out, options)
    run = partial(_run_inner, operation) if adapter.holds_other_arrays else operation.run
    return adapter.call(run, inputs, out, options)


def _run_inner(operation: Operation, *arguments: Any) -> object:
    """For the arrays inside a DataArray and the blocks of a Dask array, which may be any library's."""
    *inputs, out, options = arguments
    if all(type(value) is np.ndarray for value in inputs) and adapters[type(out)] is None:
        return operation.run(*arguments)
    return dispatch(operation, tuple(inputs), out, options)


def _run_on_device(operation: Operation, backend: DeviceBackend[Any], *arguments: Any) -> object:
    *inputs, out, options = arguments
    context = backend.context
    if out is not None and not context.owns(out):
        raise TypeError(f"out is a {type(out).__name__}, but the result stays on its device or in its trace")

    def convert_option(value: object, name: str) -> object:
        if name == "depth" and context.is_symbolic(value) and options.classes is None:
            return value
        value = context.plain_option(value, name)
        if name in VALUE_OPTIONS and context.owns(value) and not isinstance(options, DecodeOptions):
            return backend.keep_value(value, name)
        return plain_value(value, name)

    with context.running():
        converted = map_options(convert_option, options)
        arrays = read_inputs(tuple(inputs), converted, lambda value: context.owns(value) or context.is_symbolic(value))
        return operation.steps(backend, *arrays, out, converted)


# Gathers


@outside_compiler
def dispatch_gather(data: object, indices: object, out: object, fields: Fields) -> object:
    options = _as_options(GatherOptions, fields)
    if options.axis is None and options.operation == "take_along_axis":
        adapter = choose_adapter((data, indices, out))  # a flat DataFrame is a NumPy array, but pandas still decides
        return dispatch(GATHER, (flatten(data), indices), out, options._replace(axis=0), adapter)
    if isinstance(indices, _INTEGERS) and (isinstance(options.axis, list) or len(getattr(options.axis, "shape", ()))):
        raise TypeError(
            f"axis is an array and indices is the number {indices}. The order differs from torch.gather's: "
            "write gather_elements(data, indices, axis), or gather(data, indices, axis) for index_select"
        )
    return dispatch(GATHER, (data, indices), out, options)


def _gather_shortcut_or_steps(data: object, indices: object, out: object, fields: Fields) -> object:
    return kernels.active.gather_shortcut(gather_plans, _gather_steps, data, indices, out, fields)


def _gather_steps(data: object, indices: object, out: object, fields: Fields) -> object:
    return gather(host, data, indices, out, plain_options(_as_options(GatherOptions, fields)))


# Encodings


@outside_compiler
def dispatch_one_hot(labels: object, out: object, fields: Fields) -> object:
    options = _as_options(OneHotOptions, fields)
    # A few labels in a list or a NumPy array need no adapter. A DataArray as `out` does, to check its classes.
    if options.depth is None and adapters[type(out)] is None and (numbered := few_labels_to_codes(labels, options)):
        return kernels.active.one_hot_shortcut(one_hot_plans, _one_hot_steps, numbered[0], out, numbered[1])
    return dispatch(ONE_HOT, (labels,), out, options)


def _one_hot_shortcut_or_steps(labels: object, out: object, fields: Fields) -> object:
    # An adapter has just made a NumPy array of the labels, so try the fast path for a few labels on it. That is not
    # needed if there is a depth, or if the classes have a look-up table, since the shortcut takes those as they are.
    if fields[_DEPTH] is None and (fields[_CLASSES] is None or fields[_CLASSES].table is None):
        labels, fields = few_labels_to_codes(labels, _as_options(OneHotOptions, fields)) or (labels, fields)
    return kernels.active.one_hot_shortcut(one_hot_plans, _one_hot_steps, labels, out, fields)


def _one_hot_steps(labels: object, out: object, fields: Fields) -> object:
    return one_hot(host, labels, out, plain_options(_as_options(OneHotOptions, fields)))


# Decoding


@outside_compiler
def dispatch_decode(encoded: object, fields: Fields) -> object:
    return dispatch(DECODE, (encoded,), None, _as_options(DecodeOptions, fields))


def _decode_shortcut_or_steps(encoded: object, out: None, fields: Fields) -> object:
    return kernels.active.decode_shortcut(decode_plans, _decode_steps, encoded, fields)


def _decode_steps(encoded: object, fields: Fields) -> object:
    return decode(host, encoded, None, plain_options(_as_options(DecodeOptions, fields)))


GATHER = Operation(gather, _gather_shortcut_or_steps)
ONE_HOT = Operation(one_hot, _one_hot_shortcut_or_steps)
DECODE = Operation(decode, _decode_shortcut_or_steps)
