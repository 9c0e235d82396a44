# One pass over a tile of plain indices: read each once, check it in its register, and use it.
#
# That is as safe against a racing writer as a checked copy. It knows no rule: at the first index that is not its own
# position it gives up, and the tile is done again by way of `resolve`.
#
# Each function settles one thing for the compiler, and calls the next: `pick` the index type, `pick_with` whether to
# prefetch, `pick_by` the width, and `pick_as` the form. `pick_all` is then the loop, and `pick_one` its body.

ctypedef fused index_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t

cdef struct Source:
    # Row j lies at `start + index * scale`, plus `pattern[j]`, or else `j * step`.
    const char* start
    int64_t scale
    int64_t step
    const int64_t* pattern
    Py_ssize_t width  # of a move: a power of two, up to LINE

cdef enum Form:
    # What the compiler may take for granted.
    UNCHECKED  # as DENSE, and no value of the index type is out of range
    DENSE  # `scale == width`, and there is neither a step nor a pattern
    IN_ROWS  # `scale == width`, and there is a pattern
    TWO_MOVES  # there is neither a step nor a pattern, and a row takes two moves, which overlap
    STEPPED
    PATTERNED

cdef enum:
    PICKS_AHEAD = 64  # how far ahead to prefetch picks that are not in the cache
    NEARBY = 4  # picks this few apart are compared, to see whether the indices go through the data in order


cdef inline bint is_one_move(Py_ssize_t width) noexcept nogil:
    return width <= LINE and width & (width - 1) == 0


cdef inline uint64_t plain_end(const Indexer* indexer) noexcept nogil:
    """Indices whose bits are below this, as unsigned, are their own positions."""
    if indexer.format.kind == c"i" and indexer.format.width < 8:
        return min(indexer.plain, <int64_t>1 << (8 * indexer.format.width - 1))
    return 0 if indexer.format.kind == c"f" else indexer.plain


cdef inline const char* address_of(
    Form form, Source source, Py_ssize_t j, uint64_t index, chunk_t* _kind
) noexcept nogil:
    cdef uint64_t offset = index * (sizeof(chunk_t) if form in (UNCHECKED, DENSE, IN_ROWS) else <uint64_t>source.scale)
    if form == STEPPED:
        offset += j * source.step
    elif form == IN_ROWS or form == PATTERNED:
        offset += source.pattern[j]
    return shifted(source.start, offset)


cdef inline bint pick_one(
    Form form, RowsView rows, Py_ssize_t j, Source source, const index_t* indices, uint64_t end, chunk_t* kind
) noexcept nogil:
    cdef uint64_t index = (<volatile index_t*>indices)[j]
    if form != UNCHECKED and hg_unlikely(index >= end):
        return False
    copy_row(&rows[j, 0], address_of(form, source, j, index, kind), rows.shape[1], form != TWO_MOVES, kind)
    return True


cdef inline bint pick_all(
    Form form, RowsView rows, Source source, const index_t* indices, uint64_t end, Feed* feeds, chunk_t* kind
) noexcept nogil:
    cdef Feed first = feeds[0] if feeds != NULL else Feed(NULL, 0)
    cdef Feed second = feeds[1] if feeds != NULL else Feed(NULL, 0)
    cdef Py_ssize_t j, done = 0
    while done + GROUP <= rows.shape[0]:
        if feeds != NULL:
            fetch(&first)
            fetch(&second)
        for j in range(GROUP):
            if not pick_one(form, rows, done + j, source, indices, end, kind):
                return False
        done += GROUP
    while done < rows.shape[0] and pick_one(form, rows, done, source, indices, end, kind):
        done += 1
    return done == rows.shape[0]


cdef bint pick_as(const RowRun* run, const Source* given, index_t* indices, uint64_t end, chunk_t* kind) noexcept nogil:
    cdef Source source = given[0]
    cdef RowsView rows = view_rows(run.start, run.count, sizeof(chunk_t), sizeof(chunk_t))
    cdef RowsView odd_rows = view_rows(run.start, run.count, run.width, run.width)
    cdef bint is_narrow = sizeof(chunk_t) <= 16, in_rows = source.scale == sizeof(chunk_t)
    if chunk_t is AnyBytes:
        return False
    elif run.width < <Py_ssize_t>sizeof(chunk_t):  # from a padded table
        return sizeof(chunk_t) > 2 and pick_all(DENSE, odd_rows, source, indices, end, NULL, kind)
    elif run.width > <Py_ssize_t>sizeof(chunk_t):
        return sizeof(chunk_t) > 1 and pick_all(TWO_MOVES, odd_rows, source, indices, end, run.feeds, kind)
    elif source.pattern != NULL and in_rows:
        return is_narrow and pick_all(IN_ROWS, rows, source, indices, end, run.feeds, kind)
    elif source.pattern != NULL:
        return is_narrow and pick_all(PATTERNED, rows, source, indices, end, run.feeds, kind)
    elif source.step or not in_rows:
        return is_narrow and pick_all(STEPPED, rows, source, indices, end, run.feeds, kind)
    elif sizeof(index_t) <= 2 and end > <index_t>-1:
        return pick_all(UNCHECKED, rows, source, indices, end, NULL, kind)
    else:
        return pick_all(DENSE, rows, source, indices, end, run.feeds, kind)


