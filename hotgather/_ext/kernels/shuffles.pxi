# The same picks from each of many rows, as byte shuffles: reordered channels, chosen columns, a resized line.
#
# A shuffle writes 16 bytes, which it takes from a window of 32. Any that the window cannot supply are written again by
# the next. The shuffles are worked out once, for a group of rows long enough to keep nearly all of them full.

cdef enum:
    SHUFFLED = 16
    WINDOW = 32
    GROUP_BYTES = 256
    MAX_SHUFFLES = TABLE // (WINDOW + 8)
    PAGE = 4096  # the smallest that any system has
    NOTHING = 0x80  # in a mask

cdef struct DeviceContext:
    int32_t source
    int32_t to

cdef struct Shuffles:
    Py_ssize_t count
    uint8_t* masks  # each has a half for each half of its window
    DeviceContext* places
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
    cdef Py_ssize_t row, j, byte, held = 0, done = 0
    plan.masks, plan.places = <uint8_t*>shared.table, <DeviceContext*>(shared.table + WINDOW * MAX_SHUFFLES)
    plan.count, plan.extent, plan.row_bytes = 0, 0, positions.shape[0] * width
    for row in range(plan.rows):
        for j in range(positions.shape[0]):
            plan.extent = max(plan.extent, positions[j] * stride + width)
            for byte in range(width):
                offset = row * plan.pitch + positions[j] * stride + byte
                if held == SHUFFLED or (held and max(high, offset) - min(low, offset) >= WINDOW):
                    add_shuffle(plan, offsets, held, low, done)
                    done, held = done + held, 0
                    if plan.count == MAX_SHUFFLES or 3 * (plan.count - 4) * width > 2 * done:
                        return False
                low, high = (min(low, offset), max(high, offset)) if held else (offset, offset)
                offsets[held] = offset
                held += 1
    add_shuffle(plan, offsets, held, low, done)
    return True


cdef void add_shuffle(Shuffles* plan, const int64_t* offsets, Py_ssize_t count, int64_t low, int64_t to) noexcept nogil:
    cdef uint8_t* mask = plan.masks + WINDOW * plan.count
    cdef Py_ssize_t byte
    memset(mask, NOTHING, WINDOW)
    for byte in range(count):
        mask[((offsets[byte] - low) & SHUFFLED) + byte] = (offsets[byte] - low) & (SHUFFLED - 1)
    plan.places[plan.count] = DeviceContext(<int32_t>low, <int32_t>to)
    plan.count += 1


cdef void shuffle_rows(
    const Shuffles* given, char* to, const char* source, Py_ssize_t rows, bint stream
) noexcept nogil:
    """It touches nothing past the end of these rows, which may be the array's or another thread's."""
    cdef Shuffles plan = given[0]
    cdef Py_ssize_t j, readable = (rows - 1) * plan.pitch + plan.extent, writable = rows * plan.row_bytes
    cdef Py_ssize_t group_in = plan.rows * plan.pitch, group_out = plan.rows * plan.row_bytes
    cdef DeviceContext place
    cdef char window[WINDOW]
    stream &= plan.count * SHUFFLED == group_out and <uintptr_t>to % SHUFFLED == 0
    while writable > 0:
        if writable >= group_out + SHUFFLED * (not stream) and readable >= group_in - plan.pitch + plan.extent + WINDOW:
            for j in range(plan.count if stream else 0):
                hg_shuffle(to + SHUFFLED * j, source + plan.places[j].source, plan.masks + WINDOW * j, True)
            for j in range(0 if stream else plan.count):
                hg_shuffle(to + plan.places[j].to, source + plan.places[j].source, plan.masks + WINDOW * j, False)
        else:
            for j in range(plan.count):
                place = plan.places[j]
                if place.to + SHUFFLED <= writable and place.source + WINDOW <= readable:
                    hg_shuffle(to + place.to, source + place.source, plan.masks + WINDOW * j, stream)
                elif place.to < writable:
                    memcpy(window, source + place.source, min(readable - place.source, WINDOW))
                    hg_shuffle(window, window, plan.masks + WINDOW * j, False)
                    memcpy(to + place.to, window, min(writable - place.to, SHUFFLED))
        to, source = shifted(to, group_out), shifted(source, group_in)
        writable, readable = writable - group_out, readable - group_in
