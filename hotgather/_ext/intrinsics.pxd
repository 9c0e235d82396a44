from libc.stdint cimport int64_t, uint8_t


cdef extern from "intrinsics.h" nogil:
    const char* HG_INSTRUCTIONS
    bint hg_has_avx2()
    bint hg_has_avx512()

    int64_t hg_load(int64_t* value)
    int64_t hg_add(int64_t* value, int64_t amount)
    int64_t hg_swap(int64_t* value, int64_t new)
    bint hg_replace(int64_t* value, int64_t old, int64_t new)
    void hg_yield()
    void hg_pause()
    bint hg_start_thread(void* (*run)(void*) noexcept nogil, void* argument)
    unsigned long hg_thread_id()
    int64_t hg_nanoseconds()

    void hg_prefetch(const void* address)
    bint hg_unlikely(bint condition)
    void hg_copy(void* to, const void* source, size_t size)
    void hg_stream_line(void* to, const void* source)
    void hg_stream_done()
    enum:
        HG_LOOK_UPS
        HG_PLANE_ROWS
        HG_SHUFFLED
    void hg_prepare_byte_table(uint8_t* table)
    void hg_look_up_bytes(uint8_t* to, const uint8_t* source, const uint8_t* table)
    const bint HG_SHUFFLES
    void hg_aim_shuffle(uint8_t* mask, Py_ssize_t to, Py_ssize_t source)
    void hg_shuffle(char* to, const char* source, const uint8_t* mask, bint stream)
    bint hg_has_planes(Py_ssize_t width)
    void hg_look_up_planes(uint8_t* to, const uint8_t* source, const uint8_t* planes, int width)
    const bint HG_ARGMAX
    Py_ssize_t hg_argmax(const char* row, Py_ssize_t count, int width, bint floats)

    void hg_advise_huge(void* start, size_t size)
    void hg_advise_idle(void* start, size_t size)
    void hg_advise_unused(void* start, size_t size)
    size_t hg_page_size()
    void hg_poison(const void* start, size_t size)
    void hg_unpoison(const void* start, size_t size)
