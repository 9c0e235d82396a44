# Setting an encoding up: its walk over the labels, its strategy, and the ways in.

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
    cdef double work = nbytes + ROW_WORK * walk.size
    for axis in range(spec.axis + 1, result.ndim):
        inner *= result.shape[axis]
    job.stream = contiguous and pays_to_stream(nbytes, zeroed)

    cdef bint in_rows = contiguous and not spec.multi and inner == 1
    if in_rows and start_table(&job.table, job.depth, row, walk.size, scratch):
        note(ENCODE_TABLE)
        fill_identity(job)
        cut_tiles(walk, table_tile(&job.table), LONG_RUN, scratch)
        reuse_lines(walk, LABELS)
        return pool.run(table_tiles, job, walk.tiles, work, scratch)
    if not spec.multi and pays_to_compare(job, result):
        note(ENCODE_PLANES)
        limit = max(min(limits.block // job.on.width, BYTE_TILE), 1)
        cut_tiles(walk, limit, 0, scratch)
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
    note(ENCODE_BLOCKS if job.writes_off else ENCODE_SCATTERED)
    if job.writes_off:
        return pool.run(scatter_tiles, job, walk.tiles, work, scratch)

    fill_result(spec, result, zeroed)
    job.stream = False
    if not zeroed:
        work = MISS_WORK * walk.size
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
    cdef OneHotJob* job = <OneHotJob*>scratch.job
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

    if spec.has_letters and labels.descr.type_num == cnp.NPY_UINT8:
        job.indexer.byte_table = spec.letters
    else:
        tabulate_bytes(&job.indexer, job.byte_table, walk.size, scratch)
    if (check_first or empty) and not accepts(&job.indexer, labels, labels.ndim, labels.data, scratch):
        return False
    return empty or run_one_hot(job, spec, result, zeroed, scratch)


cdef bint one_hot_small(OneHotSpec spec, cnp.ndarray labels, cnp.ndarray result, Scratch* scratch) noexcept:
    """Write a few contiguous rows, where setting up a walk would take longer than the work.

    Return False, with nothing written, for any other job.
    """
    cdef Indexer indexer
    cdef Py_ssize_t count = size_of(labels), depth = result.shape[spec.axis], width = spec.on.width
    if not (0 < count <= TILE and 0 < count * depth * width <= limits.small):
        return False
    if pays_to_tabulate(depth, depth * width, count) and not spec.multi:
        return False  # copying rows from a table is quicker
    set_indexer(&indexer, &spec.rule, labels, depth)
    cdef Outcome outcome = resolve(&indexer, labels.data, count, scratch)
    if outcome == SOME_BAD or (outcome == SOME_MISSING and spec.has_own_fill):
        return False
    note(ENCODE_SMALL)
    fill_run(result.data, count * depth * width, &spec.off, False)
    cdef Source rows = Source(result.data, width, depth * width, NULL, width)
    if outcome == ALL_FOUND and mark_by(&rows, <uint64_t*>scratch.positions, depth, count, spec.on.bytes):
        return True
    add_offsets(scratch.offsets, scratch.positions, width, RAMP, depth * width, count)
    set_on_values(&spec.on, depth, result.data, count, outcome == SOME_MISSING, scratch)
    return True


cdef inline int one_hot_into(
    OneHotSpec spec, cnp.ndarray labels, cnp.ndarray result, bint check_first, bint zeroed
) except -1:
    """Return whether no label was bad. With `check_first`, a bad one leaves `result` unchanged."""
    cdef Scratch* scratch = borrow_scratch()
    try:
        if spec.axis == labels.ndim and cnp.PyArray_ISCARRAY_RO(labels) and cnp.PyArray_IS_C_CONTIGUOUS(result):
            if one_hot_small(spec, labels, result, scratch):
                return True
        return one_hot_any(spec, labels, result, check_first, zeroed, scratch)
    finally:
        return_scratch(scratch)


cdef int tabulate_letters(OneHotSpec spec, Py_ssize_t depth) except -1:
    """Apply the rule to each character once, for a spec that will be reused on short sequences."""
    cdef Indexer indexer
    cdef Scratch* scratch = borrow_scratch()
    try:
        set_indexer(&indexer, &spec.rule, np.empty(0, np.uint8), depth)
        tabulate_bytes(&indexer, spec.letters, INT64_MAX, scratch)
    finally:
        return_scratch(scratch)
    spec.has_letters = indexer.byte_table != NULL
    return 0


cdef inline cnp.ndarray new_encoding(OneHotSpec spec, cnp.ndarray labels, int ndim, cnp.npy_intp* shape, bint* zeroed):
    if spec.off.zero:
        return memory.new_mostly_zeros(ndim, shape, spec.dtype, size_of(labels), zeroed)
    return memory.new_array(ndim, shape, spec.dtype, zeroed)


def one_hot(cnp.ndarray labels, plan, shape, cnp.ndarray out):
    cdef OneHotSpec spec = OneHotSpec(plan)
    cdef cnp.npy_intp sizes[MAX_AXES]
    cdef bint zeroed = False
    result = new_encoding(spec, labels, read_shape(sizes, shape), sizes, &zeroed) if out is None else out
    return result if one_hot_into(spec, labels, result, out is not None, zeroed) else None
