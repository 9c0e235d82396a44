"""The base of the adapters whose arrays have no labels. All operations are alike to them."""

import numpy as np

from hotgather._adapters.base import Adapter, Inputs, Run, parts_of
from hotgather._adapters.convert import read_inputs
from hotgather._adapters.registry import adapter_for
from hotgather._rules.plans import OneHotOptions, Options
from hotgather._rules.types import Array, DType


class ArrayAdapter[LibraryArray](Adapter[LibraryArray]):
    def call(self, run: Run, inputs: Inputs, out: Array | None, options: Options) -> object:
        result = run(*read_inputs(inputs, options), out, options)
        return self.wrap_result(result, inputs, options) if out is None else out

    def wrap_result(self, result: object, inputs: Inputs, options: Options) -> object:
        """A dtype that the library lacks is an error if the call chose it. Values from a NumPy table stay NumPy's."""
        if type(result) is not np.ndarray and not isinstance(result, np.generic):
            return result
        like = next((part for value in inputs for part in parts_of(value) if adapter_for(part) is self), inputs[0])
        wrapped = self.wrap(result, like)
        if wrapped is None and isinstance(options, OneHotOptions):
            raise self.refuse_dtype(result.dtype)
        return result if wrapped is None else wrapped

    def wrap(self, result: Array | np.generic, like: LibraryArray) -> object | None:
        """The result as an array of this library, or None if that lacks its dtype. By default it stays NumPy's."""
        return result

    def refuse_dtype(self, dtype: DType) -> TypeError:
        return TypeError(f"the result cannot have dtype {dtype}: pass another dtype")
