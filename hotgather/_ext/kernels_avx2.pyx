"""The same kernels, compiled for AVX2."""

include "kernels/all.pxi"
