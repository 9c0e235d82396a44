"""PyOpenCL's arrays."""
