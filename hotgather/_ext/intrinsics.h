/* The few things that Cython cannot say: intrinsics and system calls. Each has a portable definition. */
#ifndef HOTGATHER_INTRINSICS_H
#define HOTGATHER_INTRINSICS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define HG_X86
#include <immintrin.h>
#if defined(HG_SIMDE) && defined(HG_AVX512) /* for tests on a CPU that has AVX2 but no AVX-512 */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#endif
#elif defined(__aarch64__) || defined(_M_ARM64)
#define HG_ARM
#include <arm_neon.h>
#endif
#ifdef _MSC_VER
#include <intrin.h>
#endif
#ifdef _WIN32
#include <process.h>
#else
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

/* Make Cython's `inline` binding. A memoryview is a large struct, and costs nothing only once it is inlined. */
#undef CYTHON_INLINE
#ifdef _MSC_VER
#define CYTHON_INLINE __forceinline
#else
#define CYTHON_INLINE inline __attribute__((always_inline, unused))
#endif

#if defined(HG_AVX512)
#define HG_INSTRUCTIONS "AVX-512"
#elif defined(__AVX2__)
#define HG_INSTRUCTIONS "AVX2"
#elif defined(HG_X86)
#define HG_INSTRUCTIONS "SSE2"
#elif defined(HG_ARM)
#define HG_INSTRUCTIONS "NEON"
#else
#define HG_INSTRUCTIONS "the compiler's default"
#endif

static inline int hg_has_avx2(void) {
#if defined(HG_X86) && defined(_MSC_VER)
    int basic[4], extended[4];
    __cpuid(basic, 1);
    __cpuidex(extended, 7, 0);
    /* The system must also save the wide registers. */
    return (basic[2] >> 27 & 3) == 3 && (_xgetbv(0) & 6) == 6 && (extended[1] >> 5 & 1);
#elif defined(HG_X86)
    return __builtin_cpu_supports("avx2") != 0;
#else
    return 0;
#endif
}

/* The parts of AVX-512 that the kernels need. They are BW, VL and VBMI. */
static inline int hg_has_avx512(void) {
#if defined(HG_SIMDE)
    return hg_has_avx2();
#elif defined(HG_X86) && !defined(_MSC_VER)
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512vbmi");
#else
    return 0;
#endif
}

/* Atomics, all sequentially consistent. hg_add and hg_swap return the old value. */
#ifdef _MSC_VER
#define hg_load(p) _InterlockedOr64((p), 0)
#define hg_add(p, v) _InterlockedExchangeAdd64((p), (v))
#define hg_swap(p, v) _InterlockedExchange64((p), (v))
#define hg_replace(p, old, v) (_InterlockedCompareExchange64((p), (v), (old)) == (old))
#else
#define hg_load(p) __atomic_load_n((p), __ATOMIC_SEQ_CST)
#define hg_add(p, v) __atomic_fetch_add((p), (v), __ATOMIC_SEQ_CST)
#define hg_swap(p, v) __atomic_exchange_n((p), (v), __ATOMIC_SEQ_CST)
#define hg_replace(p, old, v) __sync_bool_compare_and_swap((p), (old), (v))
#endif

/* Wait a moment, and let any other thread that wants this core have it. */
#ifdef _WIN32
__declspec(dllimport) int __stdcall SwitchToThread(void);
#define hg_yield() ((void)SwitchToThread())
#else
#define hg_yield() ((void)sched_yield())
#endif

/* Return whether it started. Python's own would follow `threading.stack_size`, and cost a malloc arena of 64 MiB. */
static inline int hg_start_thread(void *(*run)(void *), void *argument) {
#ifdef _WIN32
    return _beginthread((void (*)(void *))run, 0, argument) != (uintptr_t)-1;
#else
    pthread_t thread;
    sigset_t blocked, before; /* It must not take the signals that the program waits for, only its own faults. */
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    const int started = pthread_create(&thread, NULL, run, argument) == 0 && pthread_detach(thread) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
#endif
}

