"""h5py datasets and Zarr arrays. A gather reads what it selects from them, and any other use reads them whole."""

from typing import Any

import numpy as np

from hotgather._adapters.arrays import ArrayAdapter
from hotgather._adapters.base import Inputs, Run, parts_of
from hotgather._adapters.labelled import LabelledAdapter, as_gather_indices
from hotgather._adapters.registry import adapter_for, choose_adapter
from hotgather._adapters.stored.table import StoredTable
from hotgather._rules.plans import GatherOptions, Options
from hotgather._rules.types import Array


class StoredAdapter(ArrayAdapter[object]):
    def read_array(self, array: object, name: str) -> Array:
        return as_stored(array, name).read_all()

    def flatten(self, data: object) -> StoredTable | Array:
        table = as_stored(data, "data")
        if table.ndim == 0:
            return table.read_all().reshape(1)
        return StoredTable(table.source, table.chunks, flat=True)

    def call(self, run: Run, inputs: Inputs, out: Array | None, options: Options) -> object:
        if not isinstance(options, GatherOptions) or adapter_for(inputs[0]) is not self:
            return super().call(run, inputs, out, options)
        table, indices = as_stored(inputs[0], "data"), inputs[1]

        def read_selection(_: object, indices: object, out: Array | None, options: GatherOptions) -> object:
            return table.gather(as_gather_indices(indices, options), out, options)

        # As with a NumPy table, the library of the indices decides the type of the result.
        index_adapter = choose_adapter(parts_of(indices))
        if isinstance(index_adapter, LabelledAdapter):  # it would read the whole table, so it gets a placeholder
            placeholder = np.broadcast_to(np.zeros((), table.dtype), table.shape)
            return index_adapter.gather(read_selection, placeholder, indices, out, options)
        result = read_selection(table, indices, out, options)
        if isinstance(index_adapter, ArrayAdapter) and out is None:
            return index_adapter.wrap_result(result, inputs, options)
        return result


def as_stored(array: Any, name: str) -> StoredTable:
    if isinstance(array, StoredTable):
        return array
    if array.shape is None:
        raise ValueError(f"{name} is an empty HDF5 dataset, which has no shape")
    if array.dtype.shape:
        raise TypeError(f"{name} has dtype {array.dtype}, which has a shape of its own: read it with `[...]` first")
    try:
        chunks = array.chunks
    except NotImplementedError:  # Zarr's chunks may differ in size. The size is only a hint, so the largest will do.
        chunks = tuple(max(sizes, default=1) for sizes in array.read_chunk_sizes)
    return StoredTable(array, chunks)


adapter = StoredAdapter()
