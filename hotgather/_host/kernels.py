"""What the host's kernels provide, and the choice between the compiled ones and the fallback."""

import os
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, Protocol

from hotgather import _fallback
from hotgather._rules.arguments import as_choice
from hotgather._rules.labels.forms import Part, Text
from hotgather._rules.labels.keys import Keys
from hotgather._rules.memo import Memo
from hotgather._rules.plans import DecodePlan, FillPlan, GatherPlan, OneHotPlan, Plan
from hotgather._rules.types import Array, DType, Shape

type Dispatch = Callable[..., object]  # an operation's general path


class Kernels(Protocol):
    """`_ext` or `_fallback`. It moves bytes; every rule and message lives above it.

    Its arguments are already checked, and `out` overlaps no input. A kernel that meets a bad index returns None.
    """

    INSTRUCTIONS: str

    def is_usable_for(self, plan: Plan, /, *inputs: object) -> bool:
        """Whether it can run this plan on these arrays, by their types and dtypes."""

    def empty(self, shape: Shape, dtype: DType, /) -> Array: ...

    def full(self, shape: Shape, plan: FillPlan, /) -> Array: ...

    def gather(
        self, data: Array, coordinates: Sequence[Array], plan: GatherPlan, shape: Shape, out: Array | None, /
    ) -> Array | None: ...

    def one_hot(self, labels: Array, plan: OneHotPlan, shape: Shape, out: Array | None, /) -> Array | None: ...

    def decode(self, encoded: Array, plan: DecodePlan, /) -> Array: ...

    def look_up(self, keys: Keys, values: Text | list[Any] | Array, /) -> Array:
        """The column of each label, as a flat array. In a 2-D array of numbers, each row is one label."""

    def factorize(self, parts: Sequence[Part], /) -> tuple[Array, Array]:
        """Return each label's code, which is -1 for a null, and the distinct labels in any order.

        The parts are all `Text`, or all flat arrays of one dtype, and labels are compared bit for bit. Objects come as
        one part with no nulls. They are compared as in a dict, and are returned in the order of their first use.
        """

    def split(self, text: Text, nulls: Array | None, separator: bytes, /) -> tuple[Text, Array]:
        """Cut each string at the separator. Return the pieces that are not empty, and how many each string has."""

    def compress(self, columns: Sequence[Array], sizes: Sequence[int], /) -> tuple[Array, Array]:
        """CSR indices and offsets for the encodings of integer columns, joined side by side.

        There is at least one column, and all have one length. A label outside `range(size)` stores nothing.
        """

    def remembered[Result](self, memo: Memo[Result], arguments: tuple[object, ...], /) -> Result:
        """Return `memo(*arguments)`, through a quicker cache if these kernels have one."""

    # A shortcut runs a call on plain arrays from a remembered plan, and hands any other call to `otherwise`.
    # `args` are the fields of the options, one by one or as one tuple.

    def gather_shortcut(
        self, plans: Memo[GatherPlan], otherwise: Dispatch, data: object, indices: object, out: object, /, *args: object
    ) -> Any: ...

    def one_hot_shortcut(
        self, plans: Memo[OneHotPlan], otherwise: Dispatch, indices: object, out: object, /, *args: object
    ) -> Any: ...

    def decode_shortcut(
        self, plans: Memo[DecodePlan], otherwise: Dispatch, encoded: object, /, *args: object
    ) -> Any: ...


def kernels_for(plan: Plan, *inputs: object) -> Kernels:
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
active, reason = _load()  # the public functions call the shortcuts of `active`
