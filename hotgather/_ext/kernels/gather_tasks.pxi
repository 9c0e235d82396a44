# The whole gather family as one kernel: what each thread runs.
#
# It walks the result. Each result axis moves along the data, the indices or both, as the plan's layout says, and the
# indices add an offset along the indexed axes. A trailing run that is contiguous in data and result is one row.

cdef enum:
    DATA = 1
    COORDINATES = 2  # the first of them
    LONG_ROW = 256  # longer rows are plain copies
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
        read_rule(&self.rule, plan.rule)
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
    Table table
    uint8_t byte_table[256]
    Walk walk
    Indexer indexers[MAX_AXES]
    int64_t strides[MAX_AXES]

assert sizeof(GatherJob) <= JOB


cdef Outcome find_rows(GatherJob* job, const Tile* tile, Py_ssize_t count, Scratch* scratch) noexcept nogil:
    """Put a tile's rows into `scratch.positions` or, if they go by offsets or some are missing, `scratch.offsets`."""
    cdef Outcome outcome, worst = ALL_FOUND
    cdef int number
    for number in range(job.count):
        outcome = resolve(
            &job.indexers[number], &job.walk.operands[COORDINATES + number], tile.starts[COORDINATES + number], count,
            scratch,
        )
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
    const GatherJob* job, Feed* feeds, Py_ssize_t number, Py_ssize_t count, char* next_indices, char* indices
) noexcept nogil:
    cdef Py_ssize_t step = job.walk.operands[COORDINATES].step
    feeds[0] = Feed(next_indices, GROUP * step if next_indices != indices and 0 < step <= LINE else 0)
    feeds[1] = Feed(
        shifted(job.walk.operands[DATA].start, <Py_ssize_t>(number * job.data_per_tile) + job.data_lead),
        <Py_ssize_t>job.data_per_tile // max(count // GROUP, 1),
    )


cdef bint gather_tiles(void* context, Py_ssize_t first, Py_ssize_t last, Scratch* scratch) noexcept nogil:
    cdef GatherJob* job = <GatherJob*>context
    cdef Tile tile
    cdef Outcome outcome = ALL_FOUND
    cdef char* resolved[MAX_AXES]
    cdef Feed both_feeds[2]
    cdef Feed* feeds = &both_feeds[0] if job.feeds else NULL
    cdef Py_ssize_t number, count, resolved_count = 0
    cdef char* to
    cdef char* source
    memset(resolved, 0, job.count * sizeof(char*))
    seek(&job.walk, &tile, first)
    for number in range(first, last):
        count = 1 if job.one_index else tile.size
        if not same_indices(job, &tile, resolved) or count > resolved_count:
            outcome, resolved_count = find_rows(job, &tile, count, scratch), count
            if outcome == SOME_BAD:
                break
        to, source, count = tile.starts[RESULT], tile.starts[DATA], tile.size
        advance(&job.walk, &tile)
        if feeds != NULL:
            aim_feeds(job, feeds, number, count, tile.starts[COORDINATES], resolved[0])
        if job.one_index:
            source = shifted(source, scratch.offsets[0]) if outcome == ALL_FOUND else NULL
            copy_slice(job, to, source, count, scratch)
        elif outcome == SOME_MISSING:
            redirect(scratch.patched, scratch.offsets, scratch.spare, NO_OFFSET, distance(source, job.fill_row), count)
            copy_rows(job, to, source, scratch.patched, 1, count, feeds, scratch)
        elif job.by_offsets:
            copy_rows(job, to, source, scratch.offsets, 1, count, feeds, scratch)
        else:
            copy_rows(job, to, source, scratch.positions, job.strides[0], count, feeds, scratch)
    hg_stream_done()
    return outcome != SOME_BAD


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
        copy_rows(job, to, job.fill_row, RAMP, 0, count, NULL, scratch)
    elif data.pattern != NULL:
        copy_rows(job, to, source, data.pattern, 1, count, NULL, scratch)
    else:
        copy_rows(job, to, source, RAMP, data.step, count, NULL, scratch)


cdef void copy_rows(
    const GatherJob* job, char* to, const char* source, const int64_t* positions, int64_t scale,
    Py_ssize_t count, Feed* feeds, Scratch* scratch,
) noexcept nogil:
    cdef const Operand* result = &job.walk.operands[RESULT]
    cdef Run staged
    if job.width > LONG_ROW:
        copy_long_rows(job, to, source, view(<int64_t*>positions, count), scale)
    elif result.pattern != NULL:
        staged = Run(scratch.stage, count, job.width, job.width, feeds)
        move_rows(job.collect, staged, source, positions, scale)
        move_tile(SPREAD, staged, result, to)
    else:
        move_rows(job.collect, Run(to, count, result.step, job.width, feeds), source, positions, scale)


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
