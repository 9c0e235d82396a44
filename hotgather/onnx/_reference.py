"""The kernels as operators of ONNX's reference evaluator."""

from collections.abc import Callable

import numpy as np
import onnx.inliner  # noqa: F401  (scripts from 0.1's manual rely on this, as `import onnx` leaves it out)
from onnx.reference.op_run import OpRun

import hotgather as hg
from hotgather._rules.types import Array, number_kind
from hotgather.onnx import _helpers

# The one attribute of each operator.
_ATTRIBUTES = {"OneHot": "axis", "Gather": "axis", "GatherElements": "axis", "GatherND": "batch_dims"}
_GATHERS: dict[str, Callable[..., object]] = {
    "Gather": hg.gather,
    "GatherElements": hg.gather_elements,
    "GatherND": hg.gather_nd,
}


def reference_ops() -> list[type[OpRun]]:
    """Return OneHot, Gather, GatherElements and GatherND on hotgather's kernels, for ONNX's reference evaluator.

    The evaluator runs every other operator itself, so this serves the models that `load` refuses. When they run, the
    four raise `ValueError` for an invalid attribute or shape, and the gathers `IndexError` for an index out of range.

    Example:
        >>> import numpy as np
        >>> import onnx.reference
        >>> import hotgather.onnx as hgo
        >>> proto = onnx.parser.parse_model('''
        ...     <ir_version: 10, opset_import: ["": 21]>
        ...     pick (float[n] x, int64[k] i) => (float[k] y) { y = Gather(x, i) }
        ... ''')
        >>> evaluator = onnx.reference.ReferenceEvaluator(proto, new_ops=hgo.reference_ops())
        >>> evaluator.run(None, {"x": np.float32([10, 20, 30]), "i": np.array([1])})
        [array([20.], dtype=float32)]
    """
    # The evaluator matches a class to its operator by name and domain.
    members = {"op_domain": "", "_run": _run, "__module__": __name__}
    return [type(name, (OpRun,), members) for name in _ATTRIBUTES]


def _run(self: OpRun, /, *inputs: Array, **attributes: int) -> tuple[Array]:
    operator = type(self).__name__
    # ONNX reserves the names that start with "__" for tools' own metadata.
    attributes = {name: value for name, value in attributes.items() if not name.startswith("__")}
    # The evaluator runs no checker, so the attributes are whatever the model holds.
    for name, value in attributes.items():
        if name != _ATTRIBUTES[operator]:
            raise ValueError(f"{operator} has no attribute {name!r}")
        if not isinstance(value, int | np.integer):
            raise ValueError(f"{operator}'s attribute {name!r} must be an integer, not {value!r}")
    arrays = [np.asarray(array) for array in inputs]
    if operator == "OneHot":
        indices, depth, values = arrays
        labels = _helpers._truncated(indices) if number_kind(indices.dtype) == "float" else indices
        wrap = self.run_params["opsets"][""] >= 11
        return (_helpers._one_hot(labels, _helpers._depth(depth), values, attributes["axis"], wrap),)
    data, indices = arrays
    return (np.asarray(_GATHERS[operator](data, indices, **attributes), data.dtype),)
