"""The device of an array that follows the array API standard."""

from contextlib import AbstractContextManager

from hotgather._array_api.library import Library
from hotgather._rules.extras import require
from hotgather._rules.types import DeviceArray


class StandardLibrary(Library):
    def __init__(self, array: DeviceArray) -> None:
        if hasattr(array, "__array_namespace__") and not hasattr(array, "__cuda_array_interface__"):
            xp = array.__array_namespace__()
        else:  # CuPy's own namespace lacks parts of the standard
            compat = require("array_api_compat", extra="array-api", feature=f"a {type(array).__name__}")
            xp = compat.array_namespace(array)
        super().__init__(xp, array.device)
        self._array_type = type(array)

    def running(self) -> AbstractContextManager[object]:
        """CuPy computes on the current device."""
        return self.device if hasattr(self.device, "__enter__") else super().running()

    def owns(self, value: object) -> bool:
        return isinstance(value, self._array_type)
