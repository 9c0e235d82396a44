"""The one place that picks between the compiled kernels and the NumPy fallback."""

import os
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, Protocol

from hotgather import _fallback
from hotgather._arguments import as_choice, as_count, environment_count
from hotgather._ext.usable import is_usable_for
from hotgather._memo import Memo, Result
from hotgather._plans import DecodePlan, GatherPlan, OneHotPlan
from hotgather._types import Array, DType, Shape


class Kernels(Protocol):
    """What a back end provides. It moves bytes; every rule and message lives above it.

    Its arguments are already checked, and `out` overlaps no input. A kernel that meets a bad index returns None.
    """

    INSTRUCTIONS: str

    def full(self, shape: Shape, item: Array, /) -> Array: ...

    def gather(
        self, data: Array, coordinates: Sequence[Array], plan: GatherPlan, shape: Shape, out: Array | None, /
    ) -> Array | None: ...

    def one_hot(self, labels: Array, plan: OneHotPlan, shape: Shape, out: Array | None, /) -> Array | None: ...

    def decode(self, encoded: Array, plan: DecodePlan, /) -> Array: ...

    def remembered(self, memo: Memo[Result], arguments: tuple[Any, ...], /) -> Result:
        """`memo(*arguments)`, as quickly as the back end can."""

    # A shortcut runs a call on plain arrays from a remembered plan, and hands anything else to `general`.
    # It takes the fields of the options one by one, or as one tuple.

    def gather_shortcut(
        self, plans: Memo[GatherPlan], general: Callable[..., Any], data: Any, indices: Any, out: Any, /, *options: Any
    ) -> Any: ...

    def one_hot_shortcut(
        self, plans: Memo[OneHotPlan], general: Callable[..., Any], indices: Any, out: Any, /, *options: Any
    ) -> Any: ...

    def decode_shortcut(
        self, plans: Memo[DecodePlan], general: Callable[..., Any], encoded: Any, /, *options: Any
    ) -> Any: ...


def backend() -> str:
    """Return "cython" if the compiled kernels are in use, else "numpy"."""
    return "numpy" if kernels is fallback else "cython"


def set_cache_limit(nbytes: int) -> None:
    """Set the most memory that is kept from freed results for reuse. 0 frees it all and turns recycling off."""
    global cache_limit
    cache_limit = as_count(nbytes, "the cache limit")
    if kernels is not fallback:
        import_module("hotgather._ext.cache").set_limit(cache_limit)


def cached_bytes() -> int:
    return 0 if kernels is fallback else int(import_module("hotgather._ext.cache").cached_bytes())


def kernels_for(plan: GatherPlan | OneHotPlan | DecodePlan, *indices: DType) -> Kernels:
    """The back end for a call with this plan, and with indices of these dtypes."""
    return kernels if is_usable_for(plan, *indices) else fallback


def _choose() -> tuple[Kernels, str]:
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
kernels, reason = _choose()

cache_limit = environment_count("HOTGATHER_CACHE_BYTES", least=0)
set_cache_limit(512 * 2**20 if cache_limit is None else cache_limit)
