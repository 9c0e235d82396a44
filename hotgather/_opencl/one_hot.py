"""One-hot encoding, from columns that are in range or -1."""

import math

import numpy as np
import pyopencl as cl

from hotgather._opencl.gather import copy
from hotgather._opencl.queue import Program, Queue, is_narrow
from hotgather._opencl.views import VECTOR, View, divisor
from hotgather._rules.types import Array, DType

# Bytes of the result for each label. Below this a scatter writes most cache lines again, which only a CPU prefers to
# working each vector out.
SCATTER_FROM = 256


def packed(queue: Queue, values: list[Array | View], dtype: DType) -> View:
    """Single values side by side, wherever each is."""
    on_host = [np.zeros((), dtype) if isinstance(value, View) else value for value in values]
    together = queue.upload(np.stack(on_host, dtype=dtype))
    for value, slot in zip(values, together.unstacked(), strict=True):
        if isinstance(value, View):
            copy(queue, value, slot)
    return together


def column_dtype(depth: int) -> DType:
    """The narrowest that holds the columns, since planes read them again for each class."""
    return np.min_scalar_type(-max(depth, 1))


def one_hot(queue: Queue, columns: View, axis: int, values: list[Array | View], result: View) -> None:
    """`values` are on, off and fill. The last is `off` itself, unless it can show."""
    width, count, labels = result.dtype.itemsize, math.prod(result.shape), math.prod(columns.shape)
    if not count:
        return
    program = Program(is_narrow(count), width=width, position=columns.dtype)
    depth, (_, off, fill) = result.shape[axis], values
    sizes = divisor(depth), divisor(math.prod(columns.shape[axis:]))
    arguments = *sizes, columns, packed(queue, values, result.dtype), result, result.offset // width
    if isinstance(off, np.ndarray) and fill is off and _prefers_scatter(queue, depth * width, result):
        queue.fill(result, off)
        queue.launch(program, "scatter", labels, labels, *arguments)
    else:
        queue.launch(program, "one_hot", -(-count * width // VECTOR), count, *arguments)


def _prefers_scatter(queue: Queue, label_bytes: int, result: View) -> bool:
    if isinstance(result.base_data, cl.SVMPointer):
        return False
    # NVIDIA's driver is known to fail on a fill of 2 GiB.
    is_safe = math.prod(result.shape) * result.dtype.itemsize < 2**31
    return queue.queue.device.type == cl.device_type.CPU or (label_bytes >= SCATTER_FROM and is_safe)
