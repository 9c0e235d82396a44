"""The `Backend` that runs our own kernels on an OpenCL queue."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
import pyopencl.array

from hotgather._host.labels import find_label_error
from hotgather._opencl import gather, one_hot
from hotgather._opencl.positions import bounds, first_bad, largest, new_report, resolve
from hotgather._opencl.queue import Queue, c_type, refuse_dtype
from hotgather._opencl.views import View
from hotgather._rules import layout
from hotgather._rules.bounds import Rule
from hotgather._rules.device import DeviceBackend, DeviceContext
from hotgather._rules.gather_shapes import GatherShapes
from hotgather._rules.index_errors import make_index_error
from hotgather._rules.out import refuse_self_overlap
from hotgather._rules.plans import DecodePlan, OneHotOptions, OneHotPlan
from hotgather._rules.types import Array, DType, Shape, number_kind


class OpenCLContext(Queue, DeviceContext):
    """On this device, an array is a `View` of one of PyOpenCL's."""

    def owns(self, value: object) -> bool:
        return isinstance(value, pyopencl.array.Array | View)

    def on_device(self, array: pyopencl.array.Array, name: str) -> View:
        if array.context != self.context:
            raise TypeError(f"{name} is in another OpenCL context than the other arguments: copy it over")
        view = View.of(array)
        refuse_dtype(view.dtype, name)
        if any(size % view.dtype.itemsize for size in (view.alignment(), *view.strides)):
            raise ValueError(f"{name} has an offset or a stride that is no multiple of its item size: pass a copy")
        if name == "out":
            refuse_self_overlap(np.lib.stride_tricks.as_strided(np.empty(0, view.dtype), view.shape, view.strides))
        return view

    def from_numpy(self, array: Array) -> View:
        refuse_dtype(array.dtype, "an array from the host")
        return self.upload(array)

    def from_indices(self, array: Array) -> View:
        return self.from_numpy(array.astype(array.dtype.newbyteorder("="), copy=False))

    def numpy_dtype(self, dtype: object) -> DType:
        return cast(DType, dtype)

    def broadcast(self, arrays: Sequence[View]) -> Sequence[View]:
        shape = np.broadcast_shapes(*(array.shape for array in arrays))
        return [array.broadcast_to(shape) for array in arrays]

    def write(self, out: View, result: pyopencl.array.Array) -> None:
        if result is not self.out:
            gather.copy(self, View.of(result), out)
            self.finished(self.out)


class OpenCLLabels(NamedTuple):
    given: View  # for errors
    numbers: View  # in a type that the kernels read
    shape: Shape


class OpenCLBackend(DeviceBackend[OpenCLContext]):
    def read_labels(self, value: object, options: OneHotOptions) -> OpenCLLabels:
        if options.multi:
            raise _has_no_kernel("multi_hot")
        given = self.read_label_array(value, options)
        return OpenCLLabels(given, self._in_c_type(given, "labels"), given.shape)

    def largest_label(self, labels: OpenCLLabels, rule: Rule) -> int:
        return largest(self.context, labels.numbers, rule)

    def one_hot(
        self, labels: OpenCLLabels, options: OneHotOptions, plan: OneHotPlan, shape: Shape, out: View | None
    ) -> pyopencl.array.Array:
        queue, classes, depth = self.context, plan.classes, shape[plan.axis]
        refuse_dtype(plan.on.dtype, "the result")
        on, off = self._value("on_value", plan.on), self._value("off_value", plan.off)
        fill = off if plan.fill is plan.off else self._value("fill_value", plan.fill)
        result = queue.result(shape, plan.on.dtype, dense=True)

        keys = None if classes is None else classes.keys(classes.ignored(options.ignore_index))
        limits = bounds(plan.rule, depth, labels.numbers.dtype, keys)
        columns = queue.temporary(labels.shape, one_hot.column_dtype(depth))
        report = new_report(queue, labels.shape) if limits.may_fail else None
        resolve(queue, labels.numbers, limits, report, columns)
        if report is not None and (position := first_bad(queue, report, labels.shape)) is not None:
            error = find_label_error(queue.read(labels.given, position), options, plan, depth)
            raise error if error.position is None else error.with_position(position)
        one_hot.one_hot(queue, columns, plan.axis, [on, off, fill if limits.may_miss else off], View.of(result))
        return queue.finished(result)

    def gather(
        self, data: View, indices: Any, shapes: GatherShapes, shape: Shape, out: View | None
    ) -> pyopencl.array.Array:
        queue, plan, rule = self.context, shapes.plan, shapes.plan.rule
        parts = indices if isinstance(indices, tuple) else (indices,)
        if isinstance(parts[0], np.ndarray):  # these are checked on the host, which marks the missing ones with -1
            coordinates, rule = list(map(queue.upload, shapes.positions(indices))), Rule("fill")
        else:
            coordinates = [self._in_c_type(part, "indices") for part in parts]
            if plan.layout.packed and not isinstance(indices, tuple):
                coordinates = coordinates[0].unstacked()

        fill = self._value("fill_value", plan.fill)
        if isinstance(fill, View) and fill.offset:  # the kernel reads it at the start of its buffer
            fill = one_hot.packed(queue, [fill], fill.dtype)
        result = queue.result(shape, data.dtype)
        bad_position = gather.gather(queue, data, coordinates, plan.layout, rule, fill, View.of(result))
        if bad_position is not None:
            error = make_index_error(data.shape, [queue.read(part, bad_position) for part in coordinates], plan)
            raise error if error.position is None else error.with_position(bad_position + error.position)
        return queue.finished(result)

    def decode(self, encoded: View, plan: DecodePlan) -> pyopencl.array.Array:
        raise _has_no_kernel("from_one_hot")

    def _value(self, name: str, planned: Array) -> Array | View:
        view: View | None = self.device_values.get(name)
        if view is None:
            return planned
        if view.dtype != planned.dtype:
            raise TypeError(f"{name} has dtype {view.dtype}, but the result has dtype {planned.dtype}: cast it")
        return view

    def _in_c_type(self, numbers: View, name: str) -> View:
        """The numbers in a type that OpenCL C has. Those such as bfloat16 go through a table of all their values."""
        queue, dtype = self.context, numbers.dtype
        if c_type(dtype) and (dtype != np.float64 or queue.queue.device.double_fp_config):
            return numbers
        if dtype.itemsize > 2:
            raise TypeError(f"{name} of dtype {dtype} cannot be read by a kernel on this device: cast them")
        bits = np.dtype(f"u{dtype.itemsize}")
        wide = np.dtype(np.float32 if number_kind(dtype) == "float" else np.int32)
        with np.errstate(invalid="ignore"):
            table = queue.upload(np.arange(256**dtype.itemsize, dtype=bits).view(dtype).astype(wide))
        widened, look_up = queue.temporary(numbers.shape, wide), layout.gather(1, numbers.ndim, 0, 0)
        gather.gather(queue, table, [replace(numbers, dtype=bits)], look_up, Rule("clip"), table, widened)
        return widened


def _has_no_kernel(function: str) -> TypeError:
    return TypeError(f"{function} has no OpenCL kernel, as only one_hot and the gathers do: pass `.get()`")
