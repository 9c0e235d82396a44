"""TensorFlow's eager tensors and variables. They are read as NumPy arrays, unless that would lose a gradient."""

import numpy as np
import tensorflow as tf

# TensorFlow has no public way to ask whether a tape is watching.
from tensorflow.python.eager.record import could_possibly_record
from tensorflow.python.ops.gradients_util import POSSIBLE_GRADIENT_TYPES_NONE, PossibleTapeGradientTypes

from hotgather._adapters.arrays import ArrayAdapter
from hotgather._rules.types import Array

# No gradient flows into these arguments in TensorFlow either.
_WITHOUT_GRADIENT = ("indices", "encoded", "classes")


class TensorFlowAdapter(ArrayAdapter[tf.Tensor | tf.Variable]):
    priority = -1  # the type of the result is left to any other library in the call

    def read_array(self, array: tf.Tensor | tf.Variable, name: str) -> Array:
        self.refuse_recorded(array, name)
        return np.asarray(array.numpy())

    def is_recording(self) -> bool:
        return bool(could_possibly_record())

    def refuse_recorded(self, array: tf.Tensor | tf.Variable, name: str) -> None:
        # A tape starts to watch a variable when it is read.
        tensor = array.read_value() if isinstance(array, tf.Variable) else array
        if tf.is_symbolic_tensor(tensor):
            raise TypeError(f"{name} is a tensor inside tf.function, with no values yet: use tf.gather or tf.one_hot")
        has_gradient = (tensor.dtype.is_floating or tensor.dtype.is_complex) and not name.endswith(_WITHOUT_GRADIENT)
        if has_gradient and PossibleTapeGradientTypes([tensor]) != POSSIBLE_GRADIENT_TYPES_NONE:
            raise TypeError(
                f"{name} is watched by a gradient tape, and hotgather records nothing for TensorFlow, so the gradient "
                "would be lost. Use tf.gather or tf.one_hot; or pass `.numpy()` if you need no gradient"
            )


adapter = TensorFlowAdapter()
