"""The same kernels, compiled for AVX-512 with VBMI."""

include "kernels/all.pxi"
