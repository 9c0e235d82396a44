"""An array library and a device, as the back end sees them. A subclass hands work to better operators."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hotgather._rules.device import DeviceContext
from hotgather._rules.types import Array, DType


class Library(DeviceContext):
    def __init__(self, xp: Any, device: Any) -> None:
        self.xp, self.device = xp, device

    # Dtypes and values

    @cached_property
    def _dtypes(self) -> dict[str, Any]:
        listed = self.xp.__array_namespace_info__().dtypes(device=self.device)
        return {**listed, "float16": self.xp.float16} if hasattr(self.xp, "float16") else dict(listed)

    @cached_property
    def index_dtype(self) -> DType:
        return np.dtype(np.int64 if "int64" in self._dtypes else np.int32)

    def numpy_dtype(self, dtype: Any) -> DType:
        if isinstance(dtype, np.dtype):
            return dtype
        if (name := next((name for name, own in self._dtypes.items() if own == dtype), None)) is None:
            raise TypeError(f"{dtype} has no counterpart in NumPy, so hotgather cannot handle it")
        return np.dtype(name)

    def own_dtype(self, dtype: DType) -> Any:
        if dtype.name not in self._dtypes:
            raise TypeError(f"an array on the device {self.device} cannot hold dtype {dtype}: pass another dtype")
        return self._dtypes[dtype.name]

    def astype(self, array: Any, dtype: DType) -> Any:
        return self.xp.astype(array, self.own_dtype(dtype), copy=False)

    def from_numpy(self, array: Array) -> Any:
        dtype = self.own_dtype(array.dtype)
        return self.xp.asarray(array.astype(array.dtype.newbyteorder("=")), dtype=dtype, device=self.device)

    def from_indices(self, array: Array) -> Any:
        """Python's ints are int64 to NumPy, which a library may lack."""
        is_narrowed = array.dtype == np.int64 and np.array_equal(array, narrow := array.astype(self.index_dtype))
        return self.from_numpy(narrow if is_narrowed else array)

    def to_numpy(self, array: Any) -> Array:
        """To name a bad index, once the call has failed."""
        return np.from_dlpack(array, device="cpu")

    def on_device(self, array: Any, name: str) -> Any:
        if array.device != self.device:
            raise TypeError(f"{name} is on the device {array.device}, but another argument is on {self.device}")
        return array

    def plain_option(self, value: Any, name: str) -> Any:
        is_own_dtype = name == "dtype" and type(value).__module__.partition(".")[0] == self.xp.__name__
        return self.numpy_dtype(value) if is_own_dtype else value

    def item(self, value: Any, dtype: DType) -> Any:
        """A 0-d array, from a number or any 0-d array. A number needs no copy to the device."""
        if self.owns(value):
            return self.astype(value, dtype)
        number = value.item() if isinstance(value, np.ndarray) else value
        return self.xp.full((), number, dtype=self.own_dtype(dtype), device=self.device)

    def ramp(self, size: Any, axis: int, ndim: int) -> Any:
        """0, 1, 2 and so on along one of so many axes."""
        ramp = self.xp.arange(size, dtype=self.own_dtype(self.index_dtype), device=self.device)
        return ramp[(None,) * axis + (slice(None),) + (None,) * (ndim - axis - 1)]

    def broadcast(self, arrays: Sequence[Any]) -> Sequence[Any]:
        return tuple(self.xp.broadcast_arrays(*arrays))

    def comparable(self, array: Any) -> Any:
        """An array with the same order and the same equal items, which the library compares exactly."""
        return array

    def unstack(self, array: Any) -> Sequence[Any]:
        return [array[..., at] for at in range(array.shape[-1])]

    def where(self, condition: Any, first: Any, second: Any) -> Any:
        """For arrays of the result's dtype, which may be any."""
        return self.xp.where(condition, first, second)

    def with_accurate_gradient(self, gather: Callable[..., Any], data: Any, positions: Sequence[Any]) -> Any:
        """`gather(data, *positions)`. A gradient in half precision must be summed in float32, or it would stall."""
        return gather(data, *positions)

    # The two ways to look at values

    def check(self, positions: Any, bad: Any, make_error: Callable[[], Exception], problem: str) -> Any:
        """Return the positions, once no element of `bad` is true. `problem` is the problem, for a graph's own error."""
        if self.xp.any(bad):
            raise make_error()
        return positions

    def read_numbers(self, numbers: Any) -> Sequence[int] | None:
        """The items of a flat array of integers, or None if a trace cannot depend on them."""
        return self.to_numpy(numbers).tolist()  # type: ignore[no-any-return]

    # Moving items. Every position is in range.

    def takes(self, data: Any) -> bool:
        """Whether `take` and `take_along_axis` serve this array. If not, `index` does."""
        return True

    def take(self, data: Any, positions: Any, axis: int) -> Any:
        return self.xp.take(data, positions, axis=axis)

    def take_along_axis(self, data: Any, positions: Any, axis: int) -> Any:
        return self.xp.take_along_axis(data, positions, axis=axis)

    def take_cropped(self, data: Any, positions: Any, axis: int) -> Any:
        """`take_along_axis` where the data may be the larger on the other axes."""
        crop = tuple(slice(None if at == axis else size) for at, size in enumerate(positions.shape))
        return self.take_along_axis(data[crop], positions, axis)

    def index(self, data: Any, keys: Sequence[Any]) -> Any:
        """`data[*keys]`. The standard allows that only with a key for every axis, so those with keys are merged."""
        xp, flat, count = self.xp, keys[0], data.shape[0]
        for key, size in zip(keys[1:], data.shape[1:], strict=False):
            flat, count = flat * size + key, count * size
        trailing = data.shape[len(keys) :]
        rows = self.take(xp.reshape(data, (count, *trailing)), xp.reshape(flat, (-1,)), 0)
        return xp.reshape(rows, (*flat.shape, *trailing))

    def one_hot(self, columns: Any, depth: Any, axis: int, on: Any, off: Any) -> Any:
        """A one-hot. `columns` has one element on `axis`, and may be out of range. `off` is 0-d, or has its shape."""
        return self.where(columns == self.ramp(depth, axis, columns.ndim), on, off)

    def multi_hot_mask(self, columns: Any, depth: Any) -> Any:
        """For each class, whether any column along the last axis is that. They may be out of range."""
        ramp = self.ramp(depth, 0, 1)
        hits = self.xp.zeros((*columns.shape[:-1], depth), dtype=self.xp.bool, device=self.device)
        for at in range(columns.shape[-1]):  # all at once would take that many times the result's memory
            hits = hits | (columns[..., at : at + 1] == ramp)
        return hits

    def write(self, out: Any, result: Any) -> None:
        out[...] = result
