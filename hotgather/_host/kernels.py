"""What the host's kernels provide, and the choice between the compiled ones and the fallback."""

import os
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, Protocol

from hotgather import _fallback
from hotgather._rules.arguments import as_choice
from hotgather._rules.labels.forms import Part
from hotgather._rules.labels.keys import Keys
from hotgather._rules.memo import Memo
from hotgather._rules.plans import DecodePlan, FillPlan, GatherPlan, OneHotPlan, Plan
from hotgather._rules.types import Array, DType, Shape


class Kernels(Protocol):
    """`_ext` or `_fallback`. It moves bytes; every rule and message lives above it.

    Its arguments are already checked, and `out` overlaps no input. A kernel that meets a bad index returns None.
    """

    INSTRUCTIONS: str

    def is_usable_for(self, plan: Plan, /, *inputs: Any) -> bool:
        """Whether it can run this plan on these arrays, by their types and dtypes."""

    def empty(self, shape: Shape, dtype: DType, /) -> Array: ...

    def full(self, shape: Shape, plan: FillPlan, /) -> Array: ...

    def gather(
        self, data: Array, coordinates: Sequence[Array], plan: GatherPlan, shape: Shape, out: Array | None, /
    ) -> Array | None: ...

    def one_hot(self, labels: Array, plan: OneHotPlan, shape: Shape, out: Array | None, /) -> Array | None: ...

    def decode(self, encoded: Array, plan: DecodePlan, /) -> Array: ...

    def look_up(self, keys: Keys, values: Any, /) -> Array:
        """The flat columns of `Text`, of objects, of NumPy's text, or of the rows of a 2-D array of numbers."""

    def factorize(self, parts: Sequence[Part], /) -> tuple[Array, Array]:
        """For each label its place among the distinct ones, or -1 for a null; and those, in any order.

        The parts are all `Text` or all flat arrays of one dtype, whose items are told apart by their bits. Or there is
        one, of objects and with no nulls; those are told apart as in a dict, and come in the order of their first use.
        """

    def compress(self, columns: Sequence[Array], sizes: Sequence[int], /) -> tuple[Array, Array]:
        """CSR's indices and offsets for columns of integers, whose classes lie side by side.

        There is at least one column, and all have one length. A label outside `range(size)` stores nothing.
        """

    def remembered[Result](self, memo: Memo[Result], arguments: tuple[Any, ...], /) -> Result:
        """`memo(*arguments)`, as quickly as it can be had."""

    # A shortcut runs a call on plain arrays from a remembered plan, and hands any other call to `otherwise`.
    # It takes the fields of the options one by one, or as one tuple.

    def gather_shortcut(
        self,
        plans: Memo[GatherPlan],
        otherwise: Callable[..., Any],
        data: Any,
        indices: Any,
        out: Any,
        /,
        *options: Any,
    ) -> Any: ...

    def one_hot_shortcut(
        self, plans: Memo[OneHotPlan], otherwise: Callable[..., Any], indices: Any, out: Any, /, *options: Any
    ) -> Any: ...

    def decode_shortcut(
        self, plans: Memo[DecodePlan], otherwise: Callable[..., Any], encoded: Any, /, *options: Any
    ) -> Any: ...


def kernels_for(plan: Plan, *inputs: Any) -> Kernels:
    """The compiled kernels if they can run the call, or else the fallback, which takes any NumPy array."""
    return active if active.is_usable_for(plan, *inputs) else fallback


def _load() -> tuple[Kernels, str]:
    wanted = os.environ.get("HOTGATHER_BACKEND", "")
    if wanted and as_choice(wanted, "HOTGATHER_BACKEND", ("cython", "numpy")) == "numpy":
        return fallback, "HOTGATHER_BACKEND=numpy asks for it"
    try:
        best = import_module("hotgather._ext.cpu").levels()[0]
        return import_module(f"hotgather._ext.kernels_{best}"), "the extension is built"
    except ImportError as error:
        why = f"the extension is not built or does not load: {error}"
        if wanted:
            raise ImportError(f"HOTGATHER_BACKEND=cython, but {why}. Reinstall with a C compiler.") from error
        return fallback, why


fallback: Kernels = _fallback
active, reason = _load()  # the best for NumPy's arrays, whose shortcuts the public functions call
