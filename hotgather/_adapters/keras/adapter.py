"""NumPy would read a variable with no regard to its gradient, so the adapter of Keras's back end reads it."""

from typing import TYPE_CHECKING

from hotgather._adapters.arrays import ArrayAdapter
from hotgather._adapters.convert import plain_array
from hotgather._adapters.recording import refuse_recorded
from hotgather._rules.types import Array

if TYPE_CHECKING:
    from keras import Variable


class KerasAdapter(ArrayAdapter["Variable"]):
    priority = -1  # the type of the result is left to any other library in the call

    def read_array(self, array: Variable, name: str) -> Array:
        return plain_array(array.value, name)

    def refuse_recorded(self, array: Variable, name: str) -> None:
        refuse_recorded(array.value, name)


adapter = KerasAdapter()
