cimport numpy as cnp


cdef cnp.ndarray new_array(int ndim, cnp.npy_intp* shape, cnp.dtype dtype, bint* zeroed)
cdef cnp.ndarray new_mostly_zeros(int ndim, cnp.npy_intp* shape, cnp.dtype dtype, double others, bint* zeroed)
