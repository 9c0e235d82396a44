"""What an adapter provides. `unwrap` alone serves every operation and option; the rest is for what a library adds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from hotgather._adapters.registry import adapter_for, plain_array, unwrap
from hotgather._operations import on_library
from hotgather._rules.dummies import DummyOptions
from hotgather._rules.place import Place
from hotgather._rules.plans import GatherOptions, OneHotOptions, Options

type Run = Callable[..., Any]
"""Starts the call afresh: `run(*inputs, out, options)`."""

# Stands in for a missing index. It is outside every axis, even counted from the end.
NO_INDEX = -(2**63)


class Adapter(ABC):
    """Serves the arrays of one library."""

    # A library whose arrays can hold another's outranks it.
    rank = 0
    # What runs a call in the place that `place_for` gives.
    steps: ModuleType = on_library

    @abstractmethod
    def unwrap(self, array: Any, name: str) -> Any:
        """The values alone, as a NumPy or Dask array. `name` is the argument's, for errors."""

    def shortcut(self, run: Run, inputs: tuple[Any, ...], out: Any, options: Options) -> Any:
        """The result of a usual call, by fewer steps than `serve` takes; or None."""
        return None

    def place_for(self, arrays: Sequence[Any], options: Any) -> Place | None:
        """Where the call runs, if the CPU's kernels cannot read its arrays or values. The last array is `out`."""
        return None

    def around_device_call(self, run: Run, inputs: tuple[Any, ...], options: Options) -> Any:
        """The result of a call with no `out`, if it must start again inside a context of the library's; or None."""
        return None

    def for_encoding(self, options: OneHotOptions) -> OneHotOptions:
        """The options, with the defaults that hold for a result of this library."""
        return options

    def serve(self, run: Run, inputs: tuple[Any, ...], out: Any, options: Options) -> Any:
        """Run a call in which an input, or `out`, is of this library."""
        options = with_gather_defaults(inputs, options)
        if out is None or (owner := adapter_for(out)) is None:
            return self.apply(run, inputs, out, options)
        owner.write(out, lambda target: run(*inputs, target, options))
        return out

    def apply(self, run: Run, inputs: tuple[Any, ...], out: Any, options: Options) -> Any:
        """`serve` where `out` is NumPy's or None. As it is here, the result is a plain array."""
        if isinstance(options, GatherOptions):
            return run(unwrap(inputs[0], "data"), plain_indices(inputs[1], options), out, options)
        return run(*map(unwrap, inputs, options.inputs, strict=True), out, options)

    def write(self, out: Any, fill: Callable[[Any], Any]) -> None:
        """Call `fill` on the memory of `out`, an array of this library."""
        raise TypeError(f"out is an immutable or lazy {type(out).__name__}, with no memory to write to: use the result")

    def flatten(self, data: Any) -> Any:
        """The data of a gather along one axis."""
        self.unwrap(data, "data")  # so that an array which we refuse gets our error
        return data.reshape(-1)

    def unwrap_indices(self, indices: Any, options: GatherOptions) -> Any:
        """`unwrap` for a gather's indices."""
        return self.unwrap(indices, "indices")

    def for_gather(self, options: GatherOptions) -> GatherOptions:
        """The options, with the defaults that hold where the data or the indices are of this library."""
        return options

    def as_classes(self, array: Any) -> Any:
        """An array of this library as the argument `classes`, in a form whose items are exact."""
        return array

    def class_axis(self, encoded: Any, axis: Any) -> tuple[Any, list[Any] | range | None]:
        """For an encoder with this `axis`: the axis that has the classes, and their names there, if any."""
        return axis, None

    def get_dummies(self, data: Any, options: DummyOptions) -> Any:
        """A table of this library, or NotImplemented if it has none."""
        return NotImplemented

    def is_recording(self) -> bool:
        """Whether a trace of this library may be under way."""
        return False

    def refuse_recorded(self, array: Any, name: str) -> None:  # noqa: B027
        """Raise if the array is part of a trace or a gradient, which would miss what we do with its values."""


def flattened(data: Any) -> Any:
    owner = adapter_for(data)
    return plain_array(data, "data").reshape(-1) if owner is None else owner.flatten(data)


def with_gather_defaults(inputs: tuple[Any, ...], options: Any) -> Any:
    if isinstance(options, GatherOptions):
        for array in (inputs[0], *parts_of(inputs[1])):
            if (owner := adapter_for(array)) is not None:
                options = owner.for_gather(options)
    return options


def plain_indices(indices: Any, options: GatherOptions, convert: Callable[[Any], Any] = lambda part: part) -> Any:
    """Unwrap and convert a gather's indices, which for `gather_nd` may be a tuple of arrays."""

    def plain(part: Any) -> Any:
        owner = adapter_for(part)
        return convert(part if owner is None else owner.unwrap_indices(part, options))

    return tuple(map(plain, indices)) if options.is_in_parts(indices) else plain(indices)


def parts_of(indices: Any) -> tuple[Any, ...]:
    return indices if isinstance(indices, tuple) else (indices,)


def refuse_device(name: str, device: Any, remedy: str) -> TypeError:
    return TypeError(f"{name} is on the device {device}, but here it must be read on the CPU: pass {remedy}")