#ifdef PY_HAVE_THREAD_NATIVE_ID
#define hg_thread_id() PyThread_get_thread_native_id()
#else
#define hg_thread_id() 0
#endif

static inline void hg_pause(void) {
#if defined(HG_X86)
    _mm_pause();
#elif defined(HG_ARM) && !defined(_MSC_VER)
    __asm__ __volatile__("yield");
#endif
}

#ifdef _WIN32
union _LARGE_INTEGER;
__declspec(dllimport) int __stdcall QueryPerformanceCounter(union _LARGE_INTEGER *);
__declspec(dllimport) int __stdcall QueryPerformanceFrequency(union _LARGE_INTEGER *);
#endif

static inline int64_t hg_nanoseconds(void) {
#ifdef _WIN32
    int64_t ticks, each_second;
    QueryPerformanceCounter((union _LARGE_INTEGER *)&ticks);
    QueryPerformanceFrequency((union _LARGE_INTEGER *)&each_second);
    return (int64_t)(ticks * (1e9 / each_second));
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
#endif
}

#if !defined(_MSC_VER)
#define hg_prefetch(p) __builtin_prefetch(p)
#elif defined(HG_X86)
#define hg_prefetch(p) _mm_prefetch((const char *)(p), _MM_HINT_T0)
#else
#define hg_prefetch(p) ((void)(p))
#endif

#ifdef _MSC_VER
#define hg_unlikely(condition) (condition)
#else
#define hg_unlikely(condition) __builtin_expect(condition, 0)
#endif

/* memcpy for a constant size. By itself gcc would move only 16 bytes at a time. */
static CYTHON_INLINE void hg_copy(void *to, const void *from, size_t size) {
#ifdef __AVX2__
    if (size % 32 == 0) {
        for (size_t i = 0; i < size / 32; i++)
            _mm256_storeu_si256((__m256i *)to + i, _mm256_loadu_si256((const __m256i *)from + i));
        return;
    }
#endif
    memcpy(to, from, size);
}

/* Write one aligned 64-byte line past the cache. hg_stream_done publishes such writes to other threads. */
static inline void hg_stream_line(void *to, const void *from) {
#if defined(__AVX2__)
    for (int i = 0; i < 2; i++) _mm256_stream_si256((__m256i *)to + i, _mm256_loadu_si256((const __m256i *)from + i));
#elif defined(HG_X86)
    for (int i = 0; i < 4; i++) _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i *)from + i));
#else
    memcpy(to, from, 64); /* Arm cores see whole-line writes and stream them by themselves. */
#endif
}

static inline void hg_stream_done(void) {
#ifdef HG_X86
    _mm_sfence();
#endif
}

#ifdef HG_AVX512
#define HG_LOOK_UPS 64   /* the rows that one vector look-up writes */
#define HG_PLANE_ROWS 256 /* the most rows in a table for hg_look_up_planes */
#define HG_SHUFFLED 64   /* the bytes that one shuffle writes */
#else
#define HG_LOOK_UPS 32
#define HG_PLANE_ROWS 16
#define HG_SHUFFLED 16
#endif

/* A table of 256 bytes for hg_look_up_bytes must pass through here once. */
static inline void hg_prepare_byte_table(uint8_t *table) {
#if defined(__AVX2__) && !defined(HG_AVX512)
    /* A shuffle sees 16 entries, so each half of the table becomes 8 rows of differences that XOR up. */
    for (int i = 255; i >= 0; i--)
        if (i % 128 >= 16) table[i] ^= table[i - 16];
#else
    (void)table;
#endif
}

#if defined(HG_AVX512)
static CYTHON_INLINE __m512i hg_look_up_256(__m512i index, const uint8_t *table) {
    const __m512i low = _mm512_permutex2var_epi8(_mm512_loadu_si512(table), index, _mm512_loadu_si512(table + 64));
    const __m512i high =
        _mm512_permutex2var_epi8(_mm512_loadu_si512(table + 128), index, _mm512_loadu_si512(table + 192));
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(index), low, high);
}

