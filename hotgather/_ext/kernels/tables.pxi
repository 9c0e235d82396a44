# Look-up tables, for gathers and encodings with short rows.
#
# A table is a private copy of a few short rows, each padded to a power of two so that it is one move.

cdef enum:
    TABLE_ROW = 64  # the widest row

cdef struct LookUpTable:
    char* rows
    Py_ssize_t width
    Py_ssize_t padded
    Py_ssize_t vector_rows  # how many of the first rows vector look-ups can read
    uint8_t bytes[1024]  # those rows, as they read them: all the first bytes, then all the second, and so on


cdef inline Py_ssize_t padded_width(Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t padded = 1
    while padded < width:
        padded *= 2
    return padded


cdef inline bint pays_to_tabulate(Py_ssize_t size, Py_ssize_t width, Py_ssize_t uses) noexcept nogil:
    cdef Py_ssize_t count = min(size, TABLE) + 1
    return width <= TABLE_ROW and uses >= limits.table_uses * max(count, 64) and count * padded_width(width) <= TABLE


cdef inline bint start_table(
    LookUpTable* table, Py_ssize_t size, Py_ssize_t width, Py_ssize_t uses, Scratch* shared
) noexcept nogil:
    """Reserve `size` rows and one for missing indices, if that pays. Write them, and call `finish_table`."""
    if not pays_to_tabulate(size, width, uses):
        return False
    table.rows, table.width, table.padded = shared.table, width, padded_width(width)
    memset(table.rows, 0, (size + 1) * table.padded if width == 3 else 0)
    return True


cdef void finish_table(LookUpTable* table, Py_ssize_t count) noexcept:
    cdef Py_ssize_t row, byte
    table.vector_rows = 0
    if table.width == 1:
        memset(table.bytes, 0, 256)
        table.vector_rows = min(count, 256)
        memcpy(table.bytes, table.rows, table.vector_rows)
        hg_prepare_byte_table(table.bytes)
    elif hg_has_planes(table.width) and count <= HG_PLANE_ROWS + 1:
        note(VECTOR_TABLE)
        table.vector_rows = min(count, HG_PLANE_ROWS)
        memset(table.bytes, 0, 4 * HG_PLANE_ROWS)
        for row in range(table.vector_rows):
            for byte in range(table.width):
                table.bytes[HG_PLANE_ROWS * byte + row] = table.rows[row * table.padded + byte]


cdef inline bint pick_rows(
    char* to, const LookUpTable* table, char* indices, int index_width, uint64_t end, Py_ssize_t count
) noexcept nogil:
    """Write contiguous rows, if all the indices are below `end`. Each row's padding is overwritten by the next."""
    cdef Source source = Source(table.rows, table.padded, 0, NULL, table.padded)
    cdef Py_ssize_t most = count - (count > 0 and table.width < table.padded)
    cdef char last[TABLE_ROW]
    if not pick(RowRun(to, most, table.width, table.width, NULL), source, indices, index_width, end, False):
        return False
    if most < count:
        indices += most * index_width
        if not pick(RowRun(&last[0], 1, table.padded, table.padded, NULL), source, indices, index_width, end, False):
            return False
        memcpy(to + most * table.width, last, table.width)
    return True


cdef inline Py_ssize_t look_up_planes(
    char* to, const LookUpTable* table, const uint8_t* positions, Py_ssize_t count, int width
) noexcept nogil:
    """Write as many rows as fill whole vectors, and return their number."""
    cdef uint8_t planes[4 * HG_PLANE_ROWS]
    cdef Py_ssize_t done = 0
    memcpy(planes, table.bytes, 4 * HG_PLANE_ROWS)  # where no store can reach them, they stay in registers
    while hg_has_planes(width) and done + HG_LOOK_UPS <= count:
        hg_look_up_planes(<uint8_t*>to + width * done, positions + done, planes, width)
        done += HG_LOOK_UPS
    return done


cdef inline Py_ssize_t look_up_pairs(
    char* to, const uint32_t* rows, const uint8_t[::1] positions, Py_ssize_t done, int width
) noexcept nogil:
    """Go on from `done` with one store for every two rows, since stores are the limit. Return the new `done`."""
    cdef uint64_t pair
    while LITTLE_ENDIAN and done + 2 < positions.shape[0]:
        pair = rows[positions[done]] | <uint64_t>rows[positions[done + 1]] << 8 * width
        memcpy(to + width * done, &pair, 8)
        done += 2
    return done


cdef void look_up_rows(
    char* to, const LookUpTable* table, uint8_t* start, Py_ssize_t count, bint in_vectors
) noexcept nogil:
    """`pick_rows` for one-byte positions. `in_vectors` says that all are below `table.vector_rows`."""
    cdef const uint8_t[::1] positions = view(start, count)
    cdef Py_ssize_t done = 0, width = table.width
    if width == 1:
        look_up_bytes(<uint8_t*>to, start, count, table.bytes)
        return
    if in_vectors and width == 2:
        done = look_up_planes(to, table, start, count, 2)
    elif in_vectors and width == 3:
        done = look_up_planes(to, table, start, count, 3)
    elif in_vectors:
        done = look_up_planes(to, table, start, count, 4)
    if width == 3:
        done = look_up_pairs(to, <uint32_t*>table.rows, positions, done, 3)
    elif width == 4:
        done = look_up_pairs(to, <uint32_t*>table.rows, positions, done, 4)
    pick_rows(to + done * width, table, <char*>start + done, 1, 256, count - done)


cdef inline bint reads_bytes(const Indexer* indexer, const LookUpTable* table) noexcept nogil:
    """Narrowing wide indices to bytes pays only where that allows vector look-ups."""
    return fits_a_byte(indexer) and (indexer.format.width == 1 or table.vector_rows)


cdef inline bint look_up_tile(
    char* to, const LookUpTable* table, const Indexer* indexer, char* indices, Py_ssize_t count, Scratch* scratch
) noexcept nogil:
    cdef Outcome outcome = ALL_FOUND
    if all_bytes_are_positions(indexer):
        look_up_rows(to, table, <uint8_t*>indices, count, table.vector_rows == 256)
    elif reads_bytes(indexer, table):
        outcome = resolve_bytes(indexer, indices, count, scratch)
        if outcome != SOME_BAD:
            look_up_rows(to, table, scratch.byte_positions, count, indexer.size + outcome <= table.vector_rows)
    elif not pick_rows(to, table, indices, indexer.format.width, plain_end(indexer), count):
        outcome = resolve(indexer, indices, count, scratch)
        if outcome != SOME_BAD:
            pick_rows(to, table, <char*>scratch.positions, 8, indexer.size + 1, count)
    return outcome != SOME_BAD


cdef bint copy_from_table(
    const Walk* walk, int number, const Indexer* indexer, const LookUpTable* table, bint stream, Py_ssize_t first,
    Py_ssize_t last, Scratch* scratch,
) noexcept nogil:
    """Write a contiguous result from a table whose last row is for missing indices. Those are operand `number`."""
    cdef Sink sink = new_sink(stream, scratch)
    cdef Tile tile
    cdef bint good = True
    cdef char* indices
    seek(walk, &tile, first)
    for _ in range(last - first):
        indices = load_indices(indexer, walk, &tile, number, tile.size, scratch)
        good = look_up_tile(open_piece(&sink, tile.starts[RESULT]), table, indexer, indices, tile.size, scratch)
        if not good:
            break
        close_piece(&sink, tile.size * table.width)
        advance(walk, &tile)
    finish(&sink)
    return good


cdef inline Py_ssize_t table_tile(const LookUpTable* table) noexcept nogil:
    return max(min(limits.block // table.width, BYTE_TILE), 1)
