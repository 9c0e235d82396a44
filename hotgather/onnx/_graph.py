"""The classes that a `Model` pickled by hotgather 0.1 names, for `_model.py`. Their names and fields are frozen."""

from typing import Any, NamedTuple

from hotgather.onnx._program import TensorInfo

__all__ = ["Port", "Program", "TensorInfo", "Value"]


class Value:
    """Pickle fills in the attributes. These are the ones that still matter."""

    variable: str
    dtype: Any
    shape: Any
    owner: str | None


class Port(NamedTuple):
    info: TensorInfo
    value: Value
    doc: str
    default: Value | None


class Program(NamedTuple):
    doc: str
    inputs: list[Port]
    outputs: list[Port]
    constants: dict[str, Any]
    steps: dict[str, str]
