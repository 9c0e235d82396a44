# One-hot and multi-hot encoding. It walks the labels, and picks one of four strategies:
#
# - rows of a few bytes are gathered from a look-up table;
# - long planes, and rows of two or four bytes, are written by comparing the labels with each class;
# - otherwise a block that fits the cache is filled with the off value, and the on values are scattered into it;
# - where no such block exists, the whole result is filled first.

cdef enum:
    LABELS = 1
    SPARSE = 1024  # with this many bytes to a label, the on values are too few to be worth staging


cdef class OneHotSpec:
    """A OneHotPlan in C."""

    cdef object plan
    cdef cnp.dtype dtype
    cdef bint multi
    cdef int axis
    cdef Rule rule
    cdef Item on
    cdef Item off
    cdef Item fill
    cdef bint has_own_fill

    def __cinit__(self, plan):
        self.plan, self.dtype, self.multi, self.axis = plan, plan.on.dtype, plan.multi, plan.axis
        read_rule(&self.rule, plan.rule)
        read_item(&self.on, plan.on)
        read_item(&self.off, plan.off)
        read_item(&self.fill, plan.fill)
        self.has_own_fill = memcmp(self.fill.bytes, self.off.bytes, self.off.width) != 0


cdef struct OneHotJob:
    const Item* on
    const Item* off
    const Item* fill
    Py_ssize_t depth
    Py_ssize_t class_stride
    Py_ssize_t labels_per_row
    bint stream
    bint interleaves  # `compare_tiles` writes rows, not planes
    # What `scatter_tiles` writes
    bint writes_off
    bint writes_fill
    bint writes_on
    Indexer indexer
    Table table
    uint8_t byte_table[256]
    Walk walk


cdef bint table_tiles(void* context, Py_ssize_t first, Py_ssize_t last, void* scratch) noexcept nogil:
    cdef OneHotJob* job = <OneHotJob*>context
    return copy_from_table(&job.walk, LABELS, &job.indexer, &job.table, job.stream, first, last, <Scratch*>scratch)


cdef void fill_identity(OneHotJob* job) noexcept nogil:
    cdef Table* table = &job.table
    cdef Py_ssize_t column
    for column in range(job.depth):
        fill_run(table.rows + column * table.padded, table.width, job.off, False)
        memcpy(table.rows + column * (table.padded + job.on.width), job.on.bytes, job.on.width)
    fill_run(table.rows + job.depth * table.padded, table.width, job.fill, False)
    finish_table(table, job.depth + 1)


cdef inline lane_t lane_of(const Item* item, lane_t* _kind) noexcept nogil:
    cdef lane_t bits = 0
    memcpy(&bits, item.bytes, sizeof(lane_t))
    return bits


cdef inline void interleave_as(
    const OneHotJob* job, lane_t* to, uint8_t* labels, Py_ssize_t count, uint8_t depth
) noexcept nogil:
    cdef lane_t[::1] rows = view(to, count * depth)
    cdef const uint8_t[::1] columns = view(labels, count)
    cdef lane_t on = lane_of(job.on, to), off = lane_of(job.off, to)
    cdef Py_ssize_t j
    cdef uint8_t column
    for j in range(count):
        for column in range(depth):
            rows[j * depth + column] = on if columns[j] == column else off


cdef void interleave(const OneHotJob* job, char* to, uint8_t* labels, Py_ssize_t count) noexcept nogil:
    """Rows of two or four bytes, such as DNA's. Given the depth as a constant, the compiler makes them in vectors."""
    if job.depth == 2:
        interleave_as(job, <int8_t*>to, labels, count, 2)
    else:
        interleave_as(job, <int8_t*>to, labels, count, 4)


cdef void compare_as(
    const OneHotJob* job, lane_t* to, uint8_t* labels, Py_ssize_t count, uint8_t column, bint any_filled
) noexcept nogil:
    cdef lane_t[::1] plane = view(to, count)
    cdef const uint8_t[::1] columns = view(labels, count)
    cdef lane_t on = lane_of(job.on, to), off = lane_of(job.off, to), fill = lane_of(job.fill, to)
    cdef uint8_t missing = <uint8_t>job.depth
    cdef Py_ssize_t j
    if any_filled:
        for j in range(count):
            plane[j] = on if columns[j] == column else fill if columns[j] == missing else off
    else:
        for j in range(count):
            plane[j] = on if columns[j] == column else off


