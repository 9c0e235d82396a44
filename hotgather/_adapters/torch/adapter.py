"""PyTorch tensors. The kernels read those on the CPU.

A small call is all overhead, so the usual cases take the fewest steps.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, from_numpy
from torch.autograd.graph import increment_version
from torch.overrides import handle_torch_function

from hotgather._adapters.arrays import ArrayAdapter
from hotgather._adapters.base import Inputs, Run, parts_of, refuse_device
from hotgather._adapters.labelled import as_gather_indices
from hotgather._adapters.torch.device import TorchLibrary
from hotgather._adapters.torch.dtypes import numpy_dtype, tensor_of, to_array
from hotgather._adapters.torch.gradients import Gather
from hotgather._adapters.torch.recording import is_recorded, is_recording, needs_grad, refuse_recorded
from hotgather._array_api.backend import ArrayApiBackend
from hotgather._rules.device import VALUE_OPTIONS
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions, Options
from hotgather._rules.types import Array, DType

_PLAIN = (np.ndarray, list, int)
_NUMBERS = {type(None), bool, int, float}  # any other value may be a tensor, with a gradient or a device
_WRAP_NEGATIVE, _DTYPE = GatherOptions._fields.index("wrap_negative"), OneHotOptions._fields.index("dtype")


class TorchAdapter(ArrayAdapter[Tensor]):
    def fast_call(self, run: Run, inputs: Inputs, out: Tensor, options: Options) -> object:
        if is_recording():
            return None
        arrays: list[object] = []
        value: Tensor
        try:
            for value in (*inputs, out):
                if type(value) is Tensor and not value.requires_grad:
                    arrays.append(value.numpy())
                elif value is None or type(value) in _PLAIN:
                    arrays.append(value)
                else:
                    return None
        except TypeError, RuntimeError:  # the tensor is on a device or sparse, or NumPy lacks its dtype
            return None
        # A list stands in for `_replace`, which takes five times as long.
        fields: Any = options
        if type(options) is GatherOptions:
            if type(options.fill_value) not in _NUMBERS:
                return None
            if options.wrap_negative is None:
                fields = list(options)
                fields[_WRAP_NEGATIVE] = False
        elif type(options) is OneHotOptions:
            if not {type(options.on_value), type(options.off_value), type(options.fill_value)} <= _NUMBERS:
                return None
            if type(options.dtype) is torch.dtype:
                fields = list(options)
                fields[_DTYPE] = numpy_dtype(options.dtype)
        result = run(*arrays, fields if fields is options else tuple(fields))
        if out is not None:
            if type(out) is Tensor:
                increment_version(out)
            return out
        try:
            return from_numpy(result)
        except TypeError, ValueError:
            return self.wrap_result(result, inputs, options)

    def device_backend(self, arrays: Sequence[object], options: Options) -> ArrayApiBackend | None:
        values = [getattr(options, name, None) for name in VALUE_OPTIONS]
        tensors = [value for value in (*arrays, *values) if isinstance(value, Tensor)]
        if other_devices := [tensor.device for tensor in tensors if not tensor.is_cpu]:
            return ArrayApiBackend(TorchLibrary(other_devices[0]))
        value_needs_grad = type(options) is not DecodeOptions and any(map(needs_grad, values))
        if value_needs_grad or any(map(is_recorded, tensors)):
            return ArrayApiBackend(TorchLibrary(tensors[0].device))
        return None

    def call(self, run: Run, inputs: Inputs, out: Array | None, options: Options) -> object:
        if out is not None:
            return super().call(run, inputs, out, options)
        if type(options) is GatherOptions and needs_grad(data := inputs[0]):
            table, indices = self.read_array(data.detach(), "data"), as_gather_indices(inputs[1], options)
            return _as_subclass(Gather.apply(data, run, table, indices, inputs[1], options), inputs)
        return _as_subclass(super().call(run, inputs, out, options), inputs)

    def flatten(self, data: Tensor) -> object:
        is_dense = isinstance(data, Tensor) and data.layout == torch.strided and not data.is_nested
        return data.reshape(-1) if is_dense else super().flatten(data)  # which raises the error that fits

    def with_gather_defaults(self, options: GatherOptions) -> GatherOptions:
        """-100 marks padding in PyTorch, so a negative index must not silently count from the end."""
        return options._replace(wrap_negative=False) if options.wrap_negative is None else options

    def is_recording(self) -> bool:
        return bool(is_recording())

    def refuse_recorded(self, array: Tensor, name: str) -> None:
        refuse_recorded(array, name)

    def read_array(self, array: Tensor, name: str) -> Array:
        if name == "encoded" and array.requires_grad:  # the largest has no gradient
            array = array.detach()
        if is_recording(array) or array.requires_grad:
            refuse_recorded(array, name)
            array = array.detach()
        try:
            return to_array(array)
        except (TypeError, RuntimeError) as error:
            if array.is_cpu and (array.is_conj() or array.is_neg()):
                return self.read_array(array.resolve_conj().resolve_neg(), name)
            raise _unreadable(array, name, error) from None

    def wrap(self, result: Array | np.generic, like: Tensor) -> Tensor | None:
        return tensor_of(np.asarray(result))

    def refuse_dtype(self, dtype: DType) -> TypeError:
        return TypeError(f"a PyTorch tensor cannot hold dtype {dtype}: pass another dtype, or labels from NumPy")

    @contextmanager
    def writing_to(self, out: Tensor) -> Iterator[Array]:
        target = self.read_array(out, "out")
        if out.is_conj() or out.is_neg():
            raise ValueError("out is a conjugated or negated view, whose memory holds other values than it shows")
        yield target
        # If a backward pass needs the old values, autograd must notice that they are gone.
        increment_version(out)


def _as_subclass(result: object, inputs: Inputs) -> object:
    """Let a subclass among the inputs, such as MONAI's, treat the result as it does those of PyTorch's functions."""
    tensors = [part for value in inputs for part in parts_of(value) if isinstance(part, Tensor)]
    if type(result) is not Tensor or all(type(tensor) in (Tensor, torch.nn.Parameter) for tensor in tensors):
        return result

    def hotgather_result(*_: object) -> object:
        return result

    try:
        return handle_torch_function(hotgather_result, tensors, *tensors)
    except TypeError:  # it serves only the functions that it knows
        return result


def _unreadable(tensor: Tensor, name: str, error: Exception) -> TypeError:
    if not tensor.is_cpu:
        return refuse_device(name, tensor.device, "`.cpu()`")
    if tensor.is_nested:
        return TypeError(f"{name} is a nested tensor, whose rows may differ in length: pad it first")
    if tensor.layout != torch.strided:
        return TypeError(f"{name} has the layout {tensor.layout}: pass `.to_dense()`")
    numpy_dtype(tensor.dtype)  # which raises if the dtype is the cause
    return TypeError(f"{name} is a {type(tensor).__name__} with no memory that NumPy can read: {error}")


adapter = TorchAdapter()
