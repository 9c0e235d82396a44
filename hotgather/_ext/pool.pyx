"""A small, lazy, fork-safe thread pool.

The caller works too, and waits only for workers that have joined its job. While one call has the pool, others
run on their own threads. The GIL guards everything here that is not atomic.
"""

import os

from hotgather import _threads

from cpython.pythread cimport (
    NOWAIT_LOCK,
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_release_lock,
    PyThread_start_new_thread,
    PyThread_type_lock,
)
from libc.stdint cimport int64_t, uintptr_t
from libc.stdlib cimport free, malloc

from hotgather._ext.intrinsics cimport hg_add, hg_load, hg_nanoseconds, hg_pause, hg_replace, hg_swap, hg_yield

cdef enum:
    MAX_THREADS = 256
    # Work is counted in bytes written to the cache, which takes about 20 microseconds a megabyte.
    GIL_WORK = 32 * 1024  # less than this is not worth releasing the GIL
    WAKE_SHARES = 16  # a lone call with fewer shares of work is over before a sleeping worker is up
    SPIN_NANOSECONDS = 100_000  # how long a worker stays up for the next call of a loop
    OPEN = 1 << 30  # in `attendance`, above the count of workers inside

cdef enum:
    AWAKE, CALLED, ASLEEP

cdef struct Seat:
    # The part of the job that this thread starts on. It keeps the same memory in the same core's cache.
    int64_t next
    int64_t end
    int64_t state
    PyThread_type_lock alarm
    void* scratch
    char own_cache_line[88]

cdef struct Job:
    Task task
    void* context
    Py_ssize_t claim
    int threads
    int64_t failed

cdef Seat seats[MAX_THREADS]  # the first is the caller's
cdef int started = 1
cdef bint busy = False
cdef Job job
cdef int64_t attendance = 0
cdef PyThread_type_lock all_left = NULL
cdef int64_t last_finish = 0
cdef void* spare_scratch = NULL
cdef double share = 192 * 1024  # the least work that pays for one more thread


def set_share(double work):
    """Set the least work for each thread, and return the old value. Tests use it to share out small inputs."""
    global share
    old, share = share, work
    return old


def _forget_workers():
    """A forked child has none of its parent's threads."""
    global started, busy, attendance, all_left
    started, busy, attendance, all_left = 1, False, 0, NULL


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_workers)


cdef void* new_scratch() noexcept:
    """Memory that starts on a cache line, with its allocation's address just before it."""
    cdef void* allocation = malloc(SCRATCH_BYTES + 64)
    if allocation == NULL:
        return NULL
    cdef void** scratch = <void**>((<uintptr_t>allocation | 63) + 1)
    (scratch - 1)[0] = allocation
    return scratch


cdef void* borrow_scratch() except NULL:
    global spare_scratch
    cdef void* scratch = spare_scratch if spare_scratch != NULL else new_scratch()
    spare_scratch = NULL
    if scratch == NULL:
        raise MemoryError
    return scratch


cdef void return_scratch(void* scratch) noexcept:
    global spare_scratch
    if spare_scratch != NULL:
        free((<void**>spare_scratch - 1)[0])
    spare_scratch = scratch


cdef int run(Task task, void* context, Py_ssize_t units, double work, void* scratch) except -1:
    """Run a task over `units` units, on as many threads as `work` pays for. Return whether it all succeeded."""
    global busy, job, last_finish
    cdef bint done
    cdef int threads = 1
    if work >= 2 * share and units > 1:
        threads = <int>min(<double>_threads.available(), work / share, units, MAX_THREADS)
    if threads > 1 and not busy and (work >= WAKE_SHARES * share or in_a_loop()):
        threads = start_workers(threads)
        job = Job(task, context, max(<Py_ssize_t>(units * share / work / 2), 1), threads, 0)
        busy = True
        with nogil:
            lead(units, scratch)
        busy = False
        done = not job.failed
    elif work < GIL_WORK:
        done = task(context, 0, units, scratch)
    else:
        with nogil:
            done = task(context, 0, units, scratch)
    if threads > 1:
        last_finish = hg_nanoseconds()
    return done


cdef inline bint in_a_loop() noexcept:
    return hg_nanoseconds() - last_finish < SPIN_NANOSECONDS


cdef PyThread_type_lock new_held_lock() noexcept:
    cdef PyThread_type_lock lock = PyThread_allocate_lock()
    if lock != NULL:
        PyThread_acquire_lock(lock, NOWAIT_LOCK)
    return lock


cdef int start_workers(int wanted) noexcept:
    """Return how many threads there are, up to `wanted`. The system may refuse some."""
    global started, all_left
    cdef Seat* seat
    if all_left == NULL:
        all_left = new_held_lock()
    while started < wanted and all_left != NULL:
        seat = &seats[started]
        seat.state, seat.alarm = AWAKE, new_held_lock()
        if seat.scratch == NULL:
            seat.scratch = new_scratch()
        if seat.alarm == NULL or seat.scratch == NULL or <long>PyThread_start_new_thread(serve, seat) == -1:
            break
        started += 1
    return min(started, wanted)


cdef void lead(Py_ssize_t units, void* scratch) noexcept nogil:
    cdef int number
    cdef int64_t deadline
    for number in range(job.threads):
        seats[number].next = seats[number - 1].end if number else 0
        seats[number].end = seats[number].next + (units + number) // job.threads
    hg_swap(&attendance, OPEN)
    for number in range(1, job.threads):
        if hg_swap(&seats[number].state, CALLED) == ASLEEP:
            PyThread_release_lock(seats[number].alarm)
    work_from(0, scratch)

    if hg_add(&attendance, -OPEN) != OPEN:
        # Sleeping, after a short wait, frees this core for a worker that lost its own.
        deadline = hg_nanoseconds() + SPIN_NANOSECONDS // 4
        while hg_load(&attendance) and hg_nanoseconds() < deadline:
            hg_pause()
        PyThread_acquire_lock(all_left, WAIT_LOCK)


cdef void work_from(int own, void* scratch) noexcept nogil:
    """Do one's own part of the job, and then help with the others."""
    cdef int turn
    cdef int64_t first
    cdef Seat* seat
    for turn in range(job.threads):
        seat = &seats[(own + turn) % job.threads]
        while hg_load(&seat.next) < seat.end and not hg_load(&job.failed):
            first = hg_add(&seat.next, job.claim)
            if first < seat.end and not job.task(job.context, first, min(first + job.claim, seat.end), scratch):
                hg_swap(&job.failed, 1)


cdef void serve(void* own_seat) noexcept nogil:
    cdef Seat* seat = <Seat*>own_seat
    cdef int64_t deadline
    while True:
        deadline = hg_nanoseconds() + SPIN_NANOSECONDS
        while hg_load(&seat.state) != CALLED and hg_nanoseconds() < deadline:
            hg_yield()  # on a busy machine this core may be the caller's
        if hg_replace(&seat.state, AWAKE, ASLEEP):
            PyThread_acquire_lock(seat.alarm, WAIT_LOCK)
        hg_swap(&seat.state, AWAKE)
        if join():
            work_from(<int>(seat - seats), seat.scratch)
            if hg_add(&attendance, -1) == 1:
                PyThread_release_lock(all_left)


cdef bint join() noexcept nogil:
    """Enter the job, unless it is over."""
    cdef int64_t seen
    while True:
        seen = hg_load(&attendance)
        if seen < OPEN or hg_replace(&attendance, seen, seen + 1):
            return seen >= OPEN
