# Walking arrays of any rank and strides together, a tile at a time.
#
# Axes merge wherever every operand allows it, so contiguous arrays flatten to (outer, axis, inner). A tile is a
# run of elements in C order. Within it an operand's elements lie a fixed step apart, or follow a pattern of offsets
# that is the same for every tile.

cdef enum:
    RESULT = 0  # the first operand of every walk
    LONG_RUN = 48  # a last axis this long needs no others in its tiles

cdef struct Operand:
    char* start
    Py_ssize_t step
    const int64_t* pattern  # if not NULL, it replaces `step`
    Py_ssize_t strides[MAX_AXES]

cdef struct Walk:
    int ndim
    int count
    Py_ssize_t shape[MAX_AXES]
    Py_ssize_t size
    # Once it is cut, `shape` counts tiles, and those at the end of the axis that was cut may be short.
    int cut_axis
    Py_ssize_t tiles
    Py_ssize_t tile_size
    Py_ssize_t short_size
    Operand operands[MAX_OPERANDS]

cdef struct Tile:
    Py_ssize_t size
    Py_ssize_t at[MAX_AXES]
    char* starts[MAX_OPERANDS]


cdef void merge_axes(Walk* walk) noexcept nogil:
    cdef int axis, number, kept = 0
    cdef bint merges
    cdef Py_ssize_t span
    walk.size = 1
    for axis in range(walk.ndim):
        if walk.shape[axis] == 1:
            continue
        walk.size *= walk.shape[axis]
        merges = kept > 0
        if merges:
            for number in range(walk.count):
                span = walk.operands[number].strides[axis] * walk.shape[axis]
                merges &= walk.operands[number].strides[kept - 1] == span
        if merges:
            walk.shape[kept - 1] *= walk.shape[axis]
        else:
            walk.shape[kept] = walk.shape[axis]
            kept += 1
        for number in range(walk.count):
            walk.operands[number].strides[kept - 1] = walk.operands[number].strides[axis]
    walk.ndim = kept
    keep_one_axis(walk)


cdef inline void keep_one_axis(Walk* walk) noexcept nogil:
    cdef int number
    if walk.ndim == 0:
        walk.ndim, walk.shape[0] = 1, 1
        for number in range(walk.count):
            walk.operands[number].strides[0] = 0


cdef inline Py_ssize_t last_size(const Walk* walk) noexcept nogil:
    return walk.shape[walk.ndim - 1]


cdef inline Py_ssize_t last_stride(const Walk* walk, int number) noexcept nogil:
    return walk.operands[number].strides[walk.ndim - 1]


