# The whole gather family as one kernel.
#
# It walks the result. Each result axis moves along the data, the indices or both, as the plan's layout says, and the
# indices add an offset along the indexed axes. A trailing run that is contiguous in data and result is one row.

cdef enum:
    DATA = 1
    COORDINATES = 2  # the first of them
    LONG_ROW = 256  # longer rows are plain copies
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
                scratch.spare, &scratch.spare[0] if worst else &RAMP[0], scratch.positions, job.indexers[number].size,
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


cdef bint gather_tiles(void* context, Py_ssize_t first, Py_ssize_t last, void* own_scratch) noexcept nogil:
    cdef GatherJob* job = <GatherJob*>context
    cdef Scratch* scratch = <Scratch*>own_scratch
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
        staged = Run(&scratch.stage[0], count, job.width, job.width, feeds)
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


cdef bint look_up_tiles(void* context, Py_ssize_t first, Py_ssize_t last, void* own_scratch) noexcept nogil:
    """The task for a gather that has a look-up table."""
    cdef GatherJob* job = <GatherJob*>context
    return copy_from_table(
        &job.walk, COORDINATES, &job.indexers[0], &job.table, job.stream, first, last, <Scratch*>own_scratch
    )


cdef void walk_gather(Walk* walk, GatherSpec spec, cnp.ndarray data, indices, cnp.ndarray result) noexcept:
    """`indices` is a tuple with an array for each coordinate, or one array, whose last axis may list them."""
    cdef int axis, number
    cdef cnp.ndarray array
    walk_over(walk, spec.ndim, result.shape, COORDINATES + spec.count)
    follow(walk, RESULT, result, MAX_AXES)
    walk.operands[DATA].start = data.data
    for axis in range(spec.ndim):
        walk.operands[DATA].strides[axis] = stride_along(data, spec.data_axes[axis])
    for number in range(spec.count):
        array = coordinate_array(indices, number)
        walk.operands[COORDINATES + number].start = coordinate_start(indices, number)
        for axis in range(spec.ndim):
            walk.operands[COORDINATES + number].strides[axis] = stride_along(array, spec.index_axes[axis])
    merge_axes(walk)


cdef inline Py_ssize_t stride_along(cnp.ndarray array, int axis) noexcept:
    return 0 if axis < 0 or array.shape[axis] == 1 else array.strides[axis]


cdef inline cnp.ndarray coordinate_array(indices, int number):
    return <cnp.ndarray>((<tuple>indices)[number] if type(indices) is tuple else indices)


cdef inline char* coordinate_start(indices, int number) noexcept:
    cdef cnp.ndarray array = coordinate_array(indices, number)
    return array.data + (number * array.strides[array.ndim - 1] if number and array is indices else 0)


cdef bint indices_vary(const Walk* walk, int axis) noexcept nogil:
    cdef int number
    for number in range(COORDINATES, walk.count):
        if walk.operands[number].strides[axis]:
            return True
    return False


cdef bint data_moves(const Walk* walk) noexcept nogil:
    cdef int axis
    for axis in range(walk.ndim):
        if walk.operands[DATA].strides[axis]:
            return True
    return False


