"""PyOpenCL's arrays. They stay on their queue."""

from collections.abc import Sequence
from typing import Any

from hotgather._adapters.base import Adapter, refuse_device
from hotgather._adapters.registry import adapter_for
from hotgather._opencl.gather import copy
from hotgather._opencl.views import View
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
        if data.queue is not None and not data.flags.c_contiguous:
            place = OpenCL([data])
            view, data = place.placed(data, "data"), place.result(data.shape, data.dtype)
            copy(place, view, View.of(data))
            place.finished(data)
        return data.reshape(data.size)


adapter = OpenCLAdapter()
