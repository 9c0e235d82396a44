from libc.stdint cimport int64_t, uint8_t


cdef enum:
    MAX_AXES = 64
    MAX_OPERANDS = MAX_AXES + 2  # the result, the data, and a coordinate for each axis
    LINE = 64  # bytes in a cache line
    TILE = 1024  # the most positions that are worked on at once
    BYTE_TILE = 4096  # the same, when each is one byte
    PATTERN = 512  # the most elements in a tile that spans several axes
    STAGE = 32 * 1024  # the most bytes that are put together in the cache before they are streamed out
    TABLE = 64 * 1024
    JOB = 48 * 1024

# Each part starts on a cache line.
cdef struct Scratch:
    char* stage  # STAGE bytes, and two lines
    int64_t* loaded  # BYTE_TILE: an input's tile, where it had to be made contiguous and native
    int64_t* positions  # BYTE_TILE
    int64_t* offsets  # TILE
    int64_t* patched  # TILE
    int64_t* spare  # TILE
    uint8_t* byte_positions  # BYTE_TILE
    # The caller prepares the rest, and all threads read it.
    char* table  # TABLE bytes
    int64_t* patterns  # PATTERN for each operand
    void* job  # JOB bytes: a thread's stack may be smaller than that
    void* check  # JOB bytes, for the check that comes before a job

cdef Scratch* new_scratch() noexcept
cdef Scratch* borrow_scratch() except NULL
cdef void return_scratch(Scratch* scratch) noexcept
