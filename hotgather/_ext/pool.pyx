"""A small, lazy, fork-safe thread pool.

The caller works too, and waits only for workers that have joined its job. While one call has the pool, others
run on their own threads. Whatever is not atomic here belongs to the call that has set `busy`.
"""

import os

from hotgather._ext.threads import available

from cpython.pythread cimport WAIT_LOCK, PyThread_acquire_lock, PyThread_release_lock, PyThread_type_lock
from libc.stdint cimport int64_t

from hotgather._ext cimport sleepers
from hotgather._ext.intrinsics cimport hg_add, hg_load, hg_nanoseconds, hg_pause, hg_replace, hg_swap, hg_yield
from hotgather._ext.scratch cimport new_scratch
from hotgather._ext.sleepers cimport Sleeper

cdef enum:
    MAX_THREADS = 256
    # Work is counted in bytes written to the cache, which takes about 20 microseconds a megabyte.
    GIL_WORK = 32 * 1024  # less than this is not worth releasing the GIL
    WAKE_SHARES = 16  # a lone call with fewer shares of work is over before a sleeping worker is up
    SPIN_NANOSECONDS = 100_000  # how long a worker stays up for the next call of a loop
    IDLE_NANOSECONDS = 2_000_000_000  # how long it then sleeps before it ends
    CLAIMS = 32  # the most pieces in which a thread takes its part, since a task starts each afresh
    OPEN = 1 << 30  # in `attendance`, above the count of workers inside

cdef struct Seat:
    Sleeper worker
    Scratch* scratch
    # The part of the job that this thread starts on. It keeps the same memory in the same core's cache.
    int64_t next
    int64_t end
    char own_cache_line[64]

cdef struct Job:
    Task task
    void* context
    Py_ssize_t claim
    int threads
    int64_t failed

cdef Seat seats[MAX_THREADS]  # the first is the caller's
cdef int64_t busy = False
cdef Job job
cdef int64_t attendance = 0
cdef PyThread_type_lock all_left = NULL
cdef int64_t last_finish = 0
cdef int64_t helpings = 0
cdef double share = 192 * 1024  # the least work that pays for one more thread


def set_share(double work):
    """Set the least work for each thread, and return the old value. Tests use it to share out small inputs."""
    global share
    old, share = share, work
    return old


def times_helped():
    """How often a worker has joined a job."""
    return hg_load(&helpings)


def _forget_job():
    """A forked child has none of its parent's threads, and so none of their calls."""
    global busy, attendance, all_left
    busy, attendance, all_left = False, 0, NULL


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_job)


cdef int run(Task task, void* context, Py_ssize_t units, double work, Scratch* scratch) except -1:
    """Run a task over `units` units, on as many threads as `work` pays for. Return whether it all succeeded."""
    cdef bint done
    cdef int threads = 1
    if work >= 2 * share and units > 1:
        threads = <int>min(<double>available(), work / share, units, MAX_THREADS)
    if threads > 1 and (work >= WAKE_SHARES * share or in_a_tight_loop(work)) and take_the_pool():
        claim = max(<Py_ssize_t>(units * share / work / 2), units // (CLAIMS * threads), 1)
        open_job(Job(task, context, claim, threads, 0), units)
        with nogil:
            lead(scratch)
        done = not job.failed
        hg_swap(&busy, False)
    elif work < GIL_WORK:
        done = task(context, 0, units, scratch)
    else:
        with nogil:
            done = task(context, 0, units, scratch)
    if threads > 1:
        hg_swap(&last_finish, hg_nanoseconds())
    return done


cdef inline bint in_a_tight_loop(double work) noexcept:
    """Whether the last call ended less than half this job's time ago.

    A caller that takes longer is using its results. To fetch a small one from another core's cache costs it more than
    that core would save.
    """
    return hg_nanoseconds() - hg_load(&last_finish) < work / 100


cdef inline bint take_the_pool() noexcept:
    global all_left
    if hg_swap(&busy, True):
        return False
    if all_left == NULL:
        all_left = sleepers.new_held_lock()
    if all_left == NULL:
        hg_swap(&busy, False)
        return False
    return True


cdef void open_job(Job opened, Py_ssize_t units) noexcept:
    """Share the units out, and call the workers. If the system refuses one, the others take over its part."""
    global job
    cdef int number
    cdef Seat* seat
    job = opened
    for number in range(job.threads):
        seats[number].next = seats[number - 1].end if number else 0
        seats[number].end = seats[number].next + (units + number) // job.threads
    hg_swap(&attendance, OPEN)
    for number in range(1, job.threads):
        seat = &seats[number]
        if seat.scratch == NULL:
            seat.worker.live, seat.scratch = worker_loop, new_scratch()
        if seat.scratch == NULL or not sleepers.call(&seat.worker):
            break


cdef void lead(Scratch* scratch) noexcept nogil:
    cdef int64_t deadline
    work_from(0, scratch)
    if hg_add(&attendance, -OPEN) != OPEN:
        # Sleeping, after a short wait, frees this core for a worker that lost its own.
        deadline = hg_nanoseconds() + SPIN_NANOSECONDS // 4
        while hg_load(&attendance) and hg_nanoseconds() < deadline:
            hg_pause()
        PyThread_acquire_lock(all_left, WAIT_LOCK)


cdef void work_from(int own, Scratch* scratch) noexcept nogil:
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


cdef void worker_loop(Sleeper* worker) noexcept nogil:
    cdef Seat* seat = <Seat*>worker
    cdef int64_t deadline
    while True:
        deadline = hg_nanoseconds() + SPIN_NANOSECONDS
        while not sleepers.is_called(worker) and hg_nanoseconds() < deadline:
            hg_yield()  # on a busy machine this core may be the caller's
        if sleepers.sleep(worker, IDLE_NANOSECONDS) != sleepers.CALLED_UP and sleepers.leave(worker):
            return
        if join():
            hg_add(&helpings, 1)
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
