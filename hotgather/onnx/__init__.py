"""Run ONNX indexing graphs on hotgather's kernels, or turn them into plain Python."""

from hotgather._rules.extras import require

try:
    require("onnx", extra="onnx", feature="hotgather.onnx")
except ImportError as error:
    error.name = __name__  # `python -m` then prints the message with no traceback
    raise

from hotgather.onnx._api import Model, load, to_python
from hotgather.onnx._program import TensorInfo
from hotgather.onnx._reference import reference_ops

# Pickles name these, and must outlive any change of the private modules.
load.__module__ = TensorInfo.__module__ = __name__

__all__ = ["Model", "TensorInfo", "load", "reference_ops", "to_python"]