cdef bint compare_tiles(void* context, Py_ssize_t first, Py_ssize_t last, void* own_scratch) noexcept nogil:
    cdef OneHotJob* job = <OneHotJob*>context
    cdef Scratch* scratch = <Scratch*>own_scratch
    cdef Sink sink = new_sink(job.stream, scratch)
    cdef Tile tile
    cdef Outcome outcome = ALL_FOUND
    cdef Py_ssize_t width = job.on.width
    cdef uint8_t column
    cdef uint8_t* labels = scratch.byte_positions
    cdef bint any_filled
    cdef char* to
    seek(&job.walk, &tile, first)
    for _ in range(last - first):
        outcome = resolve_bytes(&job.indexer, &job.walk.operands[LABELS], tile.starts[LABELS], tile.size, scratch)
        if outcome == SOME_BAD:
            break
        any_filled = job.writes_fill and outcome == SOME_MISSING
        for column in range(1 if job.interleaves else job.depth):
            to = open_piece(&sink, tile.starts[RESULT] + column * job.class_stride)
            if job.interleaves:
                interleave(job, to, labels, tile.size)
            elif width == 1:
                compare_as(job, <int8_t*>to, labels, tile.size, column, any_filled)
            elif width == 2:
                compare_as(job, <int16_t*>to, labels, tile.size, column, any_filled)
            elif width == 4:
                compare_as(job, <int32_t*>to, labels, tile.size, column, any_filled)
            else:
                compare_as(job, <int64_t*>to, labels, tile.size, column, any_filled)
            close_piece(&sink, tile.size * (job.depth if job.interleaves else width))
        advance(&job.walk, &tile)
    finish(&sink)
    return outcome != SOME_BAD


