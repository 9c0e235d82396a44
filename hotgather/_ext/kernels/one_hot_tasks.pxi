# What each thread runs for a one-hot or multi-hot result.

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
    cdef object ignored
    cdef Item on
    cdef Item off
    cdef Item fill
    cdef bint has_own_fill
    cdef bint has_letters
    cdef uint8_t letters[256]  # if it has: the position for each character of an alphabet, as `tabulate_bytes` gives it

    def __cinit__(self, plan, rule=None):
        self.plan, self.dtype, self.multi, self.axis = plan, plan.on.dtype, plan.multi, plan.axis
        self.ignored = read_rule(&self.rule, plan.rule if rule is None else rule)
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
    # What `scatter_tiles` writes
    bint writes_off
    bint writes_fill
    bint writes_on
    Indexer indexer
    LookUpTable table
    uint8_t byte_table[256]
    Walk walk

assert sizeof(OneHotJob) <= JOB


cdef bint table_tiles(void* context, Py_ssize_t first, Py_ssize_t last, Scratch* scratch) noexcept nogil:
    cdef OneHotJob* job = <OneHotJob*>context
    return copy_from_table(&job.walk, LABELS, &job.indexer, &job.table, job.stream, first, last, scratch)


cdef void fill_identity(OneHotJob* job) noexcept:
    cdef LookUpTable* table = &job.table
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


cdef bint compare_tiles(void* context, Py_ssize_t first, Py_ssize_t last, Scratch* scratch) noexcept nogil:
    cdef OneHotJob* job = <OneHotJob*>context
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
        given = load_indices(&job.indexer, &job.walk, &tile, LABELS, tile.size, scratch)
        outcome = resolve_bytes(&job.indexer, given, tile.size, scratch)
        if outcome == SOME_BAD:
            break
        any_filled = job.writes_fill and outcome == SOME_MISSING
        for column in range(job.depth):
            to = open_piece(&sink, tile.starts[RESULT] + column * job.class_stride)
            if width == 1:
                compare_as(job, <int8_t*>to, labels, tile.size, column, any_filled)
            elif width == 2:
                compare_as(job, <int16_t*>to, labels, tile.size, column, any_filled)
            elif width == 4:
                compare_as(job, <int32_t*>to, labels, tile.size, column, any_filled)
            else:
                compare_as(job, <int64_t*>to, labels, tile.size, column, any_filled)
            close_piece(&sink, tile.size * width)
        advance(&job.walk, &tile)
    finish(&sink)
    return outcome != SOME_BAD


cdef bint scatter_tiles(void* context, Py_ssize_t first, Py_ssize_t last, Scratch* scratch) noexcept nogil:
    cdef OneHotJob* job = <OneHotJob*>context
    cdef Py_ssize_t row = job.depth * job.on.width, nbytes = 0
    cdef bint stages = job.stream and row < SPARSE * job.labels_per_row
    cdef Sink sink = new_sink(stages and job.walk.tile_size // job.labels_per_row * row <= STAGE, scratch)
    cdef Tile tile
    cdef Outcome outcome = ALL_FOUND
    cdef const Operand* result = &job.walk.operands[RESULT]
    cdef char* to
    seek(&job.walk, &tile, first)
    for _ in range(last - first):
        given = load_indices(&job.indexer, &job.walk, &tile, LABELS, tile.size, scratch)
        to = open_piece(&sink, tile.starts[RESULT])
        if job.writes_off:
            nbytes = tile.size // job.labels_per_row * row
            fill_run(to, nbytes, job.off, job.stream and not stages)
        rows = Source(to, job.class_stride, result.step, result.pattern, job.on.width)
        if not (job.writes_on and mark(rows, &job.indexer, given, tile.size, job.on.bytes)):
            outcome = resolve(&job.indexer, given, tile.size, scratch)
            if outcome == SOME_BAD:
                break
            locate(scratch, job.class_stride, result, tile.size)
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
                move_evenly(SPREAD, RowRun(<char*>job.fill.bytes, job.depth, 0, width, NULL), row, job.class_stride)


cdef inline void set_on_values(
    const Item* on, Py_ssize_t depth, char* start, Py_ssize_t count, bint any_missing, Scratch* scratch
) noexcept nogil:
    cdef const int64_t[::1] positions = view(scratch.positions, count), offsets = view(scratch.offsets, count)
    cdef int64_t[::1] kept = view(scratch.patched, count)
    cdef Py_ssize_t j, found = 0 if any_missing else count
    if any_missing:
        for j in range(count):
            kept[found] = offsets[j]
            found += positions[j] != depth
    cdef int64_t* marked = scratch.patched if any_missing else scratch.offsets
    move_rows(SPREAD, RowRun(<char*>on.bytes, found, 0, on.width, NULL), start, marked, 1)
