"""xarray's DataArrays: axes by name, and coordinates that follow the values."""

import operator
from collections.abc import Hashable, Sequence
from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np
import xarray as xr

from hotgather._adapters.base import Inputs, Run, parts_of
from hotgather._adapters.convert import flatten, read_array, read_indices
from hotgather._adapters.labelled import LabelledAdapter, as_gather_indices, is_lazy, refuse_rounded_times
from hotgather._adapters.xarray.pairing import memory_of, refuse_other_coords
from hotgather._adapters.xarray.unloaded import table_of, values_of
from hotgather._rules.errors import OutOfRangeError
from hotgather._rules.gather_shapes import GatherShapes, plan_gather
from hotgather._rules.layout import ABSENT, Layout, as_axis
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions, Options

_CLASS = "class"


class XarrayAdapter(LabelledAdapter[xr.DataArray]):
    priority = 2
    holds_other_arrays = True
    takes_own_out = True

    def read_array(self, array: Any, name: str) -> Any:
        return read_array(array.data, name)

    def read_indices(self, indices: Any, options: GatherOptions) -> Any:
        return read_indices(indices.data, options)

    def flatten(self, data: Any) -> Any:
        return _labelled(flatten(values_of(data)), None, ["dim_0"], None)

    def call(self, run: Run, inputs: Inputs, out: Any, options: Options) -> object:
        """A DataArray as `out` is matched with the result by the names of its dimensions."""
        if _is_named(out) and isinstance(options, OneHotOptions):
            return self._one_hot_into(run, inputs[0], out, options)
        if _is_named(out) and not any(_is_named(part) for value in inputs for part in parts_of(value)):
            run(*inputs, memory_of(out, out.dims, {}), options)  # the result has no names to match
            return out
        return super().call(run, inputs, out, options)

    def _one_hot_into(self, run: Run, labels: Any, out: Any, options: OneHotOptions) -> Any:
        if _is_named(labels):
            dims, coords = _encoding_axes(labels, options, out.ndim)
        else:
            options = options._replace(axis=_axis_number(out, options.axis))
            dims, name = list(out.dims), out.dims[as_axis(options.axis, out.ndim)]
            coords = _class_coords(name, labels, options)
        run(labels.data if _is_named(labels) else labels, memory_of(out, dims, coords), _numbered(options))
        return out

    def class_axis(self, encoded: Any, axis: Any) -> tuple[Any, list[Any] | range | None]:
        if not isinstance(axis, str) and _CLASS in encoded.dims:
            axis = _CLASS  # as the encoder named it, wherever it has moved since
        dim = encoded.dims[as_axis(_axis_number(encoded, axis), encoded.ndim)]
        if dim not in encoded.coords:
            return axis, None
        names = encoded[dim].variable
        nulls = names.isnull().values
        return axis, [None if null else name for name, null in zip(names.values.tolist(), nulls, strict=True)]

    def decode(self, run: Run, encoded: Any, options: DecodeOptions) -> Any:
        number = as_axis(_axis_number(encoded, options.axis), encoded.ndim)
        dims = encoded.dims[:number] + encoded.dims[number + 1 :]
        result = run(encoded.data, None, options._replace(axis=number))
        return _labelled(result, _without(encoded, [encoded.dims[number]]).coords, dims, encoded.name)

    def one_hot(self, run: Run, labels: Any, out: Any, options: OneHotOptions) -> Any:
        result = run(labels.data, out, _numbered(options))
        if out is not None or options.sparse:
            return result
        dims, coords = _encoding_axes(labels, options, result.ndim)
        return _labelled(read_array(result, "the result"), coords, dims, labels.name)

    def gather(self, run: Run, data: Any, indices: Any, out: Any, options: GatherOptions) -> Any:
        options = options._replace(axis=_axis_number(data, options.axis))
        given, indices = indices, _arranged(data, indices, options)
        try:
            return _gather_arranged(run, data, indices, out, options)
        except OutOfRangeError as error:
            if not (_is_named(given) and error.position):
                raise
            raise error.moved_to(tuple(error.position[indices.get_axis_num(dim)] for dim in given.dims)) from None


def _numbered(options: OneHotOptions) -> OneHotOptions:
    """A string as `axis` names the new dimension, and puts it last."""
    return options._replace(axis=-1) if isinstance(options.axis, str) else options


