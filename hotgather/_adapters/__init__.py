"""Arrays of other libraries: each adapter unwraps them, calls back into the core and wraps the result.

A library's adapter is imported when one of its objects is first met, so we never import a library ourselves.
"""

from hotgather._adapters._registry import find, is_recording, numpy_dtype, refuse_recorded, unwrap

__all__ = ["find", "is_recording", "numpy_dtype", "refuse_recorded", "unwrap"]
