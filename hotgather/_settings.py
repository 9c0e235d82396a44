"""Process-wide settings, and `show_config`, which reports them."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import SupportsIndex

import numpy as np

from hotgather._adapters import threadpoolctl
from hotgather._adapters.convert import numpy_dtype
from hotgather._ext import threads
from hotgather._host import kernels
from hotgather._rules.arguments import as_count, environment_count
from hotgather._rules.types import number_kind
from hotgather._rules.values import current_defaults

__version__ = "0.3.0.dev0"
cache_limit = 512 * 2**20
# This has one item for each open `default_dtypes` block, in any thread. It exists because `torch.compile` can guard on
# a list, but not on the context variable that holds the defaults.
open_dtype_contexts: list[None] = []


def backend() -> str:
    """Return "cython" if the compiled kernels are in use, else "numpy".

    The variable HOTGATHER_BACKEND, read at import, forces either one.

    Example:
        >>> import hotgather as hg
        >>> hg.backend() in ("cython", "numpy")
        True
    """
    return "numpy" if kernels.active is kernels.fallback else "cython"


def set_cache_limit(nbytes: SupportsIndex) -> None:
    """Set the most memory that is kept from freed results for reuse, for the whole process.

    Args:
        nbytes: The limit, which starts at HOTGATHER_CACHE_BYTES or 512 MiB. 0 frees it all and turns recycling off.

    Raises:
        TypeError: `nbytes` is not an integer.
        ValueError: `nbytes` is negative.

    Example:
        >>> import hotgather as hg
        >>> hg.set_cache_limit(64 * 2**20)
    """
    global cache_limit
    cache_limit = as_count(nbytes, "the cache limit")
    if backend() == "cython":
        import_module("hotgather._ext.cache").set_limit(cache_limit)


def cached_bytes() -> int:
    return int(import_module("hotgather._ext.cache").cached_bytes()) if backend() == "cython" else 0


@contextmanager
def default_dtypes(*, float: object = None, int: object = None, complex: object = None) -> Iterator[None]:
    """Choose the dtypes that Python floats, ints and complex numbers get in `tensor`, `one_hot` and `multi_hot`.

    The choice holds for this thread or task, inside the `with` block. Blocks nest; a kind left out keeps its dtype.

    Args:
        float: The dtype for floats, and for an encoding with no on or off value.
        int: The dtype for ints.
        complex: The dtype for complex numbers.

    Returns:
        A context manager.

    Raises:
        TypeError: A dtype is not of its kind.

    Example:
        >>> import hotgather as hg
        >>> with hg.default_dtypes(float="float16"):
        ...     hg.one_hot([1], 2)
        array([[0., 1.]], dtype=float16)
    """
    given = {"float": float, "int": int, "complex": complex}
    chosen = {kind: np.dtype(numpy_dtype(dtype)) for kind, dtype in given.items() if dtype is not None}
    for kind, dtype in chosen.items():
        if number_kind(dtype) != kind:
            raise TypeError(f"the default for {kind} must be a dtype of that kind, not {dtype}")
    token = current_defaults.set(current_defaults.get()._replace(**chosen))
    open_dtype_contexts.append(None)
    try:
        yield
    finally:
        open_dtype_contexts.pop()
        current_defaults.reset(token)


def show_config() -> None:
    """Print the version, the back end and why it is in use, its vector instructions, the threads and the cache.

    Example:
        >>> import hotgather as hg
        >>> hg.show_config()  # doctest: +ELLIPSIS
        hotgather ... on NumPy ...
        back end: ...
        vector instructions: ...
        threads: ...
        cache: ... bytes held, limit ...
    """
    print(f"hotgather {__version__} on NumPy {np.__version__}")
    print(f"back end: {backend()} ({kernels.reason})")
    print(f"vector instructions: {kernels.active.INSTRUCTIONS}")
    print(f"threads: {threads.get_num_threads()}")
    print(f"cache: {cached_bytes()} bytes held, limit {cache_limit}")


def set_up() -> None:
    """Apply the environment's settings. The package calls this, since under lazy imports a module may never run."""
    threads.set_up()
    limit = environment_count("HOTGATHER_CACHE_BYTES", least=0)
    set_cache_limit(cache_limit if limit is None else limit)
    if backend() == "cython":
        threadpoolctl.join(__version__)