/* The row that each of eight bytes belongs to, from the byte `first` on. The compiler makes a constant of it. */
static CYTHON_INLINE int64_t hg_rows_of(int first, int width) {
    int64_t rows = 0;
    for (int i = 0; i < 8; i++) rows |= (int64_t)((first + i) / width) << 8 * i;
    return rows;
}
#elif defined(__AVX2__)
static CYTHON_INLINE __m256i hg_look_up_half(__m256i index, const uint8_t *half) {
    __m256i found = _mm256_setzero_si256();
    for (int row = 0; row < 8; row++) { /* A negative index shuffles in a zero. */
        const __m256i entries = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)half + row));
        found = _mm256_xor_si256(found, _mm256_shuffle_epi8(entries, index));
        index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
    }
    return found;
}
#endif

/* to[i] = table[from[i]] for HG_LOOK_UPS bytes. */
static CYTHON_INLINE void hg_look_up_bytes(uint8_t *to, const uint8_t *from, const uint8_t *table) {
#if defined(HG_AVX512)
    _mm512_storeu_si512(to, hg_look_up_256(_mm512_loadu_si512(from), table));
#elif defined(__AVX2__)
    const __m256i bytes = _mm256_loadu_si256((const __m256i *)from);
    const __m256i index = _mm256_and_si256(bytes, _mm256_set1_epi8(127));
    __m256i found = hg_look_up_half(index, table);
    if (_mm256_movemask_epi8(bytes)) /* ASCII text needs the lower half only. */
        found = _mm256_blendv_epi8(found, hg_look_up_half(index, table + 128), bytes);
    _mm256_storeu_si256((__m256i *)to, found);
#elif defined(HG_ARM)
    for (int i = 0; i < 32; i += 16) {
        uint8x16_t index = vld1q_u8(from + i), found = vdupq_n_u8(0);
        for (int quarter = 0; quarter < 4; quarter++) {
            found = vqtbx4q_u8(found, vld1q_u8_x4(table + 64 * quarter), index);
            index = vsubq_u8(index, vdupq_n_u8(64));
        }
        vst1q_u8(to + i, found);
    }
#else
    for (int i = 0; i < 32; i++) to[i] = table[from[i]];
#endif
}

/* Whether hg_shuffle and hg_look_up_planes are quick. If not they are never called, and their plain forms only define
   them. */
#if defined(__AVX2__) || defined(HG_ARM)
#define HG_SHUFFLES 1
#else
#define HG_SHUFFLES 0
#endif
#define hg_has_planes(width) (HG_SHUFFLES && ((width) == 2 || (width) == 4 || (HG_PLANE_ROWS > 16 && (width) == 3)))

/* Make a shuffle write byte `from` of its window to byte `to`. A mask starts as 2 * HG_SHUFFLED bytes of 0x80. */
static inline void hg_aim_shuffle(uint8_t *mask, ptrdiff_t to, ptrdiff_t from) {
#ifdef HG_AVX512
    mask[to] = (uint8_t)from;
#else
    mask[(from & 16) + to] = from & 15; /* Each half of the window has its own mask, in which 0x80 gives zero. */
#endif
}

