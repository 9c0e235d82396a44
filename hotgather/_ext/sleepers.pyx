"""Threads of our own. Each starts when it is first called, sleeps between calls, and is gone before a fork.

They never take the GIL, so they cannot hold up the interpreter's exit. Only one thread at a time may call each.
"""

import os
import time

from cpython.pythread cimport (
    NOWAIT_LOCK,
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_release_lock,
)
from libc.stdint cimport intptr_t

from hotgather._ext.intrinsics cimport hg_add, hg_load, hg_replace, hg_start_thread, hg_swap, hg_thread_id, hg_yield


cdef extern from "pythread.h" nogil:
    int PyThread_acquire_lock_timed(PyThread_type_lock lock, long long microseconds, int interruptible)

cdef enum:
    GONE, AWAKE, CALLED, ASLEEP

cdef int64_t everyone = 0  # the address of the first in a list
cdef int64_t dismissing = 0  # the forks that are about to happen


cdef PyThread_type_lock new_held_lock() noexcept:
    cdef PyThread_type_lock lock = PyThread_allocate_lock()
    if lock != NULL:
        PyThread_acquire_lock(lock, NOWAIT_LOCK)
    return lock


cdef inline Sleeper* first_sleeper() noexcept:
    return <Sleeper*><intptr_t>hg_load(&everyone)


cdef bint call(Sleeper* sleeper) noexcept:
    """Wake the thread, or start it. Return False if the system refuses, or a fork is near."""
    if hg_load(&dismissing):
        return False
    if sleeper.alarm == NULL:
        sleeper.alarm = new_held_lock()
        if sleeper.alarm == NULL:
            return False
        sleeper.next = NULL
        while not hg_replace(&everyone, <intptr_t>sleeper.next, <intptr_t>sleeper):
            sleeper.next = first_sleeper()
    cdef int64_t state = hg_swap(&sleeper.state, CALLED)
    if state == ASLEEP:
        PyThread_release_lock(sleeper.alarm)
    elif state == GONE and not hg_start_thread(begin, sleeper):
        hg_swap(&sleeper.state, GONE)
        return False
    return True


cdef void* begin(void* sleeper) noexcept nogil:
    (<Sleeper*>sleeper).thread_id = hg_thread_id()
    (<Sleeper*>sleeper).live(<Sleeper*>sleeper)
    return NULL


cdef bint is_alive(Sleeper* sleeper) noexcept nogil:
    return hg_load(&sleeper.state) != GONE


cdef bint is_called(Sleeper* sleeper) noexcept nogil:
    return hg_load(&sleeper.state) == CALLED


cdef Waking sleep(Sleeper* sleeper, int64_t nanoseconds) noexcept nogil:
    cdef Waking waking = CALLED_UP
    if hg_replace(&sleeper.state, AWAKE, ASLEEP):
        if not PyThread_acquire_lock_timed(sleeper.alarm, nanoseconds // 1000, 0):
            if hg_replace(&sleeper.state, ASLEEP, AWAKE):
                waking = TIMED_OUT
            else:  # a call came just now, and is about to ring
                PyThread_acquire_lock(sleeper.alarm, WAIT_LOCK)
    if waking == CALLED_UP:
        hg_swap(&sleeper.state, AWAKE)
    return DISMISSED if hg_load(&dismissing) else waking


cdef bint leave(Sleeper* sleeper) noexcept nogil:
    """Whether the thread may end, which it then must. It may not if it has been called meanwhile."""
    return hg_replace(&sleeper.state, AWAKE, GONE)


cdef void dismiss(Sleeper* sleeper) noexcept nogil:
    while is_alive(sleeper):
        if hg_replace(&sleeper.state, ASLEEP, CALLED):
            PyThread_release_lock(sleeper.alarm)
        hg_yield()


def _dismiss_everyone():
    """Python warns of a fork while the system lists another thread, which it does for a moment after one ends."""
    cdef Sleeper* sleeper = first_sleeper()
    ended = []
    hg_add(&dismissing, 1)
    while sleeper != NULL:
        if is_alive(sleeper):
            dismiss(sleeper)
            ended.append(sleeper.thread_id)
        sleeper = sleeper.next
    hg_add(&dismissing, -1)
    deadline = time.monotonic() + 1
    for thread_id in ended:
        while os.path.exists(f"/proc/self/task/{thread_id}") and time.monotonic() < deadline:
            time.sleep(0)


def _forget_everyone():
    """Another thread of the parent may have started some again."""
    global dismissing, everyone
    cdef Sleeper* sleeper = first_sleeper()
    dismissing, everyone = 0, 0
    while sleeper != NULL:
        sleeper.state, sleeper.alarm = GONE, NULL
        sleeper = sleeper.next


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_dismiss_everyone, after_in_child=_forget_everyone)
