"""Arrays of other libraries: each adapter unwraps them, calls the core and wraps the result."""

from typing import Any


def find(*arrays: Any) -> Any:
    """The adapter for these arguments, or None if the core takes them as they are."""
    return None


def numpy_dtype(dtype: Any) -> Any:
    """NumPy's form of another library's dtype object; anything else is returned as it is."""
    return dtype
