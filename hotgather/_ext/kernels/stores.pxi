# Writing runs of memory: copies and fills, through the cache or streamed past it.

cdef inline Py_ssize_t to_next_line(const char* address) noexcept nogil:
    return <Py_ssize_t>(-<uintptr_t>address % LINE)


cdef void copy_run(char* to, const char* source, Py_ssize_t nbytes, bint stream, const char* ahead) noexcept nogil:
    """Copy a run. Unless `ahead` is NULL, prefetch as many bytes from there, a line for each line copied."""
    if nbytes < 2 * LINE:
        memcpy(to, source, nbytes)
        return
    cdef Py_ssize_t line, at, head = to_next_line(to), tail = (nbytes - head) % LINE
    if head and stream:
        memcpy(to, source, head)
    elif head:
        hg_copy(to, source, LINE)
    for line in range((nbytes - head) // LINE):
        at = head + line * LINE
        if ahead != NULL:
            hg_prefetch(shifted(ahead, line * LINE))
        if stream:
            hg_stream_line(to + at, source + at)
        else:
            hg_copy(to + at, source + at, LINE)
    if ahead != NULL:
        hg_prefetch(shifted(ahead, nbytes - LINE))
        hg_prefetch(shifted(ahead, nbytes - 1))
    if tail and stream:
        memcpy(to + nbytes - tail, source + nbytes - tail, tail)
    elif tail:
        hg_copy(to + nbytes - LINE, source + nbytes - LINE, LINE)


# A sink lets any kernel stream: the kernel writes a piece to the stage, and the sink sends it on in whole lines.

cdef struct Sink:
    bint stream
    char* stage
    char* to  # where the staged bytes belong
    Py_ssize_t staged


cdef inline Sink new_sink(bint stream, Scratch* scratch) noexcept nogil:
    return Sink(stream, scratch.stage, NULL, 0)


cdef inline char* open_piece(Sink* sink, char* to) noexcept nogil:
    """Where to write up to STAGE bytes that belong at `to`."""
    if not sink.stream:
        return to
    if shifted(sink.to, sink.staged) != to:
        drain(sink)
        sink.to = to
    return sink.stage + sink.staged


cdef inline void close_piece(Sink* sink, Py_ssize_t nbytes) noexcept nogil:
    if not sink.stream:
        return
    cdef Py_ssize_t total = sink.staged + nbytes
    # Hold back the last part of a line, since the next piece is likely to complete it.
    sink.staged = min(<Py_ssize_t>(<uintptr_t>(sink.to + total) % LINE), total)
    copy_run(sink.to, sink.stage, total - sink.staged, True, NULL)
    sink.to += total - sink.staged
    if sink.staged:
        memmove(sink.stage, sink.stage + total - sink.staged, sink.staged)


cdef inline void drain(Sink* sink) noexcept nogil:
    if sink.staged:
        memcpy(sink.to, sink.stage, sink.staged)
        sink.staged = 0


cdef inline void finish(Sink* sink) noexcept nogil:
    drain(sink)
    hg_stream_done()


cdef struct Item:
    const char* bytes
    Py_ssize_t width
    bint uniform  # all its bytes are equal
    bint zero
    bint tiles_a_line
    char lines[2 * LINE]  # if it does: the item, repeated


cdef void repeat_item(char* to, Py_ssize_t nbytes, const Item* item) noexcept nogil:
    """Fill by copying what is filled already, in pieces that double until they are as large as the stage."""
    cdef Py_ssize_t done = item.width, piece = item.width
    memcpy(to, item.bytes, item.width)
    while done < nbytes:
        memcpy(to + done, to, min(piece, nbytes - done))
        done += piece
        piece = done if done <= STAGE // 2 else piece


cdef void read_item(Item* item, cnp.ndarray value) noexcept:
    """`value` must outlive `item`."""
    item.bytes, item.width = value.data, value.descr.itemsize
    item.uniform = item.width == 0 or memcmp(item.bytes, item.bytes + 1, item.width - 1) == 0
    item.zero = item.width == 0 or (item.uniform and item.bytes[0] == 0)
    item.tiles_a_line = item.width > 0 and LINE % item.width == 0
    if item.tiles_a_line:
        repeat_item(item.lines, 2 * LINE, item)


cdef void fill_run(char* to, Py_ssize_t nbytes, const Item* item, bint stream) noexcept nogil:
    cdef Py_ssize_t at, head, tail
    cdef Bytes64 line
    if item.uniform and not (stream and item.tiles_a_line):
        memset(to, item.bytes[0], nbytes)
    elif not item.tiles_a_line:
        repeat_item(to, nbytes, item)
    elif nbytes <= 2 * LINE:
        memcpy(to, item.lines, nbytes)
    else:
        head = to_next_line(to)
        tail = (nbytes - head) % LINE
        if head:
            memcpy(to, item.lines, head)
        hg_copy(&line, item.lines + head, LINE)
        if stream:
            for at in range((nbytes - head) // LINE):
                hg_stream_line(to + head + at * LINE, &line)
        else:
            for at in range((nbytes - head) // LINE):
                hg_copy(to + head + at * LINE, &line, LINE)
        if tail:
            memcpy(to + nbytes - tail, item.lines + head, tail)


cdef struct FillJob:
    char* start
    Py_ssize_t nbytes
    Py_ssize_t block
    const Item* item
    bint stream


cdef bint fill_blocks(void* context, Py_ssize_t first, Py_ssize_t last, Scratch* _scratch) noexcept nogil:
    cdef FillJob* job = <FillJob*>context
    fill_run(job.start + first * job.block, min(last * job.block, job.nbytes) - first * job.block, job.item, job.stream)
    hg_stream_done()
    return True


cdef int fill_array(cnp.ndarray array, const Item* item, bint zeroed) except -1:
    """Fill a C-ordered array on the pool."""
    cdef Py_ssize_t nbytes = cnp.PyArray_NBYTES(array)
    if nbytes == 0 or (zeroed and item.zero):
        return 0
    cdef Py_ssize_t block = max(limits.block // item.width, 1) * item.width
    cdef FillJob job = FillJob(array.data, nbytes, block, item, pays_to_stream(nbytes, zeroed))
    return pool.run(fill_blocks, &job, (nbytes + block - 1) // block, nbytes, NULL)


cdef inline bint pays_to_stream(double traffic, bint zeroed) noexcept:
    """Fresh pages are in the cache already, since the system clears each one as it is first touched."""
    if traffic < limits.cache or zeroed:
        return False
    note(STREAMED)
    return True


def empty(shape, cnp.dtype dtype):
    cdef bint zeroed
    cdef cnp.npy_intp sizes[MAX_AXES]
    return memory.new_array(read_shape(sizes, shape), sizes, dtype, &zeroed)


def full(shape, plan):
    cdef cnp.ndarray value = plan.fill
    cdef Item item
    cdef bint zeroed
    cdef cnp.npy_intp sizes[MAX_AXES]
    cdef int ndim = read_shape(sizes, shape)
    read_item(&item, value)
    if item.zero:
        result = memory.new_mostly_zeros(ndim, sizes, value.descr, 0, &zeroed)
    else:
        result = memory.new_array(ndim, sizes, value.descr, &zeroed)
    fill_array(result, &item, zeroed)
    return result
