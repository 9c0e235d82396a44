"""The structure of a CSR result, from columns of labels."""

cimport numpy as cnp
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memmove

from hotgather._ext cimport memory, pool
from hotgather._ext.scratch cimport Scratch

import numpy as np

from hotgather._rules.labels.forms import index_dtype

cnp.import_array()

cdef enum:
    BLOCK = 4096  # labels in a unit of work
    FEWEST_ROWS = 16
    LABEL_WORK = 24  # the cost of one, in the pool's bytes
    GAP = -1

ctypedef fused label_t:
    int8_t
    uint8_t
    int16_t
    uint16_t
    int32_t
    uint32_t
    int64_t

ctypedef fused index_t:
    int32_t
    int64_t

cdef struct Column:
    const char* labels
    int width
    bint is_signed
    int64_t size
    int64_t first  # its first column in the result

cdef struct Job:
    const Column* columns
    Py_ssize_t count
    Py_ssize_t rows
    Py_ssize_t block_rows
    bint is_wide
    char* indices
    char* offsets

cdef cnp.dtype BYTE = np.dtype(np.uint8)


cdef inline bint place_as(
    const label_t* labels, Column column, index_t* to, Py_ssize_t step, Py_ssize_t rows
) noexcept nogil:
    """Write each label's column, or a gap, and return whether there is one. Each label is read once."""
    cdef Py_ssize_t j
    cdef index_t index, signs = 0, first = column.first
    cdef uint64_t last = column.size - 1
    cdef int64_t wide
    cdef uint32_t label
    for j in range(rows):
        if sizeof(label_t) == 8 or index_t is int64_t:  # SSE2 compares no 64-bit numbers, so by their signs
            wide = labels[j]
            index = <index_t>(<uint64_t>wide + first) | <index_t>((wide | <int64_t>(last - wide)) >> 63)
        else:
            label = <uint32_t>labels[j]
            index = <index_t>(label + first) | -<index_t>(label >= <uint32_t>column.size)
        to[j * step] = index
        signs |= index
    return signs < 0


cdef inline bint write_column(
    Column column, Py_ssize_t row, index_t* to, Py_ssize_t step, Py_ssize_t rows
) noexcept nogil:
    cdef const char* start = column.labels + row * column.width
    if column.width == 8:
        return place_as(<int64_t*>start, column, to, step, rows)
    if column.width == 4 and column.is_signed:
        return place_as(<int32_t*>start, column, to, step, rows)
    if column.width == 4:
        return place_as(<uint32_t*>start, column, to, step, rows)
    if column.width == 2 and column.is_signed:
        return place_as(<int16_t*>start, column, to, step, rows)
    if column.width == 2:
        return place_as(<uint16_t*>start, column, to, step, rows)
    if column.is_signed:
        return place_as(<int8_t*>start, column, to, step, rows)
    return place_as(<uint8_t*>start, column, to, step, rows)


cdef void write_block(const Job* job, Py_ssize_t row, index_t* indices, index_t* offsets) noexcept nogil:
    """A block starts where it would if no row before it had a gap."""
    cdef Py_ssize_t j, number, count = job.count, rows = min(job.rows - row, job.block_rows)
    cdef index_t index, end = row * count
    cdef bint has_gaps = write_column(job.columns[0], row, indices + end, 1, rows) if count == 1 else False
    if count > 1:
        for number in range(count):
            has_gaps |= write_column(job.columns[number], row, indices + end + number, count, rows)
    if has_gaps:
        for j in range(row, row + rows):
            for number in range(count):
                index = indices[j * count + number]
                indices[end] = index
                end += index != GAP
            offsets[j + 1] = end
    else:
        for j in range(row, row + rows):
            end += <index_t>count
            offsets[j + 1] = end


cdef bint write_blocks(void* context, Py_ssize_t first, Py_ssize_t last, Scratch* _scratch) noexcept nogil:
    cdef const Job* job = <Job*>context
    cdef Py_ssize_t block
    for block in range(first, last):
        if job.is_wide:
            write_block(job, block * job.block_rows, <int64_t*>job.indices, <int64_t*>job.offsets)
        else:
            write_block(job, block * job.block_rows, <int32_t*>job.indices, <int32_t*>job.offsets)
    return True


cdef Py_ssize_t close_gaps(const Job* job, index_t* indices, index_t* offsets) noexcept nogil:
    """Move the blocks together, and return the number of entries."""
    cdef Py_ssize_t j, row = 0, end
    cdef index_t start, shift
    offsets[0] = 0
    while row < job.rows:
        start, end = row * job.count, min(row + job.block_rows, job.rows)
        shift = start - offsets[row]
        if shift:
            memmove(indices + start - shift, indices + start, (offsets[end] - start) * sizeof(index_t))
            for j in range(row + 1, end + 1):
                offsets[j] -= shift
        row = end
    return offsets[job.rows]


def compress(columns, sizes):
    cdef Job job
    cdef bint zeroed
    cdef cnp.npy_intp size = len(columns) * sizeof(Column)
    cdef cnp.ndarray labels, described = memory.new_array(1, &size, BYTE, &zeroed)
    cdef Column* column = <Column*>described.data
    cdef list arrays = []
    depth = 0
    job.columns, job.count, job.rows = column, len(columns), len(columns[0])
    for labels, width in zip(columns, sizes):
        if not cnp.PyArray_ISCARRAY_RO(labels):
            labels = labels.astype(labels.dtype.newbyteorder("="))
        arrays.append(labels)
        column[0] = Column(labels.data, labels.descr.itemsize, labels.descr.kind == c"i", width, depth)
        column, depth = column + 1, depth + width

    dtype = index_dtype(job.rows * job.count, depth)
    size = job.rows * job.count
    cdef cnp.ndarray indices = memory.new_array(1, &size, dtype, &zeroed)
    size = job.rows + 1
    cdef cnp.ndarray offsets = memory.new_array(1, &size, dtype, &zeroed)
    job.is_wide, job.indices, job.offsets = indices.descr.itemsize == 8, indices.data, offsets.data
    job.block_rows = max(BLOCK // job.count, FEWEST_ROWS)
    size = (job.rows + job.block_rows - 1) // job.block_rows
    pool.run(write_blocks, &job, size, <double>job.rows * job.count * LABEL_WORK, NULL)
    if job.is_wide:
        size = close_gaps(&job, <int64_t*>job.indices, <int64_t*>job.offsets)
    else:
        size = close_gaps(&job, <int32_t*>job.indices, <int32_t*>job.offsets)
    return indices[:size], offsets
