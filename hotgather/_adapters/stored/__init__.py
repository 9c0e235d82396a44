"""h5py datasets and Zarr arrays. A gather reads what it selects from them, and any other use reads them whole."""

from typing import Any

from hotgather._adapters.base import Adapter, Run, parts_of
from hotgather._adapters.labelled import LabelledAdapter, bare_indices
from hotgather._adapters.registry import adapter_for, find
from hotgather._adapters.sources import stand_in
from hotgather._adapters.stored.table import Stored
from hotgather._adapters.tensors import TensorAdapter
from hotgather._rules.plans import GatherOptions, Options


class StoredAdapter(Adapter):
    def unwrap(self, array: Any, name: str) -> Any:
        return as_stored(array, name).read_all()

    def flatten(self, data: Any) -> Any:
        table = as_stored(data, "data")
        return Stored(table.source, table.chunks, flat=True) if table.ndim else table.read_all().reshape(1)

    def apply(self, run: Run, inputs: tuple[Any, ...], out: Any, options: Options) -> Any:
        if not isinstance(options, GatherOptions) or adapter_for(inputs[0]) is not self:
            return super().apply(run, inputs, out, options)
        table, indices = as_stored(inputs[0], "data"), inputs[1]

        def read(_: Any, picks: Any, out: Any, options: GatherOptions) -> Any:
            return table.gather(bare_indices(picks, options), out, options)

        # As with a NumPy table, the library of the indices decides the kind of the result.
        owner = find(parts_of(indices))
        if isinstance(owner, LabelledAdapter):  # which would read all of the table itself
            return owner.gather(read, stand_in(table.shape, table.dtype), indices, out, options)
        result = read(table, indices, out, options)
        if isinstance(owner, TensorAdapter) and out is None:
            like = next(part for part in parts_of(indices) if adapter_for(part) is owner)
            return owner.wrap_result(result, like, options)
        return result


def as_stored(array: Any, name: str) -> Stored:
    if isinstance(array, Stored):
        return array
    if array.shape is None:
        raise ValueError(f"{name} is an empty HDF5 dataset, which has no shape")
    if array.dtype.shape:
        raise TypeError(f"{name} has dtype {array.dtype}, which has a shape of its own: read it with `[...]` first")
    try:
        chunks = array.chunks
    except NotImplementedError:  # Zarr's chunks may differ in size. The size is only a hint, so the largest will do.
        chunks = tuple(max(sizes, default=1) for sizes in array.read_chunk_sizes)
    return Stored(array, chunks)


adapter = StoredAdapter()
