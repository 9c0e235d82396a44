"""Blocks of memory for results. Page faults are most of the cost of a new one, so freed ones are kept for the next.

What is kept follows demand. *Spare* bytes are those of a freed block, or of the tail that a result leaves over in a
larger one. Live and spare bytes together stay within 1.5 times the peak of live bytes in this period and the last.
A janitor thread counts the periods, so two periods after the last allocation nothing is spare, and it ends.
"""

import os

from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_release_lock,
    PyThread_type_lock,
)
from libc.stdint cimport int64_t, uintptr_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memmove

from hotgather._ext cimport sleepers
from hotgather._ext.intrinsics cimport (
    hg_advise_huge,
    hg_advise_idle,
    hg_advise_unused,
    hg_page_size,
    hg_poison,
    hg_unpoison,
)
from hotgather._ext.sleepers cimport Sleeper

cdef enum:
    MAX_BLOCKS = 64
    LOOP = 8  # allocations, after which a block that none has taken no longer counts as part of a loop
    SMALL_PEAK = 8 * 1024 * 1024  # may be held twice, since a loop of small blocks and then a large one needs both
    GAP = 64  # between a block's header and its data, where AddressSanitizer catches an underrun

cdef struct Block:
    void* allocation
    size_t capacity
    size_t touched  # the most bytes that a result has used
    size_t used  # by its result, or 0
    size_t since  # the count of allocations when it became spare
    bint zeroed
    bint stale  # it has been spare since this period began

cdef struct Pages:
    void* start
    size_t size

cdef PyThread_type_lock lock = PyThread_allocate_lock()  # guards all that follows
cdef Block* blocks[MAX_BLOCKS]  # those with spare bytes, oldest first
cdef int count = 0
cdef size_t live = 0, spare = 0, limit = 0, peak = 0, last_peak = 0, allocations = 0
cdef int64_t period = 4_000_000_000  # nanoseconds
cdef Sleeper janitor
janitor.live = tidy_up


def set_limit(size_t nbytes):
    global limit
    PyThread_acquire_lock(lock, WAIT_LOCK)
    limit = nbytes
    shrink_to(room())
    PyThread_release_lock(lock)


def set_period(double seconds):
    """Set the length of a period, and return the old one. Tests use it to wait less."""
    global period
    PyThread_acquire_lock(lock, WAIT_LOCK)
    old, period = period / 1e9, <int64_t>(seconds * 1e9)
    sleepers.call(&janitor)
    PyThread_release_lock(lock)
    return old


def cached_bytes():
    PyThread_acquire_lock(lock, WAIT_LOCK)
    cdef size_t nbytes = spare
    PyThread_release_lock(lock)
    return nbytes


def _start_afresh():
    """In a forked child, the lock may belong to a thread that is gone."""
    global lock, peak, last_peak
    lock, peak, last_peak = PyThread_allocate_lock(), 0, 0
    shrink_to(0)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)


cdef inline Block* block_of(void* data) noexcept nogil:
    return <Block*>(<char*>data - GAP) - 1


cdef inline char* data_of(Block* block) noexcept nogil:
    return <char*>(block + 1) + GAP


cdef size_t size_of_block(void* data) noexcept:
    return block_of(data).used


cdef bint is_zeroed(void* data) noexcept:
    return block_of(data).zeroed