cdef inline bint pick_by(const RowRun* run, const Source* source, index_t* indices, uint64_t end) noexcept nogil:
    if source.width == 1:
        return pick_as(run, source, indices, end, <uint8_t*>NULL)
    if source.width == 2:
        return pick_as(run, source, indices, end, <uint16_t*>NULL)
    if source.width == 4:
        return pick_as(run, source, indices, end, <uint32_t*>NULL)
    if source.width == 8:
        return pick_as(run, source, indices, end, <uint64_t*>NULL)
    if source.width == 16:
        return pick_as(run, source, indices, end, <Bytes16*>NULL)
    if source.width == 32:
        return pick_as(run, source, indices, end, <Bytes32*>NULL)
    return pick_as(run, source, indices, end, <Bytes64*>NULL)


cdef inline const char* guess_address(Source source, Py_ssize_t j, const index_t* indices) noexcept nogil:
    """Where row j lies if its index is plain. Nothing has checked that, so the address is only good for a prefetch."""
    return address_of(STEPPED if source.pattern == NULL else PATTERNED, source, j, indices[j], <uint8_t*>NULL)


cdef inline void prefetch_picks(
    Source source, const index_t* indices, Py_ssize_t first, Py_ssize_t last, Py_ssize_t every, Py_ssize_t width
) noexcept nogil:
    cdef const char* row
    while first < last:
        row = guess_address(source, first, indices)
        hg_prefetch(row)
        if width > 8:
            hg_prefetch(shifted(row, width - 1))
        first += every


cdef inline uint64_t gap_between(Source source, const index_t* indices, Py_ssize_t j, Py_ssize_t later) noexcept nogil:
    """The bytes from one pick to a later one. A step backwards counts as a huge gap."""
    return distance(guess_address(source, j, indices), guess_address(source, later, indices))


cdef inline bint mostly_in_order(Source source, const index_t* indices, Py_ssize_t count) noexcept nogil:
    """Whether, in a few samples, picks that follow one another share their cache lines."""
    cdef Py_ssize_t sample, j, close = 0
    if count > PICKS_AHEAD:
        for sample in range(8):
            j = (count - NEARBY - 1) * sample // 7
            close += gap_between(source, indices, j, j + NEARBY) <= NEARBY * LINE // 2
    return close >= 5


cdef bint pick_from_afar(RowRun run, Source source, index_t* indices, uint64_t end) noexcept nogil:
    """`pick_by` for data that outgrows the cache. Each piece is picked while the next ones are on their way."""
    cdef Py_ssize_t ahead, first = 0, count = run.count
    cdef RowRun piece = RowRun(run.start, 0, run.step, run.width, NULL)
    cdef Source rest = source
    if mostly_in_order(source, indices, count):
        # The CPU follows one run through the data by itself, but it cannot foresee a jump to the next.
        if gap_between(source, indices, 0, count - 1) > <uint64_t>count * LINE // 2:
            prefetch_picks(source, indices, 0, count, GROUP, run.width)
        return pick_by(&run, &source, indices, end)
    prefetch_picks(source, indices, 0, min(PICKS_AHEAD, count), 1, run.width)
    while first < count:
        piece.count = min(2 * GROUP, count - first)
        ahead = first + PICKS_AHEAD
        prefetch_picks(source, indices, ahead, min(ahead + piece.count, count), 1, run.width)
        if run.feeds != NULL:
            for _ in range(2):  # the feed of indices takes a turn for each group
                fetch(&run.feeds[0])
        if not pick_by(&piece, &rest, indices + first, end):
            return False
        first, piece.start = first + piece.count, shifted(piece.start, piece.count * run.step)
        if source.pattern != NULL:
            rest.pattern += piece.count
        else:
            rest.start = shifted(rest.start, piece.count * source.step)
    return True


cdef inline bint pick_with(RowRun run, Source source, index_t* indices, uint64_t end, bint is_far) noexcept nogil:
    return pick_from_afar(run, source, indices, end) if is_far else pick_by(&run, &source, indices, end)


cdef bint pick(RowRun run, Source source, char* indices, int index_width, uint64_t end, bint is_far) noexcept nogil:
    """Fill a contiguous run from contiguous, native indices below `end`. False leaves it to be written again."""
    if index_width == 8:
        return pick_with(run, source, <uint64_t*>indices, end, is_far)
    if index_width == 4:
        return pick_with(run, source, <uint32_t*>indices, end, is_far)
    if index_width == 2:
        return pick_with(run, source, <uint16_t*>indices, end, is_far)
    return pick_with(run, source, <uint8_t*>indices, end, is_far)


