"""What an operation needs from a back end. There are three: the host's, the array API's and OpenCL's."""

from collections.abc import Sequence
from typing import Protocol

from hotgather._rules.bounds import Rule
from hotgather._rules.gather_shapes import GatherShapes
from hotgather._rules.plans import DecodePlan, OneHotOptions, OneHotPlan
from hotgather._rules.types import Array, DType, HasShape, Shape


class Backend[OwnArray: HasShape, OwnLabels: HasShape](Protocol):
    """Computes on one kind of array. The options and the shapes are checked before it is asked to.

    It checks the indices and labels itself, since only it can read them. A bad one raises, and leaves `out` as it was.
    In a trace there are no values yet, so the check becomes a part of the graph.
    """

    # Reading the arguments

    def read_array(self, value: object, name: str, /) -> OwnArray:
        """The data of a gather, or an encoding. `name` is the argument's, for errors."""

    def read_indices(self, value: object, /) -> OwnArray | Array:
        """The indices of a gather. Those on the host stay there, where they can be checked with no wait."""

    def broadcast(self, parts: tuple[OwnArray | Array, ...], /) -> Sequence[OwnArray | Array]:
        """The coordinate arrays of `gather_nd`, in one shape."""

    def read_labels(self, value: object, options: OneHotOptions, /) -> OwnLabels: ...

    def read_out(self, out: object, /) -> OwnArray:
        """The memory of `out`, or an error if it cannot be written to."""

    def dtype_of(self, array: OwnArray, /) -> DType: ...

    def is_symbolic(self, size: object, /) -> bool:
        """Whether a size is a tracer's symbol, whose value is known only when the graph runs."""

    # Computing. A result may be written straight to `out`, and is then that very object.

    def largest_label(self, labels: OwnLabels, rule: Rule, /) -> int:
        """Labels that are ignored, missing or not whole do not count. If none is left, the result is negative."""

    def one_hot(
        self, labels: OwnLabels, options: OneHotOptions, plan: OneHotPlan, shape: Shape, out: OwnArray | None, /
    ) -> object: ...

    def gather(
        self,
        data: OwnArray,
        indices: OwnArray | Array | tuple[OwnArray | Array, ...],
        shapes: GatherShapes,
        shape: Shape,
        out: OwnArray | None,
        /,
    ) -> object: ...

    def decode(self, encoded: OwnArray, plan: DecodePlan, /) -> object: ...

    def write(self, out: OwnArray, result: object, /) -> None:
        """Copy a result to `out`, unless it is there already."""
