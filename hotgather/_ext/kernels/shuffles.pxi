# The same picks from each of many rows, as byte shuffles: reordered channels, chosen columns, a resized line.
#
# A shuffle writes 16 bytes, or 64 with AVX-512, and takes them from a window that is twice as long. Any that the window
# cannot supply are written again by the next shuffle. The shuffles are worked out once, for a group of rows long enough
# to keep nearly all of them full.

cdef enum:
    SHUFFLED = HG_SHUFFLED
    WINDOW = 2 * SHUFFLED
    GROUP_BYTES = 256
    MAX_SHUFFLES = TABLE // (WINDOW + 8)
    PAGE = 4096  # the smallest that any system has
    NOTHING = 0x80  # in a mask

cdef struct ShuffleOffsets:
    int32_t source
    int32_t to

cdef struct Shuffles:
    Py_ssize_t count
    uint8_t* masks  # WINDOW bytes for each
    ShuffleOffsets* offsets
    Py_ssize_t rows  # in a group
    Py_ssize_t pitch  # from one row of the data to the next
    Py_ssize_t extent  # of a row of the data, up to the end of its last pick
    Py_ssize_t row_bytes  # in the result


cdef bint plan_shuffles(
    Shuffles* plan, const int64_t[::1] positions, Py_ssize_t stride, Py_ssize_t width, Scratch* shared
) noexcept nogil:
    """Complete a plan that has its `rows` and `pitch`. Give up once it shows that plain moves are quicker."""
    cdef int64_t offsets[SHUFFLED]
    cdef int64_t offset, low = 0, high = 0
    cdef Py_ssize_t row, j, byte, pending = 0, done = 0
    plan.masks, plan.offsets = <uint8_t*>shared.table, <ShuffleOffsets*>(shared.table + WINDOW * MAX_SHUFFLES)
    plan.count, plan.extent, plan.row_bytes = 0, 0, positions.shape[0] * width
    for row in range(plan.rows):
        for j in range(positions.shape[0]):
            plan.extent = max(plan.extent, positions[j] * stride + width)
            for byte in range(width):
                offset = row * plan.pitch + positions[j] * stride + byte
                if pending == SHUFFLED or (pending and max(high, offset) - min(low, offset) >= WINDOW):
                    add_shuffle(plan, offsets, pending, low, done)
                    done, pending = done + pending, 0
                    # For each 16 bytes that it writes, a shuffle costs as much as one and a half plain moves.
                    if plan.count == MAX_SHUFFLES or 3 * (plan.count - 4) * (SHUFFLED // 16) * width > 2 * done:
                        return False
                low, high = (min(low, offset), max(high, offset)) if pending else (offset, offset)
                offsets[pending] = offset
                pending += 1
    add_shuffle(plan, offsets, pending, low, done)
    return True


cdef void add_shuffle(Shuffles* plan, const int64_t* offsets, Py_ssize_t count, int64_t low, int64_t to) noexcept nogil:
    cdef uint8_t* mask = plan.masks + WINDOW * plan.count
    cdef Py_ssize_t byte
    memset(mask, NOTHING, WINDOW)
    for byte in range(count):
        hg_aim_shuffle(mask, byte, offsets[byte] - low)
    plan.offsets[plan.count] = ShuffleOffsets(<int32_t>low, <int32_t>to)
    plan.count += 1


cdef void shuffle_rows(
    const Shuffles* given, char* to, const char* source, Py_ssize_t rows, bint stream
) noexcept nogil:
    """It touches nothing past the end of these rows, which may be the array's or another thread's."""
    cdef Shuffles plan = given[0]
    cdef Py_ssize_t j, readable = (rows - 1) * plan.pitch + plan.extent, writable = rows * plan.row_bytes
    cdef Py_ssize_t group_in = plan.rows * plan.pitch, group_out = plan.rows * plan.row_bytes
    cdef ShuffleOffsets at
    cdef char window[WINDOW]
    stream &= plan.count * SHUFFLED == group_out and <uintptr_t>to % SHUFFLED == 0
    while writable > 0:
        if writable >= group_out + SHUFFLED * (not stream) and readable >= group_in - plan.pitch + plan.extent + WINDOW:
            if stream:
                for j in range(plan.count):
                    hg_shuffle(to + SHUFFLED * j, source + plan.offsets[j].source, plan.masks + WINDOW * j, True)
            else:
                for j in range(plan.count):
                    hg_shuffle(to + plan.offsets[j].to, source + plan.offsets[j].source, plan.masks + WINDOW * j, False)
        else:
            for j in range(plan.count):
                at = plan.offsets[j]
                if at.to + SHUFFLED <= writable and at.source + WINDOW <= readable:
                    hg_shuffle(to + at.to, source + at.source, plan.masks + WINDOW * j, stream)
                elif at.to < writable:
                    memcpy(window, source + at.source, min(readable - at.source, WINDOW))
                    hg_shuffle(window, window, plan.masks + WINDOW * j, False)
                    memcpy(to + at.to, window, min(writable - at.to, SHUFFLED))
        to, source = shifted(to, group_out), shifted(source, group_in)
        writable, readable = writable - group_out, readable - group_in
