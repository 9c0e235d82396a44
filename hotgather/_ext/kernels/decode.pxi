# from_one_hot. Values are ranked by integer keys, so one loop of each width serves bools, integers and floats.

cdef enum:
    ENCODED = 1
    LONG_DEPTH = 32  # from here on, vectors pay in the search of a row
    FEW_ROWS = 24  # too few for a lane each
    SEARCH_BLOCK = 2048

cdef struct Ranking:
    bint floats
    int64_t flip  # for integers: the bits that make them compare as signed
    int64_t cap  # the largest key; for floats, the bits of infinity
    int64_t nan_key
    int64_t off  # the key of the off value

cdef struct DecodeJob:
    Format format
    Ranking ranking
    int64_t missing
    Py_ssize_t depth
    Operand classes  # the step along the class axis
    Route route
    Walk walk

assert sizeof(DecodeJob) <= JOB


cdef inline lane_t key_of(lane_t bits, Ranking ranking) noexcept nogil:
    cdef lane_t magnitude, key
    if ranking.floats:
        magnitude = bits & <lane_t>(INT64_MAX >> (64 - 8 * sizeof(lane_t)))
        key = <lane_t>-magnitude if bits < 0 else magnitude
        return <lane_t>ranking.nan_key if magnitude > <lane_t>ranking.cap else key
    key = bits ^ <lane_t>ranking.flip
    return <lane_t>ranking.cap if sizeof(lane_t) == 1 and key > <lane_t>ranking.cap else key  # any byte but 0 is True


cdef void decode_planes(
    const DecodeJob* job, char* start, int64_t[::1] result, Scratch* scratch, lane_t* _kind
) noexcept nogil:
    """Go through the classes, with one lane for each row of a tile."""
    cdef Py_ssize_t j, count = result.shape[0]
    cdef lane_t[::1] largest = view(<lane_t*>scratch.offsets, count), least = view(<lane_t*>scratch.patched, count)
    cdef int32_t[::1] columns = view(<int32_t*>scratch.spare, count)
    cdef const lane_t[::1] plane
    cdef const Operand* encoded = &job.walk.operands[ENCODED]
    cdef Ranking ranking = job.ranking
    cdef lane_t key, off = <lane_t>ranking.off
    cdef int32_t column, before
    cdef int64_t missing = job.missing
    cdef Py_ssize_t share = count * <Py_ssize_t>sizeof(lane_t)
    # Where rows follow one another, the first plane would wait for the whole tile. So fetch the next one meanwhile.
    cdef bint in_rows = job.classes.step == sizeof(lane_t) and is_dense(encoded, job.depth * job.classes.step)
    cdef Feed feed = Feed(shifted(start, job.depth * share), share if in_rows else 0)
    for column in range(job.depth):
        fetch(&feed)
        plane = view(<lane_t*>load_tile(&job.format, encoded, start, count, scratch), count)
        start = shifted(start, job.classes.step)
        if column == 0:
            for j in range(count):
                largest[j] = least[j] = key_of(plane[j], ranking)
                columns[j] = 0
            continue
        for j in range(count):
            key, before = key_of(plane[j], ranking), columns[j]
            columns[j] = column if key > largest[j] else before
            largest[j] = max(largest[j], key)
            least[j] = min(least[j], key)
    for j in range(count):
        before = columns[j]
        result[j] = missing if (largest[j] == off) & (least[j] == off) else before


cdef inline lane_t[::1] load_block(
    const DecodeJob* job, char* row, Py_ssize_t first, Scratch* scratch, lane_t* _kind
) noexcept nogil:
    cdef Py_ssize_t count = min(job.depth - first, SEARCH_BLOCK)
    return view(<lane_t*>load_tile(&job.format, &job.classes, row + first * job.classes.step, count, scratch), count)


cdef bint is_all_off(const DecodeJob* job, char* row, Scratch* scratch, lane_t* kind) noexcept nogil:
    cdef const lane_t[::1] block
    cdef Ranking ranking = job.ranking
    cdef lane_t differences = 0
    cdef Py_ssize_t j, first = 0
    while first < job.depth and not differences:
        block = load_block(job, row, first, scratch, kind)
        for j in range(block.shape[0]):
            differences |= key_of(block[j], ranking) ^ <lane_t>ranking.off
        first += SEARCH_BLOCK
    return not differences


