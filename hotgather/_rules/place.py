"""Where a call's arrays are, when the CPU's kernels cannot read them: a device, or a trace."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from hotgather._rules.types import Array, DType


class Place:
    """What it takes to bring a call's arguments there. A back end's subclass adds what it computes with."""

    def owns(self, value: Any) -> bool:
        """Whether the value is an array that stays here. Any other is read by NumPy."""
        raise NotImplementedError

    def placed(self, array: Any, name: str) -> Any:
        """An array that it owns, on the call's device; or an error."""
        raise NotImplementedError

    def from_numpy(self, array: Array) -> Any:
        raise NotImplementedError

    def from_indices(self, array: Array) -> Any:
        return self.from_numpy(array)

    def numpy_dtype(self, dtype: Any) -> DType:
        raise NotImplementedError

    def write(self, out: Any, result: Any) -> None:
        raise NotImplementedError

    def running(self) -> AbstractContextManager[Any]:
        """The context of a whole call."""
        return nullcontext()

    def is_size(self, value: Any) -> bool:
        """Whether the value is a tracer's symbol for a size."""
        return False

    def from_size(self, size: Any) -> Any:
        """Such a symbol as a 0-d array."""
        raise NotImplementedError

    def plain_option(self, value: Any, name: str) -> Any:
        """An option that is the library's own symbol, dtype or value on the host, as Python or NumPy has it."""
        return value
