# Turning a tile of indices into positions, for every kernel.
#
# Indices are copied into scratch memory first, and the copy is checked. So another thread that changes them can
# never cause an access out of bounds. On an axis of `size`, the position `size` stands for "missing".

cdef enum Mode:
    RAISE, FILL, CLIP, WRAP

cdef enum Outcome:
    ALL_FOUND, SOME_MISSING, SOME_BAD

cdef enum:
    BAD_BYTE = 255  # so one-byte positions can mark the missing on an axis of up to 254

cdef int64_t NAN_INDEX = -INT64_MAX - 1  # no other float becomes this

cdef struct Rule:
    Mode mode
    bint wrap_negative
    bint ignores
    int64_t ignore
    const int64_t* ignored  # if not NULL, all the indices that are ignored, in order, where `ignore` will not do
    int64_t ignored_count
    bint ignores_nan
    int64_t first_ignored  # the least that is not negative
    const int64_t* table
    int64_t table_size
    int64_t low

cdef struct Format:
    char kind  # as NumPy's
    int width
    bint swapped
    bint aligned

cdef struct Indexer:
    const Rule* rule
    Format format
    int64_t size
    int64_t plain  # indices from zero to below this are their own positions
    const uint8_t* byte_table  # if not NULL, the position for each one-byte index


cdef object read_rule(Rule* rule, source):
    """`source` and the result must outlive `rule`."""
    rule.mode = <Mode><int>("raise", "fill", "clip", "wrap").index(source.mode)
    rule.wrap_negative = source.wrap_negative
    rule.ignores = source.ignore is not None
    rule.ignore = source.ignore or 0
    rule.table, rule.table_size, rule.low = NULL, 0, source.low
    if source.table is not None:
        rule.table, rule.table_size = <int64_t*>(<cnp.ndarray?>source.table).data, len(source.table)
    listed = sorted([source.ignore, *source.extra_ignored] if rule.ignores else source.extra_ignored)
    rule.first_ignored = min([index for index in listed if index >= 0], default=INT64_MAX)
    rule.ignored, rule.ignored_count, rule.ignores_nan = NULL, len(listed), source.ignores_missing
    if not (source.extra_ignored or source.ignores_missing or (rule.ignores and rule.mode > FILL)):
        return None
    cdef cnp.ndarray ignored = np.array([*listed, 0], np.int64)
    rule.ignored, rule.ignores = <int64_t*>ignored.data, False
    return ignored


cdef inline Format format_of(cnp.ndarray array) noexcept:
    return Format(
        array.descr.kind, <int>array.descr.itemsize, cnp.PyArray_ISBYTESWAPPED(array), cnp.PyArray_ISALIGNED(array)
    )


cdef inline void set_indexer(Indexer* indexer, const Rule* rule, cnp.ndarray indices, int64_t size) noexcept:
    indexer.rule, indexer.format, indexer.size, indexer.byte_table = rule, format_of(indices), size, NULL
    indexer.plain = 0 if rule.table != NULL else min(size, 2) if indexer.format.kind == c"b" else size
    indexer.plain = min(indexer.plain, rule.first_ignored)


