# from_one_hot. Values are ranked by integer keys, so one loop of each width serves bools, integers and floats.

from hotgather import _fallback

cdef enum:
    ENCODED = 1
    LONG_DEPTH = 48  # from here on, a contiguous row is searched by itself
    SEARCH_BLOCK = 2048

cdef struct Ranking:
    bint floats
    int64_t flip  # for integers: the bits that make them compare as signed
    int64_t cap  # the largest key; for floats, the bits of infinity
    int64_t nan_key

cdef struct DecodeJob:
    Format format
    Ranking ranking
    int64_t off
    int64_t missing
    Py_ssize_t depth
    Py_ssize_t class_stride
    bint by_rows
    Walk walk


cdef inline lane_t key_of(lane_t bits, Ranking ranking) noexcept nogil:
    cdef lane_t magnitude, key
    if ranking.floats:
        magnitude = bits & <lane_t>(INT64_MAX >> (64 - 8 * sizeof(lane_t)))
        key = <lane_t>-magnitude if bits < 0 else magnitude
        return <lane_t>ranking.nan_key if magnitude > <lane_t>ranking.cap else key
    key = bits ^ <lane_t>ranking.flip
    return <lane_t>ranking.cap if key > <lane_t>ranking.cap else key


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
    cdef lane_t key, off = <lane_t>job.off
    cdef int32_t column, before
    cdef int64_t missing = job.missing
    for column in range(job.depth):
        plane = view(<lane_t*>load_tile(&job.format, encoded, start + column * job.class_stride, count, scratch), count)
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