cdef int64_t decode_row(const DecodeJob* job, char* row, Scratch* scratch, lane_t* kind) noexcept nogil:
    """Find the largest key block by block, and then search only the first block that has it."""
    cdef const lane_t[::1] block
    cdef Ranking ranking = job.ranking
    cdef lane_t found, top, largest = ~<lane_t>(INT64_MAX >> (64 - 8 * sizeof(lane_t)))
    cdef Py_ssize_t j, first = 0, best = 0, at = 0
    while True:
        block = load_block(job, row, first, scratch, kind)
        top = largest
        for j in range(block.shape[0]):
            top = max(top, key_of(block[j], ranking))
        if top > largest:
            largest, best = top, first
        if first + SEARCH_BLOCK >= job.depth:
            break
        first += SEARCH_BLOCK
    if largest == <lane_t>ranking.off and is_all_off(job, row, scratch, kind):
        return job.missing
    if job.depth > SEARCH_BLOCK:  # another block may have been loaded over it since
        block = load_block(job, row, best, scratch, kind)
    while at + 32 <= block.shape[0]:
        found = 0
        for j in range(32):
            found |= key_of(block[at + j], ranking) == largest
        if found:
            break
        at += 32
    while at + 1 < block.shape[0] and key_of(block[at], ranking) != largest:
        at += 1
    return best + at


cdef inline int64_t decode_short_row(const DecodeJob* job, const lane_t[::1] row) noexcept nogil:
    cdef Ranking ranking = job.ranking
    cdef lane_t key, largest = key_of(row[0], ranking), least = largest
    cdef Py_ssize_t j, best = 0
    for j in range(1, row.shape[0]):
        key = key_of(row[j], ranking)
        best = j if key > largest else best
        largest, least = max(largest, key), min(least, key)
    return job.missing if (largest == <lane_t>ranking.off) & (least == largest) else best


cdef inline int64_t decode_native(const DecodeJob* job, char* row, Scratch* scratch, lane_t* kind) noexcept nogil:
    """Compare the numbers as they are. Keys are left for rows that have a NaN, or may be all off."""
    cdef Py_ssize_t best
    if job.ranking.floats:
        best = hg_argmax(row, job.depth, sizeof(lane_t), True)
    else:
        best = hg_argmax(row, job.depth, sizeof(lane_t), False)
    if best < 0 or (best == 0 and key_of((<lane_t*>row)[0], job.ranking) == <lane_t>job.ranking.off):
        return decode_row(job, row, scratch, kind)
    return best


cdef void decode_as(const DecodeJob* job, const Tile* tile, Scratch* scratch, lane_t* kind) noexcept nogil:
    cdef int64_t[::1] result = view(<int64_t*>tile.starts[RESULT], tile.size)
    cdef const Operand* encoded = &job.walk.operands[ENCODED]
    cdef Py_ssize_t j
    cdef char* row
    if job.route == DECODE_PLANES:
        decode_planes(job, tile.starts[ENCODED], result, scratch, kind)
        return
    for j in range(tile.size):
        row = tile.starts[ENCODED] + (encoded.pattern[j] if encoded.pattern else j * encoded.step)
        if sizeof(lane_t) >= 4 and job.route == DECODE_NATIVE:
            result[j] = decode_native(job, row, scratch, kind)
        elif job.route == DECODE_SHORT_ROWS:
            result[j] = decode_short_row(job, view(<lane_t*>row, job.depth))
        else:
            result[j] = decode_row(job, row, scratch, kind)


cdef bint decode_tiles(void* context, Py_ssize_t first, Py_ssize_t last, Scratch* scratch) noexcept nogil:
    cdef DecodeJob* job = <DecodeJob*>context
    cdef Tile tile
    seek(&job.walk, &tile, first)
    for _ in range(last - first):
        if job.format.width == 1:
            decode_as(job, &tile, scratch, <int8_t*>NULL)
        elif job.format.width == 2:
            decode_as(job, &tile, scratch, <int16_t*>NULL)
        elif job.format.width == 4:
            decode_as(job, &tile, scratch, <int32_t*>NULL)
        else:
            decode_as(job, &tile, scratch, <int64_t*>NULL)
        advance(&job.walk, &tile)
    return True


cdef int64_t infinity_of(cnp.dtype dtype) except -1:
    """The bits of a float format's infinity, or 0 for any other dtype."""
    if cnp.PyDataType_ISUSERDEF(dtype):
        return 0x7F80  # bfloat16, the only one that comes here
    if dtype.kind == c"f":
        return 0x7C00 if dtype.itemsize == 2 else 0x7F800000 if dtype.itemsize == 4 else 0x7FF0000000000000
    return 0


cdef int64_t key_of_item(cnp.ndarray item, Ranking ranking) except? -1:
    cdef int64_t bits = 0
    cdef char* native = <char*>&bits
    cdef Py_ssize_t width = item.descr.itemsize
    if cnp.PyArray_ISBYTESWAPPED(item):
        item = item.byteswap()
    memcpy(native, item.data, min(width, 8))
    if width == 1:
        return key_of((<int8_t*>native)[0], ranking)
    if width == 2:
        return key_of((<int16_t*>native)[0], ranking)
    return key_of((<int32_t*>native)[0], ranking) if width == 4 else key_of(bits, ranking)