cdef int run_gather(GatherJob* job, bint contiguous, bint zeroed, double data_bytes, Scratch* scratch) except -1:
    """Pick the strategy and run it.

    `contiguous` and `zeroed` describe the result, and `data_bytes` is 0 unless the data is contiguous.
    """
    cdef Walk* walk = &job.walk
    cdef int number
    cdef Py_ssize_t limit, size = job.indexers[0].size
    cdef double reach = 0, nbytes = <double>walk.size * job.width
    cdef bint sliced = not indices_vary(walk, walk.ndim - 1)
    cdef bint in_rows = sliced and last_stride(walk, DATA) == job.width == last_stride(walk, RESULT)
    cdef bint in_pieces = in_rows and last_size(walk) * job.width > limits.block
    if in_rows and not in_pieces:
        job.width *= last_size(walk)
        walk.size //= last_size(walk)
        walk.ndim -= 1
        keep_one_axis(walk)
    for number in range(job.count):
        reach += <double>llabs(job.strides[number]) * job.indexers[number].size
    # Each element picks from its own column, so a strip of columns can stay in the cache while it is used up.
    cdef bint in_columns = not sliced and last_stride(walk, DATA) == job.width and reach > SLAB
    cdef double work = 2 * nbytes + (0 if in_pieces else 24.0 * walk.size * job.count)
    cdef double traffic = nbytes + (nbytes if data_moves(walk) else min(nbytes, reach))
    job.stream = contiguous and pays_to_stream(traffic, zeroed)

    if (
        contiguous and job.count == 1 and not data_moves(walk)
        and start_table(&job.table, size + 1, job.width, walk.size, scratch)
    ):
        fill_table(job, size)
        tabulate_bytes(&job.indexers[0], job.byte_table, walk.size, scratch)
        cut_tiles(walk, table_tile(&job.indexers[0], &job.table), LONG_RUN, scratch)
        return pool.run(look_up_tiles, job, walk.tiles, work, scratch)

    if in_pieces:
        cut_tiles(walk, max(2 * limits.block // job.width, 1), 0, scratch)
    else:
        limit = limits.block * (1 if job.width <= LONG_ROW else 8)
        limit = TILE if TILE * job.width <= limit else max(limit // job.width, 1)
        if in_columns:
            limit = min(limit, max(SLAB // max(size * job.width, 1), 128))
        cut_tiles(walk, limit, LONG_RUN, scratch)
    job.one_index = True
    for number in range(COORDINATES, walk.count):
        job.one_index &= walk.operands[number].step == 0 and walk.operands[number].pattern == NULL
    job.by_offsets = (
        job.count > 1 or job.one_index or walk.operands[DATA].step != 0 or walk.operands[DATA].pattern != NULL
    )
    if job.by_offsets and not in_pieces and work > limits.near and reuse_lines(walk, DATA):
        data_bytes = 0
        if in_columns:
            reach = <double>size * walk.tile_size * job.width
        elif not indices_vary(walk, walk.ndim - 1):
            reach = 0  # most tiles find their lines in the cache
    cdef bint streams_in = job.one_index and not walk.operands[DATA].pattern and llabs(walk.operands[DATA].step) < LINE
    job.collect = COLLECT_FAR if reach > limits.near and not streams_in else COLLECT
    job.feeds = work > limits.near
    job.data_per_tile, job.data_lead = 0, 0
    if job.feeds and reach <= SLAB and data_bytes > reach and data_bytes <= 1.0 * LINE * walk.size:
        job.data_per_tile = data_bytes / walk.tiles
        job.data_lead = <Py_ssize_t>max(reach, job.data_per_tile, 4096)
    if job.collect == COLLECT_FAR and not job.one_index:
        work += 2.0 * LINE * walk.size
    return pool.run(gather_tiles, job, walk.tiles, work, scratch)


cdef void fill_table(GatherJob* job, Py_ssize_t size) noexcept nogil:
    cdef Table* table = &job.table
    cdef Run rows = Run(table.rows, size, table.padded, table.width, NULL)
    move_evenly(COLLECT, rows, job.walk.operands[DATA].start, job.strides[0])
    memcpy(table.rows + size * table.padded, job.fill_row, table.width)
    finish_table(table, size + 1)


cdef bint gather_small(
    GatherSpec spec, cnp.ndarray data, cnp.ndarray indices, cnp.ndarray result, Scratch* scratch
) noexcept:
    """Do a small, simple gather of contiguous arrays, where setting up a walk would take longer than the work.

    Return False, with nothing written, for any other.
    """
    cdef Indexer indexer
    cdef int axis, along = spec.indexed[0]
    cdef Run run
    cdef Py_ssize_t j, outer = 1, width = spec.fill.width, count = size_of(indices), size = data.shape[along]
    for axis in range(along):
        outer *= data.shape[axis]
    for axis in range(along + 1, data.ndim):
        width *= data.shape[axis]
    if not (0 < count <= TILE and 0 < outer * count * width <= limits.small):
        return False
    set_indexer(&indexer, &spec.rule, indices, size)
    if resolve_loaded(&indexer, indices.data, count, scratch) != ALL_FOUND:
        return False
    # Loop over the shorter side, and move along the longer.
    for j in range(min(outer, count)):
        if outer <= count:
            run = Run(result.data + j * count * width, count, width, width, NULL)
            move_rows(COLLECT, run, data.data + j * size * width, scratch.positions, width)
        else:
            run = Run(result.data + j * width, outer, count * width, width, NULL)
            move_evenly(COLLECT, run, data.data + scratch.positions[j] * width, size * width)
    return True


cdef inline int gather_into(
    GatherSpec spec, cnp.ndarray data, indices, cnp.ndarray result, bint check_first, bint zeroed
) except -1:
    """Return whether no index was bad. With `check_first`, a bad one leaves `result` unchanged."""
    cdef Scratch* scratch = <Scratch*>pool.borrow_scratch()
    try:
        if spec.simple and type(indices) is not tuple and cnp.PyArray_ISCARRAY_RO(<cnp.ndarray>indices):
            if cnp.PyArray_IS_C_CONTIGUOUS(data) and cnp.PyArray_IS_C_CONTIGUOUS(result):
                if gather_small(spec, data, <cnp.ndarray>indices, result, scratch):
                    return True
        return gather_any(spec, data, indices, result, check_first, zeroed, scratch)
    finally:
        pool.return_scratch(scratch)


cdef int gather_any(
    GatherSpec spec, cnp.ndarray data, indices, cnp.ndarray result, bint check_first, bint zeroed, Scratch* scratch
) except -1:
    cdef GatherJob job
    cdef int number, index_ndim
    cdef cnp.ndarray array
    cdef Py_ssize_t data_bytes, nbytes = cnp.PyArray_NBYTES(result)
    if not cnp.PyArray_IS_C_CONTIGUOUS(data) and cnp.PyArray_NBYTES(data) <= min(PACKED_DATA, nbytes // 2):
        data = as_bits(data).copy()
    job.count, job.width, job.fill, job.fill_row = spec.count, spec.fill.width, &spec.fill, spec.fill_row
    for number in range(spec.count):
        array = coordinate_array(indices, number)
        set_indexer(&job.indexers[number], &spec.rule, array, data.shape[spec.indexed[number]])
        job.strides[number] = data.strides[spec.indexed[number]]
        if check_first or nbytes == 0:
            index_ndim = array.ndim - (spec.packed and array is indices)
            if not accepts(&job.indexers[number], array, index_ndim, coordinate_start(indices, number), scratch):
                return False
    if nbytes == 0:
        return True
    walk_gather(&job.walk, spec, data, indices, result)
    data_bytes = cnp.PyArray_NBYTES(data) if cnp.PyArray_IS_C_CONTIGUOUS(data) else 0
    return run_gather(&job, cnp.PyArray_IS_C_CONTIGUOUS(result), zeroed, data_bytes, scratch)


def gather(cnp.ndarray data, coordinates, plan, tuple shape, cnp.ndarray out):
    cdef bint zeroed = False
    cdef GatherSpec spec = GatherSpec(plan)
    result = allocate(shape, data.descr, &zeroed) if out is None else out
    return result if gather_into(spec, data, tuple(coordinates), result, out is not None, zeroed) else None
