# Setting a gather up: its walk, its strategy, and the ways in.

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


cdef bint data_moves(const Walk* walk, int first_axis) noexcept nogil:
    cdef int axis
    for axis in range(first_axis, walk.ndim):
        if walk.operands[DATA].strides[axis]:
            return True
    return False


cdef Route choose_traversal(GatherJob* job) noexcept nogil:
    """Decide what a tile runs along, and arrange the walk so that this is its last axis."""
    cdef Walk* walk = &job.walk
    if indices_vary(walk, walk.ndim - 1):
        return GATHER_ROWS
    if last_stride(walk, DATA) == job.width == last_stride(walk, RESULT):
        if last_size(walk) * job.width > limits.block:
            return GATHER_ROW_PIECES
        job.width *= last_size(walk)
        walk.size //= last_size(walk)
        walk.ndim -= 1
        keep_one_axis(walk)
        return GATHER_ROWS
    cdef bint fortran = llabs(last_stride(walk, DATA)) >= LINE > llabs(job.strides[0])
    if walk.ndim > 1 and indices_vary(walk, walk.ndim - 2) and walk.shape[walk.ndim - 2] >= LONG_RUN:
        if last_size(walk) < 16 or fortran:
            swap_axes(walk, walk.ndim - 2, walk.ndim - 1)
            return GATHER_ACROSS_ROWS
    return GATHER_ROWS


