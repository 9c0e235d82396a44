"""What every adapter provides, and the handling of `out` that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias

from hotgather._adapters._registry import adapter_for
from hotgather._options import GatherOptions, OneHotOptions

# The ways back into the core. Each dispatches afresh, so an adapter may hand on another library's array.
RunGather: TypeAlias = Callable[[Any, Any, Any, GatherOptions], Any]  # data, indices, out, options
RunOneHot: TypeAlias = Callable[[Any, Any, OneHotOptions], Any]  # labels, out, options
RunDecode: TypeAlias = Callable[..., Any]  # encoded, axis=axis


class Adapter(ABC):
    """Serves one library. In `_gather` and `_one_hot`, an input is of that library, and `out` is NumPy's or None."""

    # A library whose arrays can hold another's outranks it.
    rank = 0

    def gather(self, run: RunGather, data: Any, indices: Any, out: Any, options: GatherOptions) -> Any:
        options = with_index_defaults(indices, options)
        if out is None or (owner := adapter_for(out)) is None:
            return self._gather(run, data, indices, out, options)
        owner.write(out, lambda target: run(data, indices, target, options))
        return out

    def one_hot(self, run: RunOneHot, labels: Any, out: Any, options: OneHotOptions) -> Any:
        if out is None or (owner := adapter_for(out)) is None:
            return self._one_hot(run, labels, out, options)
        owner.write(out, lambda target: run(labels, target, options))
        return out

    def write(self, out: Any, fill: Callable[[Any], Any]) -> None:
        """Call `fill` on the memory of `out`, an array of this library."""
        raise TypeError(f"out is an immutable or lazy {type(out).__name__}, with no memory to write to: use the result")

    def class_axis(self, encoded: Any, axis: Any) -> tuple[Any, list[Any] | range | None]:
        """For an encoder with this `axis`: the axis that has the classes, and their names there, if any."""
        return axis, None

    def for_indices(self, options: GatherOptions) -> GatherOptions:
        """The options, with the defaults that hold for indices of this library."""
        return options

    def is_recording(self) -> bool:
        """Whether a trace of this library may be under way."""
        return False

    def refuse_recorded(self, array: Any, name: str) -> None:  # noqa: B027
        """Raise if the array is part of a trace or a gradient, which would miss what we do with its values."""

    def unwrap_indices(self, indices: Any, options: GatherOptions) -> Any:
        """`unwrap` for a gather's indices."""
        return self.unwrap(indices, "indices")

    @abstractmethod
    def unwrap(self, array: Any, name: str) -> Any:
        """The values alone, as a NumPy or Dask array. `name` is the argument's, for errors."""

    @abstractmethod
    def decode(self, run: RunDecode, encoded: Any, axis: Any) -> Any:
        """Apply `run`, which turns each row along `axis` into one value."""

    @abstractmethod
    def _gather(self, run: RunGather, data: Any, indices: Any, out: Any, options: GatherOptions) -> Any: ...

    @abstractmethod
    def _one_hot(self, run: RunOneHot, labels: Any, out: Any, options: OneHotOptions) -> Any: ...


def with_index_defaults(indices: Any, options: GatherOptions) -> GatherOptions:
    owner = adapter_for(indices)
    return options if owner is None else owner.for_indices(options)


def plain_indices(indices: Any, options: GatherOptions, convert: Callable[[Any], Any] = lambda part: part) -> Any:
    """Unwrap and convert a gather's indices, which for `gather_nd` may be a tuple of arrays."""

    def plain(part: Any) -> Any:
        owner = adapter_for(part)
        return convert(part if owner is None else owner.unwrap_indices(part, options))

    is_tuple = isinstance(indices, tuple) and options.operation == "gather_nd"
    return tuple(map(plain, indices)) if is_tuple else plain(indices)


def parts_of(indices: Any) -> tuple[Any, ...]:
    return indices if isinstance(indices, tuple) else (indices,)


def refuse_device(name: str, device: Any, remedy: str) -> TypeError:
    return TypeError(f"{name} is on the device {device}, and hotgather runs on the CPU only. To copy it, pass {remedy}")
