"""The arrays of CuPy, and of any other library that follows the array API standard."""
