"""DataArrays whose values are still in their file, and must stay there."""

import numpy as np
import xarray as xr
from xarray.core.indexing import ExplicitlyIndexed

from hotgather._adapters.labelled import as_gather_input
from hotgather._adapters.registry import adapter_for
from hotgather._adapters.stored import adapter as stored
from hotgather._adapters.stored.table import StoredTable
from hotgather._rules.types import Array


def data_without_loading(array: xr.DataArray) -> object:
    """`array.data`, or a `StoredTable` if that would read a file."""
    if not _is_unloaded(array.variable):
        return array.data
    chunks = array.encoding.get("preferred_chunks", {})
    # A chunk size is only a hint, which may be absent, or be a tuple of uneven sizes.
    return StoredTable(array.variable, tuple(int(np.max(chunks.get(dim, 1))) or 1 for dim in array.dims))


def read_gather_data(data: object) -> Array | StoredTable:
    """`as_gather_input` for a gather's data, but a stored table stays unread."""
    values = data_without_loading(data) if isinstance(data, xr.DataArray) else data
    if adapter_for(values) is not stored.adapter:
        return as_gather_input(values, "data")
    return stored.as_stored(values, "data")


def _is_unloaded(variable: xr.Variable) -> bool:
    try:  # xarray has no public way to ask
        is_lazy = not variable._in_memory and isinstance(variable._data, ExplicitlyIndexed)
    except AttributeError as error:
        raise ImportError(f"hotgather cannot tell whether an array of xarray {xr.__version__} is loaded") from error
    return is_lazy and isinstance(variable.dtype, np.dtype)
