"""The back end for NumPy's arrays in the host's memory, and the work on labels and tables that only the host does.

`backend.py` is what the operations call. It runs on the compiled kernels or on the fallback, as `kernels.py` chooses.
"""
