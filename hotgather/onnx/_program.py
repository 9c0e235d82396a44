"""The types that describe a translated graph."""

from dataclasses import dataclass
from typing import NamedTuple

from hotgather._rules.types import Array, DType, Size

type SymbolicShape = tuple[Size, ...]

# A tensor of up to this many elements is computed at load and written as a literal. Every shape is this small.
SMALL_SIZE = 64


class TensorInfo(NamedTuple):
    """An input or output of a `Model`.

    Attributes:
        name: Its name in the ONNX graph.
        dtype: Its NumPy dtype, which is `object` for strings.
        shape: A number, a name or None for each axis. The shape itself is None if even the rank is unknown.

    Example:
        >>> import onnx
        >>> import hotgather.onnx as hgo
        >>> proto = onnx.parser.parse_model('''
        ...     <ir_version: 10, opset_import: ["": 21]>
        ...     pick (float[n] x, int64[k] i) => (float[k] y) { y = Gather(x, i) }
        ... ''')
        >>> hgo.load(proto).outputs
        [TensorInfo(name='y', dtype=dtype('float32'), shape=('k',))]
    """

    name: str
    dtype: DType
    shape: SymbolicShape | None


@dataclass(frozen=True, eq=False)
class Value:
    """A variable of the generated module. It formats as its name."""

    variable: str
    dtype: DType
    shape: SymbolicShape | None
    constant: Array | None = None
    # The elements of a tensor that is computed from shapes and only partly known, as an object array of `Size`.
    shape_data: Array | None = None
    # The variable that allocated this one's memory, if this one covers all of it and is C-contiguous.
    owner: str | None = None

    def __str__(self) -> str:
        return self.variable


class Port(NamedTuple):
    """An input or output, and the variable that holds it."""

    info: TensorInfo
    value: Value
    doc: str
    default: Value | None = None


class Program(NamedTuple):
    doc: str
    inputs: list[Port]  # those with a default come last
    outputs: list[Port]
    constants: dict[str, Array]
    steps: dict[str, str]  # each variable's expression, in order
