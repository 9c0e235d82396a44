"""The working memory of one thread."""

cimport cython
from libc.stdint cimport uintptr_t
from libc.stdlib cimport free, malloc

from hotgather._ext.intrinsics cimport hg_poison, hg_unpoison


cdef enum:
    SCRATCH_BYTES = 576 * 1024

cdef Scratch* spare = NULL
cdef object guard = object()  # of the spare. A critical section costs nothing where there is a GIL.


cdef void* carve(char** free_space, size_t nbytes) noexcept:
    """The next part, after a gap in which AddressSanitizer catches an overrun."""
    cdef char* part = <char*>((<uintptr_t>free_space[0] | (LINE - 1)) + 1 + LINE)
    free_space[0] = part + nbytes
    hg_unpoison(part, nbytes)
    return part


cdef Scratch* new_scratch() noexcept:
    cdef Scratch* scratch = <Scratch*>malloc(SCRATCH_BYTES)
    if scratch == NULL:
        return NULL
    cdef char* free_space = <char*>(scratch + 1)
    hg_poison(free_space, SCRATCH_BYTES - sizeof(Scratch))
    scratch.stage = <char*>carve(&free_space, STAGE + 2 * LINE)
    scratch.loaded = <int64_t*>carve(&free_space, 8 * BYTE_TILE)
    scratch.positions = <int64_t*>carve(&free_space, 8 * BYTE_TILE)
    scratch.offsets = <int64_t*>carve(&free_space, 8 * TILE)
    scratch.patched = <int64_t*>carve(&free_space, 8 * TILE)
    scratch.spare = <int64_t*>carve(&free_space, 8 * TILE)
    scratch.byte_positions = <uint8_t*>carve(&free_space, BYTE_TILE)
    scratch.table = <char*>carve(&free_space, TABLE)
    scratch.patterns = <int64_t*>carve(&free_space, 8 * PATTERN * MAX_OPERANDS)
    scratch.job = carve(&free_space, JOB)
    scratch.check = carve(&free_space, JOB)
    assert free_space <= <char*>scratch + SCRATCH_BYTES
    return scratch


cdef inline Scratch* swap_spare(Scratch* scratch) noexcept:
    global spare
    with cython.critical_section(guard):
        scratch, spare = spare, scratch
    return scratch


cdef Scratch* borrow_scratch() except NULL:
    cdef Scratch* scratch = swap_spare(NULL)
    if scratch == NULL:
        scratch = new_scratch()
    if scratch == NULL:
        raise MemoryError
    return scratch


cdef void return_scratch(Scratch* scratch) noexcept:
    scratch = swap_spare(scratch)
    if scratch != NULL:
        free(scratch)