/* Write HG_SHUFFLED bytes from a window of twice as many. To stream them, `to` must be aligned. */
static CYTHON_INLINE void hg_shuffle(char *to, const char *from, const uint8_t *mask, int stream) {
    (void)stream;
#if defined(HG_AVX512)
    const __m512i found =
        _mm512_permutex2var_epi8(_mm512_loadu_si512(from), _mm512_loadu_si512(mask), _mm512_loadu_si512(from + 64));
    if (stream) hg_stream_line(to, &found);
    else _mm512_storeu_si512(to, found);
#elif defined(__AVX2__)
    const __m256i halves =
        _mm256_shuffle_epi8(_mm256_loadu_si256((const __m256i *)from), _mm256_loadu_si256((const __m256i *)mask));
    const __m128i found = _mm_or_si128(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
    if (stream) _mm_stream_si128((__m128i *)to, found);
    else _mm_storeu_si128((__m128i *)to, found);
#elif defined(HG_ARM)
    const uint8x16_t low = vqtbl1q_u8(vld1q_u8((const uint8_t *)from), vld1q_u8(mask));
    vst1q_u8((uint8_t *)to, vqtbx1q_u8(low, vld1q_u8((const uint8_t *)from + 16), vld1q_u8(mask + 16)));
#else
    char found[16];
    for (int i = 0; i < 16; i++) found[i] = mask[i] < 16 ? from[mask[i]] : from[16 + mask[16 + i] % 16];
    memcpy(to, found, 16);
#endif
}

/* HG_LOOK_UPS rows of a width that hg_has_planes. Byte b of the table's row r is planes[HG_PLANE_ROWS * b + r]. */
static CYTHON_INLINE void hg_look_up_planes(uint8_t *to, const uint8_t *from, const uint8_t *planes, int width) {
#if defined(HG_AVX512)
    const uint64_t first_bytes = width == 2 ? 0x5555555555555555 : width == 3 ? 0x9249249249249249 : 0x1111111111111111;
    __m512i byte[4];
    for (int b = 0; b < width; b++) byte[b] = hg_look_up_256(_mm512_loadu_si512(from), planes + 256 * b);
    for (int at = 0; at < 64 * width; at += 64) { /* Interleave the planes, a vector of the result at a time. */
        const __m512i rows = _mm512_set_epi64(
            hg_rows_of(at + 56, width), hg_rows_of(at + 48, width), hg_rows_of(at + 40, width), hg_rows_of(at + 32, width),
            hg_rows_of(at + 24, width), hg_rows_of(at + 16, width), hg_rows_of(at + 8, width), hg_rows_of(at, width));
        __m512i found = _mm512_permutexvar_epi8(rows, byte[0]);
        for (int b = 1; b < width; b++) /* The mask selects byte b of each row, though a vector may start inside a row. */
            found = _mm512_mask_permutexvar_epi8(found, first_bytes << (b + width - at % width) % width, rows, byte[b]);
        _mm512_storeu_si512(to + at, found);
    }
#elif defined(__AVX2__)
    __m256i index = _mm256_loadu_si256((const __m256i *)from), byte[4], *rows = (__m256i *)to;
    /* Unpacking stays within each half of a vector, so the indices are dealt out to the halves first. */
    index = width == 2 ? _mm256_permute4x64_epi64(index, 0xD8)
                       : _mm256_permutevar8x32_epi32(index, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
    for (int b = 0; b < 4; b++)
        byte[b] = _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)planes + b)), index);
    const __m256i low[2] = {_mm256_unpacklo_epi8(byte[0], byte[1]), _mm256_unpackhi_epi8(byte[0], byte[1])};
    const __m256i high[2] = {_mm256_unpacklo_epi8(byte[2], byte[3]), _mm256_unpackhi_epi8(byte[2], byte[3])};
    for (int i = 0; i < 2; i++) {
        _mm256_storeu_si256(rows++, width == 2 ? low[i] : _mm256_unpacklo_epi16(low[i], high[i]));
        if (width == 4) _mm256_storeu_si256(rows++, _mm256_unpackhi_epi16(low[i], high[i]));
    }
#elif defined(HG_ARM)
    for (int i = 0; i < 32; i += 16) {
        uint8x16x4_t four;
        for (int b = 0; b < 4; b++) four.val[b] = vqtbl1q_u8(vld1q_u8(planes + 16 * b), vld1q_u8(from + i));
        const uint8x16x2_t two = {{four.val[0], four.val[1]}};
        if (width == 2) vst2q_u8(to + 2 * i, two);
        else vst4q_u8(to + 4 * i, four);
    }
#else
    for (int i = 0; i < 32 * width; i++) to[i] = planes[16 * (i % width) + from[i / width] % 16];
#endif
}

