"""What the back ends share whose arrays NumPy cannot read, because they are on a device or are being traced."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from hotgather._rules.arguments import as_flag
from hotgather._rules.arrays import as_array, as_indices, broadcast_parts, not_integers_error
from hotgather._rules.plans import OneHotOptions, as_length
from hotgather._rules.types import Array, DeviceArray, DType, number_kind

VALUE_OPTIONS = ("on_value", "off_value", "fill_value")  # the options that may be arrays on the device


class DeviceContext(ABC):
    """One library's device, or its trace, and how values get there."""

    @abstractmethod
    def owns(self, value: object) -> bool:
        """Whether the value is an array that stays with this library. NumPy reads any other."""

    @abstractmethod
    def on_device(self, array: DeviceArray, name: str) -> DeviceArray:
        """An array that it owns, ready for use on this device; or an error, if it is on another."""

    @abstractmethod
    def from_numpy(self, array: Array) -> DeviceArray: ...

    def from_indices(self, array: Array) -> DeviceArray:
        """`from_numpy` for indices and labels, whose dtype may change as long as their values do not."""
        return self.from_numpy(array)

    @abstractmethod
    def numpy_dtype(self, dtype: object) -> DType: ...

    @abstractmethod
    def broadcast(self, arrays: Sequence[DeviceArray]) -> Sequence[DeviceArray]: ...

    @abstractmethod
    def write(self, out: DeviceArray, result: DeviceArray) -> None: ...

    def running(self) -> AbstractContextManager[object]:
        """What a whole call runs inside."""
        return nullcontext()

    def is_symbolic(self, value: object) -> bool:
        """Whether the value is a tracer's symbol for a size."""
        return False

    def from_symbolic(self, size: object) -> DeviceArray:
        """Such a symbol as a 0-d array."""
        raise NotImplementedError

    def plain_option(self, value: object, name: str) -> object:
        """The Python or NumPy form of an option that is the library's own symbol, dtype or value on the host."""
        return value


class DeviceBackend[Context: DeviceContext]:
    """The part of a `Backend` that brings arguments to the device. An instance serves one call."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.device_values: dict[str, DeviceArray] = {}  # by the name of their option

    def keep_value(self, value: DeviceArray, name: str) -> object:
        """Set aside an on, off or fill value that is on the device, and return a zero to stand for it in the plan."""
        self.device_values[name] = value = self.context.on_device(value, name)
        if value.ndim:
            raise ValueError(f"{name} must be a single value, not of shape {tuple(value.shape)}")
        return np.zeros((), self.dtype_of(value))[()]

    def read_array(self, value: object, name: str) -> DeviceArray:
        context = self.context
        return context.on_device(value, name) if context.owns(value) else context.from_numpy(as_array(value, name))

    def read_indices(self, value: object) -> DeviceArray | Array:
        if not self.context.owns(value):
            return self.context.from_symbolic(value) if self.context.is_symbolic(value) else as_indices(value)
        indices = self.context.on_device(value, "indices")
        if number_kind(dtype := self.dtype_of(indices)) != "int":
            raise not_integers_error(dtype)
        return indices

    def broadcast(self, parts: tuple[DeviceArray | Array, ...]) -> Sequence[DeviceArray | Array]:
        on_host = [part for part in parts if isinstance(part, np.ndarray)]
        if len(on_host) == len(parts):
            return broadcast_parts(on_host)
        on_device = self.upload_indices(parts)
        return self.context.broadcast(on_device) if len(parts) > 1 else on_device

    def upload_indices(self, parts: Sequence[DeviceArray | Array]) -> list[DeviceArray]:
        return [self.context.from_indices(part) if isinstance(part, np.ndarray) else part for part in parts]

    def read_label_array(self, value: object, options: OneHotOptions) -> DeviceArray:
        """The labels on the device, or an error if only the host can make this encoding."""
        if self.context.owns(value):
            labels = self.context.on_device(value, "indices")
        else:  # labels from the host come here if `out` or a value is on the device
            array = as_array(value, "indices")
            if array.dtype.kind not in "biuf":
                raise TypeError(
                    f"labels of dtype {array.dtype} cannot go to a device or into a trace: encode them on the CPU"
                )
            labels = self.context.from_indices(array)
        _check_device_can_encode(self.dtype_of(labels), options)
        return labels

    def read_out(self, out: object) -> DeviceArray:
        return self.context.on_device(out, "out")

    def dtype_of(self, array: DeviceArray) -> DType:
        return self.context.numpy_dtype(array.dtype)

    def is_symbolic(self, size: object) -> bool:
        return self.context.is_symbolic(size)

    def write(self, out: DeviceArray, result: object) -> None:
        self.context.write(out, result)


def _check_device_can_encode(labels_dtype: DType, options: OneHotOptions) -> None:
    classes, kind = options.classes, number_kind(labels_dtype)
    such_labels = "labels that are on a device or being traced"
    if kind not in ("int", "bool", "float"):
        raise TypeError(f"labels must be integers, bools or whole floats, not {labels_dtype}")
    if classes is not None and classes.alphabet is not None and kind != "int":
        raise TypeError(f"the classes are an alphabet, so the labels must be character codes, not {labels_dtype}")
    if as_flag(options.sparse, "sparse"):
        raise TypeError(f"sparse=True builds a SciPy array, so it cannot take {such_labels}")
    if classes is not None and (classes.channels or not (classes.are_integers or classes.alphabet)):
        raise TypeError(f"the classes of {such_labels} must be integers or an alphabet, not {classes}")
    if as_length(options) is not None:
        raise TypeError(f"length pads strings, so it cannot take {such_labels}")
