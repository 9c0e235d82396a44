cdef enum:
    SCRATCH_BYTES = 512 * 1024

# Does the units `first` to `last` of a job, with this thread's scratch memory. False stops the job.
ctypedef bint (*Task)(void* job, Py_ssize_t first, Py_ssize_t last, void* scratch) noexcept nogil

cdef void* borrow_scratch() except NULL
cdef void return_scratch(void* scratch) noexcept
cdef int run(Task task, void* job, Py_ssize_t units, double work, void* scratch) except -1