def _encoding_axes(labels: Any, options: OneHotOptions, ndim: int) -> tuple[list[Hashable], Any]:
    """The dimensions and coordinates of an encoding of this rank."""
    name = options.axis if isinstance(options.axis, str) else _CLASS
    # Strings of several characters gain an axis, if each character is a label.
    own = list(labels.dims)
    channels = [own.pop()] if options.classes is not None and options.classes.channels and own else []
    dims = [*own, "position"][: max(ndim - 1 + options.multi, len(own))]
    coords = _without(labels, channels + ([dims.pop()] if options.multi and dims else [])).coords
    if name in dims or name in coords:
        raise ValueError(f"the labels already have a {name!r}: give the class dimension a new name with `axis`")
    if len(set(dims)) < len(dims):
        raise ValueError("the labels already have a 'position', which their characters would add: rename it")
    dims.insert(as_axis(_numbered(options).axis, len(dims) + 1), name)
    classes = _class_coords(name, labels.data, options)
    return dims, coords.assign(classes) if classes else coords


def _class_coords(name: Hashable, labels: Any, options: OneHotOptions) -> dict[Hashable, Any]:
    if options.classes is not None:
        return {name: options.classes.names}
    categories = getattr(getattr(labels, "dtype", None), "categories", None)
    return {} if categories is None or options.depth is not None else {name: categories.rename(None)}


def _gather_arranged(run: Run, data: Any, indices: Any, out: Any, options: GatherOptions) -> Any:
    table, picks = table_of(data), as_gather_indices(indices, options)
    shapes = plan_gather(table, picks, options)
    layout = shapes.plan.layout
    named = list(filter(_is_named, parts_of(indices)))
    dims = _result_dims(getattr(data, "dims", None), named[0].dims if named else None, layout)
    lazy_indices = any(map(is_lazy, parts_of(picks)))

    coords: Any = {}
    picked = {}
    # Merging even no coordinates takes longer than a small gather.
    if any(len(array.coords) for array in filter(_is_named, (data, *named))):
        listing = indices.dims[-1:] if layout.packed and _is_named(indices) else ()
        sources = [_without(part, listing) for part in named]
        if _is_named(data):
            sources.insert(0, _without(data, [data.dims[axis] for axis in layout.indexed]))
        shape = shapes.result_shape()
        coords = _merged([_fitted(source, dict(zip(dims, shape, strict=True))) for source in sources])
        if _is_named(data) and options.operation in ("gather", "gather_nd") and not lazy_indices:
            picked = _picked_coords(data, picks, shapes, dims).drop_vars(list(coords), errors="ignore").coords

    if _is_named(out):
        run(table, picks, memory_of(out, dims, coords), options)
        if any(name in out.coords for name in picked):  # they are a part of the result, so the old ones must go
            out.coords.update(picked)
        return out
    if out is not None:
        return run(table, picks, out, options)
    # A DataArray needs an array, where the core would return the item itself.
    scalar = None if dims or lazy_indices or is_lazy(table) else np.empty((), table.dtype)
    coords = xr.Coordinates(coords).assign(picked) if picked else coords or None
    name, attrs = (data.name, data.attrs) if _is_named(data) else (None, None)
    return _labelled(run(table, picks, scalar, options), coords, dims, name, attrs)


def _merged(sources: list[Any]) -> Any:
    for earlier, later in combinations(sources, 2):
        refuse_other_coords(earlier.coords, later.coords, "data and indices")
    return xr.merge(sources, join="exact", compat="override").coords


def _labelled(values: Any, coords: Any, dims: Sequence[Hashable], name: Hashable, attrs: Any = None) -> Any:
    array = xr.DataArray(values, coords, dims, attrs=attrs)
    refuse_rounded_times(values, array.dtype)
    array.name = name  # given None, the constructor would take a Dask array's key for the name
    return array


def _is_named(value: Any) -> bool:
    return isinstance(value, xr.DataArray)


def _axis_number(array: Any, axis: Any) -> Any:
    if not isinstance(axis, str):
        return axis
    if not _is_named(array):
        raise TypeError(f"axis={axis!r} is a name, but data is no DataArray, so its axes have numbers only")
    return array.get_axis_num(axis)


