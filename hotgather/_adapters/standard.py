"""The arrays of CuPy, and of any other library that follows the array API standard. They stay with their library."""

from collections.abc import Sequence
from typing import Any

from hotgather._adapters.base import Adapter
from hotgather._adapters.registry import adapter_for
from hotgather._rules.extras import require
from hotgather._standard.library import Library


class _Standard(Library):
    def __init__(self, array: Any) -> None:
        if hasattr(array, "__array_namespace__") and not hasattr(array, "__cuda_array_interface__"):
            xp = array.__array_namespace__()
        else:
            xp = require("array_api_compat", extra="array-api", feature=f"a {type(array).__name__}").array_namespace(
                array
            )
        super().__init__(xp, array.device)
        self._kind = type(array)

    def running(self) -> Any:
        """CuPy computes on the current device."""
        return self.device if hasattr(self.device, "__enter__") else super().running()

    def owns(self, value: Any) -> bool:
        return isinstance(value, self._kind)


class StandardAdapter(Adapter):
    def place_for(self, arrays: Sequence[Any], options: Any) -> Library:
        return _Standard(next(array for array in arrays if adapter_for(array) is self))

    def unwrap(self, array: Any, name: str) -> Any:
        """Where NumPy's own is needed, as beside a pandas table. A library may refuse to leave its device."""
        return array.__array__() if hasattr(array, "__array__") else _Standard(array).to_numpy(array)

    def flatten(self, data: Any) -> Any:
        return _Standard(data).xp.reshape(data, (-1,))


adapter = StandardAdapter()
