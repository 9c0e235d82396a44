# The whole gather family as one kernel: what each thread runs.
#
# It walks the result. Each result axis moves along the data, the indices or both, as the plan's layout says, and the
# indices add an offset along the indexed axes. A trailing run that is contiguous in data and result is one row.

cdef enum:
    DATA = 1
    COORDINATES = 2  # the first of them
    LONG_ROW = 256  # longer rows are plain copies
    LONG_PLANE = 16 * 1024  # picks that pay for a table and a turn of the pool of their own
    BAND = 128  # rows whose cache lines stay in the first-level cache, while we go across them
    SLAB = 256 * 1024  # the most data that can be prefetched whole before it is picked from
    PACKED_DATA = 512 * 1024  # the most strided data that is worth a contiguous copy

cdef int64_t NO_OFFSET = -INT64_MAX


cdef class GatherSpec:
    """A GatherPlan in C."""

    cdef object plan
    cdef int ndim
    cdef int data_axes[MAX_AXES]
    cdef int index_axes[MAX_AXES]
    cdef int count
    cdef int indexed[MAX_AXES]
    cdef bint packed
    cdef bint simple  # it selects along one axis, and shares no axis with the indices
    cdef Rule rule
    cdef object ignored
    cdef Item fill
    cdef char fill_row[LONG_ROW]

    def __cinit__(self, plan):
        cdef int number
        layout = plan.layout
        self.plan, self.ndim, self.count, self.packed = plan, len(layout.axes), len(layout.indexed), layout.packed
        for number in range(self.ndim):
            self.data_axes[number], self.index_axes[number] = layout.axes[number]
        for number in range(self.count):
            self.indexed[number] = layout.indexed[number]
        self.simple = self.count == 1 and all(-1 in pair for pair in layout.axes)
        self.ignored = read_rule(&self.rule, plan.rule)
        read_item(&self.fill, plan.fill)
        if 0 < self.fill.width <= LONG_ROW:
            fill_run(self.fill_row, LONG_ROW - LONG_ROW % self.fill.width, &self.fill, False)


cdef struct GatherJob:
    int count
    Py_ssize_t width  # of a row
    const Item* fill
    const char* fill_row
    Direction collect
    bint stream  # long rows only: a detour through the stage costs short ones more than it saves
    bint one_index  # a whole tile has the same index
    bint by_offsets  # a tile's rows are not simply `position * stride` from its start
    bint feeds  # whether to prefetch the indices and data of later tiles
    double data_per_tile  # if not 0, the tiles pick densely from the data, which they go through at this rate
    Py_ssize_t data_lead
    uint64_t pick_end  # if not 0, a tile is first tried in one pass, on indices below this
    Py_ssize_t move_width  # in that pass: the widest power of two that fits in a row
    Points points  # if its `count` is not 0, several coordinates are read together
    const char* last_padded  # if not NULL, tiles that start up to here may read and write rows with their padding
    Shuffles shuffles
    LookUpTable table
    uint8_t byte_table[256]
    Walk walk
    Indexer indexers[MAX_AXES]
    int64_t strides[MAX_AXES]

assert sizeof(GatherJob) <= JOB


cdef Outcome find_rows(GatherJob* job, const Tile* tile, Py_ssize_t count, Scratch* scratch) noexcept nogil:
    """Put a tile's rows into `scratch.positions` or, if they go by offsets or some are missing, `scratch.offsets`."""
    cdef Outcome outcome, worst = ALL_FOUND
    cdef int number
    cdef char** starts = <char**>tile.starts + COORDINATES
    cdef RowRun offsets = RowRun(<char*>scratch.offsets, count, 8, 8, NULL)
    if job.points.count and pick_points(offsets, NULL, &job.points, starts, job.walk.operands[DATA].step):
        return ALL_FOUND
    for number in range(job.count):
        indices = load_indices(&job.indexers[number], &job.walk, tile, COORDINATES + number, count, scratch)
        outcome = resolve(&job.indexers[number], indices, count, scratch)
        if outcome == SOME_BAD or not (job.by_offsets or outcome == SOME_MISSING):
            return outcome
        if number == 0:
            locate(scratch, job.strides[0], &job.walk.operands[DATA], count)
        else:
            add_offsets(scratch.offsets, scratch.positions, job.strides[number], scratch.offsets, 1, count)
        if outcome == SOME_MISSING:
            redirect(
                scratch.spare, scratch.spare if worst else &RAMP[0], scratch.positions, job.indexers[number].size,
                NO_OFFSET, count,
            )
            worst = outcome
    return worst