cdef inline int64_t decode_row(const DecodeJob* job, lane_t* start) noexcept nogil:
    """Find the largest key block by block, and then search only the first block that has it."""
    cdef const lane_t[::1] row = view(start, job.depth)
    cdef Ranking ranking = job.ranking
    cdef lane_t key, found, top, largest = key_of(row[0], ranking), least = largest
    cdef Py_ssize_t j, block, at = 0, depth = job.depth
    for block in range((depth + SEARCH_BLOCK - 1) // SEARCH_BLOCK):
        top = largest
        for j in range(block * SEARCH_BLOCK, min((block + 1) * SEARCH_BLOCK, depth)):
            key = key_of(row[j], ranking)
            top, least = max(top, key), min(least, key)
        if top > largest:
            largest, at = top, block * SEARCH_BLOCK
    if largest == least:
        return job.missing if largest == <lane_t>job.off else 0
    while at + 32 <= depth:
        found = 0
        for j in range(32):
            found |= key_of(row[at + j], ranking) == largest
        if found:
            break
        at += 32
    while at + 1 < depth and key_of(row[at], ranking) != largest:
        at += 1
    return at


cdef void decode_as(const DecodeJob* job, const Tile* tile, Scratch* scratch, lane_t* kind) noexcept nogil:
    cdef int64_t[::1] result = view(<int64_t*>tile.starts[RESULT], tile.size)
    cdef const Operand* encoded = &job.walk.operands[ENCODED]
    cdef Py_ssize_t j
    if not job.by_rows:
        decode_planes(job, tile.starts[ENCODED], result, scratch, kind)
        return
    for j in range(tile.size):
        result[j] = decode_row(
            job, <lane_t*>(tile.starts[ENCODED] + (encoded.pattern[j] if encoded.pattern else j * encoded.step))
        )


cdef bint decode_tiles(void* context, Py_ssize_t first, Py_ssize_t last, void* scratch) noexcept nogil:
    cdef DecodeJob* job = <DecodeJob*>context
    cdef Tile tile
    seek(&job.walk, &tile, first)
    for _ in range(last - first):
        if job.format.width == 1:
            decode_as(job, &tile, <Scratch*>scratch, <int8_t*>NULL)
        elif job.format.width == 2:
            decode_as(job, &tile, <Scratch*>scratch, <int16_t*>NULL)
        elif job.format.width == 4:
            decode_as(job, &tile, <Scratch*>scratch, <int32_t*>NULL)
        else:
            decode_as(job, &tile, <Scratch*>scratch, <int64_t*>NULL)
        advance(&job.walk, &tile)
    return True


cdef bint has_keys(cnp.dtype dtype) except -1:
    if cnp.PyDataType_ISUSERDEF(dtype):
        return (<object>dtype).type.__name__ == "bfloat16"
    return dtype.itemsize <= 8


cdef int64_t infinity_of(cnp.dtype dtype) except -1:
    """The bits of a float format's infinity, or 0 for any other dtype."""
    if dtype.kind == c"f" and not cnp.PyDataType_ISUSERDEF(dtype):
        return 0x7C00 if dtype.itemsize == 2 else 0x7F800000 if dtype.itemsize == 4 else 0x7FF0000000000000
    return 0x7F80 if cnp.PyDataType_ISUSERDEF(dtype) else 0  # bfloat16


cdef int set_ranking(DecodeJob* job, cnp.ndarray off) except -1:
    cdef Ranking* ranking = &job.ranking
    cdef int unused = 64 - 8 * job.format.width
    cdef int64_t largest = INT64_MAX >> unused, infinity = infinity_of(off.descr)
    cdef bint is_bool = job.format.kind == c"b"
    ranking.floats = infinity != 0
    ranking.flip = ~largest if is_bool or job.format.kind == c"u" else 0
    ranking.cap = infinity if ranking.floats else -largest if is_bool else largest
    ranking.nan_key = largest
    job.off = key_of_item(job, off)
    if ranking.floats and job.off == largest:
        job.off = ranking.nan_key = ~largest  # NaN is the off value, so it ranks last
    return 0


cdef int64_t key_of_item(const DecodeJob* job, cnp.ndarray item) noexcept:
    cdef int64_t bits = 0
    cdef char* native = <char*>&bits
    cdef int at, width = min(job.format.width, 8)
    for at in range(width):
        native[at] = item.data[width - 1 - at if job.format.swapped else at]
    if width == 1:
        return key_of((<int8_t*>native)[0], job.ranking)
    if width == 2:
        return key_of((<int16_t*>native)[0], job.ranking)
    return key_of((<int32_t*>native)[0], job.ranking) if width == 4 else key_of(bits, job.ranking)


cdef cnp.dtype INT64 = cnp.PyArray_DescrFromType(cnp.NPY_INT64)


def decode(cnp.ndarray encoded, int axis, cnp.ndarray off, int64_t missing):
    if not has_keys(encoded.descr) or encoded.shape[axis] >= 2**31:
        return _fallback.decode(encoded, axis, off, missing)
    cdef DecodeJob job
    cdef Walk* walk = &job.walk
    cdef cnp.npy_intp shape[MAX_AXES]
    cdef int other
    cdef bint zeroed
    for other in range(encoded.ndim - 1):
        shape[other] = encoded.shape[other + (other >= axis)]
    cdef cnp.ndarray result = memory.new_array(encoded.ndim - 1, shape, INT64, &zeroed)
    if cnp.PyArray_SIZE(encoded) == 0:
        result[...] = missing
        return result

    job.format, job.missing = format_of(encoded), missing
    job.depth, job.class_stride = encoded.shape[axis], encoded.strides[axis]
    job.by_rows = (
        job.class_stride == job.format.width and job.format.aligned and not job.format.swapped
        and (job.depth >= LONG_DEPTH or job.depth > cnp.PyArray_SIZE(result))
    )
    set_ranking(&job, off)
    walk_over(walk, result.ndim, shape, 2)
    follow(walk, RESULT, result, MAX_AXES)
    follow(walk, ENCODED, encoded, axis)
    merge_axes(walk)
    # Where a tile's planes share cache lines, the whole tile must stay in the cache.
    cdef Py_ssize_t limit = TILE
    if job.by_rows or last_stride(walk, ENCODED) != job.format.width or last_size(walk) < LONG_RUN:
        limit = min(max(limits.block // (job.depth * job.format.width), 1 if job.by_rows else 64), TILE)
    cdef void* scratch = pool.borrow_scratch()
    try:
        cut_tiles(walk, limit, LONG_RUN, <Scratch*>scratch)
        pool.run(decode_tiles, &job, walk.tiles, 4.0 * cnp.PyArray_NBYTES(encoded) + 24.0 * walk.size, scratch)
    finally:
        pool.return_scratch(scratch)
    return result
