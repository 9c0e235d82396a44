from hotgather._ext.scratch cimport Scratch

# Does the units `first` to `last` of a job, with this thread's scratch memory. False stops the job.
ctypedef bint (*Task)(void* job, Py_ssize_t first, Py_ssize_t last, Scratch* scratch) noexcept nogil

cdef int run(Task task, void* job, Py_ssize_t units, double work, Scratch* scratch) except -1
