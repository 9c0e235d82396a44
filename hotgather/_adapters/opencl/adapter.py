"""These arrays stay on their queue."""

from collections.abc import Sequence
from typing import NoReturn

from pyopencl.array import Array

from hotgather._adapters.arrays import ArrayAdapter
from hotgather._adapters.base import refuse_device
from hotgather._opencl.backend import OpenCLBackend, OpenCLContext
from hotgather._opencl.gather import copy
from hotgather._rules.plans import Options


class OpenCLAdapter(ArrayAdapter[Array]):
    def device_backend(self, arrays: Sequence[object], options: Options) -> OpenCLBackend:
        *inputs, out = arrays
        own = [value for value in (*inputs, *options) if isinstance(value, Array)]
        return OpenCLBackend(OpenCLContext(own, out if isinstance(out, Array) else None))

    def read_array(self, array: Array, name: str) -> NoReturn:
        raise refuse_device(name, "of an OpenCL queue", "`.get()`")

    def flatten(self, data: Array) -> Array:
        if data.flags.c_contiguous:
            return data.reshape(data.size)
        queue = OpenCLContext([data])
        view = queue.on_device(data, "data")
        dense = queue.temporary(view.shape, view.dtype)
        copy(queue, view, dense)
        return queue.finished(Array(data.queue, data.size, data.dtype, allocator=data.allocator, data=dense.base_data))


adapter = OpenCLAdapter()
