# Look-up tables, for gathers and encodings with short rows.
#
# A table is a private copy of a few short rows, each padded to a power of two so that it is one move.

cdef extern from *:
    const bint LITTLE_ENDIAN "PY_LITTLE_ENDIAN"

cdef enum:
    TABLE_ROW = 64  # the widest row

cdef struct Table:
    char* rows  # NULL if there is no table
    Py_ssize_t width
    Py_ssize_t padded
    uint8_t bytes[256]  # for rows of one byte: the form that vector look-ups read


cdef inline Py_ssize_t padded_width(Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t padded = 1
    while padded < width:
        padded *= 2
    return padded


cdef inline bint start_table(
    Table* table, Py_ssize_t size, Py_ssize_t width, Py_ssize_t uses, Scratch* shared
) noexcept nogil:
    """Reserve `size` rows and one for missing indices, if that pays. Write them, and call `finish_table`."""
    cdef Py_ssize_t count = min(size, TABLE) + 1
    table.rows = NULL
    if width <= TABLE_ROW and uses >= limits.table_uses * max(count, 64):
        table.width, table.padded = width, padded_width(width)
        if count * table.padded <= TABLE:
            table.rows = shared.table
            memset(table.rows, 0, count * table.padded if width == 3 else 0)
    return table.rows != NULL


cdef inline void finish_table(Table* table, Py_ssize_t count) noexcept nogil:
    if table.width == 1:
        memset(table.bytes, 0, 256)
        memcpy(table.bytes, table.rows, min(count, 256))
        hg_prepare_byte_table(table.bytes)


cdef void look_up_as(char* to, Py_ssize_t width, const chunk_t* table, position_t* at, Py_ssize_t count) noexcept nogil:
    cdef Rows rows = view_rows(to, count, width, width)
    cdef const position_t[::1] positions = view(at, count)
    cdef Py_ssize_t j, done = 0
    cdef uint64_t pair
    if chunk_t is uint32_t:
        # Stores are the limit for rows of three bytes, such as colours, so make one for every two rows.
        while width == 3 and LITTLE_ENDIAN and done + 2 < count:
            pair = table[positions[done]] | <uint64_t>table[positions[done + 1]] << 24
            memcpy(&rows[done, 0], &pair, 8)
            done += 2
    # Each row's padding lands on the next row, which then overwrites it.
    for j in range(done, count - 1):
        hg_copy(&rows[j, 0], &table[positions[j]], sizeof(chunk_t))
    memcpy(&rows[count - 1, 0], &table[positions[count - 1]], width)


cdef void look_up_rows(char* to, const Table* table, position_t* positions, Py_ssize_t count) noexcept nogil:
    """Write contiguous rows from a table."""
    if table.padded == 1:
        if position_t is uint8_t:
            look_up_bytes(<uint8_t*>to, positions, count, table.bytes)
        else:
            look_up_as(to, 1, <uint8_t*>table.rows, positions, count)
    elif table.padded == 2:
        look_up_as(to, table.width, <uint16_t*>table.rows, positions, count)
    elif table.padded == 4:
        look_up_as(to, table.width, <uint32_t*>table.rows, positions, count)
    elif table.padded == 8:
        look_up_as(to, table.width, <uint64_t*>table.rows, positions, count)
    elif table.padded == 16:
        look_up_as(to, table.width, <Bytes16*>table.rows, positions, count)
    elif table.padded == 32:
        look_up_as(to, table.width, <Bytes32*>table.rows, positions, count)
    else:
        look_up_as(to, table.width, <Bytes64*>table.rows, positions, count)


cdef inline bint reads_bytes(const Indexer* indexer, const Table* table) noexcept nogil:
    """Narrowing wide indices to bytes pays only where that allows vector look-ups."""
    return fits_a_byte(indexer) and (indexer.format.width <= 2 or table.width == 1)


cdef bint copy_from_table(
    const Walk* walk, int indices, const Indexer* indexer, const Table* table, bint stream, Py_ssize_t first,
    Py_ssize_t last, Scratch* scratch,
) noexcept nogil:
    """Write a contiguous result from a table whose last row is for missing indices."""
    cdef Sink sink = new_sink(stream, scratch)
    cdef Tile tile
    cdef bint good = True
    cdef char* bytes_in
    seek(walk, &tile, first)
    for _ in range(last - first):
        if all_bytes_are_positions(indexer):
            bytes_in = load_tile(&indexer.format, &walk.operands[indices], tile.starts[indices], tile.size, scratch)
            look_up_rows(open_piece(&sink, tile.starts[RESULT]), table, <uint8_t*>bytes_in, tile.size)
        elif reads_bytes(indexer, table):
            good = resolve_bytes(indexer, &walk.operands[indices], tile.starts[indices], tile.size, scratch) != SOME_BAD
            if good:
                look_up_rows(open_piece(&sink, tile.starts[RESULT]), table, scratch.byte_positions, tile.size)
        else:
            good = resolve(indexer, &walk.operands[indices], tile.starts[indices], tile.size, scratch) != SOME_BAD
            if good:
                look_up_rows(open_piece(&sink, tile.starts[RESULT]), table, scratch.positions, tile.size)
        if not good:
            break
        close_piece(&sink, tile.size * table.width)
        advance(walk, &tile)
    finish(&sink)
    return good


cdef inline Py_ssize_t table_tile(const Indexer* indexer, const Table* table) noexcept nogil:
    return max(min(limits.block // table.width, BYTE_TILE if reads_bytes(indexer, table) else TILE), 1)
