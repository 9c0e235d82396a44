"""The classes that a `Model` pickled by hotgather 0.1 names, for `_model.py`. Their names and fields are frozen."""

from typing import NamedTuple

from hotgather._rules.types import Array, DType, Size
from hotgather.onnx._program import TensorInfo

__all__ = ["Port", "Program", "TensorInfo", "Value"]


class Value:
    """Unpickling sets the attributes. Only those that are still read are declared here."""

    variable: str
    dtype: DType
    shape: tuple[Size, ...] | None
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
    constants: dict[str, Array]
    steps: dict[str, str]