cdef void cut_tiles(Walk* walk, Py_ssize_t limit, Py_ssize_t long_run, Scratch* shared) noexcept nogil:
    """Cut the walk into tiles of at most `limit` elements. A last axis shorter than `long_run` stays whole."""
    cdef int number, axis = walk.ndim - 1
    cdef Py_ssize_t taken, pieces, tail = 1
    cdef Operand* operand
    if walk.shape[axis] < long_run:
        while axis > 0 and 2 * tail * walk.shape[axis] <= min(limit, PATTERN):
            tail *= walk.shape[axis]
            axis -= 1
    taken = min(walk.shape[axis], limit if tail == 1 else min(limit, PATTERN) // tail)
    for number in range(walk.count):
        operand = &walk.operands[number]
        operand.step, operand.pattern = last_stride(walk, number), NULL
        if tail > 1 and not evenly_spaced(walk, operand, axis):
            operand.pattern = trace_pattern(walk, operand, axis, taken, shared.patterns + number * PATTERN)
        operand.strides[axis] *= taken

    pieces = 1 if taken == walk.shape[axis] else (walk.shape[axis] + taken - 1) // taken
    walk.tile_size, walk.short_size = taken * tail, (walk.shape[axis] - (pieces - 1) * taken) * tail
    walk.ndim, walk.cut_axis, walk.shape[axis], walk.tiles = axis + 1, axis, pieces, 1
    for axis in range(walk.ndim):
        walk.tiles *= walk.shape[axis]


cdef bint reuse_lines(Walk* walk, int number) noexcept nogil:
    """Reorder the tiles so that successive ones read the same cache lines of an operand, if some axis allows that.

    This is the blocking that a transposition needs. Return whether the order has changed.
    """
    cdef int axis, best = walk.cut_axis
    cdef Py_ssize_t least = LINE
    cdef Py_ssize_t* strides = walk.operands[number].strides
    for axis in range(walk.ndim):
        if walk.shape[axis] > 1 and llabs(strides[axis]) < least:
            best, least = axis, llabs(strides[axis])
    if best == walk.cut_axis:
        return False
    swap_axes(walk, best, walk.cut_axis)
    walk.cut_axis = best
    return True


cdef void swap_axes(Walk* walk, int first, int second) noexcept nogil:
    cdef int number
    cdef Py_ssize_t* strides
    walk.shape[first], walk.shape[second] = walk.shape[second], walk.shape[first]
    for number in range(walk.count):
        strides = walk.operands[number].strides
        strides[first], strides[second] = strides[second], strides[first]


cdef inline bint is_dense(const Operand* operand, Py_ssize_t width) noexcept nogil:
    return operand.step == width and operand.pattern == NULL


cdef bint evenly_spaced(const Walk* walk, const Operand* operand, int first_axis) noexcept nogil:
    cdef int axis
    for axis in range(first_axis + 1, walk.ndim):
        if operand.strides[axis - 1] != operand.strides[axis] * walk.shape[axis]:
            return False
    return True


cdef const int64_t* trace_pattern(
    const Walk* walk, const Operand* operand, int first_axis, Py_ssize_t taken, int64_t* pattern
) noexcept nogil:
    cdef int axis
    cdef Py_ssize_t repeat, j, stride, done = 1
    pattern[0] = 0
    for axis in range(walk.ndim - 1, first_axis - 1, -1):
        stride = operand.strides[axis]
        for repeat in range(1, taken if axis == first_axis else walk.shape[axis]):
            for j in range(done):
                pattern[repeat * done + j] = pattern[j] + repeat * stride
        done *= walk.shape[axis]
    return pattern


cdef inline void seek(const Walk* walk, Tile* tile, Py_ssize_t index) noexcept nogil:
    cdef int axis, number
    for number in range(walk.count):
        tile.starts[number] = walk.operands[number].start
    for axis in range(walk.ndim - 1, -1, -1):
        tile.at[axis] = 0
        if index:
            tile.at[axis], index = index % walk.shape[axis], index // walk.shape[axis]
            move_along(walk, tile, axis, tile.at[axis])
    measure(walk, tile)


cdef inline void advance(const Walk* walk, Tile* tile) noexcept nogil:
    """Go to the next tile; from the last, to the first."""
    cdef int axis
    for axis in range(walk.ndim - 1, -1, -1):
        if tile.at[axis] + 1 < walk.shape[axis]:
            tile.at[axis] += 1
            move_along(walk, tile, axis, 1)
            break
        if tile.at[axis]:
            move_along(walk, tile, axis, -tile.at[axis])
            tile.at[axis] = 0
    measure(walk, tile)


cdef inline void move_along(const Walk* walk, Tile* tile, int axis, Py_ssize_t steps) noexcept nogil:
    cdef int number
    for number in range(walk.count):
        tile.starts[number] += steps * walk.operands[number].strides[axis]


cdef inline void measure(const Walk* walk, Tile* tile) noexcept nogil:
    tile.size = walk.short_size if tile.at[walk.cut_axis] + 1 == walk.shape[walk.cut_axis] else walk.tile_size


cdef inline void walk_over(Walk* walk, int ndim, const cnp.npy_intp* shape, int operands) noexcept nogil:
    cdef int axis
    walk.ndim, walk.count = ndim, operands
    for axis in range(ndim):
        walk.shape[axis] = shape[axis]


cdef inline void follow(Walk* walk, int number, cnp.ndarray array, int skipped_axis) noexcept:
    """Make an array an operand. Its axes are the walk's, with perhaps one more that is skipped."""
    cdef int axis
    walk.operands[number].start = array.data
    for axis in range(walk.ndim):
        walk.operands[number].strides[axis] = array.strides[axis + (axis >= skipped_axis)]