#if defined(__AVX2__) && !defined(_MSC_VER)
#define HG_ARGMAX 1
#define HG_AT(row, at) _mm256_loadu_si256((const __m256i *)((row) + (at)))
#define HG_FLOATS(operation, a, b, ...)                                                  \
    (width == 4 ? (__m256i)_mm256_##operation##_ps((__m256)(a), (__m256)(b), ##__VA_ARGS__) \
                : (__m256i)_mm256_##operation##_pd((__m256d)(a), (__m256d)(b), ##__VA_ARGS__))

static CYTHON_INLINE __m256i hg_larger(__m256i a, __m256i b, int width, int floats) {
    if (floats) return HG_FLOATS(max, a, b);
    return width == 4 ? _mm256_max_epi32(a, b) : _mm256_blendv_epi8(a, b, _mm256_cmpgt_epi64(b, a));
}

static CYTHON_INLINE __m256i hg_equal(__m256i a, __m256i b, int width, int floats) {
    if (floats) return HG_FLOATS(cmp, a, b, _CMP_EQ_OQ);
    return width == 4 ? _mm256_cmpeq_epi32(a, b) : _mm256_cmpeq_epi64(a, b);
}

/* The first largest of signed numbers of 4 or 8 bytes, which fill at least 32; or -1 if one is NaN. */
static CYTHON_INLINE ptrdiff_t hg_argmax(const char *row, ptrdiff_t count, int width, int floats) {
    const ptrdiff_t last = count * width - 32; /* The last vector overlaps the one before it. */
    __m256i top = HG_AT(row, 0), other = HG_AT(row, last), nan = HG_FLOATS(cmp, top, other, _CMP_UNORD_Q);
    for (ptrdiff_t at = 32; at < last; at += 64) {
        const __m256i a = HG_AT(row, at), b = HG_AT(row, at + 32 < last ? at + 32 : last);
        top = hg_larger(top, a, width, floats), other = hg_larger(other, b, width, floats);
        nan |= HG_FLOATS(cmp, a, b, _CMP_UNORD_Q);
    }
    if (floats && _mm256_movemask_epi8(nan)) return -1;
    top = hg_larger(top, other, width, floats);
    top = hg_larger(top, _mm256_permute2x128_si256(top, top, 1), width, floats);
    top = hg_larger(top, _mm256_shuffle_epi32(top, 0x4E), width, floats);
    if (width == 4) top = hg_larger(top, _mm256_shuffle_epi32(top, 0xB1), width, floats);
    for (ptrdiff_t at = 0;; at += 32) {
        if (at > last) at = last;
        const unsigned hits = _mm256_movemask_epi8(hg_equal(top, HG_AT(row, at), width, floats));
        if (hits) return (size_t)(at + __builtin_ctz(hits)) / width;
        if (at == last) return -1; /* Another thread has changed the row. */
    }
}
#else
#define HG_ARGMAX 0
#define hg_argmax(row, count, width, floats) (-1)
#endif

/* Hints about whole pages: back them with huge pages; take them back if memory runs short; take them back now. */
#ifdef MADV_HUGEPAGE
#define hg_advise_huge(p, size) ((void)madvise((p), (size), MADV_HUGEPAGE))
#else
#define hg_advise_huge(p, size) ((void)0)
#endif
#ifdef MADV_FREE
#define hg_advise_idle(p, size) ((void)madvise((p), (size), MADV_FREE))
#else
#define hg_advise_idle(p, size) ((void)0)
#endif
#ifdef _WIN32
#define hg_advise_unused(p, size) ((void)0)
#define hg_page_size() 4096
#else
#define hg_advise_unused(p, size) ((void)madvise((p), (size), MADV_DONTNEED))
#define hg_page_size() ((size_t)sysconf(_SC_PAGESIZE))
#endif

/* Memory that is ours, but that AddressSanitizer should report any access to. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define hg_poison(p, size) ASAN_POISON_MEMORY_REGION((p), (size))
#define hg_unpoison(p, size) ASAN_UNPOISON_MEMORY_REGION((p), (size))
#else
#define hg_poison(p, size) ((void)0)
#define hg_unpoison(p, size) ((void)0)
#endif

#endif
