"""Libraries whose arrays are bare memory, with no labels, which NumPy can share. All operations are alike to them."""

from abc import abstractmethod
from typing import Any

import numpy as np

from hotgather._adapters.base import Adapter, Run, parts_of
from hotgather._adapters.registry import adapter_for
from hotgather._rules.plans import Options


class TensorAdapter(Adapter):
    @abstractmethod
    def wrap(self, result: Any, like: Any) -> Any:
        """A NumPy array as an array of this library, or None if the library cannot hold its dtype."""

    @abstractmethod
    def refuse_dtype(self, dtype: Any) -> TypeError: ...

    def apply(self, run: Run, inputs: tuple[Any, ...], out: Any, options: Options) -> Any:
        result = super().apply(run, inputs, out, options)
        if out is not None:
            return out
        like = next(part for value in inputs for part in parts_of(value) if adapter_for(part) is self)
        return self.wrap_result(result, like, options)

    def wrap_result(self, result: Any, like: Any, options: Options) -> Any:
        """A dtype that the library lacks is an error if the call chose it. Values from a NumPy table stay NumPy's."""
        if type(result) is np.ndarray:
            wrapped = self.wrap(result, like)
        elif isinstance(result, np.generic):
            wrapped = self.wrap(np.asarray(result), like)
        else:
            return result
        if wrapped is None and hasattr(options, "dtype"):
            raise self.refuse_dtype(result.dtype)
        return result if wrapped is None else wrapped
