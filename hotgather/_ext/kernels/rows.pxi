# The copy loops that every kernel shares. A row is a run of bytes that one position selects.
#
# A short row is one or two moves of a fixed width, so the loops are fused on the widest chunk that fits in a row.

cdef enum:
    PREFETCH_LINES = 32  # how far ahead to ask for rows that are not in the cache
    GROUP = 16  # rows that are copied between two turns of the feeds

cdef struct Feed:
    # Memory that later tiles will read in order. Fetching it between copies keeps the memory bus busy.
    const char* next
    Py_ssize_t step  # bytes for each group of rows

cdef struct RowRun:
    # Evenly spaced rows.
    char* start
    Py_ssize_t count
    Py_ssize_t step
    Py_ssize_t width
    Feed* feeds  # NULL, or two of them

cdef enum Direction:
    COLLECT  # rows[j] = base + positions[j] * scale
    COLLECT_FAR  # the same, from a table that outgrows the cache
    SPREAD  # base + positions[j] * scale = rows[j]


cdef inline void copy_row(void* to, const void* source, Py_ssize_t width, bint exact, chunk_t* _kind) noexcept nogil:
    if chunk_t is AnyBytes:
        memcpy(to, source, width)
    else:
        hg_copy(to, source, sizeof(chunk_t))
        if not exact:
            hg_copy(<char*>to + width - sizeof(chunk_t), <char*>source + width - sizeof(chunk_t), sizeof(chunk_t))


cdef inline void prefetch_run(const char* start, Py_ssize_t nbytes) noexcept nogil:
    cdef Py_ssize_t line
    for line in range((nbytes + LINE - 1) // LINE):
        hg_prefetch(shifted(start, line * LINE))
    hg_prefetch(shifted(start, nbytes - 1))


cdef inline void prefetch_row(const char* row, Py_ssize_t width, bint exact, chunk_t* _kind) noexcept nogil:
    if chunk_t is AnyBytes:
        prefetch_run(row, min(width, 8 * LINE))  # the CPU sees the rest coming
    else:
        hg_prefetch(row)
        if sizeof(chunk_t) > 8 or not exact:
            hg_prefetch(row + width - 1)


cdef inline void fetch(Feed* feed) noexcept nogil:
    cdef Py_ssize_t at = 0
    while at < feed.step:
        hg_prefetch(shifted(feed.next, at))
        at += LINE
    feed.next = shifted(feed.next, feed.step)


cdef inline void move_chunks(
    Direction direction, RowsView rows, char* base, const int64_t[::1] positions, int64_t scale, Feed* feeds,
    bint exact, chunk_t* kind,
) noexcept nogil:
    cdef Feed first = feeds[0] if feeds != NULL else Feed(NULL, 0)
    cdef Feed second = feeds[1] if feeds != NULL else Feed(NULL, 0)
    cdef Py_ssize_t j, count = positions.shape[0], width = rows.shape[1], ahead = 0, done = 0
    if direction == SPREAD:
        for j in range(count):
            copy_row(shifted(base, positions[j] * scale), &rows[j, 0], width, exact, kind)
        return
    if direction == COLLECT_FAR:
        ahead = min(max(PREFETCH_LINES * LINE // max(width, LINE), 2), count)
        for j in range(ahead):
            prefetch_row(shifted(base, positions[j] * scale), width, exact, kind)
        while done + GROUP + ahead <= count:
            fetch(&first)
            for j in range(GROUP):
                prefetch_row(shifted(base, positions[done + j + ahead] * scale), width, exact, kind)
                copy_row(&rows[done + j, 0], shifted(base, positions[done + j] * scale), width, exact, kind)
            done += GROUP
        for j in range(done + ahead, count):
            prefetch_row(shifted(base, positions[j] * scale), width, exact, kind)
    elif feeds != NULL:
        while done + GROUP <= count:
            fetch(&first)
            fetch(&second)
            for j in range(GROUP):
                copy_row(&rows[done + j, 0], shifted(base, positions[done + j] * scale), width, exact, kind)
            done += GROUP
    for j in range(done, count):
        copy_row(&rows[j, 0], shifted(base, positions[j] * scale), width, exact, kind)


cdef void move_as(
    Direction direction, const RowRun* run, char* base, const int64_t* positions, int64_t scale, chunk_t* kind
) noexcept nogil:
    cdef RowsView rows = view_rows(run.start, run.count, run.step, run.width)
    if run.width == sizeof(chunk_t):
        move_chunks(direction, rows, base, view(<int64_t*>positions, run.count), scale, run.feeds, True, kind)
    else:
        move_chunks(direction, rows, base, view(<int64_t*>positions, run.count), scale, run.feeds, False, kind)


cdef void move_rows(
    Direction direction, RowRun run, const char* start, const int64_t* positions, int64_t scale
) noexcept nogil:
    cdef char* base = <char*>start
    if run.width < 2:
        move_as(direction, &run, base, positions, scale, <uint8_t*>NULL)
    elif run.width < 4:
        move_as(direction, &run, base, positions, scale, <uint16_t*>NULL)
    elif run.width < 8:
        move_as(direction, &run, base, positions, scale, <uint32_t*>NULL)
    elif run.width < 16:
        move_as(direction, &run, base, positions, scale, <uint64_t*>NULL)
    elif run.width < 32:
        move_as(direction, &run, base, positions, scale, <Bytes16*>NULL)
    elif run.width < 64:
        move_as(direction, &run, base, positions, scale, <Bytes32*>NULL)
    elif run.width <= 128:
        move_as(direction, &run, base, positions, scale, <Bytes64*>NULL)
    else:
        move_as(direction, &run, base, positions, scale, <AnyBytes*>NULL)


cdef inline void move_evenly(Direction direction, RowRun run, const char* start, Py_ssize_t stride) noexcept nogil:
    """Move any number of rows from or to addresses that lie `stride` apart."""
    cdef Py_ssize_t done = 0, total = run.count
    while done < total:
        run.count = min(total - done, BYTE_TILE)
        move_rows(direction, run, start + done * stride, RAMP, stride)
        run.start += run.count * run.step
        done += run.count


cdef inline void move_tile(Direction direction, RowRun run, const Operand* operand, const char* start) noexcept nogil:
    """Collect an operand's tile into a run, or spread a run over it."""
    if operand.pattern != NULL:
        move_rows(direction, run, start, operand.pattern, 1)
    else:
        move_rows(direction, run, start, RAMP, operand.step)


cdef void look_up_bytes(uint8_t* to, const uint8_t* source, Py_ssize_t count, const uint8_t* given) noexcept nogil:
    cdef Py_ssize_t group, whole = count - count % HG_LOOK_UPS
    cdef uint8_t rest[HG_LOOK_UPS]
    cdef uint8_t table[256]
    memcpy(table, given, 256)  # no store can reach a copy, so it can stay in registers
    for group in range(count // HG_LOOK_UPS):
        hg_look_up_bytes(to + HG_LOOK_UPS * group, source + HG_LOOK_UPS * group, table)
    if whole < count:
        memset(rest, 0, HG_LOOK_UPS)
        memcpy(rest, source + whole, count - whole)
        hg_look_up_bytes(rest, rest, table)
        memcpy(to + whole, rest, count - whole)
