"""The kernels, for any CPU: SSE2 on x86-64, NEON on aarch64."""

include "kernels/all.pxi"