cdef inline bint same_indices(const GatherJob* job, const Tile* tile, char** resolved) noexcept nogil:
    """Whether this tile reads the indices that were last resolved. Remember them for the next."""
    cdef int number
    cdef bint same = True
    for number in range(job.count):
        same &= resolved[number] == tile.starts[COORDINATES + number]
        resolved[number] = tile.starts[COORDINATES + number]
    return same


cdef inline void aim_feeds(
    const GatherJob* job, Feed* feeds, Py_ssize_t number, const Tile* tile, const Tile* later
) noexcept nogil:
    cdef Py_ssize_t step = job.walk.operands[COORDINATES].step
    cdef bint moves = later.starts[COORDINATES] != tile.starts[COORDINATES] and 0 < step <= LINE
    feeds[0] = Feed(later.starts[COORDINATES], GROUP * step if moves else 0)
    feeds[1] = Feed(
        shifted(job.walk.operands[DATA].start, <Py_ssize_t>(number * job.data_per_tile) + job.data_lead),
        <Py_ssize_t>job.data_per_tile // max(tile.size // GROUP, 1),
    )


cdef inline bint pick_tile(const GatherJob* job, const Tile* tile, Feed* feeds, Scratch* scratch) noexcept nogil:
    cdef const Operand* data = &job.walk.operands[DATA]
    cdef Source source = Source(tile.starts[DATA], job.strides[0], data.step, data.pattern, job.move_width)
    cdef RowRun run = RowRun(tile.starts[RESULT], tile.size, job.width, job.width, feeds)
    if job.count > 1:
        return pick_points(run, source.start, &job.points, <char**>tile.starts + COORDINATES, data.step)
    cdef char* indices = load_indices(&job.indexers[0], &job.walk, tile, COORDINATES, tile.size, scratch)
    return pick(run, source, indices, job.indexers[0].format.width, job.pick_end, job.collect == COLLECT_FAR)


cdef bint gather_tiles(void* context, Py_ssize_t first, Py_ssize_t last, Scratch* scratch) noexcept nogil:
    cdef GatherJob* job = <GatherJob*>context
    cdef Tile tile, later
    cdef Outcome outcome = ALL_FOUND
    cdef char* resolved[MAX_AXES]
    cdef Feed both_feeds[2]
    cdef Feed* feeds = &both_feeds[0] if job.feeds else NULL
    cdef Py_ssize_t number, count, resolved_count = 0
    memset(resolved, 0, job.count * sizeof(char*))
    seek(&job.walk, &tile, first)
    if feeds != NULL:
        seek(&job.walk, &later, first)
    for number in range(first, last):
        if feeds != NULL:
            advance(&job.walk, &later)
            aim_feeds(job, feeds, number, &tile, &later)
        if not (job.pick_end and pick_tile(job, &tile, feeds, scratch)):
            count = 1 if job.one_index else tile.size
            if not same_indices(job, &tile, resolved) or count > resolved_count:
                outcome, resolved_count = find_rows(job, &tile, count, scratch), count
                if outcome == SOME_BAD:
                    break
            copy_tile(job, tile.starts[RESULT], tile.starts[DATA], tile.size, outcome, feeds, scratch)
        advance(&job.walk, &tile)
    hg_stream_done()
    return outcome != SOME_BAD


cdef inline void copy_tile(
    const GatherJob* job, char* to, char* source, Py_ssize_t count, Outcome outcome, Feed* feeds, Scratch* scratch
) noexcept nogil:
    """Write a tile whose rows `find_rows` has found."""
    if job.one_index:
        copy_slice(job, to, shifted(source, scratch.offsets[0]) if outcome == ALL_FOUND else NULL, count, scratch)
    elif outcome == SOME_MISSING:
        redirect(scratch.patched, scratch.offsets, scratch.spare, NO_OFFSET, distance(source, job.fill_row), count)
        copy_rows(job, job.collect, to, source, scratch.patched, 1, count, feeds, scratch)
    elif job.last_padded != NULL and source <= job.last_padded:
        copy_padded(job, to, source, count, feeds, scratch)
    elif job.by_offsets:
        copy_rows(job, job.collect, to, source, scratch.offsets, 1, count, feeds, scratch)
    else:
        copy_rows(job, job.collect, to, source, scratch.positions, job.strides[0], count, feeds, scratch)


