"""xarray's DataArrays: axes by name, and coordinates that follow the values."""

import operator
from collections.abc import Hashable, Mapping, Sequence
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np
import xarray as xr

from hotgather._adapters.base import Inputs, Run, parts_of
from hotgather._adapters.convert import flatten, read_array, read_indices
from hotgather._adapters.labelled import LabelledAdapter, as_gather_indices, is_lazy, refuse_rounded_times
from hotgather._adapters.sources import IndexArrays
from hotgather._adapters.xarray.alignment import Coords, aligned_out_data, require_equal_coords
from hotgather._adapters.xarray.unloaded import data_without_loading, read_gather_data
from hotgather._rules.errors import OutOfRangeError
from hotgather._rules.gather_shapes import GatherShapes, gather_shapes
from hotgather._rules.layout import ABSENT, Layout, as_axis
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions, Options
from hotgather._rules.types import Array

_CLASS_DIM = "class"


class XarrayAdapter(LabelledAdapter[xr.DataArray]):
    priority = 2
    holds_other_arrays = True
    takes_own_out = True

    # A DataArray may wrap any library's array, or something that only the operation can judge.
    def read_array(self, array: xr.DataArray, name: str) -> Any:
        return read_array(array.data, name)

    def read_indices(self, indices: xr.DataArray, options: GatherOptions) -> Any:
        return read_indices(indices.data, options)

    def flatten(self, data: xr.DataArray) -> xr.DataArray:
        return _wrap(flatten(data_without_loading(data)), None, ["dim_0"], None)

    def call(self, run: Run, inputs: Inputs, out: Array | xr.DataArray | None, options: Options) -> object:
        """A DataArray as `out` is matched with the result by the names of its dimensions."""
        if isinstance(out, xr.DataArray):
            if isinstance(options, OneHotOptions):
                _one_hot_into(run, inputs[0], out, options)
                return out
            if not any(isinstance(part, xr.DataArray) for value in inputs for part in parts_of(value)):
                run(*inputs, aligned_out_data(out, out.dims, {}), options)  # the result has no names to match
                return out
        return super().call(run, inputs, out, options)

    def class_axis(self, encoded: xr.DataArray, axis: int | str) -> tuple[int | str, list[object] | None]:
        if not isinstance(axis, str) and _CLASS_DIM in encoded.dims:
            axis = _CLASS_DIM  # the encoder gave it this name, and it may have been transposed since
        dim = encoded.dims[as_axis(_axis_number(encoded, axis), encoded.ndim)]
        if dim not in encoded.coords:
            return axis, None
        names = encoded[dim].variable
        nulls = names.isnull().values
        return axis, [None if null else name for name, null in zip(names.values.tolist(), nulls, strict=True)]

    def decode(self, run: Run, encoded: xr.DataArray, options: DecodeOptions) -> xr.DataArray:
        axis = as_axis(_axis_number(encoded, options.axis), encoded.ndim)
        dims = encoded.dims[:axis] + encoded.dims[axis + 1 :]
        result = run(encoded.data, None, options._replace(axis=axis))
        return _wrap(result, _coords_without(encoded, [encoded.dims[axis]]).coords, dims, encoded.name)

    def one_hot(self, run: Run, labels: xr.DataArray, out: Array | None, options: OneHotOptions) -> object:
        result = run(labels.data, out, _with_axis_number(options))
        if out is not None or options.sparse:
            return result
        dims, coords = _one_hot_dims_and_coords(labels, options, result.ndim)
        return _wrap(read_array(result, "the result"), coords, dims, labels.name)

    def gather(self, run: Run, data: object, indices: object, out: Array | None, options: GatherOptions) -> object:
        options = options._replace(axis=_axis_number(data, options.axis))
        aligned = _align_indices(data, indices, options)
        try:
            return _gather_aligned(run, data, aligned, out, options)
        except OutOfRangeError as error:
            if not (isinstance(indices, xr.DataArray) and error.position):
                raise
            # Report the position in the indices as the caller gave them, before they were transposed.
            raise error.with_position(
                tuple(error.position[aligned.get_axis_num(dim)] for dim in indices.dims)
            ) from None


def _wrap(
    values: object,
    coords: Coords | None,
    dims: Sequence[Hashable],
    name: Hashable,
    attrs: Mapping[Hashable, object] | None = None,
) -> xr.DataArray:
    array = xr.DataArray(values, coords, dims, attrs=attrs)
    refuse_rounded_times(values, array.dtype)
    array.name = name  # given None, the constructor would take a Dask array's key for the name
    return array


def _axis_number(array: object, axis: int | str) -> int:
    if not isinstance(axis, str):
        return axis
    if not isinstance(array, xr.DataArray):
        raise TypeError(f"axis={axis!r} is a name, but data is no DataArray, so its axes have numbers only")
    number: int = array.get_axis_num(axis)
    return number


def _coords_without(array: xr.DataArray, dims: Sequence[Hashable]) -> xr.Dataset:
    """The coordinates that do not run along these dimensions."""
    return array.coords.to_dataset().drop_dims(dims, errors="ignore")