cdef bint scatter_tiles(void* context, Py_ssize_t first, Py_ssize_t last, void* own_scratch) noexcept nogil:
    cdef OneHotJob* job = <OneHotJob*>context
    cdef Scratch* scratch = <Scratch*>own_scratch
    cdef Py_ssize_t row = job.depth * job.on.width, nbytes = 0
    cdef bint stages = job.stream and row < SPARSE * job.labels_per_row
    cdef Sink sink = new_sink(stages and job.walk.tile_size // job.labels_per_row * row <= STAGE, scratch)
    cdef Tile tile
    cdef Outcome outcome = ALL_FOUND
    cdef char* to
    seek(&job.walk, &tile, first)
    for _ in range(last - first):
        outcome = resolve(&job.indexer, &job.walk.operands[LABELS], tile.starts[LABELS], tile.size, scratch)
        if outcome == SOME_BAD:
            break
        to = open_piece(&sink, tile.starts[RESULT])
        if job.writes_off:
            nbytes = tile.size // job.labels_per_row * row
            fill_run(to, nbytes, job.off, job.stream and not stages)
        locate(scratch, job.class_stride, &job.walk.operands[RESULT], tile.size)
        if outcome == SOME_MISSING and job.writes_fill:
            fill_missing_rows(job, to, tile.size, scratch)
        if job.writes_on:
            set_on_values(job.on, job.depth, to, tile.size, outcome == SOME_MISSING, scratch)
        close_piece(&sink, nbytes)
        advance(&job.walk, &tile)
    finish(&sink)
    return outcome != SOME_BAD


cdef void fill_missing_rows(const OneHotJob* job, char* start, Py_ssize_t count, Scratch* scratch) noexcept nogil:
    cdef Py_ssize_t j, width = job.fill.width
    cdef char* row
    for j in range(count):
        if scratch.positions[j] == job.depth:
            row = start + (scratch.offsets[j] - job.depth * job.class_stride)
            if job.class_stride == width:
                fill_run(row, job.depth * width, job.fill, False)
            else:
                move_evenly(SPREAD, Run(<char*>job.fill.bytes, job.depth, 0, width, NULL), row, job.class_stride)


cdef inline void set_on_values(
    const Item* on, Py_ssize_t depth, char* start, Py_ssize_t count, bint any_missing, Scratch* scratch
) noexcept nogil:
    cdef Py_ssize_t j, found = count
    if any_missing:
        found = 0
        for j in range(count):
            scratch.patched[found] = scratch.offsets[j]
            found += scratch.positions[j] != depth
    cdef const int64_t* offsets = &scratch.patched[0] if any_missing else &scratch.offsets[0]
    move_rows(SPREAD, Run(<char*>on.bytes, found, 0, on.width, NULL), start, offsets, 1)


cdef inline bint pays_to_compare(const OneHotJob* job, cnp.ndarray result) noexcept:
    """Comparing starts a loop for each class, so it needs long planes, unless no block would fit the cache."""
    cdef Py_ssize_t width = job.on.width, plane = last_size(&job.walk)
    return (
        width <= 8 and width == padded_width(width) and job.depth < BAD_BYTE
        and last_stride(&job.walk, RESULT) == width
        and cnp.PyArray_ISALIGNED(result) and result.descr.alignment == width
        and plane >= 32 and (plane >= 8 * job.depth or plane * width * job.depth > STAGE)
    )


cdef int run_one_hot(OneHotJob* job, OneHotSpec spec, cnp.ndarray result, bint zeroed, Scratch* scratch) except -1:
    """Pick the strategy and run it."""
    cdef Walk* walk = &job.walk
    cdef Py_ssize_t nbytes = cnp.PyArray_NBYTES(result), row = job.depth * job.on.width, inner = 1, limit
    cdef int axis
    cdef bint contiguous = cnp.PyArray_IS_C_CONTIGUOUS(result)
    cdef double work = nbytes + 24.0 * walk.size
    for axis in range(spec.axis + 1, result.ndim):
        inner *= result.shape[axis]
    job.stream = contiguous and pays_to_stream(nbytes, zeroed)

    cdef bint in_rows = contiguous and not spec.multi and inner == 1
    job.interleaves = in_rows and job.on.width == 1 and job.depth in (2, 4) and not job.writes_fill
    if not job.interleaves and in_rows and start_table(&job.table, job.depth + 1, row, walk.size, scratch):
        fill_identity(job)
        cut_tiles(walk, table_tile(&job.indexer, &job.table), LONG_RUN, scratch)
        reuse_lines(walk, LABELS)
        return pool.run(table_tiles, job, walk.tiles, work, scratch)
    if job.interleaves or (not spec.multi and pays_to_compare(job, result)):
        limit = max(min(limits.block // job.on.width, BYTE_TILE), 1)
        cut_tiles(walk, limit, LONG_RUN if job.interleaves else 0, scratch)
        reuse_lines(walk, LABELS)
        return pool.run(compare_tiles, job, walk.tiles, work, scratch)

    # A slab is the least that is contiguous in the result: every class of one item, or of all the inner positions.
    cdef Py_ssize_t slab_labels = inner * job.labels_per_row, slab = inner * row
    job.writes_on = True
    job.writes_off = contiguous and slab_labels <= TILE and slab <= 16 * limits.block and not (zeroed and job.off.zero)
    if job.writes_off:
        limit = TILE if nbytes <= limits.block else min(max(limits.block // slab, 1) * slab_labels, TILE)
        cut_tiles(walk, limit, TILE + 1, scratch)
        job.writes_off = walk.tile_size % slab_labels == 0 and walk.short_size % slab_labels == 0
    else:
        limit = min(max(64 * limits.block // row, 1) * job.labels_per_row, TILE)
        cut_tiles(walk, limit, LONG_RUN, scratch)
    if job.writes_off:
        return pool.run(scatter_tiles, job, walk.tiles, work, scratch)

    fill_result(spec, result, zeroed)
    job.stream = False
    if not zeroed:
        work = 2.0 * LINE * walk.size
    if walk.tile_size % job.labels_per_row:
        # An item's labels span tiles: keep its row to one thread, and any fill value from covering an on value.
        work = min(work, 2**16)
        if job.writes_fill:
            job.writes_on = False
            if not pool.run(scatter_tiles, job, walk.tiles, work, scratch):
                return False
            job.writes_on, job.writes_fill = True, False
    return pool.run(scatter_tiles, job, walk.tiles, work, scratch)


cdef int fill_result(OneHotSpec spec, cnp.ndarray result, bint zeroed) except -1:
    if cnp.PyArray_IS_C_CONTIGUOUS(result):
        return fill_array(result, &spec.off, zeroed)
    return cnp.PyArray_CopyInto(as_bits(result), as_bits(spec.plan.off))


cdef int one_hot_any(
    OneHotSpec spec, cnp.ndarray labels, cnp.ndarray result, bint check_first, bint zeroed, Scratch* scratch
) except -1:
    cdef OneHotJob job
    cdef Walk* walk = &job.walk
    cdef bint empty = cnp.PyArray_NBYTES(result) == 0
    job.on, job.off, job.fill = &spec.on, &spec.off, &spec.fill
    job.writes_fill = spec.has_own_fill
    job.depth, job.class_stride = result.shape[spec.axis], result.strides[spec.axis]
    job.labels_per_row = labels.shape[spec.axis] if spec.multi else 1
    set_indexer(&job.indexer, &spec.rule, labels, job.depth)

    walk_over(walk, labels.ndim - spec.multi, labels.shape, 2)
    follow(walk, RESULT, result, spec.axis)
    walk_over(walk, labels.ndim, labels.shape, 2)
    follow(walk, LABELS, labels, MAX_AXES)
    if spec.multi:
        walk.operands[RESULT].strides[spec.axis] = 0
    merge_axes(walk)
    if walk.size == 0:
        fill_result(spec, result, zeroed)
        return True

    tabulate_bytes(&job.indexer, job.byte_table, walk.size, scratch)
    if (check_first or empty) and not accepts(&job.indexer, labels, labels.ndim, labels.data, scratch):
        return False
    return empty or run_one_hot(&job, spec, result, zeroed, scratch)


cdef bint one_hot_small(OneHotSpec spec, cnp.ndarray labels, cnp.ndarray result, Scratch* scratch) noexcept:
    """Write a few contiguous rows, where setting up a walk would take longer than the work.

    Return False, with nothing written, for any other job.
    """
    cdef Indexer indexer
    cdef Py_ssize_t j, count = size_of(labels), depth = result.shape[spec.axis], width = spec.on.width
    if not (0 < count <= TILE and 0 < count * depth * width <= limits.small):
        return False
    set_indexer(&indexer, &spec.rule, labels, depth)
    cdef Outcome outcome = resolve_loaded(&indexer, labels.data, count, scratch)
    if outcome == SOME_BAD or (outcome == SOME_MISSING and spec.has_own_fill):
        return False
    fill_run(result.data, count * depth * width, &spec.off, False)
    for j in range(count):
        scratch.offsets[j] = (scratch.positions[j] + j * depth) * width
    set_on_values(&spec.on, depth, result.data, count, outcome == SOME_MISSING, scratch)
    return True


cdef inline int one_hot_into(
    OneHotSpec spec, cnp.ndarray labels, cnp.ndarray result, bint check_first, bint zeroed
) except -1:
    """Return whether no label was bad. With `check_first`, a bad one leaves `result` unchanged."""
    cdef Scratch* scratch = <Scratch*>pool.borrow_scratch()
    try:
        if spec.axis == labels.ndim and cnp.PyArray_ISCARRAY_RO(labels) and cnp.PyArray_IS_C_CONTIGUOUS(result):
            if one_hot_small(spec, labels, result, scratch):
                return True
        return one_hot_any(spec, labels, result, check_first, zeroed, scratch)
    finally:
        pool.return_scratch(scratch)


def one_hot(cnp.ndarray labels, plan, tuple shape, cnp.ndarray out):
    cdef OneHotSpec spec = OneHotSpec(plan)
    cdef bint zeroed = False
    result = allocate(shape, spec.dtype, &zeroed) if out is None else out
    return result if one_hot_into(spec, labels, result, out is not None, zeroed) else None
