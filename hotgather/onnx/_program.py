"""What is known of a graph once it is translated."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from hotgather._types import Array, DType, Size

Sizes: TypeAlias = tuple[Size, ...]

# A tensor of up to this many elements is worked out at load, and written as a literal. Any shape is one.
SMALL = 64


class TensorInfo(NamedTuple):
    """An input or output. A size is a number, a name or None. The shape is None if even the rank is unknown."""

    name: str
    dtype: DType
    shape: Sizes | None


@dataclass(frozen=True, eq=False)
class Value:
    """A variable of the generated module. It formats as its name."""

    variable: str
    dtype: DType
    shape: Sizes | None
    constant: Array | None = None
    # For a tensor that is made from shapes and known only in part: its elements, as an object array of `Size`.
    sizes: Array | None = None
    # The variable that made the new, C-contiguous array whose memory this one spans, if any did.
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