# Encodings


def _one_hot_into(run: Run, labels: object, out: xr.DataArray, options: OneHotOptions) -> None:
    if isinstance(labels, xr.DataArray):
        dims, coords = _one_hot_dims_and_coords(labels, options, out.ndim)
        labels = labels.data
    else:
        options = options._replace(axis=_axis_number(out, options.axis))
        dims = list(out.dims)
        coords = _class_coords(dims[as_axis(options.axis, out.ndim)], labels, options)
    run(labels, aligned_out_data(out, dims, coords), _with_axis_number(options))


def _with_axis_number(options: OneHotOptions) -> OneHotOptions:
    """A string as `axis` names the new dimension, and puts it last."""
    return options._replace(axis=-1) if isinstance(options.axis, str) else options


def _one_hot_dims_and_coords(labels: xr.DataArray, options: OneHotOptions, ndim: int) -> tuple[list[Hashable], Coords]:
    """`ndim` is that of the result."""
    class_dim = options.axis if isinstance(options.axis, str) else _CLASS_DIM
    dims, dropped = list(labels.dims), []
    if options.classes is not None and options.classes.channels and dims:
        dropped.append(dims.pop())  # the channels of a colour make one label
    label_ndim = ndim if options.multi else ndim - 1
    if label_ndim > len(dims):
        dims.append("position")  # strings gain an axis if each character is a label
    if options.multi and dims:
        dropped.append(dims.pop())
    coords = _coords_without(labels, dropped).coords
    if class_dim in dims or class_dim in coords:
        raise ValueError(f"the labels already have a {class_dim!r}: give the class dimension a new name with `axis`")
    if len(set(dims)) < len(dims):
        raise ValueError("the labels already have a 'position', which their characters would add: rename it")
    dims.insert(as_axis(_with_axis_number(options).axis, len(dims) + 1), class_dim)
    class_coords = _class_coords(class_dim, labels.data, options)
    return dims, coords.assign(class_coords) if class_coords else coords


def _class_coords(class_dim: Hashable, labels: object, options: OneHotOptions) -> Coords:
    if options.classes is not None:
        return {class_dim: options.classes.names}
    categories = getattr(getattr(labels, "dtype", None), "categories", None)
    return {} if categories is None or options.depth is not None else {class_dim: categories.rename(None)}


# Gathers


def _align_indices(data: object, indices: Any, options: GatherOptions) -> Any:
    """Order the dimensions of the indices by their names, since the operation matches axes by position."""
    if options.is_coordinate_tuple(indices):
        labelled = [part for part in indices if isinstance(part, xr.DataArray)]
        broadcast = iter(xr.broadcast(*xr.align(*labelled, join="exact", copy=False)))
        return tuple(next(broadcast) if isinstance(part, xr.DataArray) else part for part in indices)
    if not (isinstance(data, xr.DataArray) and isinstance(indices, xr.DataArray)):
        return indices
    if options.operation in ("gather", "gather_nd"):
        batch = data.dims[: options.batch_dims] if isinstance(options.batch_dims, int) else ()
        return indices.transpose(*batch, ..., missing_dims="ignore") if batch else indices
    order = [... if axis == as_axis(options.axis, data.ndim) else dim for axis, dim in enumerate(data.dims)]
    return indices.transpose(*order, missing_dims="ignore")


def _gather_aligned(run: Run, data: object, indices: object, out: object, options: GatherOptions) -> object:
    values, index_arrays = read_gather_data(data), as_gather_indices(indices, options)
    shapes = gather_shapes(values.dtype, values.shape, index_arrays, options)
    layout = shapes.plan.layout
    labelled_indices = [part for part in parts_of(indices) if isinstance(part, xr.DataArray)]
    data_dims = data.dims if isinstance(data, xr.DataArray) else None
    dims = _result_dims(data_dims, labelled_indices[0].dims if labelled_indices else None, layout)
    has_lazy_indices = any(map(is_lazy, parts_of(index_arrays)))

    coords: Coords = {}
    taken_coords: Coords = {}
    # Merging even no coordinates takes longer than a small gather.
    if any(len(array.coords) for array in (data, *labelled_indices) if isinstance(array, xr.DataArray)):
        # The last dimension of `gather_nd`'s indices runs over the indexed axes, and is not in the result.
        packed_dims = indices.dims[-1:] if layout.packed and isinstance(indices, xr.DataArray) else ()
        sources = [_coords_without(part, packed_dims) for part in labelled_indices]
        if isinstance(data, xr.DataArray):
            sources.insert(0, _coords_without(data, [data.dims[axis] for axis in layout.indexed]))
        sizes = dict(zip(dims, shapes.result_shape(), strict=True))
        coords = _merge_coords([_fit_coords(source, sizes) for source in sources])
        if isinstance(data, xr.DataArray) and options.operation in ("gather", "gather_nd") and not has_lazy_indices:
            taken_coords = (
                _take_coords(data, index_arrays, shapes, dims).drop_vars(list(coords), errors="ignore").coords
            )

    if isinstance(out, xr.DataArray):
        run(values, index_arrays, aligned_out_data(out, dims, coords), options)
        if any(name in out.coords for name in taken_coords):  # they are part of the result, so replace the old ones
            out.coords.update(taken_coords)
        return out
    if out is not None:
        return run(values, index_arrays, out, options)
    if not dims and not has_lazy_indices and not is_lazy(values):
        out = np.empty((), values.dtype)  # a DataArray needs a 0-d array, where the operation would return a scalar
    if taken_coords:
        coords = xr.Coordinates(coords).assign(taken_coords)
    name, attrs = (data.name, data.attrs) if isinstance(data, xr.DataArray) else (None, None)
    return _wrap(run(values, index_arrays, out, options), coords or None, dims, name, attrs)


