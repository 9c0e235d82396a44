"""Keras's variables. NumPy would read one with no regard to its gradient, so its back end's adapter does that."""

from typing import Any

from hotgather._adapters.base import Adapter
from hotgather._adapters.registry import plain_array, refuse_recorded


class KerasAdapter(Adapter):
    rank = -1  # the kind of the result is left to any other library in the call

    def unwrap(self, array: Any, name: str) -> Any:
        return plain_array(array.value, name)

    def flatten(self, data: Any) -> Any:
        return self.unwrap(data, "data").reshape(-1)

    def refuse_recorded(self, array: Any, name: str) -> None:
        refuse_recorded(array.value, name)


adapter = KerasAdapter()
