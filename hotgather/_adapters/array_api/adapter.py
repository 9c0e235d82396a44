"""These arrays stay with their library, whose own operators run the call."""

from collections.abc import Sequence

from hotgather._adapters.array_api.device import StandardLibrary
from hotgather._adapters.arrays import ArrayAdapter
from hotgather._adapters.registry import adapter_for
from hotgather._array_api.backend import ArrayApiBackend
from hotgather._rules.plans import Options
from hotgather._rules.types import Array, DeviceArray


class ArrayApiAdapter(ArrayAdapter[DeviceArray]):
    def device_backend(self, arrays: Sequence[object], options: Options) -> ArrayApiBackend:
        return ArrayApiBackend(StandardLibrary(next(array for array in arrays if adapter_for(array) is self)))

    def read_array(self, array: DeviceArray, name: str) -> Array:
        """For a call that needs NumPy's own, as beside a pandas table. A library may refuse to leave its device."""
        values: Array = array.__array__() if hasattr(array, "__array__") else StandardLibrary(array).to_numpy(array)
        return values

    def flatten(self, data: DeviceArray) -> DeviceArray:
        return StandardLibrary(data).xp.reshape(data, (-1,))


adapter = ArrayApiAdapter()