cdef Py_ssize_t tile_limit(const GatherJob* job, Route traversal) noexcept nogil:
    if traversal == GATHER_ROW_PIECES:
        return max(2 * limits.block // job.width, 1)
    cdef Py_ssize_t nbytes = limits.block * (1 if job.width <= LONG_ROW else 8)
    cdef Py_ssize_t limit = TILE if TILE * job.width <= nbytes else max(nbytes // job.width, 1)
    return min(limit, 2 * BAND) if traversal == GATHER_ACROSS_ROWS else limit


cdef void plan_prefetching(GatherJob* job, double reach, double data_bytes) noexcept nogil:
    """`reach` is the memory that a tile picks from. `data_bytes` is 0 unless the tiles go through the data in order."""
    cdef const Operand* data = &job.walk.operands[DATA]
    # The CPU follows a few streams by itself.
    cdef bint streams = job.one_index or (job.count == 1 and data.step and job.indexers[0].size <= 16)
    cdef bint in_order = streams and data.pattern == NULL and llabs(data.step) < LINE
    # While the last cache holds the data, short moves overlap by themselves, and the CPU follows a long row.
    cdef bint unaided = job.width > LONG_ROW or (job.width <= 16 and (job.count == 1 or is_one_move(job.width)))
    cdef Py_ssize_t near = limits.cache // 2 if unaided else limits.near
    cdef bint is_sparse = data_bytes > max(limits.cache // 2, 1.0 * LINE * job.walk.size) and not job.one_index
    cdef bint helps_sparse = job.width >= limits.sparse_width or reach > limits.near
    job.collect = COLLECT_FAR if (reach > near and not in_order) or (is_sparse and helps_sparse) else COLLECT
    job.data_per_tile, job.data_lead = 0, 0
    if job.collect == COLLECT:  # the last cache is quick enough unaided
        job.feeds &= data_bytes + job.walk.size * (job.width + 8.0 * job.count) > limits.cache // 4
    # The CPU also follows picks from rows of a few lines by itself.
    if job.feeds and 4 * LINE < reach <= SLAB and reach < data_bytes <= 1.0 * LINE * job.walk.size:
        job.data_per_tile = data_bytes / job.walk.tiles
        job.data_lead = <Py_ssize_t>max(reach, job.data_per_tile, 4096)


cdef bint start_shuffles(GatherJob* job, bint has_no_gaps, Scratch* scratch) noexcept:
    """Whether the same picks are made from many rows, and shuffles would pay. If so, the walk is left over the rows."""
    cdef Walk* walk = &job.walk
    cdef Shuffles* plan = &job.shuffles
    cdef bint several = indices_vary(walk, walk.ndim - 1)  # a single pick has no axis in the walk
    cdef int axis, outer = walk.ndim - several
    cdef Py_ssize_t picks = last_size(walk) if several else 1, stride = job.strides[0]
    if not HG_SHUFFLES or outer == 0 or job.width >= 16 or (several and last_stride(walk, DATA)):
        return False
    for axis in range(outer):
        if indices_vary(walk, axis):
            return False
    plan.rows, plan.pitch = (GROUP_BYTES - 1) // (picks * job.width) + 1, walk.operands[DATA].strides[outer - 1]
    while plan.rows * picks * job.width % SHUFFLED and plan.rows * picks * job.width < 2 * GROUP_BYTES:
        plan.rows += 1  # so that the last shuffle is full too
    if not (
        picks <= BYTE_TILE and stride > 0 and plan.pitch > 0
        and 1.0 * plan.rows * plan.pitch + 1.0 * job.indexers[0].size * stride < 2**31
        and (has_no_gaps or max(plan.pitch, stride) <= PAGE)  # windows reach into gaps, which may hold a foreign page
        and walk.shape[outer - 1] * picks * job.width >= GROUP_BYTES // 2
        and walk.size // picks >= 4 * limits.table_uses * plan.rows
    ):
        return False
    cdef Operand* given = &walk.operands[COORDINATES]
    given.step, given.pattern = last_stride(walk, COORDINATES), NULL
    cdef char* indices = load_tile(&job.indexers[0].format, given, given.start, picks, scratch)
    if resolve(&job.indexers[0], indices, picks, scratch) != ALL_FOUND:
        return False
    if not plan_shuffles(plan, view(scratch.positions, picks), stride, job.width, scratch):
        return False
    walk.ndim = outer
    return True


cdef bint plan_one_pass(GatherJob* job) noexcept:
    """Whether tiles are tried in one pass. That does not pay where they share their indices."""
    cdef Walk* walk = &job.walk
    cdef Points* points = &job.points
    cdef const Format* format
    cdef const Operand* given
    cdef int number
    job.pick_end, points.count = 0, 0
    if job.one_index or (walk.tiles > 1 and not indices_vary(walk, walk.ndim - 1)):
        return False
    cdef bint picks = is_dense(&walk.operands[RESULT], job.width)
    cdef bint rows_share_data = is_dense(&walk.operands[DATA], 0)
    if job.count == 1:
        job.move_width = padded_width(job.width)
        if job.move_width > job.width:
            job.move_width //= 2
        if job.move_width < job.width:
            picks &= rows_share_data and job.last_padded == NULL
        if job.width > 16:
            picks &= rows_share_data and job.collect == COLLECT and job.width <= LINE and job.strides[0] == job.width
        job.pick_end = plain_end(&job.indexers[0]) if picks else 0
        return job.pick_end != 0
    picks &= job.collect == COLLECT and is_one_move(job.width)
    points.width, points.step = job.indexers[0].format.width, walk.operands[COORDINATES].step
    if job.count > MAX_POINT or walk.operands[DATA].pattern != NULL:
        return False
    for number in range(job.count):
        format, given = &job.indexers[number].format, &walk.operands[COORDINATES + number]
        if format.width != points.width or format.swapped or not format.aligned or not is_dense(given, points.step):
            return False
        points.ends[number], points.strides[number] = plain_end(&job.indexers[number]), job.strides[number]
    note(GATHER_POINTS)
    points.count = job.count
    job.pick_end = points.ends[0] if picks and job.width <= 8 and points.width >= 4 else 0
    return True


cdef void plan_padding(GatherJob* job, char* data_end) noexcept:
    """A padded move reads past its row, so only tiles that stay clear of the end of contiguous data make them."""
    cdef const Operand* data = &job.walk.operands[DATA]
    cdef Py_ssize_t last = job.walk.tile_size - 1, padded = padded_width(job.width)
    cdef int number
    job.last_padded = NULL
    if data_end == NULL or not job.width < padded <= 32 or not is_dense(&job.walk.operands[RESULT], job.width):
        return
    cdef Py_ssize_t span = padded + (data.pattern[last] if data.pattern != NULL else last * data.step)
    for number in range(job.count):
        span += (job.indexers[number].size - 1) * job.strides[number]
    if span <= distance(data.start, data_end):
        note(GATHER_PADDED)
        job.last_padded = data_end - span


cdef Py_ssize_t count_tables(const Walk* walk) noexcept nogil:
    """How many tables the data has, or 0 if it is not a table for each of a few long planes of the result."""
    if not data_moves(walk, 0):
        return 1
    cdef bint is_long = walk.size // walk.shape[0] >= limits.table_uses * LONG_PLANE
    return walk.shape[0] if walk.ndim > 1 and is_long and not data_moves(walk, 1) else 0


cdef int run_look_ups(GatherJob* job, Py_ssize_t tables, Scratch* scratch) except -1:
    """Gather through a look-up table. If there are several, they lie along the first axis, and take turns."""
    cdef Walk* walk = &job.walk
    cdef LookUpTable* table = &job.table
    cdef Py_ssize_t size = job.indexers[0].size, uses = walk.size // tables
    cdef RowRun rows = RowRun(table.rows, size, table.padded, table.width, NULL)
    cdef Py_ssize_t steps[COORDINATES + 1]
    cdef int number
    note(GATHER_TABLE)
    for number in range(walk.count):
        steps[number] = walk.operands[number].strides[0] if tables > 1 else 0
    if tables > 1:
        walk.shape[0] = 1  # the walk is now over one table's part of the result
        merge_axes(walk)
    tabulate_bytes(&job.indexers[0], job.byte_table, uses, scratch)
    cut_tiles(walk, table_tile(table), LONG_RUN, scratch)
    memcpy(table.rows + size * table.padded, job.fill_row, table.width)
    for _ in range(tables):
        move_evenly(COLLECT, rows, walk.operands[DATA].start, job.strides[0])
        finish_table(table, size + 1)
        if not pool.run(look_up_tiles, job, walk.tiles, uses * (job.width + PICK_WORK), scratch):
            return False
        for number in range(walk.count):
            walk.operands[number].start = shifted(walk.operands[number].start, steps[number])
    return True


cdef int run_gather(GatherJob* job, bint contiguous, bint zeroed, double data_bytes, Scratch* scratch) except -1:
    """Pick the strategy and run it.

    `contiguous` and `zeroed` describe the result, and `data_bytes` is 0 unless the data is contiguous.
    """
    cdef Walk* walk = &job.walk
    cdef int number
    cdef Py_ssize_t size = job.indexers[0].size
    cdef char* data_end = walk.operands[DATA].start + <Py_ssize_t>data_bytes if data_bytes else NULL
    cdef double reach = 0, nbytes = <double>walk.size * job.width
    for number in range(job.count):
        reach += <double>llabs(job.strides[number]) * job.indexers[number].size
    cdef Route traversal = choose_traversal(job)
    cdef double work = 2 * nbytes + (0 if traversal == GATHER_ROW_PIECES else ROW_WORK * walk.size * job.count)
    cdef double readable = (data_bytes or nbytes) if data_moves(walk, 0) else reach
    job.stream = contiguous and pays_to_stream(nbytes + min(nbytes, readable), zeroed)

    cdef Py_ssize_t rows
    cdef bint by_one_index = contiguous and traversal == GATHER_ROWS and job.count == 1
    if by_one_index and start_shuffles(job, data_bytes > 0, scratch):
        note(GATHER_SHUFFLES)
        rows = max(limits.block // (job.shuffles.rows * job.shuffles.row_bytes), 1) * job.shuffles.rows
        cut_tiles(walk, rows, 0, scratch)
        return pool.run(shuffle_tiles, job, walk.tiles, 2 * nbytes + min(data_bytes, 8 * nbytes), scratch)

    cdef Py_ssize_t tables = count_tables(walk) if by_one_index else 0
    if tables and start_table(&job.table, size, job.width, walk.size // tables, scratch):
        return run_look_ups(job, tables, scratch)

    note(traversal)
    cut_tiles(walk, tile_limit(job, traversal), 0 if traversal == GATHER_ROW_PIECES else LONG_RUN, scratch)
    job.one_index = True
    for number in range(COORDINATES, walk.count):
        job.one_index &= is_dense(&walk.operands[number], 0)
    job.by_offsets = job.count > 1 or job.one_index or not is_dense(&walk.operands[DATA], 0)
    job.feeds = work > limits.near
    if traversal == GATHER_ACROSS_ROWS:
        data_bytes = 0
        if walk.ndim > 1:  # finish these rows before the next ones
            walk.cut_axis -= 1
            swap_axes(walk, walk.cut_axis, walk.cut_axis + 1)
    elif job.feeds and job.by_offsets and traversal != GATHER_ROW_PIECES and reuse_lines(walk, DATA):
        data_bytes = 0
        if not indices_vary(walk, walk.ndim - 1):
            reach = 0  # most tiles find their lines in the cache
    plan_prefetching(job, reach, data_bytes)
    work += min(data_bytes, 1.0 * LINE * walk.size) if data_moves(walk, 0) else 0
    plan_padding(job, data_end)  # first, because padded moves are better than one pass with two moves
    if plan_one_pass(job):
        work -= (ROW_WORK - PICK_WORK) * walk.size * job.count
    if job.pick_end:
        note(GATHER_ONE_PASS)
    if job.collect == COLLECT_FAR:
        note(GATHER_PREFETCHED)
    if reach > limits.near and not job.one_index:
        work += MISS_WORK * walk.size
    return pool.run(gather_tiles, job, walk.tiles, work, scratch)


cdef bint gather_small(
    GatherSpec spec, cnp.ndarray data, cnp.ndarray indices, cnp.ndarray result, Scratch* scratch
) noexcept:
    """Do a small, simple gather of contiguous arrays, where setting up a walk would take longer than the work.

    Return False, with nothing written, for any other.
    """
    cdef Indexer indexer
    cdef int axis, along = spec.indexed[0]
    cdef RowRun run
    cdef char* to
    cdef char* source
    cdef Py_ssize_t j, band, rows
    cdef Py_ssize_t outer = 1, width = spec.fill.width, count = size_of(indices), size = data.shape[along]
    for axis in range(along):
        outer *= data.shape[axis]
    for axis in range(along + 1, data.ndim):
        width *= data.shape[axis]
    if not (0 < count <= TILE and 0 < outer * count * max(width, 32) <= limits.small and width):
        return False
    set_indexer(&indexer, &spec.rule, indices, size)
    if resolve(&indexer, indices.data, count, scratch) != ALL_FOUND:
        return False
    note(GATHER_SMALL)
    # Loop over the shorter side and move along the longer, in bands that stay in the cache.
    for band in range((outer + BAND - 1) // BAND):
        rows = min(outer - band * BAND, BAND)
        to, source = result.data + band * BAND * count * width, data.data + band * BAND * size * width
        for j in range(min(rows, count)):
            if rows <= count:
                run = RowRun(to + j * count * width, count, width, width, NULL)
                move_rows(COLLECT, run, source + j * size * width, scratch.positions, width)
            else:
                run = RowRun(to + j * width, rows, count * width, width, NULL)
                move_rows(COLLECT, run, source + scratch.positions[j] * width, RAMP, size * width)
    return True


cdef inline int gather_into(
    GatherSpec spec, cnp.ndarray data, indices, cnp.ndarray result, bint check_first, bint zeroed
) except -1:
    """Return whether no index was bad. With `check_first`, a bad one leaves `result` unchanged."""
    cdef Scratch* scratch = borrow_scratch()
    try:
        if spec.simple and type(indices) is not tuple and cnp.PyArray_ISCARRAY_RO(<cnp.ndarray>indices):
            if cnp.PyArray_IS_C_CONTIGUOUS(data) and cnp.PyArray_IS_C_CONTIGUOUS(result):
                if gather_small(spec, data, <cnp.ndarray>indices, result, scratch):
                    return True
        return gather_any(spec, data, indices, result, check_first, zeroed, scratch)
    finally:
        return_scratch(scratch)


cdef int gather_any(
    GatherSpec spec, cnp.ndarray data, indices, cnp.ndarray result, bint check_first, bint zeroed, Scratch* scratch
) except -1:
    cdef GatherJob* job = <GatherJob*>scratch.job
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
    return run_gather(job, cnp.PyArray_IS_C_CONTIGUOUS(result), zeroed, data_bytes, scratch)


def gather(cnp.ndarray data, coordinates, plan, shape, cnp.ndarray out):
    cdef bint zeroed = False
    cdef GatherSpec spec = GatherSpec(plan)
    cdef cnp.npy_intp sizes[MAX_AXES]
    result = memory.new_array(read_shape(sizes, shape), sizes, data.descr, &zeroed) if out is None else out
    return result if gather_into(spec, data, tuple(coordinates), result, out is not None, zeroed) else None
