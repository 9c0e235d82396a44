"""The base of the adapters that place labels or blocks along a result's axes, and so must know how the axes move."""

from abc import abstractmethod
from typing import Any

import numpy as np

from hotgather._adapters.arrays import ArrayAdapter
from hotgather._adapters.base import Inputs, Run
from hotgather._adapters.convert import map_parts, read_array, read_indices
from hotgather._rules.arrays import as_array, as_indices
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions, Options
from hotgather._rules.types import Array, DType
from hotgather._rules.values import convert

_INTP = np.dtype(np.intp)
_FEW_ROWS = 10_000


class LabelledAdapter[LibraryArray](ArrayAdapter[LibraryArray]):
    """Each method converts its inputs, calls `run` and wraps the result. Any other operation gives a NumPy array."""

    def call(self, run: Run, inputs: Inputs, out: Array | None, options: Options) -> object:
        if isinstance(options, GatherOptions):
            return self.gather(run, inputs[0], inputs[1], out, options)
        if isinstance(options, OneHotOptions):
            return self.one_hot(run, inputs[0], out, options)
        if isinstance(options, DecodeOptions):
            return self.decode(run, inputs[0], options)
        return super().call(run, inputs, out, options)

    @abstractmethod
    def gather(self, run: Run, data: object, indices: object, out: Array | None, options: GatherOptions) -> object:
        """The axes follow a `Layout`. The data or the indices are of this library, or both are."""

    @abstractmethod
    def one_hot(self, run: Run, labels: LibraryArray, out: Array | None, options: OneHotOptions) -> object:
        """An axis of classes is added, or for `multi_hot` replaces the last."""

    @abstractmethod
    def decode(self, run: Run, encoded: LibraryArray, options: DecodeOptions) -> object:
        """Each row along an axis becomes one value."""


def is_small_take(inputs: Inputs, out: object, options: Options) -> bool:
    """Whether this is a plain `gather` by a few indices, for which a table's own `take` is quicker than our steps."""
    if type(options) is not GatherOptions or out is not None:
        return False
    indices = inputs[1]
    if type(indices) is not np.ndarray or indices.dtype is not _INTP or indices.ndim != 1 or indices.size > _FEW_ROWS:
        return False
    operation, axis, batch_dims, mode, wrap_negative, fill_value, ignore_index = options
    return (
        operation == "gather"
        and (axis is None or (type(axis) is int and axis == 0))
        and (type(batch_dims), type(mode)) == (int, str)
        and (batch_dims, mode) == (0, "raise")
        and wrap_negative is None
        and fill_value is None
        and ignore_index is None
    )


def is_lazy(value: object) -> bool:
    return hasattr(value, "__dask_graph__")


def as_gather_input(value: object, name: str) -> Array:
    """A gather's "data" or "indices" as a NumPy array, or as a Dask array if it is lazy."""
    array: Array = read_array(value, name)
    if is_lazy(array):
        return array
    return as_indices(array) if name == "indices" else as_array(array, name)


def as_gather_indices(indices: object, options: GatherOptions) -> Any:
    """The same for indices that may have nulls, or be in parts."""
    return map_parts(lambda part: as_gather_input(read_indices(part, options), "indices"), indices, options)


def refuse_rounded_times(values: object, chosen_dtype: DType) -> None:
    """pandas and xarray silently change a unit of time that they lack. This raises if a value changed with it."""
    if type(values) is np.ndarray and values.dtype.kind in "mM" and chosen_dtype != values.dtype:
        convert(values, chosen_dtype, "a labelled result")