cdef inline size_t room() noexcept nogil:
    """The most bytes that may be spare."""
    cdef size_t recent = max(peak, last_peak), budget = recent + max(recent // 2, min(recent, <size_t>SMALL_PEAK))
    return min(budget - live, limit) if budget > live else 0


cdef inline size_t spare_in(int slot) noexcept nogil:
    return blocks[slot].touched - blocks[slot].used


cdef Block* take_out(int slot) noexcept nogil:
    global count, spare
    cdef Block* block = blocks[slot]
    spare -= spare_in(slot)
    count -= 1
    memmove(blocks + slot, blocks + slot + 1, (count - slot) * sizeof(Block*))
    return block


cdef void put_in(Block* block) noexcept nogil:
    global count, spare
    if count == MAX_BLOCKS:
        evict(0)
    block.since, block.stale = allocations, False
    blocks[count] = block
    spare += spare_in(count)
    count += 1


cdef inline Pages whole_pages(char* start, char* end, size_t page_size) noexcept nogil:
    """Those within a range. Linux refuses advice about an unaligned address, and macOS rounds it down."""
    cdef uintptr_t first = (<uintptr_t>start + page_size - 1) & ~(page_size - 1)
    cdef uintptr_t last = <uintptr_t>end & ~(page_size - 1)
    return Pages(<void*>first, last - first if first < last else 0)


cdef void evict(int slot) noexcept nogil:
    """Give a block's spare pages to the system. `free` alone may keep them in the process."""
    cdef Block* block = take_out(slot)
    cdef Pages pages = whole_pages(data_of(block) + block.used, data_of(block) + block.touched, hg_page_size())
    if pages.size:
        hg_advise_unused(pages.start, pages.size)
    block.touched = block.used
    if not block.used:
        free(block.allocation)


cdef void shrink_to(size_t nbytes) noexcept nogil:
    """Evict old blocks, and then as little as will do: by age, a loop would lose each block just before its turn."""
    cdef int slot, best
    while spare > nbytes:
        best = 0
        if allocations - blocks[0].since <= LOOP:
            for slot in range(1, count):
                if spare_in(best) < spare - nbytes or spare - nbytes <= spare_in(slot) < spare_in(best):
                    best = slot
        evict(best)


cdef Block* reuse(size_t size) noexcept:
    """The freed block that fits best: a snug one, or a loose one if a new block would push others out."""
    cdef int slot, best = -1
    cdef size_t largest = 4 * size if spare > room() else size + size // 2
    for slot in range(count):  # the newest wins a tie, being the likeliest to be in the CPU's cache
        if not blocks[slot].used and size <= blocks[slot].capacity <= largest:
            best, largest = slot, blocks[slot].capacity
    return take_out(best) if best >= 0 else NULL


cdef Block* new_block(size_t size, bint huge_pages) noexcept:
    # Some room lets the block serve a slightly larger result, such as the next batch.
    cdef size_t capacity = size + size // 32
    cdef size_t alignment = HUGE_PAGE if huge_pages else 64
    cdef size_t padded = sizeof(Block) + GAP + alignment + capacity
    cdef void* allocation = calloc(padded, 1) if size >= MAPPED_FROM else malloc(padded)
    if allocation == NULL:
        return NULL
    cdef Block* block = block_of(<void*>((<uintptr_t>allocation + padded - capacity) & ~(alignment - 1)))
    hg_poison(allocation, padded)
    hg_unpoison(block, sizeof(Block))
    block[0] = Block(allocation, capacity, 0, 0, 0, size >= MAPPED_FROM, False)
    if huge_pages:
        hg_advise_huge(data_of(block), size)
    return block


cdef void* allocate(size_t size, bint huge_pages) noexcept:
    """At least one byte, or NULL."""
    global allocations, live, peak
    PyThread_acquire_lock(lock, WAIT_LOCK)
    cdef size_t peak_before = peak
    allocations += 1
    live += size
    peak = max(peak, live)
    cdef Block* block = reuse(size)
    if block == NULL:
        shrink_to(room())
        block = new_block(size, huge_pages)
    if block == NULL and count:
        shrink_to(0)
        block = new_block(size, huge_pages)
    if block == NULL:
        live, peak = live - size, peak_before
    else:
        block.used, block.touched = size, max(block.touched, size)
        hg_unpoison(data_of(block), size)
        if block.touched > size:
            put_in(block)
    if limit and not sleepers.is_alive(&janitor):
        sleepers.call(&janitor)
    shrink_to(room() if sleepers.is_alive(&janitor) else 0)
    PyThread_release_lock(lock)
    return NULL if block == NULL else data_of(block)


cdef void release(void* data) noexcept:
    global live
    cdef Block* block = block_of(data)
    cdef Pages pages
    cdef int slot
    PyThread_acquire_lock(lock, WAIT_LOCK)
    if block.touched > block.used:
        for slot in range(count):
            if blocks[slot] == block:
                take_out(slot)
                break
    live -= block.used
    hg_poison(data, block.used)
    block.used, block.zeroed = 0, False
    if block.touched < CACHED_FROM or block.touched > limit:
        free(block.allocation)
    else:
        if block.touched >= MAPPED_FROM:
            pages = whole_pages(<char*>data, <char*>data + block.touched, HUGE_PAGE)
            hg_advise_idle(pages.start, pages.size)
        put_in(block)
        shrink_to(room() if sleepers.is_alive(&janitor) else 0)
    PyThread_release_lock(lock)


cdef void tidy_up(Sleeper* self) noexcept nogil:
    """The janitor's life. It leaves with the lock held, so nothing is ever spare without it."""
    global peak, last_peak
    cdef sleepers.Waking waking = sleepers.CALLED_UP
    cdef int64_t nanoseconds
    cdef int slot
    cdef bint gone = False
    while not gone:
        PyThread_acquire_lock(lock, WAIT_LOCK)
        if waking != sleepers.CALLED_UP:
            last_peak, peak = peak if waking == sleepers.TIMED_OUT else 0, 0
            for slot in reversed(range(count)):
                if blocks[slot].stale:
                    evict(slot)
                else:
                    blocks[slot].stale = True
            shrink_to(room())
            gone = last_peak == 0 and sleepers.leave(self)
        nanoseconds = period
        PyThread_release_lock(lock)
        if not gone:
            waking = sleepers.sleep(self, nanoseconds)
