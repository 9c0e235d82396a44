"""The back end for PyOpenCL's arrays. Only their adapter imports it.

`kernels.cl` has the kernels, `queue.py` builds and launches them, and `views.py` describes arrays to them.
"""
