"""What an adapter does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from hotgather._rules.device import DeviceBackend
from hotgather._rules.plans import GatherOptions, Options
from hotgather._rules.types import Array

type Run = Callable[..., Any]
"""Runs the operation on converted arguments: `run(*inputs, out, options)`."""

type Inputs = tuple[Any, ...]
"""The arrays of a call, such as the data and the indices, as the user gave them."""

# Stands in for a missing index. It is outside every axis, even counted from the end.
NO_INDEX = -(2**63)


class Adapter[LibraryArray](ABC):
    """Converts the arrays of one library. Subclass `ArrayAdapter` or `LabelledAdapter`, which have `call`."""

    # If a call mixes libraries, the adapter with the highest priority handles it, and decides the type of the result.
    priority = 0
    # Whether its arrays hold those of other libraries, as xarray's and Dask's do. Its `run` then takes any of them.
    holds_other_arrays = False
    # Whether `call` takes an `out` of this library as it is, to match it with the result by its labels.
    takes_own_out = False

    # Reading arguments

    @abstractmethod
    def read_array(self, array: LibraryArray, name: str) -> Array:
        """The values alone, as a NumPy array, or as a Dask array if they are lazy. `name` is for errors."""

    def read_indices(self, indices: LibraryArray, options: GatherOptions) -> Array:
        """`read_array` for a gather's indices, among which a table may have nulls."""
        return self.read_array(indices, "indices")

    def read_classes(self, array: LibraryArray) -> object:
        """The argument `classes`, in a form whose items are exact."""
        return array

    def flatten(self, data: LibraryArray) -> object:
        """The data in one dimension, for `take_along_axis` with `axis=None`."""
        return self.read_array(data, "data").reshape(-1)

    def with_gather_defaults(self, options: GatherOptions) -> GatherOptions:
        """The options, with the defaults that hold if the data or the indices are of this library."""
        return options

    def writing_to(self, out: LibraryArray) -> AbstractContextManager[Array]:
        """The memory of `out`, for the time of a call."""
        raise TypeError(f"out is an immutable or lazy {type(out).__name__}, with no memory to write to: use the result")

    # Running a call

    @abstractmethod
    def call(self, run: Run, inputs: Inputs, out: Array | None, options: Options) -> object:
        """Convert the inputs, run the operation on the host, and wrap its result."""

    def fast_call(self, run: Run, inputs: Inputs, out: object, options: Options) -> object | None:
        """The result of a usual call, by fewer steps than the dispatcher takes. None leaves the call to those."""
        return None

    def device_backend(self, arrays: Sequence[object], options: Options) -> DeviceBackend[Any] | None:
        """The back end for a call whose arrays or values NumPy cannot read, or else None. The last array is `out`."""
        return None

    def call_on_device(self, run: Run, inputs: Inputs, out: object, options: Options) -> object:
        """Run the operation on that back end."""
        return run(*inputs, out, options)

    # Other public functions

    def class_axis(self, encoded: LibraryArray, axis: int | str) -> tuple[int | str, list[object] | range | None]:
        """For `OneHot.decode` with this `axis`: the axis that has the classes, and their names there, if any."""
        return axis, None

    def as_lazy_table(self, data: LibraryArray) -> Any:
        """A `LazyTable` if the data is one, or else None."""
        return None

    # Traces and gradients

    def is_recording(self) -> bool:
        """Whether a trace of this library may be under way."""
        return False

    def refuse_recorded(self, array: LibraryArray, name: str) -> None:  # noqa: B027
        """Raise if the array is part of a trace or a gradient, which would miss what we do with its values."""


type AnyAdapter = Adapter[Any]


def parts_of(indices: object) -> tuple[Any, ...]:
    """The arrays of a gather's indices, of which `gather_nd` takes a tuple."""
    return indices if isinstance(indices, tuple) else (indices,)


def refuse_device(name: str, device: object, remedy: str) -> TypeError:
    return TypeError(f"{name} is on the device {device}, but here it must be read on the CPU: pass {remedy}")
