"""The kernels as operators of ONNX's reference evaluator."""

from functools import lru_cache
from typing import Any

import numpy as np
from onnx.reference.op_run import OpRun

from hotgather._types import Array, DType
from hotgather.onnx._graph import Value
from hotgather.onnx._module import evaluate
from hotgather.onnx._operators import KERNEL_OPERATORS


def reference_ops() -> list[type]:
    """Return OneHot and the three gathers, for `onnx.reference.ReferenceEvaluator(model, new_ops=...)`."""
    # The evaluator matches a class to its operator by name and domain.
    members = {"op_domain": "", "_run": _run, "__module__": __name__}
    return [type(name, (OpRun,), members) for name in KERNEL_OPERATORS]


def _run(self: Any, *inputs: Any, **attributes: int) -> tuple[Array]:
    arrays = [np.asarray(array) for array in inputs]
    function = _function(self.op_type, self.run_params["opsets"][""], *(array.dtype for array in arrays), **attributes)
    return (np.asarray(function(*arrays)),)


@lru_cache
def _function(operator: str, opset: int, *dtypes: DType, **attributes: int) -> Any:
    """The code that `load` would run for this node, if it knew only the dtypes."""
    inputs = [Value(f"input{number}", dtype, None) for number, dtype in enumerate(dtypes)]
    code = KERNEL_OPERATORS[operator].rule(opset, *inputs, **attributes).code
    return evaluate(f"lambda {', '.join(map(str, inputs))}: {code}", {})
