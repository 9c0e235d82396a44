"""Arrays of other libraries: each adapter unwraps them, runs the call again on what they hold, and wraps the result.

`dispatch.py` is the way in. A library's adapter is imported when one of its objects is first met, so we never import
an array library ourselves.
"""
