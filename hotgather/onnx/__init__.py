"""Run ONNX indexing graphs on hotgather's kernels, or turn them into plain Python."""

from hotgather._extras import require

try:
    require("onnx", extra="onnx", feature="hotgather.onnx")
except ImportError as error:
    error.name = __name__  # `python -m` then prints the message with no traceback
    raise

from hotgather.onnx._graph import TensorInfo
from hotgather.onnx._model import Model, load, to_python
from hotgather.onnx._reference import reference_ops

__all__ = ["Model", "TensorInfo", "load", "reference_ops", "to_python"]
