# The fused types, the thresholds, and typed views of bare memory.

cimport numpy as cnp
from libc.stdint cimport (
    INT64_MAX,
    int8_t,
    int16_t,
    int32_t,
    int64_t,
    uint8_t,
    uint16_t,
    uint32_t,
    uint64_t,
    uintptr_t,
)
from libc.stdlib cimport llabs
from libc.string cimport memcmp, memcpy, memmove, memset

from hotgather._ext cimport memory, pool
from hotgather._ext.intrinsics cimport (
    HG_ARGMAX,
    HG_INSTRUCTIONS,
    HG_LOOK_UPS,
    HG_PLANE_ROWS,
    HG_SHUFFLED,
    HG_SHUFFLES,
    hg_aim_shuffle,
    hg_argmax,
    hg_copy,
    hg_has_planes,
    hg_load,
    hg_look_up_bytes,
    hg_look_up_planes,
    hg_prefetch,
    hg_prepare_byte_table,
    hg_shuffle,
    hg_stream_done,
    hg_stream_line,
    hg_swap,
    hg_unlikely,
)
from hotgather._ext.scratch cimport (
    BYTE_TILE,
    JOB,
    LINE,
    MAX_AXES,
    MAX_OPERANDS,
    PATTERN,
    STAGE,
    TABLE,
    TILE,
    Scratch,
    borrow_scratch,
    return_scratch,
)

import numpy as np

from hotgather._ext.cpu import cache_sizes

cdef extern from *:
    const bint LITTLE_ENDIAN "PY_LITTLE_ENDIAN"

cnp.import_array()

INSTRUCTIONS = HG_INSTRUCTIONS.decode()

# The pool counts work in bytes written to the cache. These are the costs of one index, in several passes or in one, and
# of one cache miss.
cdef double ROW_WORK = 24, PICK_WORK = 12, MISS_WORK = 128

ctypedef fused number_t:
    int8_t
    uint8_t
    int16_t
    uint16_t
    int32_t
    uint32_t
    int64_t
    uint64_t
    float
    double

ctypedef fused position_t:
    uint8_t
    int64_t

# Items are moved as bare bits, so one type serves every dtype of its width.
ctypedef fused lane_t:
    int8_t
    int16_t
    int32_t
    int64_t

ctypedef struct Bytes16:
    char _[16]
ctypedef struct Bytes32:
    char _[32]
ctypedef struct Bytes64:
    char _[64]
ctypedef struct AnyBytes:
    char _[128]

ctypedef fused chunk_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    Bytes16
    Bytes32
    Bytes64
    AnyBytes

ctypedef uint8_t[:, ::1] RowsView

cdef int64_t RAMP[BYTE_TILE]
RAMP[:] = range(BYTE_TILE)


cdef struct Limits:
    Py_ssize_t cache  # more traffic than this would flush the last-level cache, so the result is streamed past it
    Py_ssize_t near  # less work than this is not prefetched, nor is a smaller table
    Py_ssize_t small  # a result of up to this many bytes may skip the walk
    Py_ssize_t block  # the bytes of result in one tile
    Py_ssize_t sparse_width  # a few picks from each long row are prefetched if they are at least this wide
    Py_ssize_t table_uses  # how often a look-up table's rows must be used to pay for building it

own_cache, last_cache = cache_sizes()
cdef Limits limits = Limits(
    cache=last_cache, near=4 * own_cache, small=64 * 2**10, block=16 * 2**10, table_uses=4,
    # Zen 3 is a fifth slower if narrow picks are prefetched. Zen 5, which can wait for more lines, is twice as fast.
    sparse_width=1 if INSTRUCTIONS == "AVX-512" else 16,
)


def set_limits(**changes):
    """Change the size thresholds, and return the old ones. Tests use it to reach each strategy with small inputs."""
    global limits
    old = dict(<object>limits)
    limits = old | changes
    return old


cpdef enum Route:
    # The ways that a call can take.
    SHORTCUT
    STREAMED
    VECTOR_TABLE
    GATHER_SMALL
    GATHER_SHUFFLES
    GATHER_TABLE
    GATHER_ROWS
    GATHER_ROW_PIECES
    GATHER_ACROSS_ROWS
    GATHER_ONE_PASS
    GATHER_POINTS
    GATHER_PADDED
    GATHER_PREFETCHED
    ENCODE_SMALL
    ENCODE_TABLE
    ENCODE_PLANES
    ENCODE_BLOCKS
    ENCODE_SCATTERED
    DECODE_NATIVE
    DECODE_SHORT_ROWS
    DECODE_ROWS
    DECODE_PLANES

cdef int64_t routes = 0


cdef inline void note(Route route) noexcept:
    cdef int64_t taken = hg_load(&routes)
    if not taken >> <int>route & 1:
        hg_swap(&routes, taken | <int64_t>1 << <int>route)


def routes_taken():
    """The names of the routes that calls have taken since this was last asked. Tests use it to prove their reach."""
    taken = hg_swap(&routes, 0)
    return {route.name for route in Route if taken >> <int>route & 1}


# Acquiring a buffer costs more than a whole small call, so these views borrow memory that an array keeps alive.

cdef inline number_t[::1] view(number_t* start, Py_ssize_t size) noexcept nogil:
    cdef number_t[::1] numbers = None
    numbers._data = <char*>start
    numbers.shape[0] = size
    return numbers


cdef inline RowsView view_rows(const char* start, Py_ssize_t count, Py_ssize_t step, Py_ssize_t width) noexcept nogil:
    cdef RowsView rows = None
    rows._data = <char*>start
    rows.shape[0], rows.shape[1], rows.strides[0] = count, width, step
    return rows


cdef inline Py_ssize_t size_of(cnp.ndarray array) noexcept:
    """`PyArray_SIZE`, without the call into NumPy."""
    cdef int axis
    cdef Py_ssize_t size = 1
    for axis in range(array.ndim):
        size *= array.shape[axis]
    return size


cdef extern from "numpy/arrayobject.h":
    int PyArray_IntpConverter(object shape, cnp.PyArray_Dims* parsed) except 0
    void PyDimMem_FREE(void* sizes)


cdef int read_shape(cnp.npy_intp* sizes, shape) except -1:
    """Return the rank. NumPy reads the shape, so a bad one gets the fallback's error."""
    cdef cnp.PyArray_Dims parsed
    PyArray_IntpConverter(shape, &parsed)
    if parsed.len:
        memcpy(sizes, parsed.ptr, parsed.len * sizeof(cnp.npy_intp))
    PyDimMem_FREE(parsed.ptr)
    return parsed.len


cdef cnp.ndarray as_bits(cnp.ndarray array):
    """A view that NumPy copies bit for bit. It would skip the padding of a structured dtype."""
    return array.view(f"V{array.itemsize}") if cnp.PyDataType_HASFIELDS(array.descr) else array


cdef inline char* shifted(const char* start, int64_t offset) noexcept nogil:
    """An address that may lie in another allocation, which pointer arithmetic must not reach."""
    return <char*>(<uintptr_t>start + <uintptr_t>offset)


cdef inline int64_t distance(const char* start, const char* end) noexcept nogil:
    return <int64_t>(<uintptr_t>end - <uintptr_t>start)
