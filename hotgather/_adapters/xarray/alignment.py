"""Aligning DataArrays by their dimensions and coordinates: an `out` with the result, and data with indices."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import xarray as xr

from hotgather._adapters.labelled import is_lazy

type Coords = Mapping[Hashable, object]


def aligned_out_data(out: xr.DataArray, dims: Sequence[Hashable], coords: Coords) -> object:
    """A view of `out.data`, with its axes in the order of a result that has these dimensions and coordinates."""
    if set(out.dims) != set(dims):
        raise ValueError(f"out has the dimensions {out.dims}, but the result has {tuple(dims)}")
    if coords and out.coords:
        require_equal_coords(xr.Dataset(coords=coords).coords, out.coords, "the result and out")
    data = out.data
    if not isinstance(data, np.ndarray):
        return data if out.dims == tuple(dims) else out.transpose(*dims).data
    # A file that is opened with `cache=False` gives a new copy each time.
    if isinstance(out.variable, xr.IndexVariable) or (data.size and not np.may_share_memory(data, out.data)):
        raise ValueError("out is an index or is read from its file on each use, so a write would be lost: `.load()` it")
    return data.transpose(out.get_axis_num(dims))


def require_equal_coords(first: xr.Coordinates, second: xr.Coordinates, owners: str) -> None:
    """xarray compares only indexes, so this compares the other coordinates too."""
    for name in set(first) & set(second):
        ours, theirs = first[name].variable, second[name].variable
        # A scalar coordinate labels no position, and comparing lazy ones would compute them.
        if not ours.ndim or set(ours.dims) != set(theirs.dims) or is_lazy(ours.data) or is_lazy(theirs.data):
            continue
        if not ours.to_base_variable().equals(theirs.to_base_variable().transpose(*ours.dims)):
            raise ValueError(f"cannot align {owners}: their coordinate {name!r} differs")
