"""The scoped choice of dtypes for plain Python numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from hotgather._adapters import numpy_dtype
from hotgather._dtypes import number_kind
from hotgather._types import DType


class Defaults(NamedTuple):
    """The dtype for each kind of Python number; None leaves the choice to the function."""

    float: DType | None = None
    int: DType | None = None
    complex: DType | None = None


_NO_DEFAULTS = Defaults()
current: ContextVar[Defaults] = ContextVar("hotgather_default_dtypes", default=_NO_DEFAULTS)


@contextmanager
def default_dtypes(*, float: Any = None, int: Any = None, complex: Any = None) -> Iterator[None]:
    """Choose the dtypes that Python floats, ints and complex numbers get in `tensor`, `one_hot` and `multi_hot`.

    The choice holds for this thread or task, inside the `with` block. Blocks nest; a kind left out keeps its dtype.
    """
    given = {"float": float, "int": int, "complex": complex}
    chosen = {kind: np.dtype(numpy_dtype(dtype)) for kind, dtype in given.items() if dtype is not None}
    for kind, dtype in chosen.items():
        if number_kind(dtype) != kind:
            raise TypeError(f"the default for {kind} must be a dtype of that kind, not {dtype}")
    token = current.set(current.get()._replace(**chosen))
    try:
        yield
    finally:
        current.reset(token)
