"""Libraries whose arrays are bare memory, with no labels, which NumPy can share."""

from abc import abstractmethod
from typing import Any

import numpy as np

from hotgather._adapters._base import Adapter, RunDecode, RunGather, RunOneHot, parts_of, plain_indices
from hotgather._adapters._registry import adapter_for
from hotgather._options import GatherOptions, OneHotOptions


class TensorAdapter(Adapter):
    @abstractmethod
    def wrap(self, result: Any, like: Any) -> Any:
        """A NumPy array as an array of this library, or None if the library cannot hold its dtype."""

    @abstractmethod
    def refuse_dtype(self, dtype: Any) -> TypeError: ...

    def decode(self, run: RunDecode, encoded: Any, axis: Any) -> Any:
        return self._wrap_if_held(run(self.unwrap(encoded, "encoded"), axis=axis), encoded)

    def _gather(self, run: RunGather, data: Any, indices: Any, out: Any, options: GatherOptions) -> Any:
        if adapter_for(data) is self:
            like, data = data, self.unwrap(data, "data")
        else:
            like = next(part for part in parts_of(indices) if adapter_for(part) is self)
        result = run(data, plain_indices(indices, options), out, options)
        return self._wrap_if_held(result, like) if out is None else out

    def _one_hot(self, run: RunOneHot, labels: Any, out: Any, options: OneHotOptions) -> Any:
        result = run(self.unwrap(labels, "indices"), out, options)
        if out is not None or options.sparse:
            return result
        wrapped = self.wrap(result, labels)
        if wrapped is None:
            raise self.refuse_dtype(result.dtype)
        return wrapped

    def _wrap_if_held(self, result: Any, like: Any) -> Any:
        """Values from a NumPy table keep their dtype, so those that the library cannot hold stay NumPy's."""
        if type(result) is np.ndarray:
            wrapped = self.wrap(result, like)
        else:
            wrapped = self.wrap(np.asarray(result), like) if isinstance(result, np.generic) else None
        return result if wrapped is None else wrapped
