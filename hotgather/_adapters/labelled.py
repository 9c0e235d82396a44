"""Libraries that must place labels or blocks along a result's axes, and so must know what an operation does."""

from abc import abstractmethod
from typing import Any

import numpy as np

from hotgather._adapters.base import Adapter, Run, plain_indices
from hotgather._adapters.registry import unwrap
from hotgather._rules.arrays import as_array, as_indices
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions, Options
from hotgather._rules.values import convert


class LabelledAdapter(Adapter):
    """It knows three ways in which axes move. Any other operation gives a plain array."""

    def apply(self, run: Run, inputs: tuple[Any, ...], out: Any, options: Options) -> Any:
        if isinstance(options, GatherOptions):
            return self.gather(run, inputs[0], inputs[1], out, options)
        if isinstance(options, OneHotOptions):
            return self.one_hot(run, inputs[0], out, options)
        if isinstance(options, DecodeOptions):
            return self.decode(run, inputs[0], options)
        return super().apply(run, inputs, out, options)

    @abstractmethod
    def gather(self, run: Run, data: Any, indices: Any, out: Any, options: GatherOptions) -> Any:
        """The axes follow a `Layout`."""

    @abstractmethod
    def one_hot(self, run: Run, labels: Any, out: Any, options: OneHotOptions) -> Any:
        """An axis of classes is added, or replaces the last."""

    @abstractmethod
    def decode(self, run: Run, encoded: Any, options: DecodeOptions) -> Any:
        """Each row along an axis becomes one value."""


def is_lazy(value: Any) -> bool:
    return hasattr(value, "__dask_graph__")


def bare(value: Any, name: str) -> Any:
    """A gather's "data" or "indices" as a Dask array if it is lazy, and else as the array that the core would use."""
    value = unwrap(value, name)
    if is_lazy(value):
        return value
    return as_indices(value) if name == "indices" else as_array(value, name)


def bare_indices(indices: Any, options: GatherOptions) -> Any:
    return plain_indices(indices, options, lambda part: bare(part, "indices"))


def refuse_rounded_times(values: Any, held: Any) -> None:
    """pandas and xarray silently change a unit of time that they lack. `held` is the dtype that they chose."""
    if type(values) is np.ndarray and values.dtype.kind in "mM" and held != values.dtype:
        convert(values, held, "a labelled result")