cdef inline bint mark_as(
    Source rows, const index_t* indices, uint64_t end, Py_ssize_t count, const char* item, lane_t* _kind
) noexcept nogil:
    cdef Py_ssize_t j
    cdef uint64_t index
    cdef lane_t bits
    memcpy(&bits, item, sizeof(lane_t))
    if rows.pattern != NULL:
        for j in range(count):
            index = (<volatile index_t*>indices)[j]
            if hg_unlikely(index >= end):
                return False
            memcpy(shifted(rows.start, index * rows.scale + rows.pattern[j]), &bits, sizeof(lane_t))
    else:
        for j in range(count):
            index = (<volatile index_t*>indices)[j]
            if hg_unlikely(index >= end):
                return False
            memcpy(shifted(rows.start, index * rows.scale + j * rows.step), &bits, sizeof(lane_t))
    return True


cdef bint mark_by(
    const Source* rows, index_t* indices, uint64_t end, Py_ssize_t count, const char* item
) noexcept nogil:
    if rows.width == 1:
        return mark_as(rows[0], indices, end, count, item, <int8_t*>NULL)
    if rows.width == 2:
        return mark_as(rows[0], indices, end, count, item, <int16_t*>NULL)
    if rows.width == 4:
        return mark_as(rows[0], indices, end, count, item, <int32_t*>NULL)
    return rows.width == 8 and mark_as(rows[0], indices, end, count, item, <int64_t*>NULL)


cdef inline bint mark(
    Source rows, const Indexer* indexer, char* labels, Py_ssize_t count, const char* item
) noexcept nogil:
    """The reverse of `pick`: write an item where each label points. False leaves some of them unwritten."""
    cdef uint64_t end = plain_end(indexer)
    if indexer.format.width == 8:
        return mark_by(&rows, <uint64_t*>labels, end, count, item)
    if indexer.format.width == 4:
        return mark_by(&rows, <uint32_t*>labels, end, count, item)
    if indexer.format.width == 2:
        return mark_by(&rows, <uint16_t*>labels, end, count, item)
    return mark_by(&rows, <uint8_t*>labels, end, count, item)


cdef enum:
    MAX_POINT = 4
    POINTS_AHEAD = 128

cdef struct Points:
    # A few coordinates of one native type, each `step` bytes from the next point's.
    int count
    int width
    Py_ssize_t step
    uint64_t ends[MAX_POINT]
    int64_t strides[MAX_POINT]


cdef inline bint follow_points(
    RowsView found, const char* data, Points points, int coordinates, char** given, int64_t data_step, index_t* _kind
) noexcept nogil:
    cdef char* starts[MAX_POINT]
    cdef Py_ssize_t j
    cdef int number
    cdef uint64_t index, offset
    cdef uint64_t ends[MAX_POINT]
    cdef uint64_t strides[MAX_POINT]
    for number in range(coordinates):  # where no store can reach them, they stay in registers
        starts[number], ends[number], strides[number] = given[number], points.ends[number], points.strides[number]
    for j in range(found.shape[0]):
        offset = j * data_step
        for number in range(coordinates):
            index = (<volatile index_t*>(starts[number] + j * points.step))[0]
            if hg_unlikely(index >= ends[number]):
                return False
            offset += index * strides[number]
        if data == NULL:
            memcpy(&found[j, 0], &offset, 8)
        else:
            hg_prefetch(shifted(starts[0], (j + POINTS_AHEAD) * points.step))
            memcpy(&found[j, 0], shifted(data, offset), found.shape[1])
    return True


cdef inline bint points_as(
    RowsView found, const char* data, const Points* points, char** starts, int64_t data_step, index_t* kind
) noexcept nogil:
    if points.count == 2:
        return follow_points(found, data, points[0], 2, starts, data_step, kind)
    if points.count == 3:
        return follow_points(found, data, points[0], 3, starts, data_step, kind)
    return follow_points(found, data, points[0], 4, starts, data_step, kind)


cdef bint points_by(
    RowRun run, const char* data, const Points* points, char** starts, int64_t data_step, index_t* kind
) noexcept nogil:
    if data == NULL:
        return points_as(view_rows(run.start, run.count, 8, 8), NULL, points, starts, data_step, kind)
    if sizeof(index_t) < 4:  # too rare to be worth more loops
        return False
    if run.width == 1:
        return points_as(view_rows(run.start, run.count, 1, 1), data, points, starts, data_step, kind)
    if run.width == 2:
        return points_as(view_rows(run.start, run.count, 2, 2), data, points, starts, data_step, kind)
    if run.width == 4:
        return points_as(view_rows(run.start, run.count, 4, 4), data, points, starts, data_step, kind)
    return points_as(view_rows(run.start, run.count, 8, 8), data, points, starts, data_step, kind)


cdef inline bint pick_points(
    RowRun run, const char* data, const Points* points, char** starts, int64_t data_step
) noexcept nogil:
    """Fill a dense run from a tile's points, if all are plain: with their items, or without `data` their offsets."""
    if points.width == 8:
        return points_by(run, data, points, starts, data_step, <uint64_t*>NULL)
    if points.width == 4:
        return points_by(run, data, points, starts, data_step, <uint32_t*>NULL)
    if points.width == 2:
        return points_by(run, data, points, starts, data_step, <uint16_t*>NULL)
    return points_by(run, data, points, starts, data_step, <uint8_t*>NULL)
