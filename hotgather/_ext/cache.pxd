cdef enum:
    CACHED_FROM = 128 * 1024  # `malloc` reuses smaller blocks by itself
    HUGE_PAGE = 2 * 1024 * 1024
    MAPPED_FROM = 32 * 1024 * 1024  # blocks this large come straight from the system, as pages of zeros

cdef void* allocate(size_t size, bint huge_pages) noexcept
cdef void release(void* data) noexcept
cdef size_t size_of_block(void* data) noexcept
cdef bint is_zeroed(void* data) noexcept
