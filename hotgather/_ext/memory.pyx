"""Allocating results: ordinary arrays that own their data.

A NumPy allocator (NEP 49), installed around our own allocations only, takes the large ones from the cache.
"""

import warnings

from numpy._core import multiarray

cimport numpy as cnp
from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport Py_INCREF
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset, strcpy

from hotgather._ext cimport cache

cnp.import_array()

cdef extern from "numpy/arrayobject.h":
    ctypedef struct PyDataMemAllocator:
        void* ctx
        void* (*malloc)(void* ctx, size_t size) noexcept
        void* (*calloc)(void* ctx, size_t count, size_t size) noexcept
        void* (*realloc)(void* ctx, void* data, size_t size) noexcept
        void (*free)(void* ctx, void* data, size_t size) noexcept

    ctypedef struct PyDataMem_Handler:
        char name[127]
        uint8_t version
        PyDataMemAllocator allocator

    object PyDataMem_SetHandler(object handler)
    cnp.PyTypeObject PyArray_Type
    object PyArray_NewFromDescr(
        cnp.PyTypeObject* kind, cnp.dtype stolen, int ndim, cnp.npy_intp* shape, void* strides, void* data, int flags,
        void* owner,
    )
    object PyArray_Zeros(int ndim, cnp.npy_intp* shape, cnp.dtype stolen, int fortran)

cdef enum:
    FAULT_BYTES = 128 * 1024  # filling this many bytes takes as long as the first touch of a small page

# NumPy has no public way to read its switch, NUMPY_MADVISE_HUGEPAGE.
cdef object numpy_uses_huge_pages = getattr(multiarray, "_get_madvise_hugepage", bool)
if numpy_uses_huge_pages is bool:
    warnings.warn("hotgather cannot tell whether this NumPy uses huge pages, so it uses none", RuntimeWarning)


cdef void* allocate(void* _context, size_t size) noexcept:
    return cache.allocate(size or 1, size >= cache.HUGE_PAGE and numpy_uses_huge_pages())


cdef void* allocate_zeros(void* context, size_t count, size_t size) noexcept:
    cdef void* data = allocate(context, count * size)
    if data != NULL and not cache.is_zeroed(data):
        memset(data, 0, count * size)
    return data


cdef void* reallocate(void* context, void* data, size_t size) noexcept:
    cdef void* moved = allocate(context, size)
    if moved != NULL and data != NULL:
        memcpy(moved, data, min(size, cache.size_of_block(data)))
        cache.release(data)
    return moved


cdef void release(void* _context, void* data, size_t _size) noexcept:
    if data != NULL:
        cache.release(data)


cdef PyDataMem_Handler handler
strcpy(handler.name, b"hotgather")
handler.version = 1
handler.allocator = PyDataMemAllocator(NULL, allocate, allocate_zeros, reallocate, release)
cdef object recycler = PyCapsule_New(&handler, b"mem_handler", NULL)


cdef inline cnp.ndarray new_plain_array(int ndim, cnp.npy_intp* shape, cnp.dtype dtype):
    Py_INCREF(dtype)
    return <cnp.ndarray>PyArray_NewFromDescr(&PyArray_Type, dtype, ndim, shape, NULL, NULL, 0, NULL)


cdef inline double bytes_of(int ndim, cnp.npy_intp* shape, cnp.dtype dtype) noexcept:
    cdef double nbytes = dtype.itemsize
    cdef int axis
    for axis in range(ndim):
        nbytes *= shape[axis]
    return nbytes


cdef cnp.ndarray new_array(int ndim, cnp.npy_intp* shape, cnp.dtype dtype, bint* zeroed):
    """A C-ordered array. `zeroed` tells whether it is fresh pages of zeros."""
    cdef cnp.ndarray array
    if not bytes_of(ndim, shape, dtype) >= cache.CACHED_FROM:
        zeroed[0] = False
        return new_plain_array(ndim, shape, dtype)
    previous = PyDataMem_SetHandler(recycler)
    try:
        array = new_plain_array(ndim, shape, dtype)
    finally:
        PyDataMem_SetHandler(previous)
    zeroed[0] = cache.is_zeroed(cnp.PyArray_DATA(array))
    return array


cdef cnp.ndarray new_mostly_zeros(int ndim, cnp.npy_intp* shape, cnp.dtype dtype, double others, bint* zeroed):
    """`new_array`, for a result of zeros and so many other items. Small pages that hold none need never exist."""
    if bytes_of(ndim, shape, dtype) < max(others * FAULT_BYTES, cache.MAPPED_FROM) or numpy_uses_huge_pages():
        return new_array(ndim, shape, dtype, zeroed)
    zeroed[0] = True
    Py_INCREF(dtype)
    return <cnp.ndarray>PyArray_Zeros(ndim, shape, dtype, 0)
