"""One call's work on an OpenCL queue: its memory, its programs and the order of its kernels."""

import math
import threading
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl
import pyopencl.array
from pyopencl.tools import first_arg_dependent_memoize

from hotgather._opencl.views import VECTOR, View, may_overlap
from hotgather._rules.types import Array, DType, Shape, number_kind

_NARROW = 2**31  # fewer elements are counted in 32 bits
_GROUP = 256  # work items. It is fixed, since PoCL compiles a kernel again for each size.
_ITEMS = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong", 16: "uint4"}
_NUMBERS = {"i1": "char", "i2": "short", "i4": "int", "i8": "long", "f4": "float", "f8": "double", "b1": "uchar"}
_NUMBERS |= {f"u{width}": _ITEMS[width] for width in (1, 2, 4, 8)}
_launching = threading.Lock()  # a kernel holds its arguments until it is enqueued


def c_type(dtype: DType) -> str | None:
    return _NUMBERS.get(dtype.str[1:]) if dtype.isnative and dtype.isbuiltin != 2 else None


def is_narrow(count: int) -> bool:
    return count < _NARROW


def refuse_dtype(dtype: DType, name: str) -> None:
    if dtype.itemsize not in _ITEMS or number_kind(dtype) is None:
        raise TypeError(f"{name} has dtype {dtype}, but on an OpenCL device it must be numbers of up to 16 bytes")


class Program(NamedTuple):
    """What `kernels.cl` is built for."""

    is_narrow: bool
    indices: DType = np.dtype(np.int64)
    width: int = 4
    position: DType = np.dtype(np.int32)
    plain: int = 0


@first_arg_dependent_memoize  # type: ignore[untyped-decorator]
def _kernels(context: cl.Context, program: Program) -> dict[str, cl.Kernel]:
    macros = {
        "INDEX": c_type(program.indices),
        "KIND": ord(program.indices.kind),
        "ITEM": _ITEMS[program.width],
        "COUNT": "uint" if program.is_narrow else "ulong",
        "POSITION": c_type(program.position),
        "PLAIN": program.plain,
    }
    options = ["-cl-std=CL1.2", "-w", *(f"-D{name}={value}" for name, value in macros.items())]
    built = cl.Program(context, files(__package__).joinpath("kernels.cl").read_text("utf-8")).build(options)
    return {kernel.function_name: kernel for kernel in built.all_kernels()}


class Queue:
    """Each command waits for the one before it, and the first for the arrays' own events. So any queue will do."""

    def __init__(self, inputs: Sequence[cl.array.Array], out: cl.array.Array | None = None) -> None:
        arrays = inputs if out is None else [*inputs, out]
        first = next((array for array in arrays if array.queue is not None), None)
        if first is None:
            raise ValueError("none of the OpenCL arrays has a queue to run on: pass `array.with_queue(queue)`")
        self.queue, self.context, self._allocator = first.queue, first.context, first.allocator
        self._inputs, self.out, self._events = inputs, out, [event for array in arrays for event in array.events]
        # A command may wait on another queue's event only once that queue is flushed. A user's event has no queue.
        for other in {event.command_queue for event in self._events if not isinstance(event, cl.UserEvent)}:
            if other is not None and other != self.queue:
                other.flush()

    def result(self, shape: Shape, dtype: DType, dense: bool = False) -> cl.array.Array:
        """`out`, if a kernel can write the result there, or else a new array. A dense one takes whole vectors."""
        out = self.out
        if out is not None and not any(may_overlap(out, array) for array in self._inputs):
            takes_vectors = out.flags.c_contiguous and View.of(out).alignment() == VECTOR
            if takes_vectors or not dense:
                return out
        self._size_of(shape, dtype, "a result")
        # One that is only copied to `out` must not go back to a pool, which would hand it out while it is in use.
        return cl.array.Array(self.queue, shape, dtype, allocator=self._allocator if out is None else None)

    def is_out(self, view: View) -> bool:
        return self.out is not None and view.base_data is self.out.base_data

    def finished(self, result: cl.array.Array) -> cl.array.Array:
        for event in self._events:
            result.add_event(event)
        return result

    def temporary(self, shape: Shape, dtype: DType, values: Array | None = None) -> View:
        """It is filled as it is made, since a copy from the host would wait for the queue."""
        size, flags = self._size_of(shape, dtype, "a temporary"), cl.mem_flags.READ_WRITE
        memory = cl.Buffer(self.context, flags, size) if size and values is None else None
        if size and values is not None:
            dense = np.ascontiguousarray(values)
            memory = cl.Buffer(self.context, flags | cl.mem_flags.COPY_HOST_PTR, hostbuf=dense.reshape(-1).view("u1"))
        strides = tuple(dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        return View(memory, 0, shape, strides, dtype)

    def _size_of(self, shape: Shape, dtype: DType, what: str) -> int:
        """In bytes, if the device can allocate that many at once."""
        if (size := math.prod(shape) * dtype.itemsize) > (limit := self.queue.device.max_mem_alloc_size):
            raise MemoryError(f"{what} of shape {shape} takes {size} bytes, and this device's limit is {limit}")
        return size

    def upload(self, array: Array) -> View:
        return self.temporary(array.shape, array.dtype, array)

    def read(self, view: View, position: Shape = ()) -> Array:
        """One element, as a 0-d array. This waits."""
        value, offset = np.empty(view.dtype.itemsize, np.uint8), view.offset_of(position)
        if isinstance(view.base_data, cl.SVMPointer):
            source = {"src": cl.SVM(np.asarray(view.base_data.buf)[offset : offset + len(value)])}
        else:
            source = {"src": view.base_data, "src_offset": offset}
        cl.enqueue_copy(self.queue, value, **source, wait_for=self._events)
        return value.view(view.dtype).reshape(())

    def fill(self, view: View, value: Array) -> None:
        """Of a dense view, in a buffer. A pattern of one byte is much the fastest."""
        pattern, size = value.reshape(1).view(np.uint8), math.prod(view.shape) * value.itemsize
        pattern = pattern[:1] if (pattern == pattern[0]).all() else pattern
        self._events = [cl.enqueue_fill_buffer(self.queue, view.base_data, pattern, view.offset, size, self._events)]

    def launch(self, program: Program, name: str, work_items: int, *arguments: object) -> None:
        if not work_items:
            return
        kernel, given = _kernels(self.context, program)[name], list(map(self._argument, arguments))
        group = min(_GROUP, kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, self.queue.device))
        with _launching:
            kernel.set_args(*given)
            size = -(-work_items // group) * group
            self._events = [cl.enqueue_nd_range_kernel(self.queue, kernel, (size,), (group,), wait_for=self._events)]

    def _argument(self, value: Any) -> object:
        """An int is a long, and a tuple a struct of them. A view stands for its memory, and an array is uploaded."""
        if isinstance(value, int | tuple):
            return np.array(value, np.int64).tobytes()
        value = self.upload(value) if isinstance(value, np.ndarray) else value
        return None if value is None else value.base_data
