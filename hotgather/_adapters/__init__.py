"""Arrays of other libraries: each adapter unwraps them, calls back into the core and wraps the result.

A library's adapter is imported when one of its objects is first met, so we never import a library ourselves.
"""

from hotgather._adapters import _threadpoolctl
from hotgather._adapters._registry import find, numpy_dtype, unwrap

__all__ = ["find", "numpy_dtype", "unwrap"]

_threadpoolctl.register_once_imported()