cdef class DecodeSpec:
    """A DecodePlan in C."""

    cdef int axis
    cdef int64_t missing
    cdef Ranking ranking

    def __cinit__(self, plan):
        cdef cnp.ndarray off = plan.off
        cdef Ranking* ranking = &self.ranking
        cdef int64_t largest = INT64_MAX >> (64 - 8 * off.descr.itemsize), infinity = infinity_of(off.descr)
        cdef bint is_bool = off.descr.kind == c"b"
        self.axis, self.missing = plan.axis, plan.missing
        ranking.floats = infinity != 0
        ranking.flip = ~largest if is_bool or off.descr.kind == c"u" else 0
        ranking.cap = infinity if ranking.floats else -largest if is_bool else largest
        ranking.nan_key = largest
        ranking.off = key_of_item(off, ranking[0])
        if ranking.floats and ranking.off == largest:
            ranking.off = ranking.nan_key = ~largest  # NaN is the off value, so it ranks last


cdef cnp.dtype INT64 = cnp.PyArray_DescrFromType(cnp.NPY_INT64)


cdef cnp.ndarray run_decode(DecodeSpec spec, cnp.ndarray encoded):
    cdef cnp.npy_intp shape[MAX_AXES]
    cdef int axis
    cdef bint zeroed
    for axis in range(encoded.ndim - 1):
        shape[axis] = encoded.shape[axis + (axis >= spec.axis)]
    cdef cnp.ndarray result = memory.new_array(encoded.ndim - 1, shape, INT64, &zeroed)
    if size_of(encoded) == 0:
        result[...] = spec.missing
        return result
    cdef Scratch* scratch = borrow_scratch()
    try:
        decode_into(spec, encoded, result, scratch)
    finally:
        return_scratch(scratch)
    return result


cdef inline Route choose_decoding(const DecodeJob* job, bint long_planes) noexcept:
    cdef Py_ssize_t width = job.format.width, row = job.depth * width, rows = job.walk.size
    if job.classes.step != width:
        return DECODE_ROWS if job.depth >= 2**31 or (not long_planes and job.depth > rows) else DECODE_PLANES
    # Planes of rows must be transposed first, which pays only for many that are short.
    if rows >= FEW_ROWS and job.depth < LONG_DEPTH and row < LINE:
        return DECODE_PLANES
    if job.format.swapped or not job.format.aligned:
        return DECODE_ROWS if job.depth >= LONG_DEPTH or job.depth > rows else DECODE_PLANES
    if HG_ARGMAX and not job.ranking.flip and width >= 4 and 32 <= row <= STAGE:
        return DECODE_NATIVE
    if job.depth < LONG_DEPTH:
        return DECODE_SHORT_ROWS if rows < FEW_ROWS or width == 8 else DECODE_PLANES
    return DECODE_ROWS


cdef int decode_into(DecodeSpec spec, cnp.ndarray encoded, cnp.ndarray result, Scratch* scratch) except -1:
    cdef DecodeJob* job = <DecodeJob*>scratch.job
    cdef Walk* walk = &job.walk
    job.format, job.ranking, job.missing = format_of(encoded), spec.ranking, spec.missing
    job.classes.step, job.classes.pattern = encoded.strides[spec.axis], NULL
    job.depth = encoded.shape[spec.axis] if job.classes.step else 1  # the first of equal values wins
    walk_over(walk, result.ndim, result.shape, 2)
    follow(walk, RESULT, result, MAX_AXES)
    follow(walk, ENCODED, encoded, spec.axis)
    merge_axes(walk)
    cdef bint long_planes = last_stride(walk, ENCODED) == job.format.width and last_size(walk) >= LONG_RUN // 2
    job.route = choose_decoding(job, long_planes)
    note(job.route)
    cdef bint by_rows = job.route != DECODE_PLANES
    # Where a tile's planes share cache lines, the whole tile must stay in the cache.
    cdef Py_ssize_t limit = TILE, row = job.depth * job.format.width
    if (by_rows or not long_planes) and walk.size * row > limits.block:
        limit = min(max(limits.block // row, 1 if by_rows else 64), TILE)
    cut_tiles(walk, limit, 0 if long_planes else LONG_RUN, scratch)
    reuse_lines(walk, ENCODED)
    return pool.run(decode_tiles, job, walk.tiles, walk.size * (4.0 * row + ROW_WORK), scratch)


def decode(cnp.ndarray encoded, plan):
    return run_decode(DecodeSpec(plan), encoded)
