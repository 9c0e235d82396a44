"""The operators of one array library on one device. A subclass overrides those that its library does better."""

from collections.abc import Callable, Sequence
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from hotgather._rules.device import DeviceContext
from hotgather._rules.types import Array, DeviceArray, DType


class Library(DeviceContext):
    def __init__(self, xp: ModuleType, device: Any) -> None:
        self.xp, self.device = xp, device

    # Dtypes and values

    @cached_property
    def _dtypes(self) -> dict[str, object]:
        listed = self.xp.__array_namespace_info__().dtypes(device=self.device)
        return {**listed, "float16": self.xp.float16} if hasattr(self.xp, "float16") else dict(listed)

    @cached_property
    def index_dtype(self) -> DType:
        return np.dtype(np.int64 if "int64" in self._dtypes else np.int32)

    def numpy_dtype(self, dtype: object) -> DType:
        if isinstance(dtype, np.dtype):
            return dtype
        if (name := next((name for name, own in self._dtypes.items() if own == dtype), None)) is None:
            raise TypeError(f"{dtype} has no counterpart in NumPy, so hotgather cannot handle it")
        return np.dtype(name)

    def own_dtype(self, dtype: DType) -> object:
        if dtype.name not in self._dtypes:
            raise TypeError(f"an array on the device {self.device} cannot hold dtype {dtype}: pass another dtype")
        return self._dtypes[dtype.name]

    def astype(self, array: DeviceArray, dtype: DType) -> DeviceArray:
        return self.xp.astype(array, self.own_dtype(dtype), copy=False)

    def from_numpy(self, array: Array) -> DeviceArray:
        dtype = self.own_dtype(array.dtype)
        return self.xp.asarray(array.astype(array.dtype.newbyteorder("=")), dtype=dtype, device=self.device)

    def from_indices(self, array: Array) -> DeviceArray:
        """NumPy makes int64 of Python's ints. A library may lack that dtype, so they are narrowed where they fit."""
        if array.dtype == np.int64:
            narrowed = array.astype(self.index_dtype)
            if np.array_equal(array, narrowed):
                return self.from_numpy(narrowed)
        return self.from_numpy(array)

    def to_numpy(self, array: DeviceArray) -> Array:
        """This waits for the device. It is used to find the depth, and to name a bad index once a call has failed."""
        return np.from_dlpack(array, device="cpu")

    def on_device(self, array: DeviceArray, name: str) -> DeviceArray:
        if array.device != self.device:
            raise TypeError(f"{name} is on the device {array.device}, but another argument is on {self.device}")
        return array

    def plain_option(self, value: object, name: str) -> object:
        is_own_dtype = name == "dtype" and type(value).__module__.partition(".")[0] == self.xp.__name__
        return self.numpy_dtype(value) if is_own_dtype else value

    def item(self, value: object, dtype: DType) -> DeviceArray:
        """A 0-d array, from a number or any 0-d array. A number needs no copy to the device."""
        if self.owns(value):
            return self.astype(value, dtype)
        number = value.item() if isinstance(value, np.ndarray) else value
        return self.xp.full((), number, dtype=self.own_dtype(dtype), device=self.device)

    def ramp(self, size: int, axis: int, ndim: int) -> DeviceArray:
        """The numbers below `size` along one axis of an array whose other axes have one element."""
        ramp = self.xp.arange(size, dtype=self.own_dtype(self.index_dtype), device=self.device)
        return ramp[(None,) * axis + (slice(None),) + (None,) * (ndim - axis - 1)]

    def broadcast(self, arrays: Sequence[DeviceArray]) -> Sequence[DeviceArray]:
        return tuple(self.xp.broadcast_arrays(*arrays))

    def comparable(self, array: DeviceArray) -> DeviceArray:
        """An array with the same order and the same equal items, which the library compares exactly."""
        return array

    def unstack(self, array: DeviceArray) -> Sequence[DeviceArray]:
        return [array[..., at] for at in range(array.shape[-1])]

    def where(self, condition: DeviceArray, first: DeviceArray, second: DeviceArray) -> DeviceArray:
        """Like `xp.where`, but it must accept every dtype that a result can have."""
        return self.xp.where(condition, first, second)

    def with_accurate_gradient(
        self, gather: Callable[..., DeviceArray], data: DeviceArray, positions: Sequence[DeviceArray]
    ) -> DeviceArray:
        """`gather(data, *positions)`. A gradient in half precision must be summed in float32, or it would stall."""
        return gather(data, *positions)

    # The two ways to look at values

    def check(
        self, positions: DeviceArray, bad: DeviceArray, make_error: Callable[[], Exception], problem: str
    ) -> DeviceArray:
        """Return the positions, once no element of `bad` is true. A graph's own error names the `problem`."""
        if self.xp.any(bad):
            raise make_error()
        return positions

    def read_numbers(self, numbers: DeviceArray) -> Sequence[int] | None:
        """The items of a flat array of integers, or None if a trace cannot depend on them."""
        return self.to_numpy(numbers).tolist()  # type: ignore[no-any-return]

    # Moving items. Every position is in range.

    def can_take(self, data: DeviceArray) -> bool:
        """Whether `take` and `take_along_axis` accept this array's dtype. If they do not, `index` is used."""
        return True

    def take(self, data: DeviceArray, positions: DeviceArray, axis: int) -> DeviceArray:
        return self.xp.take(data, positions, axis=axis)

    def take_along_axis(self, data: DeviceArray, positions: DeviceArray, axis: int) -> DeviceArray:
        return self.xp.take_along_axis(data, positions, axis=axis)

    def take_cropped(self, data: DeviceArray, positions: DeviceArray, axis: int) -> DeviceArray:
        """`take_along_axis` where the data may be the larger on the other axes."""
        crop = tuple(slice(None if at == axis else size) for at, size in enumerate(positions.shape))
        return self.take_along_axis(data[crop], positions, axis)

    def index(self, data: DeviceArray, keys: Sequence[DeviceArray]) -> DeviceArray:
        """`data[*keys]`. The standard allows that only with a key for every axis, so those with keys are merged."""
        xp, flat, count = self.xp, keys[0], data.shape[0]
        for key, size in zip(keys[1:], data.shape[1:], strict=False):
            flat, count = flat * size + key, count * size
        trailing = data.shape[len(keys) :]
        rows = self.take(xp.reshape(data, (count, *trailing)), xp.reshape(flat, (-1,)), 0)
        return xp.reshape(rows, (*flat.shape, *trailing))

    def one_hot(self, columns: DeviceArray, depth: int, axis: int, on: DeviceArray, off: DeviceArray) -> DeviceArray:
        """A one-hot. `columns` has one element on `axis`, and may be out of range. `off` is 0-d, or has its shape."""
        return self.where(columns == self.ramp(depth, axis, columns.ndim), on, off)

    def multi_hot_mask(self, columns: DeviceArray, depth: int) -> DeviceArray:
        """For each class, whether it is among the columns along the last axis. Those out of range are left out."""
        ramp = self.ramp(depth, 0, 1)
        hits = self.xp.zeros((*columns.shape[:-1], depth), dtype=self.xp.bool, device=self.device)
        for at in range(columns.shape[-1]):  # all at once would take that many times the result's memory
            hits = hits | (columns[..., at : at + 1] == ramp)
        return hits

    def write(self, out: DeviceArray, result: DeviceArray) -> None:
        out[...] = result