def _arranged(data: Any, indices: Any, options: GatherOptions) -> Any:
    """The indices with their dimensions matched by name, since the core matches them by position."""
    if options.is_in_parts(indices):
        named = iter(xr.broadcast(*xr.align(*filter(_is_named, indices), join="exact", copy=False)))
        return tuple(next(named) if _is_named(part) else part for part in indices)
    if not (_is_named(data) and _is_named(indices)):
        return indices
    if options.operation in ("gather", "gather_nd"):
        batch = data.dims[: options.batch_dims] if isinstance(options.batch_dims, int) else ()
        return indices.transpose(*batch, ..., missing_dims="ignore") if batch else indices
    order = [... if axis == as_axis(options.axis, data.ndim) else dim for axis, dim in enumerate(data.dims)]
    return indices.transpose(*order, missing_dims="ignore")


def _result_dims(data: Any, indices: Any, layout: Layout) -> list[Hashable]:
    """The result's dimensions from those of the inputs, which are None where an input has no names."""
    own = [index_axis for data_axis, index_axis in layout.axes if data_axis == ABSENT]
    if indices is not None and max((pair[1] for pair in layout.axes), default=ABSENT) >= len(indices):
        raise ValueError(f"the named indices have the dimensions {indices}, but the others add more: name them all")
    dims: list[Hashable] = []
    for axis, (data_axis, index_axis) in enumerate(layout.axes):
        if data_axis == ABSENT and indices is None and len(own) == 1 and not layout.packed:
            data_axis = layout.indexed[0]  # a plain list of positions keeps the dimension that it selects from
        names = {side[n] for side, n in ((data, data_axis), (indices, index_axis)) if side is not None and n != ABSENT}
        if len(names) > 1:
            raise ValueError(f"data has the dimensions {data} and indices {indices}, which differ on axis {data_axis}")
        dims.append(names.pop() if names else f"dim_{axis}")
    if len(set(dims)) < len(dims):
        raise ValueError(
            f"the result would repeat a dimension, as {tuple(dims)}: rename it, or pair it up with `batch_dims`"
        )
    return dims


def _without(array: Any, dims: Sequence[Hashable]) -> Any:
    """A Dataset of the coordinates that do not run along these dimensions."""
    return array.coords.to_dataset().drop_dims(dims, errors="ignore")


def _fitted(coords: Any, sizes: dict[Hashable, int]) -> Any:
    """Coordinates that are cropped as the values were, and dropped where the values were broadcast."""
    stretched = [dim for dim, size in coords.sizes.items() if size < sizes[dim]]
    return coords.drop_dims(stretched).isel(
        {dim: slice(sizes[dim]) for dim in coords.dims if coords.sizes[dim] > sizes[dim]}
    )


def _picked_coords(data: Any, indices: Any, shapes: GatherShapes, dims: list[Hashable]) -> Any:
    """The coordinates along the indexed dimensions, at the positions taken. They are null where a value was filled."""
    layout = shapes.plan.layout
    indexed = [data.dims[axis] for axis in layout.indexed]
    coords = data.coords.to_dataset()
    coords = coords.drop_vars([name for name in coords.coords if not set(coords[name].dims) & set(indexed)])
    if not coords.coords or any(data.sizes[dim] == 0 for dim in indexed):
        return xr.Dataset()
    index_dims = [dim for dim, (_, index_axis) in zip(dims, layout.axes, strict=True) if index_axis != ABSENT]
    positions = [xr.Variable(index_dims, found) for found in shapes.positions(indices)]
    picked = coords.isel(dict(zip(indexed, positions, strict=True)), missing_dims="ignore")
    found = reduce(operator.and_, (position >= 0 for position in positions))
    if found.all():
        return picked
    return xr.Dataset(coords={name: _null_unless(found, coord) for name, coord in picked.variables.items()})


def _null_unless(found: Any, coord: Any) -> Any:
    coord = coord.to_base_variable()
    if coord.dtype.kind == "T":  # xarray cannot put a null into NumPy's StringDType
        coord = coord.astype(object)
    # To make room for the null, xarray turns integers into floats, which hold them only up to 2**53.
    is_wide = isinstance(coord.dtype, np.dtype) and coord.dtype.kind in "iu" and coord.dtype.itemsize == 8
    if is_wide and (is_lazy(coord.data) or (abs(coord.values.astype(float)) >= 2**53).any()):
        coord = coord.astype(object)
    return coord.where(found)


adapter = XarrayAdapter()