cdef void copy_padded(
    const GatherJob* job, char* to, const char* source, Py_ssize_t count, Feed* feeds, Scratch* scratch
) noexcept nogil:
    """One move for each row, where its own width would take two. The next row overwrites the excess."""
    cdef const int64_t* positions = scratch.offsets if job.by_offsets else scratch.positions
    cdef int64_t scale = 1 if job.by_offsets else job.strides[0]
    move_rows(job.collect, RowRun(to, count - 1, job.width, padded_width(job.width), feeds), source, positions, scale)
    memcpy(to + (count - 1) * job.width, shifted(source, positions[count - 1] * scale), job.width)


cdef void copy_slice(
    const GatherJob* job, char* to, const char* source, Py_ssize_t count, Scratch* scratch
) noexcept nogil:
    """Write a tile that has one index, or the fill value if `source` is NULL."""
    cdef const Operand* data = &job.walk.operands[DATA]
    if is_dense(data, job.width) and is_dense(&job.walk.operands[RESULT], job.width):
        if source == NULL:
            fill_run(to, count * job.width, job.fill, job.stream)
        else:
            copy_run(to, source, count * job.width, job.stream, NULL)
    elif source == NULL:
        copy_rows(job, job.collect, to, job.fill_row, RAMP, 0, count, NULL, scratch)
    elif data.pattern != NULL:
        copy_rows(job, job.collect, to, source, data.pattern, 1, count, NULL, scratch)
    else:
        copy_rows(job, job.collect, to, source, RAMP, data.step, count, NULL, scratch)


cdef void copy_rows(
    const GatherJob* job, Direction collect, char* to, const char* source, const int64_t* positions, int64_t scale,
    Py_ssize_t count, Feed* feeds, Scratch* scratch,
) noexcept nogil:
    cdef const Operand* result = &job.walk.operands[RESULT]
    cdef RowRun staged
    if job.width > LONG_ROW:
        copy_long_rows(job, to, source, view(<int64_t*>positions, count), scale)
    elif result.pattern != NULL:
        staged = RowRun(scratch.stage, count, job.width, job.width, feeds)
        move_rows(collect, staged, source, positions, scale)
        move_tile(SPREAD, staged, result, to)
    else:
        move_rows(collect, RowRun(to, count, result.step, job.width, feeds), source, positions, scale)


cdef void copy_long_rows(
    const GatherJob* job, char* start, const char* source, const int64_t[::1] positions, int64_t scale
) noexcept nogil:
    cdef const Operand* result = &job.walk.operands[RESULT]
    cdef Py_ssize_t j, count = positions.shape[0], ahead = max(PREFETCH_LINES * LINE // job.width, 1)
    cdef char* row
    cdef char* later
    cdef char* to
    for j in range(count):
        later = NULL
        if job.collect == COLLECT_FAR and j + ahead < count and job.width <= STAGE // 2:
            later = shifted(source, positions[j + ahead] * scale)
        row = shifted(source, positions[j] * scale)
        to = start + (result.pattern[j] if result.pattern != NULL else j * result.step)
        if row == job.fill_row:
            fill_run(to, job.width, job.fill, job.stream)
        else:
            copy_run(to, row, job.width, job.stream, later)


cdef bint look_up_tiles(void* context, Py_ssize_t first, Py_ssize_t last, Scratch* scratch) noexcept nogil:
    """The task for a gather that has a look-up table."""
    cdef GatherJob* job = <GatherJob*>context
    return copy_from_table(
        &job.walk, COORDINATES, &job.indexers[0], &job.table, job.stream, first, last, scratch
    )


cdef bint shuffle_tiles(void* context, Py_ssize_t first, Py_ssize_t last, Scratch* _scratch) noexcept nogil:
    """The task for a gather that has shuffles. Its walk is over the rows."""
    cdef GatherJob* job = <GatherJob*>context
    cdef Tile tile
    seek(&job.walk, &tile, first)
    for _ in range(last - first):
        shuffle_rows(&job.shuffles, tile.starts[RESULT], tile.starts[DATA], tile.size, job.stream)
        advance(&job.walk, &tile)
    hg_stream_done()
    return True