def _result_dims(
    data_dims: Sequence[Hashable] | None, index_dims: Sequence[Hashable] | None, layout: Layout
) -> list[Hashable]:
    """The result's dimensions from those of the inputs, which are None where an input has no names."""
    if index_dims is not None and any(index_axis >= len(index_dims) for _, index_axis in layout.axes):
        raise ValueError(f"the named indices have the dimensions {index_dims}, but the others add more: name them all")
    new_axes = [index_axis for data_axis, index_axis in layout.axes if data_axis == ABSENT]
    dims: list[Hashable] = []
    for axis, (data_axis, index_axis) in enumerate(layout.axes):
        if data_axis == ABSENT and index_dims is None and len(new_axes) == 1 and not layout.packed:
            data_axis = layout.indexed[0]  # an unnamed list of positions keeps the dimension that it selects from
        names = set()
        if data_dims is not None and data_axis != ABSENT:
            names.add(data_dims[data_axis])
        if index_dims is not None and index_axis != ABSENT:
            names.add(index_dims[index_axis])
        if len(names) > 1:
            raise ValueError(
                f"data has the dimensions {data_dims} and indices {index_dims}, which differ on axis {data_axis}"
            )
        dims.append(names.pop() if names else f"dim_{axis}")
    if len(set(dims)) < len(dims):
        raise ValueError(
            f"the result would repeat a dimension, as {tuple(dims)}: rename it, or pair it up with `batch_dims`"
        )
    return dims


def _merge_coords(sources: list[xr.Dataset]) -> xr.Coordinates:
    for earlier, later in combinations(sources, 2):
        require_equal_coords(earlier.coords, later.coords, "data and indices")
    return xr.merge(sources, join="exact", compat="override").coords


def _fit_coords(coords: xr.Dataset, sizes: dict[Hashable, int]) -> xr.Dataset:
    """Crop the coordinates where the values were cropped, and drop them where the values were broadcast."""
    broadcast = [dim for dim, size in coords.sizes.items() if size < sizes[dim]]
    crops = {dim: slice(sizes[dim]) for dim, size in coords.sizes.items() if size > sizes[dim]}
    return coords.drop_dims(broadcast).isel(crops)


def _take_coords(data: xr.DataArray, indices: IndexArrays, shapes: GatherShapes, dims: list[Hashable]) -> xr.Dataset:
    """The coordinates along the indexed dimensions, at the positions taken. They are null where a value was filled."""
    layout = shapes.plan.layout
    indexed = [data.dims[axis] for axis in layout.indexed]
    coords = data.coords.to_dataset()
    coords = coords.drop_vars([name for name in coords.coords if not set(coords[name].dims) & set(indexed)])
    if not coords.coords or any(data.sizes[dim] == 0 for dim in indexed):
        return xr.Dataset()
    index_dims = [dim for dim, (_, index_axis) in zip(dims, layout.axes, strict=True) if index_axis != ABSENT]
    indexers = [xr.Variable(index_dims, positions) for positions in shapes.positions(indices)]
    taken = coords.isel(dict(zip(indexed, indexers, strict=True)), missing_dims="ignore")
    is_valid = reduce(operator.and_, (indexer >= 0 for indexer in indexers))
    if is_valid.all():
        return taken
    return xr.Dataset(coords={name: _null_unless(is_valid, coord) for name, coord in taken.variables.items()})


def _null_unless(is_valid: xr.Variable, coord: xr.Variable) -> xr.Variable:
    coord = coord.to_base_variable()
    if coord.dtype.kind == "T":  # xarray cannot put a null into NumPy's StringDType
        coord = coord.astype(object)
    # To make room for the null, xarray turns integers into floats, which are exact only up to 2**53.
    is_64_bit = isinstance(coord.dtype, np.dtype) and coord.dtype.kind in "iu" and coord.dtype.itemsize == 8
    if is_64_bit and (is_lazy(coord.data) or (abs(coord.values.astype(float)) >= 2**53).any()):
        coord = coord.astype(object)
    return coord.where(is_valid)


adapter = XarrayAdapter()
