"""PyOpenCL's arrays. They stay on their queue."""

from collections.abc import Sequence
from typing import Any

from pyopencl.array import Array

from hotgather._adapters.base import Adapter, refuse_device
from hotgather._adapters.registry import adapter_for
from hotgather._opencl.gather import copy
from hotgather._operations import on_opencl
from hotgather._operations.on_opencl import OpenCL


class OpenCLAdapter(Adapter):
    steps = on_opencl

    def place_for(self, arrays: Sequence[Any], options: Any) -> OpenCL:
        *inputs, out = arrays
        own = [value for value in (*inputs, *options) if adapter_for(value) is self]
        return OpenCL(own, out if adapter_for(out) is self else None)

    def unwrap(self, array: Any, name: str) -> Any:
        raise refuse_device(name, "of an OpenCL queue", "`.get()`")

    def flatten(self, data: Any) -> Any:
        if data.flags.c_contiguous:
            return data.reshape(data.size)
        place = OpenCL([data])
        view = place.placed(data, "data")
        copy(place, view, dense := place.temporary(view.shape, view.dtype))
        return place.finished(Array(data.queue, data.size, data.dtype, allocator=data.allocator, data=dense.base_data))


adapter = OpenCLAdapter()
