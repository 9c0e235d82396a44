"""Allocating results, and recycling the large ones.

Page faults are most of the cost of a large new array. So we install a NumPy allocator (NEP 49) around our own
allocations only, and it keeps freed blocks for the next result. The GIL guards the cache.
"""

import os

cimport numpy as cnp
from cpython.pycapsule cimport PyCapsule_New
from cpython.ref cimport Py_INCREF
from libc.stdint cimport uint8_t, uintptr_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy, memmove, memset, strcpy

from hotgather._ext.intrinsics cimport hg_advise_huge, hg_advise_idle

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

cdef enum:
    RECYCLED_FROM = 128 * 1024  # `malloc` reuses smaller blocks by itself
    HUGE_PAGE = 2 * 1024 * 1024
    MAPPED_FROM = 32 * 1024 * 1024  # blocks this large come straight from the system, as pages of zeros
    MAX_BLOCKS = 64

cdef struct Header:  # lies just before a block's data
    void* allocation
    size_t capacity
    bint zeroed

cdef void* cache[MAX_BLOCKS]  # oldest first
cdef int blocks = 0
cdef size_t held = 0
cdef size_t limit = 0


def set_limit(size_t nbytes):
    global limit
    limit = nbytes
    shrink_to(limit)


def cached_bytes():
    return held


def _release():
    shrink_to(0)


if hasattr(os, "register_at_fork"):
    # A child would have to copy each page of these blocks before it could write to it.
    os.register_at_fork(after_in_child=_release)


cdef inline Header* header(void* data) noexcept:
    return <Header*>data - 1


cdef void* take_out(int slot) noexcept:
    global blocks, held
    cdef void* data = cache[slot]
    blocks -= 1
    held -= header(data).capacity
    memmove(cache + slot, cache + slot + 1, (blocks - slot) * sizeof(void*))
    return data


cdef void shrink_to(size_t nbytes) noexcept:
    while held > nbytes:
        free(header(take_out(0)).allocation)


cdef void* new_block(size_t size) noexcept:
    # Some room to spare lets the block serve a slightly larger result, such as the next batch.
    cdef size_t capacity = size + size // 32 if size + size // 32 <= limit else size
    cdef size_t alignment = HUGE_PAGE if size >= HUGE_PAGE else 64
    cdef size_t padded = capacity + alignment + sizeof(Header)
    cdef void* allocation = calloc(padded, 1) if size >= MAPPED_FROM else malloc(padded)
    if allocation == NULL:
        return NULL
    cdef void* data = <void*>((<uintptr_t>allocation + sizeof(Header) + alignment - 1) & ~(alignment - 1))
    header(data)[0] = Header(allocation, capacity, size >= MAPPED_FROM)
    if size >= HUGE_PAGE:
        hg_advise_huge(data, size)
    return data


cdef void* allocate(void* _context, size_t size) noexcept:
    cdef int slot
    cdef void* data
    for slot in reversed(range(blocks)):  # the newest is the likeliest to be in the CPU's cache
        if size <= header(cache[slot]).capacity <= size + size // 2:
            return take_out(slot)
    data = new_block(size)
    if data == NULL and blocks:
        shrink_to(0)
        data = new_block(size)
    return data


cdef void* allocate_zeros(void* context, size_t count, size_t size) noexcept:
    cdef void* data = allocate(context, count * size)
    if data != NULL and not header(data).zeroed:
        memset(data, 0, count * size)
    return data


cdef void* reallocate(void* context, void* data, size_t size) noexcept:
    cdef void* moved = allocate(context, size)
    if moved != NULL and data != NULL:
        memcpy(moved, data, min(size, header(data).capacity))
        release(context, data, 0)
    return moved


cdef void release(void* _context, void* data, size_t _size) noexcept:
    global blocks, held
    if data == NULL:
        return
    cdef size_t capacity = header(data).capacity
    if not RECYCLED_FROM <= capacity <= limit:
        free(header(data).allocation)
        return
    shrink_to(min(limit - capacity, held - 1) if blocks == MAX_BLOCKS else limit - capacity)
    if capacity >= MAPPED_FROM:
        hg_advise_idle(data, capacity - capacity % HUGE_PAGE)
    header(data).zeroed = False
    cache[blocks] = data
    blocks += 1
    held += capacity


cdef PyDataMem_Handler handler
strcpy(handler.name, b"hotgather")
handler.version = 1
handler.allocator = PyDataMemAllocator(NULL, allocate, allocate_zeros, reallocate, release)
cdef object recycler = PyCapsule_New(&handler, b"mem_handler", NULL)


cdef inline cnp.ndarray new_plain_array(int ndim, cnp.npy_intp* shape, cnp.dtype dtype):
    Py_INCREF(dtype)
    return <cnp.ndarray>PyArray_NewFromDescr(&PyArray_Type, dtype, ndim, shape, NULL, NULL, 0, NULL)


cdef cnp.ndarray new_array(int ndim, cnp.npy_intp* shape, cnp.dtype dtype, bint* zeroed):
    """An ordinary C-ordered array that owns its data. `zeroed` tells whether that is fresh pages of zeros."""
    cdef double nbytes = dtype.itemsize
    cdef int axis
    cdef cnp.ndarray array
    for axis in range(ndim):
        nbytes *= shape[axis]
    if not nbytes >= RECYCLED_FROM:
        zeroed[0] = False
        return new_plain_array(ndim, shape, dtype)
    previous = PyDataMem_SetHandler(recycler)
    try:
        array = new_plain_array(ndim, shape, dtype)
    finally:
        PyDataMem_SetHandler(previous)
    zeroed[0] = header(cnp.PyArray_DATA(array)).zeroed
    return array