cdef inline void swap_bytes(lane_t* lanes, Py_ssize_t count) noexcept nogil:
    cdef RowsView numbers = view_rows(<char*>lanes, count, sizeof(lane_t), sizeof(lane_t))
    cdef Py_ssize_t j, low, high
    for j in range(count):
        for low in range(<Py_ssize_t>sizeof(lane_t) // 2):
            high = sizeof(lane_t) - 1 - low
            numbers[j, low], numbers[j, high] = numbers[j, high], numbers[j, low]


cdef inline char* load_tile(
    const Format* format, const Operand* operand, char* start, Py_ssize_t count, Scratch* scratch
) noexcept nogil:
    """A tile's numbers, contiguous, aligned and in native byte order: where they are, or else in scratch memory."""
    cdef char* loaded = <char*>scratch.loaded
    if format.aligned and not format.swapped and (count == 1 or is_dense(operand, format.width)):
        return start
    move_tile(COLLECT, RowRun(loaded, count, format.width, format.width, NULL), operand, start)
    if format.swapped:
        if format.width == 2:
            swap_bytes(<int16_t*>loaded, count)
        elif format.width == 4:
            swap_bytes(<int32_t*>loaded, count)
        elif format.width == 8:
            swap_bytes(<int64_t*>loaded, count)
    return loaded


cdef bint copy_as(const number_t* start, position_t* to, Py_ssize_t count, const Indexer* indexer) noexcept nogil:
    """Copy indices, and return whether each kept its value.

    Into int64, a value that is too large becomes one that is just as far out of range, so only a fraction fails.
    """
    cdef const number_t[::1] indices = view(<number_t*>start, count)
    cdef position_t[::1] positions = view(to, count)
    cdef Py_ssize_t j
    cdef number_t seen = 0
    cdef double value
    cdef bint whole = True
    cdef int64_t far = <int64_t>1 << 62
    if number_t is float or number_t is double:
        if position_t is uint8_t:
            return False
        else:
            for j in range(count):
                value = indices[j]
                if -2.0**62 < value < 2.0**62:
                    positions[j] = <int64_t>value
                    whole &= positions[j] == value
                elif value != value:
                    positions[j] = NAN_INDEX
                else:
                    positions[j] = 2**62 if value > 0 else -2**62
                    whole &= value - value == 0
            return whole
    else:
        for j in range(count):
            positions[j] = <position_t>indices[j]
            if position_t is uint8_t or number_t is uint64_t:
                seen |= indices[j]
        if position_t is int64_t and number_t is uint64_t:
            if seen > <uint64_t>INT64_MAX:
                for j in range(count):
                    if positions[j] < 0 and indexer.rule.mode == WRAP and indexer.size:
                        far -= far % indexer.size  # so it stays clear of any index that is ignored
                        positions[j] = <uint64_t>positions[j] % <uint64_t>indexer.size + far
                    elif positions[j] < 0:
                        positions[j] = INT64_MAX
        return sizeof(position_t) > 1 or <uint64_t>seen < 256


cdef inline bint copy_indices(const Indexer* indexer, char* start, position_t* to, Py_ssize_t count) noexcept nogil:
    cdef char kind = indexer.format.kind
    cdef int width = indexer.format.width
    if kind == c"i":
        if width == 8:
            return copy_as(<int64_t*>start, to, count, indexer)
        if width == 4:
            return copy_as(<int32_t*>start, to, count, indexer)
        if width == 2:
            return copy_as(<int16_t*>start, to, count, indexer)
        return copy_as(<int8_t*>start, to, count, indexer)
    if kind == c"f":
        if width == 8:
            return copy_as(<double*>start, to, count, indexer)
        return copy_as(<float*>start, to, count, indexer)
    if width == 8:
        return copy_as(<uint64_t*>start, to, count, indexer)
    if width == 4:
        return copy_as(<uint32_t*>start, to, count, indexer)
    if width == 2:
        return copy_as(<uint16_t*>start, to, count, indexer)
    return copy_as(<uint8_t*>start, to, count, indexer)


cdef inline uint8_t largest_byte(const uint8_t[::1] positions) noexcept nogil:
    cdef Py_ssize_t j
    cdef uint8_t largest = 0
    for j in range(positions.shape[0]):
        largest = max(largest, positions[j])
    return largest


cdef inline bint all_below(const int64_t[::1] positions, int64_t end) noexcept nogil:
    """Whether all lie in [0, end). Sign bits need no 64-bit comparison, which SSE2 lacks."""
    cdef Py_ssize_t j
    cdef uint64_t signs = 0, last = end - 1
    for j in range(positions.shape[0]):
        signs |= <uint64_t>positions[j] | (last - <uint64_t>positions[j])
    return signs >> 63 == 0


cdef Outcome apply_rule(const Indexer* indexer, int64_t* start, Py_ssize_t count) noexcept nogil:
    """Turn indices into positions, in place. A bad one becomes -1."""
    cdef int64_t[::1] positions = view(start, count)
    cdef Rule rule = indexer.rule[0]
    cdef int64_t size = indexer.size, value, from_end = size if rule.wrap_negative else 0
    cdef int64_t outside = size if rule.mode == FILL else -1, missing = 0, signs = 0, ignored, ignores = rule.ignores
    cdef uint64_t listed
    cdef Py_ssize_t j
    if indexer.format.kind == c"b":
        for j in range(count):
            positions[j] = positions[j] != 0  # any byte but zero is True
    if size and rule.mode == CLIP:
        for j in range(count):
            value = positions[j]
            positions[j] = min(max(value + (from_end if value < 0 else 0), 0), size - 1)
        return ALL_FOUND
    if size and rule.mode == WRAP:
        for j in range(count):
            value = positions[j]
            positions[j] = value + (size if value < 0 else 0) - (size if value >= size else 0)
        if not all_below(positions, size):
            for j in range(count):  # divide only for what lies further out
                value = positions[j] % size
                positions[j] = value + (size if value < 0 else 0)
        return ALL_FOUND
    if rule.table != NULL:
        for j in range(count):
            value = positions[j]
            listed = <uint64_t>value - <uint64_t>rule.low
            value = rule.table[listed] if listed < <uint64_t>rule.table_size else -1
            positions[j] = size if rule.ignores & (positions[j] == rule.ignore) else value if value >= 0 else outside
    else:
        for j in range(count):
            value = positions[j]
            ignored = ignores & -<int64_t>(value == rule.ignore)
            value += from_end if value < 0 else 0
            value = value if <uint64_t>value < <uint64_t>size else outside
            positions[j] = size if ignored else value
    for j in range(count):
        missing |= <int64_t>(positions[j] == size)
        signs |= positions[j]
    return SOME_BAD if signs < 0 else SOME_MISSING if missing else ALL_FOUND


cdef Outcome apply_rule_around_ignored(
    const Indexer* indexer, int64_t[::1] positions, uint8_t[::1] aside
) noexcept nogil:
    cdef const int64_t* found
    cdef Py_ssize_t j, half, left
    cdef int64_t value, signs = 0, missing = 0
    cdef bint nans = indexer.rule.ignores_nan and indexer.format.kind == c"f", bools = indexer.format.kind == c"b"
    for j in range(positions.shape[0]):
        value = <int64_t>(positions[j] != 0) if bools else positions[j]
        found, left = indexer.rule.ignored, indexer.rule.ignored_count
        while left > 1:
            half = left // 2
            found, left = found + (half if found[half] <= value else 0), left - half
        aside[j] = (left & (found[0] == value)) | (nans & (value == NAN_INDEX))
    apply_rule(indexer, &positions[0], positions.shape[0])
    for j in range(positions.shape[0]):
        positions[j] = indexer.size if aside[j] else positions[j]
        missing |= <int64_t>(positions[j] == indexer.size)
        signs |= positions[j]
    return SOME_BAD if signs < 0 else SOME_MISSING if missing else ALL_FOUND


cdef inline char* load_indices(
    const Indexer* indexer, const Walk* walk, const Tile* tile, int number, Py_ssize_t count, Scratch* scratch
) noexcept nogil:
    return load_tile(&indexer.format, &walk.operands[number], tile.starts[number], count, scratch)


cdef Outcome resolve(const Indexer* indexer, char* indices, Py_ssize_t count, Scratch* scratch) noexcept nogil:
    """Put the positions of loaded indices into `scratch.positions`."""
    if not copy_indices(indexer, indices, scratch.positions, count):
        return SOME_BAD
    if all_below(view(scratch.positions, count), indexer.plain):
        return ALL_FOUND
    if indexer.rule.ignored == NULL:
        return apply_rule(indexer, scratch.positions, count)
    return apply_rule_around_ignored(indexer, view(scratch.positions, count), view(scratch.byte_positions, count))


cdef Outcome resolve_bytes(const Indexer* indexer, char* indices, Py_ssize_t count, Scratch* scratch) noexcept nogil:
    """Put them into `scratch.byte_positions`, for an axis where `fits_a_byte`."""
    cdef uint8_t* positions = scratch.byte_positions
    cdef uint8_t largest
    cdef Outcome outcome
    if indexer.plain and copy_indices(indexer, indices, positions, count):
        if largest_byte(view(positions, count)) < indexer.plain:
            return ALL_FOUND
    if indexer.byte_table != NULL:
        look_up_bytes(positions, <uint8_t*>indices, count, indexer.byte_table)
        largest = largest_byte(view(positions, count))
        return ALL_FOUND if largest < indexer.size else SOME_MISSING if largest == indexer.size else SOME_BAD
    outcome = resolve(indexer, indices, count, scratch)
    copy_as(scratch.positions, positions, count, indexer)
    return outcome


cdef inline bint all_bytes_are_positions(const Indexer* indexer) noexcept nogil:
    """Whether the indices need no check, since no value of their type is out of range."""
    return indexer.format.kind == c"u" and indexer.format.width == 1 and indexer.plain > 255


cdef inline bint fits_a_byte(const Indexer* indexer) noexcept nogil:
    """Whether every position, and the mark for a missing one if that can occur, fits in a byte."""
    return indexer.size < BAD_BYTE or all_bytes_are_positions(indexer)


cdef void tabulate_bytes(Indexer* indexer, uint8_t* table, Py_ssize_t uses, Scratch* scratch) noexcept nogil:
    """For many one-byte indices, apply the rule once to each of the 256 values."""
    cdef int value
    if indexer.format.width == 1 and indexer.size < BAD_BYTE and uses >= limits.table_uses * 256:
        for value in range(256):
            table[value] = value
        resolve(indexer, <char*>table, 256, scratch)
        for value in range(256):
            table[value] = <uint8_t>scratch.positions[value]
        hg_prepare_byte_table(table)
        indexer.byte_table = table


cdef void add_offsets(
    int64_t* to, const int64_t* start, int64_t stride, const int64_t* earlier, int64_t scale, Py_ssize_t count
) noexcept nogil:
    """to = positions * stride + earlier * scale"""
    cdef const int64_t[::1] positions = view(<int64_t*>start, count), before = view(<int64_t*>earlier, count)
    cdef int64_t[::1] offsets = view(to, count)
    cdef Py_ssize_t j
    cdef int64_t along = 0
    if earlier == RAMP:
        for j in range(count):
            offsets[j] = positions[j] * stride + along
            along += scale
    else:
        for j in range(count):
            offsets[j] = positions[j] * stride + before[j]


cdef inline void locate(Scratch* scratch, int64_t stride, const Operand* operand, Py_ssize_t count) noexcept nogil:
    """Put into `scratch.offsets` where each element of a tile lies, once moved to its position on another axis."""
    cdef const int64_t* within = operand.pattern if operand.pattern != NULL else &RAMP[0]
    add_offsets(scratch.offsets, scratch.positions, stride, within, operand.step, count)


cdef void redirect(
    int64_t* to, const int64_t* start, const int64_t* marked, int64_t mark, int64_t elsewhere, Py_ssize_t count
) noexcept nogil:
    """Copy offsets, but point those that have the mark elsewhere. Missing elements then need no branch."""
    cdef const int64_t[::1] offsets = view(<int64_t*>start, count), marks = view(<int64_t*>marked, count)
    cdef int64_t[::1] result = view(to, count)
    cdef Py_ssize_t j
    cdef int64_t offset
    for j in range(count):
        offset = offsets[j]
        result[j] = elsewhere if marks[j] == mark else offset


# Checking without writing: before a call touches `out`, and where an empty result would read no index.

cdef struct CheckJob:
    const Indexer* indexer
    Walk* walk


cdef bint check_tiles(void* context, Py_ssize_t first, Py_ssize_t last, Scratch* scratch) noexcept nogil:
    cdef const Indexer* indexer = (<CheckJob*>context).indexer
    cdef Walk* walk = (<CheckJob*>context).walk
    cdef Tile tile
    cdef Outcome outcome
    seek(walk, &tile, first)
    for _ in range(last - first):
        indices = load_indices(indexer, walk, &tile, 0, tile.size, scratch)
        if indexer.format.width == 1 and fits_a_byte(indexer):
            outcome = resolve_bytes(indexer, indices, tile.size, scratch)
        else:
            outcome = resolve(indexer, indices, tile.size, scratch)
        if outcome == SOME_BAD:
            return False
        advance(walk, &tile)
    return True


cdef int accepts(const Indexer* indexer, cnp.ndarray indices, int ndim, char* start, Scratch* scratch) except -1:
    """Whether no index is bad, along the first `ndim` axes from `start`."""
    cdef Walk* walk = <Walk*>scratch.check
    cdef CheckJob job = CheckJob(indexer, walk)
    cdef int axis
    if indexer.format.kind != c"f" and (indexer.rule.mode == FILL or (indexer.rule.mode != RAISE and indexer.size)):
        return True
    walk_over(walk, ndim, indices.shape, 1)
    follow(walk, 0, indices, MAX_AXES)
    walk.operands[0].start = start
    for axis in range(ndim):
        if indices.strides[axis] == 0:
            walk.shape[axis] = min(walk.shape[axis], 1)  # a broadcast axis may be of any length
    merge_axes(walk)
    if walk.size == 0:
        return True
    cut_tiles(walk, TILE, LONG_RUN, scratch)
    return pool.run(check_tiles, &job, walk.tiles, <double>walk.size * indexer.format.width, scratch)
