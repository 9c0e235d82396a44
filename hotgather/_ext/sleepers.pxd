from cpython.pythread cimport PyThread_type_lock
from libc.stdint cimport int64_t


cdef struct Sleeper:
    int64_t state
    PyThread_type_lock alarm
    unsigned long thread_id
    void (*live)(Sleeper* self) noexcept nogil  # returns once `leave` has agreed
    Sleeper* next

cdef enum Waking:
    CALLED_UP, TIMED_OUT, DISMISSED

cdef PyThread_type_lock new_held_lock() noexcept
cdef bint call(Sleeper* sleeper) noexcept
cdef bint is_alive(Sleeper* sleeper) noexcept nogil
cdef bint is_called(Sleeper* sleeper) noexcept nogil
cdef Waking sleep(Sleeper* sleeper, int64_t nanoseconds) noexcept nogil
cdef bint leave(Sleeper* sleeper) noexcept nogil
