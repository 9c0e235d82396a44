"""Pairing DataArrays up by their labels: an `out` with the result, and data with indices."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from hotgather._adapters.labelled import is_lazy


def memory_of(out: Any, dims: Sequence[Hashable], coords: Any) -> Any:
    """The memory of `out`, with its axes in the order of a result that has these dimensions and coordinates."""
    if set(out.dims) != set(dims):
        raise ValueError(f"out has the dimensions {out.dims}, but the result has {tuple(dims)}")
    if coords and out.coords:
        refuse_other_coords(xr.Dataset(coords=coords).coords, out.coords, "the result and out")
    memory = out.data
    if not isinstance(memory, np.ndarray):
        return memory if out.dims == tuple(dims) else out.transpose(*dims).data
    # A file that is opened with `cache=False` gives a new copy each time.
    if isinstance(out.variable, xr.IndexVariable) or (memory.size and not np.may_share_memory(memory, out.data)):
        raise ValueError("out is an index or is read from its file on each use, so a write would be lost: `.load()` it")
    return memory.transpose(out.get_axis_num(dims))


def refuse_other_coords(first: Any, second: Any, owners: str) -> None:
    """xarray compares only indexes. Scalars label no position, and to compare lazy ones would compute them."""
    for name in set(first) & set(second):
        ours, theirs = first[name].variable, second[name].variable
        if not ours.ndim or set(ours.dims) != set(theirs.dims) or is_lazy(ours.data) or is_lazy(theirs.data):
            continue
        if not ours.to_base_variable().equals(theirs.to_base_variable().transpose(*ours.dims)):
            raise ValueError(f"cannot align {owners}: their coordinate {name!r} differs")
