"""The steps of each operation for the OpenCL back end. The plans and errors are those of plain arrays."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyopencl.array

from hotgather._opencl import gather as gathering
from hotgather._opencl import one_hot as encoding
from hotgather._opencl.positions import bounds, first_bad, largest, new_report, resolve
from hotgather._opencl.queue import Queue, c_type, refuse_dtype
from hotgather._opencl.views import View
from hotgather._operations.placed import Call, as_call, blame_label, placed_indices, refuse_encoding
from hotgather._rules import layout
from hotgather._rules.arguments import as_count
from hotgather._rules.blame import bad_index
from hotgather._rules.bounds import Rule
from hotgather._rules.out import refuse_shared
from hotgather._rules.outline import outline_gather
from hotgather._rules.place import Place
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions, one_hot_plans
from hotgather._rules.types import Array, DType, number_kind


class OpenCL(Queue, Place):
    def owns(self, value: Any) -> bool:
        return isinstance(value, pyopencl.array.Array | View)

    def placed(self, array: Any, name: str) -> Any:
        if array.context != self.context:
            raise TypeError(f"{name} is in another OpenCL context than the other arguments: copy it over")
        view = View.of(array)
        refuse_dtype(view.dtype, name)
        if any(size % view.dtype.itemsize for size in (view.alignment(), *view.strides)):
            raise ValueError(f"{name} has an offset or a stride that is no multiple of its item size: pass a copy")
        if name == "out":
            refuse_shared(np.lib.stride_tricks.as_strided(np.empty(0, view.dtype), view.shape, view.strides))
        return view

    def from_numpy(self, array: Array) -> View:
        refuse_dtype(array.dtype, "an array from the host")
        return self.upload(array)

    def from_indices(self, array: Array) -> View:
        return self.from_numpy(array.astype(array.dtype.newbyteorder("="), copy=False))

    def numpy_dtype(self, dtype: Any) -> DType:
        return np.dtype(dtype)  # type: ignore[no-any-return]

    def write(self, out: Any, result: Any) -> None:
        if result is not self.out:
            gathering.copy(self, View.of(result), out)
            self.finished(self.out)


def gather(place: OpenCL, data: View, indices: Any, options: GatherOptions) -> Any:
    """The indices are views, or else NumPy's, which are checked here. They may be in parts."""
    call, is_in_parts = as_call(place, options), options.is_in_parts(indices)
    outline = outline_gather(data, indices, call.options)
    plan, rule, shape = outline.plan, outline.plan.rule, outline.shape()
    parts = indices if is_in_parts else (indices,)
    if all(isinstance(part, np.ndarray) for part in parts):
        found = outline.positions(indices)
        coordinates, rule = list(map(place.upload, found)), Rule("fill")
    else:
        coordinates = [_readable(place, part, "indices") for part in placed_indices(place, parts)]
        if is_in_parts:
            coordinates = [part.broadcast_to(outline.index_shape[:-1]) for part in coordinates]
        elif plan.layout.packed:
            coordinates = coordinates[0].unstacked()

    fill = _value(call, "fill_value", plan.fill)
    if isinstance(fill, View) and fill.offset:
        fill = encoding.packed(place, [fill], fill.dtype)
    result = place.result(shape, data.dtype)
    if (position := gathering.gather(place, data, coordinates, plan.layout, rule, fill, View.of(result))) is not None:
        error = bad_index(data.shape, [place.read(part, position) for part in coordinates], plan)
        raise error if error.position is None else error.moved_to(position + error.position)
    return place.finished(result)


def one_hot(place: OpenCL, labels: View, options: OneHotOptions, out_dtype: DType | None) -> Any:
    if options.multi:
        raise _unsupported("multi_hot")
    call = as_call(place, options)
    plan = one_hot_plans(out_dtype, labels.ndim, *call.options)
    refuse_encoding(plan, labels.dtype)
    refuse_dtype(dtype := plan.on.dtype, "the result")
    numbers, classes, depth = _readable(place, labels, "labels"), plan.classes, plan.depth
    if depth is None:
        depth = as_count(largest(place, numbers, plan.rule) + 1, "depth (the largest label plus one)")
        plan = one_hot_plans(out_dtype, labels.ndim, *call.options._replace(depth=depth))
    on, off = _value(call, "on_value", plan.on), _value(call, "off_value", plan.off)
    fill = off if plan.fill is plan.off else _value(call, "fill_value", plan.fill)
    result = place.result(layout.one_hot(labels.shape, depth, plan.axis), dtype, dense=True)

    keys = None if classes is None else classes.keys(classes.ignored(options.ignore_index))
    limits = bounds(plan.rule, depth, numbers.dtype, keys)
    columns = place.temporary(labels.shape, encoding.column_dtype(depth))
    report = new_report(place, labels.shape) if limits.may_fail else None
    resolve(place, numbers, limits, report, columns)
    if report is not None and (position := first_bad(place, report, labels.shape)) is not None:
        error = blame_label(place.read(labels, position), call.options, plan, depth)
        raise error if error.position is None else error.moved_to(position)
    encoding.one_hot(place, columns, plan.axis, [on, off, fill if limits.may_miss else off], View.of(result))
    return place.finished(result)


def decode(place: OpenCL, encoded: View, options: DecodeOptions) -> Any:
    raise _unsupported("from_one_hot")


def _unsupported(function: str) -> TypeError:
    return TypeError(f"{function} has no OpenCL kernel, as only one_hot and the gathers do: pass `.get()`")


def _value(call: Call, name: str, planned: Array) -> Array | View:
    if (view := call.arrays.get(name)) is None:
        return planned
    if view.dtype != planned.dtype:
        raise TypeError(f"{name} has dtype {view.dtype}, but the result has dtype {planned.dtype}: cast it")
    return view  # type: ignore[no-any-return]


def _readable(place: OpenCL, numbers: View, name: str) -> View:
    """In a type that OpenCL C has. Other narrow ones, such as bfloat16, go through a table of all their values."""
    dtype = numbers.dtype
    if c_type(dtype) and (dtype != np.float64 or place.queue.device.double_fp_config):
        return numbers
    if dtype.itemsize > 2:
        raise TypeError(f"{name} of dtype {dtype} cannot be read by a kernel on this device: cast them")
    bits = np.dtype(f"u{dtype.itemsize}")
    wide = np.dtype(np.float32 if number_kind(dtype) == "float" else np.int32)
    with np.errstate(invalid="ignore"):
        table = place.upload(np.arange(256**dtype.itemsize, dtype=bits).view(dtype).astype(wide))
    widened, rows = place.temporary(numbers.shape, wide), layout.gather(1, numbers.ndim, 0, 0)
    gathering.gather(place, table, [replace(numbers, dtype=bits)], rows, Rule("clip"), table, widened)
    return widened
